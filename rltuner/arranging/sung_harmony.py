"""The chords that a piece's other parts spell with its melody."""

from collections.abc import Sequence

import numpy as np

from rltuner.arranging.chord_network import KINDS
from rltuner.arranging.slots import slots_of
from rltuner.music.arrays import Array
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.meter import BEAT
from rltuner.music.score import nearest_step
from rltuner.music.source import Played, Source
from rltuner.music.tune import Tune, lead_steps

_COSTS = {"": 0.0, "m": 0.0, "7": 0.12, "dim": 0.15, "m7": 0.2, "m7b5": 0.22, "maj7": 0.24, "6": 0.22}
_PLAIN_KINDS = 4  # the first so many
_BASS_WEIGHT = 1.3


def other_notes(tune: Tune, leaving_out: Sequence[str] = ()) -> list[Note]:
    """All that sounds beside its melody: its voices, and the other parts of its source. Several may sound at once."""
    source, own = tune.source, tune.source.heard.voices if tune.source else {}
    notes = [note for name, voice in tune.voices.items() if name not in (*own, *leaving_out) for note in voice]
    return notes + notes_of(source, source.others) if source else notes


def notes_of(source: Source, played: Sequence[Played]) -> list[Note]:
    """On its tune's grid."""
    spans = ((note.pitch, nearest_step(note.start), nearest_step(note.end)) for note in played)
    return [Note(pitch, start - source.origin, max(1, end - start)) for pitch, start, end in spans]


def chord_fits(tune: Tune, others: Sequence[Note]) -> tuple[Array, Array]:
    """[slots, 12 degrees, KINDS]: how well each chord fits all the notes, above all on the slot's first beat.

    And [slots]: whether the others sound there, and make a harmony.
    """
    slots, lead = slots_of(tune), lead_steps(tune)
    steps, starts = int(slots.length_steps.sum()), slots.start_steps + lead
    weights = np.where(tune.meter.strength(steps) >= BEAT, 1.5, 0.25)
    weights[starts] = 4
    sounding, lowest = np.zeros((steps, 12)), np.full(steps, 128)
    for index, (pitch, start, length) in enumerate((*tune.notes, *others)):
        span = slice(max(start + lead, 0), max(start + lead + length, 0))
        sounding[span, (pitch - tune.key.tonic) % 12] += 1
        lowest[span] = np.minimum(lowest[span], pitch if index >= len(tune.notes) else 128)
    is_bass = ((lowest[:, None] - tune.key.tonic) % 12 == np.arange(12)) & (lowest[:, None] < 128)
    bass, every = (np.add.reduceat(each * weights[:, None], starts) for each in (is_bass, sounding))
    together = every + (_BASS_WEIGHT - 1) * bass
    total, scale = np.maximum(together.sum(axis=1), 1e-9), {*tune.key.scale, 11}
    fits = np.zeros((len(slots), 12, len(KINDS)))
    for root in range(12):
        for index, (suffix, intervals) in enumerate(KINDS.items()):
            tones = [(root + interval) % 12 for interval in intervals]
            unheard = sum(together[:, tone] == 0 for tone in tones if tone not in scale)
            fit = (together[:, tones].sum(axis=1) + 0.3 * bass[:, root] + 0.1 * together[:, root]) / total
            fits[:, root, index] = fit - _COSTS[suffix] - 0.2 * unheard + 0.03 * (root in (0, 5, 7))
    return fits, (bass.sum(axis=1) > 0) & ((together > 0).sum(axis=1) > 1)


def sung_harmony(tune: Tune, others: Sequence[Note] | None = None) -> list[ChordSpan]:
    """For each half bar that has a harmony, the plain chord that fits best. `others` are its voices unless given."""
    slots, suffixes = slots_of(tune), list(_COSTS)[:_PLAIN_KINDS]
    fits, is_harmony = chord_fits(
        tune, [note for voice in tune.voices.values() for note in voice] if others is None else others
    )
    plain = fits[:, :, [list(KINDS).index(suffix) for suffix in suffixes]].reshape(len(slots), -1)
    symbols = [tune.key.note_name(tune.key.tonic + root) + suffix for root in range(12) for suffix in suffixes]
    spans = zip(np.argmax(plain, axis=1), slots.start_steps.tolist(), slots.length_steps.tolist(), is_harmony)
    return [
        ChordSpan(symbols[best], max(at, 0), length + min(at, 0))
        for best, at, length, kept in spans
        if kept and at + length > 0
    ]
