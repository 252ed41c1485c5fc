"""The rules and judges, by their weights."""

from rltuner.music.arrays import ByMelodyStep
from rltuner.rewards.term import Played, RewardTerm, Task


class Theory(RewardTerm):
    # First, so that when a user's rule fails no other term has moved, and the run can be saved as it was.
    place = 0

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._means: dict[str, float] = {}

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return True

    def reward(self, played: Played) -> ByMelodyStep:
        scores, theory = self.task.rules.score(played.batch)
        named = {"train/theory_score": theory} | {f"rules/{name}": values for name, values in scores.items()}
        self._means = {name: float(values.sum()) / len(values) for name, values in named.items()}
        return theory * (self.task.settings.follow_weights / self.task.settings.c)

    def figures(self) -> dict[str, float]:
        return self._means
