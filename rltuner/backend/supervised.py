"""Updates of any network down a supervised loss."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rltuner.backend.layers import Dropout, unflattened
from rltuner.backend.muon import Muon
from rltuner.backend.quiet import Tensor, tf
from rltuner.music.arrays import NamedArrays

_CLIP_NORM = 1.0


class Student(NamedTuple):
    """A network to be trained. Its batches are arrays by name, and their `weights` say how much each target counts."""

    weights: NamedArrays
    layers: Collection[str]  # the names of its hidden layers' matrices
    losses: Callable[[Mapping[str, Tensor], Mapping[str, Tensor], Dropout], Tensor]  # of weights and a batch, in nats


class SupervisedLearner:
    def __init__(self, student: Student, dropout: float, weight_decay: float, seed: int) -> None:
        self.shapes = {name: array.shape for name, array in student.weights.items()}
        flat = np.concatenate([array.ravel() for array in student.weights.values()])
        self.optimizer = Muon(flat, self.shapes, student.layers)
        self._student, self._dropout, self._weight_decay, self._seed = student, dropout, weight_decay, seed
        self._traced: dict[str, Any] = {}

    def _run(self, function: Callable[..., Tensor], batch: NamedArrays, *numbers: float) -> float:
        if function.__name__ not in self._traced:
            specs = {name: tf.TensorSpec([None] * array.ndim, array.dtype) for name, array in batch.items()}
            signature = [specs, *(tf.TensorSpec([]) for _ in numbers)]
            self._traced[function.__name__] = tf.function(function, input_signature=signature, autograph=False)
        return float(self._traced[function.__name__](batch, *map(np.float32, numbers)))

    def _total_loss(self, batch: Mapping[str, Tensor], dropout: Dropout) -> Tensor:
        losses = self._student.losses(unflattened(self.shapes, self.optimizer.weights), batch, dropout)
        return tf.reduce_sum(batch["weights"] * losses)

    def _measure(self, batch: Mapping[str, Tensor]) -> Tensor:
        return self._total_loss(batch, Dropout())

    def _update(self, batch: Mapping[str, Tensor], learning_rate: Tensor) -> Tensor:
        seed = tf.stack([tf.constant(self._seed, tf.int64), 100 * tf.cast(self.optimizer.updates, tf.int64)])
        with tf.GradientTape() as tape:
            loss = self._total_loss(batch, Dropout(self._dropout, seed)) / tf.reduce_sum(batch["weights"])
        self.optimizer.apply(tape.gradient(loss, self.optimizer.weights), learning_rate, _CLIP_NORM, self._weight_decay)
        return loss

    def learn(self, batch: NamedArrays, learning_rate: float) -> float:
        """One update; gives its mean loss."""
        return self._run(self._update, batch, learning_rate)

    def loss(self, batches: Iterable[NamedArrays]) -> float:
        """The mean, with no dropout."""
        totals = [(self._run(self._measure, batch), float(batch["weights"].sum())) for batch in batches]
        return sum(loss for loss, _ in totals) / max(sum(weight for _, weight in totals), 1e-9)
