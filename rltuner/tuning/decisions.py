"""A round's pieces as the steps at which the model had a choice.

A form's repeats and most held sixteenths are all but certain. They are two thirds of the steps and teach nothing, and
without them a reward has fewer steps to travel back to its cause.
"""

import numpy as np

from rltuner.model.sampling import Samples
from rltuner.music.arrays import Array, ByMelodyStep

_CERTAIN = np.log(0.99)


class Decisions:
    def __init__(self, samples: Samples, keeps_all: bool) -> None:
        """`keeps_all` is for a network that must hear every step to remember it."""
        contexts, steps = samples.contexts, samples.events.shape[1]
        self._sources = contexts.per_row(lambda kind: _first_playing(kind.repeated_steps(steps)))
        is_choice = (np.minimum(samples.log_policy, samples.log_prior) < _CERTAIN) | (np.arange(steps) == 0)
        self._is_kept = (np.arange(steps) < contexts.lengths[:, None]) & (keeps_all | is_choice)
        counts = self._is_kept.sum(axis=1)
        self._order = np.argsort(~self._is_kept, axis=1, kind="stable")[:, : counts.max()]
        self.is_padding = np.arange(counts.max()) >= counts[:, None]

    def of(self, values: Array) -> Array:
        """[melodies, decisions, ...] from [melodies, steps, ...], with 0 past a melody's last."""
        if self._is_kept.all():
            return values
        kept = values[np.arange(len(values))[:, None], self._order]
        kept[self.is_padding] = 0
        return kept

    def credited(self, reward: ByMelodyStep) -> ByMelodyStep:
        """[melodies, decisions], with each melody's total unchanged.

        What a repeat earns as it did the first time goes to that first time, and the rest to the latest decision.
        """
        if self._is_kept.all() and (self._sources < 0).all():
            return reward
        rows, steps = np.nonzero(self._sources >= 0)
        again, first = reward[rows, steps], reward[rows, self._sources[rows, steps]]
        foreseen = np.clip(again, np.minimum(first, 0), np.maximum(first, 0))
        moved = reward.copy()
        moved[rows, steps] -= foreseen
        np.add.at(moved, (rows, self._sources[rows, steps]), foreseen)
        latest = np.maximum(np.cumsum(self._is_kept, axis=1) - 1, 0)
        cells = latest + self.is_padding.shape[1] * np.arange(len(reward))[:, None]
        return np.bincount(cells.ravel(), moved.ravel(), self.is_padding.size).reshape(self.is_padding.shape)


def _first_playing(sources: Array) -> Array:
    """A third playing repeats the second, which repeats the first."""
    while (is_copy := (sources >= 0) & (sources[sources] >= 0)).any():
        sources = np.where(is_copy, sources[sources], sources)
    return sources
