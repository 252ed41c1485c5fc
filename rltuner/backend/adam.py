"""The optimizer."""

import numpy as np

from rltuner.backend.quiet import Tensor, tf
from rltuner.music.arrays import FlatWeights, NamedArrays


class Adam:
    """Flat weights, with TensorFlow's Adam and gradient clipping by norm. Keras's would add 1.6 seconds and 150 MB."""

    def __init__(self, flat: FlatWeights, beta1: float = 0.9, beta2: float = 0.999) -> None:
        self._beta1, self._beta2 = beta1, beta2
        self.weights = tf.Variable(flat)
        self.mean = tf.Variable(np.zeros_like(flat))
        self.variance = tf.Variable(np.zeros_like(flat))
        self.updates = tf.Variable(0.0, dtype=tf.float64)

    def apply(self, gradient: Tensor, learning_rate: Tensor, clip_norm: float) -> None:
        count = tf.cast(self.updates.assign_add(1.0), tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=self.weights.handle,
            m=self.mean.handle,
            v=self.variance.handle,
            beta1_power=self._beta1**count,
            beta2_power=self._beta2**count,
            lr=learning_rate,
            beta1=self._beta1,
            beta2=self._beta2,
            epsilon=1e-8,
            grad=gradient * (clip_norm / tf.maximum(tf.norm(gradient), clip_norm)),
        )

    def _variables(self) -> dict[str, Tensor]:
        return {"weights": self.weights, "mean": self.mean, "variance": self.variance, "updates": self.updates}

    def state(self) -> NamedArrays:
        return {name: variable.numpy() for name, variable in self._variables().items()}

    def load_state(self, state: NamedArrays) -> None:
        for name, variable in self._variables().items():
            variable.assign(state[name])
