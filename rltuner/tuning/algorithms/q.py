"""The paper's Q-learning (Jaques et al., arXiv 1611.02796)."""

from rltuner.backend.losses import taken
from rltuner.backend.minibatch import Prediction
from rltuner.backend.quiet import Tensor, tf
from rltuner.tuning.algorithm import option
from rltuner.tuning.value_learning import ValueLearning


class Q(ValueLearning):
    """The reward is log p + theory / c, and a state is worth its best event."""

    is_regularised = False
    double_q: bool = option(False, "choose the next event with the online network")

    def state_value(self, target: Prediction, online: Prediction) -> Tensor:
        if self.double_q:
            return target.value + taken(target.log_policy, tf.argmax(online.log_policy, axis=-1))
        return target.value + tf.reduce_max(target.log_policy, axis=-1)
