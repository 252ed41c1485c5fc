"""Weights found from targets.

Staying nearest to the prior subject to bounds on rates means rewarding each rate by its Lagrange multiplier.
A multiplier rises while its bound is missed and falls, as far as zero, while it is met.
"""

import math

import numpy as np

from rltuner.composing.sampling import Samples
from rltuner.music.events import Array
from rltuner.rules.batch import Batch
from rltuner.rules.ruleset import Rules
from rltuner.rules.statistics import STATISTICS, totals
from rltuner.rules.targets import MOST_WEIGHT, Target

_SMALL_WEIGHT = 0.5  # above this a weight moves by factors, below it by amounts
_MEMORY = 0.8  # of the running rate, a round


def _log_odds(share: float) -> float:
    share = min(max(share, 1e-6), 1 - 1e-6)
    return math.log(share / (1 - share))


class Bounds:
    def __init__(self, rules: Rules, rate: float) -> None:
        self._rules, self._rate = rules, rate
        self.targets = list(rules._preset.targets.values())
        self.weights = np.zeros(len(self.targets))  # negative where a rate is pushed down
        self._totals = np.zeros((len(self.targets), 2))

    def reward(self, batch: Batch, samples: Samples) -> Array:
        """[batch, steps]. Moves the weights."""
        reward = np.zeros(batch.events.shape)
        for index, target in enumerate(self.targets):
            counted, out_of = self._rules._rate_parts(target.name, batch, samples.log_prior)
            each = totals((counted, out_of), reward.shape)
            self._totals[index] = _MEMORY * self._totals[index] + each.sum(axis=1)
            if not self._totals[index, 1]:
                continue
            rate = self._totals[index, 0] / self._totals[index, 1]
            spread = np.std(each[0] - rate * each[1]) / max(each[1].mean(), 1e-9)
            self.weights[index] = self._moved(self.weights[index], target, rate, float(spread))
            reward += self.weights[index] * (counted - rate * out_of)
            if self.weights[index] > 0 and target.name in STATISTICS and (hint := STATISTICS[target.name].hint):
                reward += self.weights[index] * hint(batch)
        return reward

    def _moved(self, weight: float, target: Target, rate: float, spread: float) -> float:
        def shortfall(aim: float) -> float:
            """How far the rate is below `aim`, from -1 to 1."""
            gap = _log_odds(aim) - _log_odds(rate) if target.is_share else (aim - rate) / (0.5 * spread + 1e-9)
            return min(max(gap, -1.0), 1.0)

        up = -1.0 if target.at_least is None else shortfall(target.at_least + target.margin)
        down = -1.0 if target.at_most is None else -shortfall(target.at_most - target.margin)
        sign = math.copysign(1, weight or up - down)
        size = abs(weight) + self._rate * (abs(weight) + _SMALL_WEIGHT) * (up if sign > 0 else down)
        return sign * min(max(size, 0.0), MOST_WEIGHT)

    def state(self) -> dict[str, Array]:
        return {"bound_weights": self.weights, "bound_totals": self._totals}

    def load_state(self, state: dict[str, Array]) -> None:
        self.weights, self._totals = state["bound_weights"].copy(), state["bound_totals"].copy()
