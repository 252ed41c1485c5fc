"""Weights found from targets.

Staying nearest to the prior subject to bounds on rates means rewarding each rate by its Lagrange multiplier.
A multiplier rises while its bound is missed and falls, as far as zero, while it is met. The policy follows with a
delay, so multipliers alone would swing; the weight also has a part in proportion to the present error.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep, NamedArrays
from rltuner.rewards.rules.batch import Batch, increments, remembered
from rltuner.rewards.statistics import DISTINCT, STATISTICS, Parts, expected_distinct, totals
from rltuner.rewards.targets import MOST_WEIGHT, WEIGHT_PREFIX, Target
from rltuner.rewards.term import SHORTFALL, Played, RewardTerm, Task

_SMALL_WEIGHT = 1.0  # above this a multiplier moves by factors, below it by amounts
_MEMORY = 0.7  # of the running rate, a round
_PROPORTION = 0.5
_BAND_WIDTHS = 4.0  # a melody this many widths from the middle of a band is charged one nat
_MOST_BAND_CHARGE = 20.0
_SIDES = np.array([1.0, -1.0])  # a lower bound pushes the rate up, an upper bound down


def _log_odds(share: Array | float) -> Array:
    inside = np.clip(share, 1e-6, 1 - 1e-6)
    return np.log(inside / (1 - inside))


def _misses(target: Target, rate: float, spread: float) -> Array:
    """By how much the lower and the upper bound are missed: in log odds, or against the spread or the band."""
    bounds = np.array([target.at_least, target.at_most], dtype=float)
    aims = bounds + _SIDES * target.margin
    unit = np.fmin(0.5 * spread, 0.5 * (bounds[1] - bounds[0])) + 1e-9
    gaps = _log_odds(aims) - _log_odds(rate) if target.is_share else (aims - rate) / unit
    return np.where(np.isnan(bounds), -np.inf, _SIDES * gaps)


def _kept_near(low: float, high: float, counted: Array, out_of: Array, size: Array) -> Array:
    """A charge on each melody's own distance from a band.

    Without it a mean can be met by mixing two opposite kinds of melody, whose shares then tip at a touch.
    """
    away = np.cumsum(counted - (low + high) / 2 * out_of, axis=1) / np.maximum(size, 1)[:, None]
    return -increments(np.minimum((away / (_BAND_WIDTHS * (high - low) + 1e-9)) ** 2, _MOST_BAND_CHARGE))


class Targets(RewardTerm):
    place = 10

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._targets = list(task.rules.targets.values())
        self._multipliers = np.zeros((len(self._targets), 2))  # of each lower and upper bound
        self._totals = np.zeros((len(self._targets), 2))  # each rate's recent numerator and denominator
        self._pushes = np.zeros(len(self._targets))

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return bool(task.rules.targets)

    def _parts(self, target: Target, played: Played) -> Parts:
        def work() -> Parts:
            if target.name == DISTINCT:
                return expected_distinct(played.log_policy)
            return self.task.rules.rate_parts(target.name, played.batch, played.log_prior)

        return remembered(played.batch, target, work)

    def update(self, played: Played, pace: float) -> None:
        for index, (target, multipliers, running) in enumerate(zip(self._targets, self._multipliers, self._totals)):
            counted, out_of = each = totals(self._parts(target, played), played.batch.events.shape)
            running[:] = _MEMORY**played.share * running + each.sum(axis=1)
            if not running[1]:
                continue
            rate = running[0] / running[1]
            misses = _misses(target, rate, float(np.std(counted - rate * out_of) / max(out_of.mean(), 1e-9)))
            multipliers += pace * (multipliers + _SMALL_WEIGHT) * np.clip(misses, -1, 1)
            np.clip(multipliers, 0, MOST_WEIGHT, out=multipliers)
            pushes = np.maximum(multipliers + _PROPORTION * (multipliers + _SMALL_WEIGHT) * np.minimum(misses, 1), 0)
            self._pushes[index] = pushes @ _SIDES

    def reward(self, played: Played) -> ByMelodyStep:
        reward = np.zeros(played.batch.events.shape)
        for target, push, running in zip(self._targets, self._pushes, self._totals):
            if not running[1]:
                continue
            counted, out_of = parts = self._parts(target, played)
            reward += push * (counted - running[0] / running[1] * out_of)
            if target.name in STATISTICS and (hint := STATISTICS[target.name].hint):
                reward += push * hint(played.batch)
            if target.at_least is not None and target.at_most is not None:
                reward += _kept_near(target.at_least, target.at_most, counted, out_of, totals(parts, reward.shape)[1])
        return reward

    def figures(self) -> dict[str, float]:
        """A weight is negative where a rate is pushed down."""
        weights = (self._multipliers @ _SIDES).tolist()
        return {WEIGHT_PREFIX + target.name: weight for target, weight in zip(self._targets, weights)}

    def evaluate(self, batches: Sequence[Batch], rates: Mapping[str, float]) -> dict[str, float]:
        missed = sum(not target.met_by(rates[target.name]) for target in self._targets)
        return {f"rate_{target.name}": rates[target.name] for target in self._targets} | {SHORTFALL: missed}

    def state(self) -> NamedArrays:
        return {"bound_multipliers": self._multipliers, "bound_totals": self._totals}

    def load_state(self, state: NamedArrays) -> None:
        self._multipliers, self._totals = state["bound_multipliers"].copy(), state["bound_totals"].copy()
