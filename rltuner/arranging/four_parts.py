"""What holds for a voice in four parts: all sing the words together, breathe together, and make the cadences."""

from collections.abc import Sequence

import numpy as np

from rltuner.arranging.cadences import approach_step
from rltuner.music.accompanied import BASS, SILENT, TOP_DOWN, VOICES, Accompanied
from rltuner.music.arrays import Array, ByStep
from rltuner.music.events import EVENT_COUNT, MIDI_OFFSET, REST, Note
from rltuner.music.harmony import chord_at
from rltuner.music.meter import BEAT
from rltuner.music.sonorities import classes_of, may_carry_a_fourth
from rltuner.music.tune import lead_steps

_FOURTH, _THIN, _LEFT_TO_THE_TENOR = 5, 0.01, 0.3


def timing(accompanied: Accompanied, ends: Sequence[Note]) -> tuple[ByStep, ByStep]:
    """The steps where a note may start, and those where one must."""
    tune, melody, lead = accompanied.tune, accompanied.melody, lead_steps(accompanied.tune)
    steps = len(melody.pitch)
    sung = [step + lead for verse in (tune.lyrics, *tune.verses) for _, step in verse]
    must = np.isin(np.arange(steps), [*sung, *(end.start_step + lead for end in ends)])
    must |= bool(sung) & (tune.meter.strength(steps) >= BEAT)  # a later playing may have a syllable there
    may = np.ones(steps, dtype=bool)
    for end in ends:
        may[end.start_step + lead + 1 : end.end_step + lead] = False
    return may, must & melody.is_note


def sounds(voice: str, accompanied: Accompanied, ends: Sequence[Note]) -> list[Array]:
    """[steps, events] each, the most important first: what may sound under the melody."""
    tune, melody, lead = accompanied.tune, accompanied.melody.pitch, lead_steps(accompanied.tune)
    pitches = np.arange(EVENT_COUNT) + MIDI_OFFSET + accompanied.shift
    classes = (pitches - accompanied.lift) % 12
    together = np.tile(np.arange(EVENT_COUNT) != REST, (len(melody), 1))
    cadences = np.ones_like(together)
    for end in ends:
        last = chord_at(tune.harmony, arrival := end.start_step)
        while (first := approach_step(tune, arrival)) is not None and chord_at(tune.harmony, first) == last:
            if end.start_step - first > tune.meter.bar_steps:
                break
            arrival = first
        for step in range(arrival if first is None else first, end.end_step):
            chord = chord_at(tune.harmony, step)
            is_beat = tune.meter.strengths[(step + lead) % tune.meter.bar_steps] >= BEAT
            if chord.intervals and voice == BASS:
                # Before a half cadence the chord may be inverted.
                is_free = chord != last and (last.root - tune.key.tonic) % 12 == 7 and chord.bass == chord.root
                cadences[step + lead] = np.isin(classes, chord.pitch_classes[:2] if is_free else chord.bass)
            elif chord.intervals and (is_beat or step >= end.start_step):
                cadences[step + lead] = np.isin(classes, chord.pitch_classes)
    fourths = _no_fourth_above(accompanied, pitches) if voice == BASS else _proper_fourths(accompanied, pitches)
    return [together, cadences, fourths]


def fullness(voice: str, accompanied: Accompanied) -> Array:
    """[steps, events]: a factor on the chance of what sounds. On a beat, an inner voice adds what the chord lacks."""
    tune, pitches = accompanied.tune, np.arange(EVENT_COUNT) + MIDI_OFFSET + accompanied.shift
    others = np.array([getattr(accompanied, name).pitch for name in TOP_DOWN])
    voices, classes = (others != SILENT).sum(axis=0), classes_of(others)
    is_doubled = classes[:, None] >> pitches % 12 & 1 > 0
    is_thin = (tune.meter.strength(len(voices)) >= BEAT) & (np.bitwise_count(classes) < 3) & (voice != BASS)
    is_last_chance = np.bitwise_count(classes) < voices
    factors = np.where(is_thin[:, None] & is_doubled, np.where(is_last_chance, _THIN, _LEFT_TO_THE_TENOR)[:, None], 1.0)
    for span in tune.harmony:
        step, thirds = span.start_step + lead_steps(tune), {3, 4} & set(span.chord.intervals)
        third = (span.chord.root + max(thirds, default=0) + accompanied.lift) % 12
        if voices[step] == len(VOICES) and not classes[step] >> third & 1:
            factors[step, pitches % 12 != third] *= _THIN
    return factors


def _no_fourth_above(accompanied: Accompanied, pitches: Array) -> Array:
    """A bass makes a six-four only where a chord symbol asks for one."""
    tune, melody, lead = accompanied.tune, accompanied.melody.pitch, lead_steps(accompanied.tune)
    is_beat = (tune.meter.strength(len(melody)) >= BEAT) & (melody != SILENT)
    allowed = ~(is_beat[:, None] & ((melody[:, None] - pitches) % 12 == _FOURTH))
    for span in tune.harmony:
        chord, classes = span.chord, (pitches - accompanied.lift) % 12
        if chord.bass == chord.root:
            allowed[span.start_step + lead] &= classes != (chord.root + 7) % 12
        elif (chord.bass - chord.root) % 12 == 7:
            allowed[span.start_step + lead : span.end_step + lead] = classes == chord.bass
    return allowed


def _proper_fourths(accompanied: Accompanied, pitches: Array) -> Array:
    bass = accompanied.bass.pitch
    is_barred = ~may_carry_a_fourth(bass, accompanied.tune.meter) & (bass != SILENT)
    return np.asarray(~(is_barred[:, None] & ((pitches - bass[:, None]) % 12 == _FOURTH)))
