"""The rules and judges, by their weights."""

import numpy as np

from rltuner.music.arrays import ByMelody, ByMelodyStep
from rltuner.rewards.presets import wishes_in
from rltuner.rewards.term import Played, RewardTerm, Task


class Theory(RewardTerm):
    place = 0

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._means: dict[str, float] = {}
        self._wishes = wishes_in(task.rules)

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return True

    def reward(self, played: Played) -> ByMelodyStep:
        scores, theory = self.task.rules.score(played.batch)
        named = {"train/theory_score": theory} | {f"rules/{name}": values for name, values in scores.items()}
        self._means = {name: float(values.sum()) / len(values) for name, values in named.items()}
        return theory * (self.task.settings.follow_weights / self.task.settings.c)

    def wished(self, played: Played, reward: ByMelodyStep) -> ByMelody:
        scores, settings = self.task.rules.score(played.batch)[0], self.task.settings
        total = sum((scores[name].sum(axis=1) for name in self._wishes), np.zeros(len(reward)))
        return total * (settings.follow_weights / settings.c)

    def figures(self) -> dict[str, float]:
        return self._means
