"""The optimizer of supervised training: Muon (Jordan et al., 2024) for the layers, and AdamW for the rest."""

import math
from collections.abc import Collection, Mapping

from rltuner.backend.adam import Adam
from rltuner.backend.layers import unflattened
from rltuner.backend.quiet import Tensor, tf
from rltuner.music.arrays import FlatWeights

_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_MOMENTUM, _VARIANCE_KEPT = 0.95, 0.99
_STEP_SIZE = 0.2  # the root mean square of Adam's steps, so that one learning rate suits both


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return tf.transpose(_orthogonalised(tf.transpose(matrix)))
    first, third, fifth = _NEWTON_SCHULZ
    matrix /= tf.norm(matrix) + 1e-7
    for _ in range(_ITERATIONS):
        square = tf.matmul(matrix, matrix, transpose_b=True)
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix


class Muon(Adam):
    """`layers` names the matrices that get orthogonal steps."""

    def __init__(self, flat: FlatWeights, shapes: Mapping[str, tuple[int, ...]], layers: Collection[str]) -> None:
        super().__init__(flat)
        self._shapes, self._layers = shapes, layers

    def apply(self, gradient: Tensor, learning_rate: Tensor, clip_norm: float, weight_decay: float = 0.0) -> None:
        count = tf.cast(self.updates.assign_add(1.0), tf.float32)
        gradient *= clip_norm / tf.maximum(tf.norm(gradient), clip_norm)
        mean = self.mean.assign(_MOMENTUM * self.mean + (1 - _MOMENTUM) * gradient)
        variance = self.variance.assign(_VARIANCE_KEPT * self.variance + (1 - _VARIANCE_KEPT) * tf.square(gradient))
        ahead = unflattened(self._shapes, _MOMENTUM * mean + (1 - _MOMENTUM) * gradient)
        variances = unflattened(self._shapes, variance / (1 - _VARIANCE_KEPT**count))
        steps = [
            _orthogonalised(ahead[name]) * (_STEP_SIZE * math.sqrt(max(shape)))
            if name in self._layers
            else ahead[name] / ((1 - _MOMENTUM ** (count + 1)) * (tf.sqrt(variances[name]) + 1e-8))
            for name, shape in self._shapes.items()
        ]
        step = tf.concat([tf.reshape(each, [-1]) for each in steps], axis=0)
        self.weights.assign(self.weights * (1 - learning_rate * weight_decay) - learning_rate * step)
