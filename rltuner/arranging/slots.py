"""The half bars on which a chord may change, and what the chord network hears in each.

Pitch classes are *degrees*: semitones above the tonic.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rltuner.music.accompanied import SILENT, heard_line
from rltuner.music.arrays import Array
from rltuner.music.meter import BEAT, Meter
from rltuner.music.tune import Tune, barred, first_bar_line, lead_steps

DEGREE_CHANNELS, SLOT_CHANNELS = 11, 28
_ACCENTS = np.array([0.3, 0.6, 1.0, 1.5, 1.5])  # by the strength of the step


@dataclass(frozen=True)
class Slots:
    """[slots] each. They cover whole bars, so a pickup's slots may start before step 0."""

    start_steps: Array
    length_steps: Array
    bars: Array  # from 0 at the first full bar
    is_second: Array

    def __len__(self) -> int:
        return len(self.bars)


def second_half(meter: Meter) -> int:
    """The step of a bar on which its second chord falls: the third beat of 3/4. 0 for a bar of one beat."""
    beats = meter.beat_starts
    return beats[(len(beats) + 1) // 2] if len(beats) > 1 else 0


def slots_of(tune: Tune) -> Slots:
    bar, lead = tune.meter.bar_steps, lead_steps(tune)
    lines = np.arange(-lead, max(tune.length_steps, 1), bar)
    starts = (lines[:, None] + sorted({0, second_half(tune.meter)})).ravel()
    lengths = np.diff(starts, append=lines[-1] + bar)
    return Slots(starts, lengths, (starts - first_bar_line(tune)) // bar, (starts + lead) % bar > 0)


def heard(tune: Tune) -> tuple[Array, Array]:
    """[slots, 12 degrees, DEGREE_CHANNELS] and [slots, SLOT_CHANNELS]."""
    slots, (notes, frame) = slots_of(tune), barred(tune)
    pitch, is_note = heard_line(notes, frame.steps)
    starts, sounds = slots.start_steps + lead_steps(tune), pitch != SILENT
    degree = _degrees(tune, pitch)
    slot = np.repeat(np.arange(len(slots)), slots.length_steps)
    strength, note = tune.meter.strength(frame.steps), np.maximum(np.cumsum(is_note) - 1, 0)
    moves = np.abs(np.diff(pitch[is_note]))

    share = partial(_share, degree, starts)

    def present(where: Array) -> Array:
        return np.maximum.reduceat(degree & where[:, None], starts)

    every, accents = np.ones(frame.steps), _accents(tune, is_note)
    lowest = np.minimum.reduceat(np.where(sounds, pitch, 128), starts)
    by_degree = [
        share(every, every),
        share(accents, accents),
        share(np.append(moves, [0])[note] > 2, every),  # a note that is left by leap is seldom a passing one
        share(np.insert(moves, 0, 0)[note] > 2, every),
        degree[starts],
        degree[starts + slots.length_steps - 1],
        present(is_note),
        present(is_note & (strength >= BEAT)),
        present(pitch == lowest[slot]),
        np.tile(np.arange(12) == 0, (len(slots), 1)),
        np.tile(np.isin(np.arange(12), tune.key.scale), (len(slots), 1)),
    ]
    last_bar = slots.bars[slot[notes[-1].start_step]] if notes else 0
    beats = tune.meter.beat_lengths
    is_compound = beats[0] % 3 == 0
    by_slot = [
        slots.is_second,
        slots.bars < 0,
        *(slots.bars % 8 == number for number in range(8)),
        *(np.maximum(last_bar - slots.bars, 0) == number for number in range(4)),
        *(np.minimum(np.add.reduceat(1 * is_note, starts), 6) == count for count in range(7)),
        np.add.reduceat(1 * sounds, starts) / slots.length_steps,
        is_note[starts],
        np.log2(slots.length_steps / 8),
        *(np.full(len(slots), flag) for flag in (is_compound, len(beats) % 2, len(beats) == 2, 3 in tune.key.triad)),
    ]
    return np.stack(by_degree, axis=-1).astype(np.float32), np.stack(by_slot, axis=-1).astype(np.float32)


def degree_shares(tune: Tune) -> Array:
    """[slots, 12]: how much of each slot each degree takes, with accents counting more."""
    notes, frame = barred(tune)
    pitch, is_note = heard_line(notes, frame.steps)
    accents, starts = _accents(tune, is_note), slots_of(tune).start_steps + lead_steps(tune)
    return _share(_degrees(tune, pitch), starts, accents, accents).astype(np.float32)


def _degrees(tune: Tune, pitch: Array) -> Array:
    """[steps, 12]: which one sounds."""
    return np.asarray(((pitch[:, None] - tune.key.tonic) % 12 == np.arange(12)) & (pitch != SILENT)[:, None])


def _accents(tune: Tune, is_note: Array) -> Array:
    return np.asarray(_ACCENTS[tune.meter.strength(len(is_note))] * (1 + is_note))


def _share(degree: Array, starts: Array, weights: Array, of: Array) -> Array:
    return np.asarray(np.add.reduceat(degree * weights[:, None], starts) / np.add.reduceat(of, starts)[:, None])
