"""The paper's baseline: Q-learning on the rules alone."""

from rltuner.music.arrays import NamedArrays
from rltuner.tuning.algorithm import Episodes
from rltuner.tuning.algorithms.q import Q


class PureRL(Q):
    def experience(self, episodes: Episodes) -> NamedArrays:
        return {"reward": self.settings.reward_scale * episodes.reward}
