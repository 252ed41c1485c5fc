"""Adam in the eigenbasis of each matrix's gradients (SOAP: Vyas et al., arXiv 2409.11321).

A frozen LSTM's outputs are strongly correlated, so plain Adam learns their weaker directions slowly. For small
matrices the rotations cost little.
"""

from collections.abc import Mapping

import numpy as np

from rltuner.backend.layers import unflattened
from rltuner.backend.quiet import Tensor, tf
from rltuner.music.arrays import Array, FlatWeights, NamedArrays

_LONGEST_ROTATED = 256  # a longer side, such as an embedding's, is left as it is
_TURN_EVERY = 24  # updates
_WARMUP_UPDATES = 24  # the rate rises over these, while the bases are still guesses


class _Side:
    """The rows or the columns of one matrix: their gradients' covariance, and its eigenvectors."""

    def __init__(self, size: int, axis: int) -> None:
        self._axis = axis
        self.covariance = tf.Variable(np.zeros((size, size), np.float32))
        self.basis = tf.Variable(np.eye(size, dtype=np.float32))

    def rotated(self, matrix: Tensor, back: bool = False) -> Tensor:
        if self._axis == 0:
            return tf.matmul(self.basis, matrix, transpose_a=not back)
        return tf.matmul(matrix, self.basis, transpose_b=back)

    def observe(self, gradient: Tensor, memory: float) -> None:
        square = tf.matmul(gradient, gradient, transpose_a=self._axis == 1, transpose_b=self._axis == 0)
        self.covariance.assign(memory * self.covariance + square)

    def turn(self, variance: Array) -> Array:
        """Move to the present eigenvectors. Gives `variance` as they see it."""
        # After a NaN the trainer stops the run in its own words; eigh must not fail first.
        basis = np.linalg.eigh(np.nan_to_num(self.covariance.numpy()))[1]
        shares = (self.basis.numpy().T @ basis) ** 2
        self.basis.assign(basis)
        return shares.T @ variance if self._axis == 0 else variance @ shares


class Soap:
    """As `Adam`, for flat weights that hold matrices of these `shapes`, one after another."""

    def __init__(self, flat: FlatWeights, shapes: Mapping[str, tuple[int, ...]], beta1: float, beta2: float) -> None:
        self._shapes, self._beta1, self._beta2 = shapes, beta1, beta2
        self.weights = tf.Variable(flat)
        self.updates = tf.Variable(0.0, dtype=tf.float64)
        self._mean = tf.Variable(np.zeros_like(flat))
        self._variances = {name: tf.Variable(np.zeros(shape, np.float32)) for name, shape in shapes.items()}
        self._sides = {
            name: [_Side(size, axis) for axis, size in enumerate(shape) if size <= _LONGEST_ROTATED]
            for name, shape in shapes.items()
        }

    def apply(self, gradient: Tensor, learning_rate: Tensor, clip_norm: float) -> None:
        count = self.updates.assign_add(1.0)
        gradient *= clip_norm / tf.maximum(tf.norm(gradient), clip_norm)
        means = unflattened(self._shapes, self._mean.assign(self._beta1 * self._mean + (1 - self._beta1) * gradient))
        steps = [self._step(name, each, means[name]) for name, each in unflattened(self._shapes, gradient).items()]
        share = tf.minimum(count / _WARMUP_UPDATES, 1) * tf.sqrt(1 - self._beta2**count) / (1 - self._beta1**count)
        self.weights.assign_sub(learning_rate * tf.cast(share, tf.float32) * tf.concat(steps, axis=0))

    def _step(self, name: str, gradient: Tensor, mean: Tensor) -> Tensor:
        sides, variance = self._sides[name], self._variances[name]
        for side in sides:
            side.observe(gradient, self._beta2)
        for side in sides:
            gradient, mean = side.rotated(gradient), side.rotated(mean)
        step = mean / (tf.sqrt(variance.assign(self._beta2 * variance + (1 - self._beta2) * gradient**2)) + 1e-8)
        for side in sides:
            step = side.rotated(step, back=True)
        return tf.reshape(step, [-1])

    def turn_if_due(self, earlier_updates: float) -> None:
        """Call it after each run of updates, with the count before them."""
        if earlier_updates and earlier_updates // _TURN_EVERY == self.updates.numpy() // _TURN_EVERY:
            return
        for name, variance in self._variances.items():
            for side in self._sides[name]:
                variance.assign(side.turn(variance.numpy()))

    def _variables(self) -> dict[str, Tensor]:
        variables = {"weights": self.weights, "mean": self._mean, "updates": self.updates}
        for name, sides in self._sides.items():
            variables[f"variance.{name}"] = self._variances[name]
            for number, side in enumerate(sides):
                variables |= {f"covariance.{name}.{number}": side.covariance, f"basis.{name}.{number}": side.basis}
        return variables

    def state(self) -> NamedArrays:
        return {name: variable.numpy() for name, variable in self._variables().items()}

    def load_state(self, state: NamedArrays) -> None:
        for name, variable in self._variables().items():
            variable.assign(state[name])
