"""Charges for the cheapest way to please most rules: finding one good bar and playing it for ever."""

import numpy as np

from rltuner.music.arrays import ByMelodyStep
from rltuner.rewards.rules.batch import Batch
from rltuner.rewards.rules.built_in import built_in

_STRAIN_BARS, _MOST_REPEATS = 8, 4


@built_in(charges="the same few bars have come round too often")
def fresh_bars(batch: Batch) -> ByMelodyStep:
    """Of any eight bars in a row, make at least four different."""
    size = batch.meter.bar_steps
    whole = len(batch.step) // size
    bars = batch.events[:, : whole * size].reshape(len(batch.events), whole, size)
    # For each bar, how far back its nearest twin is.
    nearest = np.full(bars.shape[:2], _STRAIN_BARS)
    for back in range(_STRAIN_BARS - 1, 0, -1):
        nearest[:, back:][(bars[:, back:] == bars[:, :-back]).all(axis=2)] = back
    repeats = np.zeros(nearest.shape, dtype=np.int64)
    for age in range(min(_STRAIN_BARS, whole)):
        repeats[:, age:] += nearest[:, : whole - age] + age < _STRAIN_BARS
    charges = np.zeros(batch.events.shape)
    charges[:, size - 1 :: size] -= repeats > _MOST_REPEATS
    return charges
