"""Rules for a bass, an alto or a tenor. Two of them pay, and the rest only charge, up to about 1 for a fault.

A voice that does nothing breaks no rule of part-writing, so silence, a drone and doubling have rules of their own.
"""

from functools import lru_cache

import numpy as np

from rltuner.music.accompanied import ALTO, BASS, RANGES, SILENT, TENOR, HeardLine
from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.context import Context
from rltuner.music.events import delayed, latest
from rltuner.music.meter import BEAT, STRONG_BEAT
from rltuner.music.sonorities import IS_CHORD, classes_of, may_carry_a_fourth
from rltuner.rewards.rules.batch import Batch, contexts_of, count_since, note_before, once_a_batch
from rltuner.rewards.rules.built_in import built_in
from rltuner.rewards.rules.pairs import Pair, neighbours, other_voices, own_line, under_melody

_WIDEST_GAP = {BASS: 29, ALTO: 12, TENOR: 21}
_NO_CHORD = -1


@lru_cache(maxsize=64)  # a voice in the making is judged again and again
def _chord_degrees(context: Context) -> Array:
    """[steps, 4]: the bass, third and fifth of the sounding chord, and whether it starts here."""
    chords, which = context.chords_by_step(context.frame.steps)
    rows = np.full((len(chords), 3), _NO_CHORD)
    for row, chord in zip(rows, chords):
        if chord and chord.intervals:
            third = next((each for each in (4, 3) if each in chord.intervals), 0)
            row[:] = (np.array([chord.bass, chord.root + third, chord.root + 7]) - context.frame.key.tonic) % 12
    return np.column_stack([rows[which], np.diff(rows[which], axis=0, prepend=_NO_CHORD).any(axis=1)])


@once_a_batch
def _chords(batch: Batch) -> Array:
    """`_chord_degrees`, as [4, batch, steps]."""
    return contexts_of(batch).per_row(_chord_degrees)[:, : len(batch.step)].transpose(2, 0, 1)


def _degree_of(batch: Batch, pitch: ByMelodyStep) -> ByMelodyStep:
    shifts = contexts_of(batch).per_row(lambda kind: np.array([kind.accompanied.shift if kind.accompanied else 0]))
    return np.where(pitch == SILENT, -2, (pitch - shifts) % 12)


@once_a_batch
def _dissonant(batch: Batch) -> ByMelodyStep:
    """Against any other line. With a bass beneath, a fourth or a tritone between two upper lines is none."""
    is_carried = batch.bass.pitch != SILENT
    clashes = (
        pair.both_sound
        & ~pair.is_consonant
        & ~(is_carried & ((pair.interval == 5) | (pair.interval == 6)) & (pair.lower is not batch.bass))
        for pair in neighbours(batch)
    )
    return np.any(list(clashes), axis=0)


@once_a_batch
def _lines(batch: Batch) -> list[HeardLine]:
    """All that sound, its own first."""
    return [own_line(batch), batch.melody, *other_voices(batch).values()]


@once_a_batch
def _off_chord(batch: Batch) -> ByMelodyStep:
    return batch.is_sounding & ~batch.in_chord & (_chords(batch)[0] != _NO_CHORD)


@once_a_batch
def _own_dissonance(batch: Batch) -> ByMelodyStep:
    """A note that this voice strikes against another. If it is in the chord, the dissonance is the other's."""
    return batch.is_note & _dissonant(batch) & (_off_chord(batch) | (_chords(batch)[0] == _NO_CHORD))


@built_in(charges="{move} makes parallel fifths or octaves")
def no_parallels(batch: Batch) -> ByMelodyStep:
    """No fifth after a fifth, and no octave after an octave."""
    return -1 * np.any([pair.is_parallel for pair in neighbours(batch)], axis=0)


@built_in(charges="{note} makes hidden fifths or octaves, or parallel ones from beat to beat")
def no_hidden_parallels(batch: Batch) -> ByMelodyStep:
    """Outer voices do not leap the same way into a fifth or octave, and a passing note does not excuse parallels."""
    outer, on_beat = under_melody(batch), np.broadcast_to(batch.strength >= BEAT, batch.events.shape)
    faults = outer.is_perfect & (outer.direction > 0) & (np.abs(outer.moves[0]) > 2) & (batch.voice == BASS)
    for pair in neighbours(batch):
        last_interval = delayed(latest(np.where(pair.is_perfect, pair.interval, -1), on_beat))
        has_moved = (batch.pitch - delayed(latest(batch.pitch, on_beat))) % 12 != 0
        faults |= on_beat & pair.is_perfect & (pair.interval == last_interval) & has_moved
    return -1 * (faults & (no_parallels(batch) == 0))


