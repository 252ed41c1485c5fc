"""The paper's G-learning."""

from rltuner.backend.minibatch import Minibatch, Prediction
from rltuner.backend.quiet import Tensor
from rltuner.model.note_rnn import RATIO_PLUS_VALUE
from rltuner.music.arrays import NamedArrays
from rltuner.tuning.algorithm import Episodes
from rltuner.tuning.value_learning import ValueLearning


class G(ValueLearning):
    """The policy is the prior times exp G, so G is the log-policy, less the log-prior, plus the value head."""

    adds_prior = True
    values = RATIO_PLUS_VALUE

    def experience(self, episodes: Episodes) -> NamedArrays:
        # G already counts the prior's log-probability once.
        reward = episodes.reward + (self.settings.prior_weight - 1) * episodes.log_prior
        return {"reward": self.settings.reward_scale * reward, "log_prior": episodes.log_prior}

    def action_value(self, online: Prediction, batch: Minibatch) -> Tensor:
        return online.log_probability + online.value - batch["log_prior"]

    def state_value(self, target: Prediction, online: Prediction) -> Tensor:
        """log sum prior * exp G, which is the value head."""
        return target.value
