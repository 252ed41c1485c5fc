"""The melodies that a further voice practises under. It pays nothing itself."""

import numpy as np

from rltuner.arranging.practice import PRACTISING, practice_contexts
from rltuner.music.arrays import ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.rewards.term import Played, RewardTerm, Task

# A key and a metre that the run does not name, and the share of rounds in them.
_ELSEWHERE = {(None, None): 0.45, ("C minor", None): 0.2, (None, "3/4"): 0.2, (None, "6/8"): 0.15}


class Practice(RewardTerm):
    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return bool(task.frame.voice)

    def reward(self, played: Played) -> ByMelodyStep:
        return np.zeros(played.batch.events.shape)

    def draw_contexts(self, count: int, rng: np.random.Generator) -> Contexts:
        settings = self.task.settings
        key, meter = list(_ELSEWHERE)[rng.choice(len(_ELSEWHERE), p=list(_ELSEWHERE.values()))]
        has_key = settings.key or settings.scale or settings.chords
        frame = self.task.frame.changed(None if has_key else key, None if settings.meter else meter)
        return practice_contexts(frame, PRACTISING, count, rng)
