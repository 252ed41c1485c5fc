"""The paper's generalised Psi-learning."""

from rltuner.backend.minibatch import Prediction
from rltuner.backend.quiet import Tensor
from rltuner.tuning.value_learning import ValueLearning


class Psi(ValueLearning):
    def state_value(self, target: Prediction, online: Prediction) -> Tensor:
        """log sum exp Psi, which is the value head."""
        return target.value
