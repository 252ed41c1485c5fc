"""Weights found from targets.

Staying nearest to the prior subject to bounds on rates means rewarding each rate by its Lagrange multiplier.
A multiplier rises while its bound is missed and falls, as far as zero, while it is met. The policy follows with a
delay, so multipliers alone would swing; the weight also has a part in proportion to the present error.
"""

import numpy as np

from rltuner.composing.sampling import Samples
from rltuner.music.events import Array
from rltuner.rules.batch import Batch, increments
from rltuner.rules.ruleset import Rules
from rltuner.rules.statistics import DISTINCT, STATISTICS, expected_distinct, totals
from rltuner.rules.targets import MOST_WEIGHT, Target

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


class Bounds:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.targets = list(rules._preset.targets.values())
        self._multipliers = np.zeros((len(self.targets), 2))
        self._totals = np.zeros((len(self.targets), 2))

    @property
    def weights(self) -> dict[str, float]:
        """Negative where a rate is pushed down."""
        return {target.name: weight for target, weight in zip(self.targets, (self._multipliers @ _SIDES).tolist())}

    def reward(self, batch: Batch, samples: Samples, pace: float) -> Array:
        """[batch, steps]. Moves the multipliers at `pace`."""
        reward = np.zeros(batch.events.shape)
        for target, multipliers, running in zip(self.targets, self._multipliers, self._totals):
            if target.name == DISTINCT:
                counted, out_of = expected_distinct(samples.log_policy)
            else:
                counted, out_of = self._rules._rate_parts(target.name, batch, samples.log_prior)
            each = totals((counted, out_of), reward.shape)
            running[:] = _MEMORY * running + each.sum(axis=1)
            if not running[1]:
                continue
            rate = running[0] / running[1]
            misses = _misses(target, rate, float(np.std(each[0] - rate * each[1]) / max(each[1].mean(), 1e-9)))
            multipliers += pace * (multipliers + _SMALL_WEIGHT) * np.clip(misses, -1, 1)
            np.clip(multipliers, 0, MOST_WEIGHT, out=multipliers)
            pushes = np.maximum(multipliers + _PROPORTION * (multipliers + _SMALL_WEIGHT) * np.minimum(misses, 1), 0)
            reward += (pushes @ _SIDES) * (counted - rate * out_of)
            if target.name in STATISTICS and (hint := STATISTICS[target.name].hint):
                reward += (pushes @ _SIDES) * hint(batch)
            if target.at_least is not None and target.at_most is not None:
                reward += _kept_near(target.at_least, target.at_most, counted, out_of, each[1])
        return reward

    def state(self) -> dict[str, Array]:
        return {"bound_multipliers": self._multipliers, "bound_totals": self._totals}

    def load_state(self, state: dict[str, Array]) -> None:
        self._multipliers, self._totals = state["bound_multipliers"].copy(), state["bound_totals"].copy()
