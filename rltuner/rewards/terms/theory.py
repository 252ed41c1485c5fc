"""The rules and judges, by their weights. A default rule gives way where it would cancel one of the user's."""

from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.music.arrays import ByMelody, ByMelodyStep, NamedArrays
from rltuner.rewards.presets import wishes_in
from rltuner.rewards.rules.batch import Batch
from rltuner.rewards.rules.faults import FAULTS
from rltuner.rewards.term import Played, RewardTerm, Task

GAVE_WAY = "gave_way_"  # and a rule's name, in the history
_STRICTER = 5.0  # times a fault's weight, under a taste: that can pay more than a fault usually costs
_MEMORY = 0.85  # a round
_LEAST_CANCELLED, _LEAST_CORRELATION, _LEAST_ERRORS = 0.5, 0.25, 5.0  # the last in standard errors


class Theory(RewardTerm):
    place = 0

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._means: dict[str, float] = {}
        self._wishes, rules = wishes_in(task.rules), task.rules.rules
        # The rules of another preset are all the user's choice, whichever of them the default has too.
        is_default = self._wishes and task.options.get("stay_real")
        self._defaults = [name for name in rules if is_default and rules[name].paid and name not in self._wishes]
        faults = {each.__name__ for each in FAULTS if "taste" in task.references and task.options.get("stay_real")}
        faults -= set(self._wishes)
        self._factors = {name: _STRICTER for name in rules if name in faults and rules[name].paid}
        # For each default rule, lately: its covariance with the wishes, its variance, theirs, and the melodies seen.
        self._sums, self._gave_way = np.zeros((4, len(self._defaults))), np.zeros(len(self._defaults), dtype=bool)

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return True

    def _totals(self, played: Played, names: Sequence[str]) -> ByMelodyStep:
        """[names, batch]."""
        scores = self.task.rules.score(played.batch)[0]
        return np.reshape([scores[name].sum(axis=1) for name in names], (len(names), len(played.batch.events)))

    def update(self, played: Played, pace: float) -> None:
        if not self._defaults:
            return
        own, wishes = self._totals(played, self._defaults), self._totals(played, self._wishes).sum(axis=0)
        own, wishes = own - own.mean(axis=1, keepdims=True), wishes - wishes.mean()
        latest = np.broadcast_arrays(own @ wishes, (own**2).sum(axis=1), wishes @ wishes, len(wishes) - 1)
        covariance, variance, of_wishes, seen = self._sums = _MEMORY**played.share * self._sums + latest
        against = -covariance / np.sqrt(variance * of_wishes + 1e-12)
        is_sure = (against > _LEAST_CORRELATION) & (against * np.sqrt(seen) > _LEAST_ERRORS)
        self._gave_way |= is_sure & (-covariance > _LEAST_CANCELLED * of_wishes)

    def reward(self, played: Played) -> ByMelodyStep:
        scores, theory = self.task.rules.score(played.batch)
        named = {"train/theory_score": theory} | {f"rules/{name}": values for name, values in scores.items()}
        self._means = {name: float(values.sum()) / len(values) for name, values in named.items()}
        factors = self._factors | {name: 0.0 for name, gave_way in zip(self._defaults, self._gave_way) if gave_way}
        paid = theory + sum((factor - 1) * scores[name] for name, factor in factors.items())
        return paid * (self.task.settings.follow_weights / self.task.settings.c)

    def wished(self, played: Played, reward: ByMelodyStep) -> ByMelody:
        settings = self.task.settings
        return np.asarray(self._totals(played, self._wishes).sum(axis=0) * (settings.follow_weights / settings.c))

    def figures(self) -> dict[str, float]:
        return self._means

    def evaluate(self, batches: Sequence[Batch], rates: Mapping[str, float]) -> dict[str, float]:
        return {GAVE_WAY + name: float(gave_way) for name, gave_way in zip(self._defaults, self._gave_way)}

    def state(self) -> NamedArrays:
        return {"theory_sums": self._sums, "theory_gave_way": self._gave_way} if self._defaults else {}

    def load_state(self, state: NamedArrays) -> None:
        if "theory_sums" in state:
            self._sums, self._gave_way = state["theory_sums"].copy(), state["theory_gave_way"].copy()