@built_in(charges="{note} crosses another voice")
def no_crossing(batch: Batch) -> ByMelodyStep:
    """Keep the order of melody, alto, tenor and bass."""
    return -1 * np.any([pair.is_struck & (pair.gap < 0) for pair in neighbours(batch)], axis=0)


@built_in(charges="{move} leaps into a dissonance")
def prepared_dissonance(batch: Batch) -> ByMelodyStep:
    """Reach a dissonance by step, or hold it over."""
    return -1 * (_own_dissonance(batch) & ((np.abs(batch.interval) > 2) | (batch.previous_pitch < 0)))


@built_in(charges="{move} leaves a dissonance unresolved")
def resolved_dissonance(batch: Batch) -> ByMelodyStep:
    """Leave a dissonance by step: one that was struck, or one that was held against another voice's note."""
    is_suspended = delayed(_dissonant(batch) & _off_chord(batch), fill=False)
    is_owed = (note_before(batch, 1 * _own_dissonance(batch)) > 0) | is_suspended
    leaves = (np.abs(batch.interval) > 2) | (delayed(batch.is_sounding, fill=False) & ~batch.is_sounding)
    return -1 * (is_owed & leaves)


@built_in(charges="{note} is dissonant on a beat")
def consonance(batch: Batch) -> ByMelodyStep:
    """Be consonant on beats."""
    return -1 * (_dissonant(batch) & (batch.strength >= BEAT))


@built_in(charges="{note} does not suit the chord")
def on_the_chord(batch: Batch) -> ByMelodyStep:
    """Sing the chord where it starts and on strong beats; a bass, its root or third. Leap only to its notes."""
    bass, _, fifth, starts = _chords(batch)
    is_strong = (starts > 0) | (batch.strength >= STRONG_BEAT)
    is_weak_fault = (np.abs(batch.interval) > 2) | (batch.strength >= BEAT)
    is_six_four = (starts > 0) & batch.is_sounding & (batch.degree == fifth) & (fifth != bass) & (batch.voice == BASS)
    return -np.where(is_strong, 1.0, 0.25 * is_weak_fault) * _off_chord(batch) - 0.5 * is_six_four


@built_in(charges="{note} leaves the chord without its third, or doubles the leading note")
def full_chords(batch: Batch) -> ByMelodyStep:
    """Three or four voices include the chord's third. No two sing the leading note."""
    _, third, _, starts = _chords(batch)
    own, *others = (_degree_of(batch, line.pitch) for line in _lines(batch))
    is_bare = (starts > 0) & (third != _NO_CHORD) & np.all([each != third for each in (own, *others)], axis=0)
    doubles = (own == 11) & np.any(np.equal(others, 11), axis=0) & (batch.strength >= BEAT)
    return -1 * (is_bare & (batch.voice != BASS) | doubles)


@built_in(charges="{note} makes no full chord with the other voices")
def whole_triads(batch: Batch) -> ByMelodyStep:
    """On a beat, four voices sound three pitch classes or more, and three or four voices belong to one chord."""
    pitches = np.array([line.pitch for line in _lines(batch)])
    voices, classes = (pitches != SILENT).sum(axis=0), classes_of(pitches)
    is_thin = (voices == 4) & (np.bitwise_count(classes) < 3)
    is_stray = (voices >= 3) & ~IS_CHORD[classes] & IS_CHORD[classes_of(pitches[1:])] & batch.is_note
    return -1 * ((batch.strength >= BEAT) & (is_thin | is_stray))


@built_in(charges="{note} makes a six-four that is not cadential, passing or over a held bass")
def proper_six_fours(batch: Batch) -> ByMelodyStep:
    """On a beat, an inner voice sings a fourth over the bass only where the bass stays, or passes by step."""

    def allowed(context: Context) -> Array:
        bass = context.accompanied.bass.pitch if context.accompanied else np.full(context.frame.steps, SILENT)
        return may_carry_a_fourth(bass, context.frame.meter)[: len(batch.step)]

    pair = Pair(own_line(batch), batch.bass)
    return -1 * (pair.both_sound & (pair.interval == 5) & ~contexts_of(batch).per_row(allowed))


