"""The rates that a further voice is measured by, against the melody. `statistics` gives them their labels."""

import numpy as np

from rltuner.music.accompanied import SILENT
from rltuner.music.arrays import Array
from rltuner.music.meter import BEAT
from rltuner.rewards.rules.batch import Batch, extremes, increments
from rltuner.rewards.rules.pairs import neighbours, under_melody


def consonant_beats(batch: Batch) -> tuple[Array, Array]:
    """Of the beats on which both sound. A fourth is a dissonance, unless there is a bass beneath it."""
    pair, on_beat = under_melody(batch), batch.strength >= BEAT
    is_carried = pair.both_sound & (pair.interval == 5) & (batch.bass.pitch != SILENT)
    return (pair.is_consonant | is_carried) & on_beat, pair.both_sound & on_beat


def parallels(batch: Batch) -> tuple[Array, Array]:
    """Of the joint moves with each other line."""
    pairs = neighbours(batch)
    return np.sum([pair.is_parallel for pair in pairs], axis=0), np.sum([pair.direction != 0 for pair in pairs], axis=0)


def contrary_moves(batch: Batch) -> tuple[Array, Array]:
    direction = under_melody(batch).direction
    return direction < 0, direction != 0


def crossings(batch: Batch) -> tuple[Array, Array]:
    """Of the steps on which it or another line begins a note."""
    pairs = neighbours(batch)
    crossed = np.any([pair.is_struck & (pair.gap < 0) for pair in pairs], axis=0)
    return crossed, np.any([pair.is_struck for pair in pairs], axis=0)


def notes_a_bar(batch: Batch) -> tuple[Array, Array]:
    return batch.is_note, batch.step % batch.meter.bar_steps == 0


def compass(batch: Batch) -> tuple[Array, Array]:
    lowest, highest = extremes(batch)
    return increments(highest - lowest), batch.step == 0