@built_in(charges="{note} is too far from the voice above")
def close_spacing(batch: Batch) -> ByMelodyStep:
    """An alto keeps within an octave of the melody, a tenor of the alto, and a bass within two and a fourth."""
    pair, under_alto = under_melody(batch), Pair(batch.alto, own_line(batch))
    is_far = under_alto.is_struck & (under_alto.gap > _WIDEST_GAP[ALTO]) & (batch.voice == TENOR)
    return -1 * (is_far | pair.is_struck & (pair.gap > _WIDEST_GAP.get(batch.voice, 0)))


@built_in(charges="{note} is outside the voice's range")
def voice_range(batch: Batch) -> ByMelodyStep:
    """A bass sings from E2 to C4, a tenor from C3 to G4, and an alto from G3 to D5."""
    lowest, highest = RANGES.get(batch.voice, (0, 127))
    return -np.clip(np.maximum(lowest - batch.pitch, batch.pitch - highest) / 3, 0, 1) * batch.is_note


@built_in(charges="{move} is awkward to sing")
def singable_leaps(batch: Batch) -> ByMelodyStep:
    """No tritone, seventh, or leap of over an octave."""
    size = np.abs(batch.interval)
    return -1 * (np.isin(size, (6, 10, 11)) | (size > 12))


@built_in(charges="{note} makes no cadence under the melody's last note")
def voice_cadence(batch: Batch) -> ByMelodyStep:
    """End with the melody: a bass on the last chord's root, and by way of the root before it; others in the chord."""

    def closing_steps(context: Context) -> Array:
        """Half where the last note and chord have both begun, and half where the note ends."""
        shares = np.zeros(max(context.frame.steps, len(batch.step)))
        if context.accompanied and (melody := context.accompanied.melody).is_note.any():
            end = np.flatnonzero(melody.pitch != SILENT)[-1]
            begun = np.flatnonzero((melody.is_note | (_chord_degrees(context)[:, -1] > 0))[: end + 1])[-1]
            np.add.at(shares, [begun, end], 0.5)
        return shares[: len(batch.step)]

    roots, _, _, starts = _chords(batch)
    closing = contexts_of(batch).per_row(closing_steps)
    if batch.voice != BASS:
        return -closing * (~batch.is_sounding | _off_chord(batch))
    is_home = batch.is_sounding & (batch.degree == np.maximum(roots, 0))
    was_on_root = latest(delayed(1 * ((batch.degree == roots) | (roots == _NO_CHORD)), fill=1), starts > 0) != 0
    return -np.where(is_home, 0.4 * ~was_on_root, 1.0) * closing


@built_in(charges="the voice is silent under the melody")
def keep_singing(batch: Batch) -> ByMelodyStep:
    """Sound while the melody does: 1 for each quarter of silence."""
    return -0.25 * ((batch.melody.pitch != SILENT) & ~batch.is_sounding)


@built_in(charges="{note} has become a drone")
def no_drone(batch: Batch, bars: float = 1.5) -> ByMelodyStep:
    """Do not stay on one pitch for long under a moving melody."""
    stayed = count_since(batch.is_sounding, batch.is_note & (batch.interval != 0))
    return -1 * ((stayed > bars * batch.meter.bar_steps) & batch.is_sounding & (under_melody(batch).moves[0] != 0))


@built_in(charges="{note} only doubles the melody")
def no_doubling(batch: Batch, notes: int = 4) -> ByMelodyStep:
    """Do not shadow the melody for long, at any interval, or sing its own pitch."""
    pair = under_melody(batch)
    upper, lower = pair.moves
    shadows = (pair.direction > 0) & (np.abs(upper - lower) <= 1)
    run = count_since(shadows, ~shadows & ((upper != 0) | (lower != 0)))
    return -0.5 * (shadows & (run > notes)) - 1.0 * (batch.is_note & pair.both_sound & (pair.gap == 0))


@built_in(pays="{move} moves against the melody", charges="{move} moves the same way as the melody")
def contrary_motion(batch: Batch) -> ByMelodyStep:
    """A bass moves against the melody. An inner voice need not."""
    return -under_melody(batch).direction * (batch.voice == BASS)


@built_in(pays="{move} goes by step")
def smooth_line(batch: Batch) -> ByMelodyStep:
    """Move by step where the melody strikes a note. It keeps a bass from leaping from root to root."""
    return 1 * (batch.melody.is_note & np.isin(np.abs(batch.interval), (1, 2)))


@built_in(charges="the voice lets a beat of the melody go by")
def keep_pace(batch: Batch) -> ByMelodyStep:
    """Strike with the melody on beats. It makes up for the other rules, which all favour fewer notes."""
    return -1 * (batch.melody.is_note & ~batch.is_note & (batch.strength >= BEAT))
