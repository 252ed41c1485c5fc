"""Fitting a network to real melodies, an epoch at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rltuner.backend.adam import Adam
from rltuner.backend.losses import taken
from rltuner.backend.network import Dropout, forward
from rltuner.backend.quiet import Tensor, tf
from rltuner.model.network import Network
from rltuner.music.arrays import Array

_CLIP_NORM = 1.0


class Examples(NamedTuple):
    categories: Array  # [steps, batch, features]
    events: Array  # [steps, batch]
    weights: Array  # [steps, batch]; 0 for padding


class SupervisedLearner:
    def __init__(self, network: Network, dropout: float, weight_decay: float, seed: int) -> None:
        self.layout = network.layout
        self.optimizer = Adam(network.flat())
        self._dropout, self._weight_decay, self._seed = dropout, weight_decay, seed
        signature = [
            tf.TensorSpec([None, None, len(self.layout.features)], tf.int8),
            tf.TensorSpec([None, None], tf.int8),
            tf.TensorSpec([None, None], tf.float32),
        ]
        self._learn = tf.function(
            self._update, input_signature=[*signature, tf.TensorSpec([], tf.float32)], autograph=False
        )
        self._measure = tf.function(self._total_loss, input_signature=signature, autograph=False)

    def _total_loss(
        self, categories: Tensor, events: Tensor, weights: Tensor, dropout: Dropout | None = None
    ) -> Tensor:
        logits, _ = forward(self.layout, self.optimizer.weights, categories, dropout)
        return -tf.reduce_sum(weights * taken(tf.nn.log_softmax(logits), events))

    def _update(self, categories: Tensor, events: Tensor, weights: Tensor, learning_rate: Tensor) -> Tensor:
        seed = tf.stack([tf.constant(self._seed, tf.int64), 100 * tf.cast(self.optimizer.updates, tf.int64)])
        with tf.GradientTape() as tape:
            loss = self._total_loss(categories, events, weights, Dropout(self._dropout, seed)) / tf.reduce_sum(weights)
        self.optimizer.apply(tape.gradient(loss, self.optimizer.weights), learning_rate, _CLIP_NORM, self._weight_decay)
        return loss

    def learn(self, examples: Iterable[Examples], learning_rate: float) -> float:
        """One epoch; gives its mean loss."""
        return float(np.mean([self._learn(*batch, np.float32(learning_rate)) for batch in examples]))

    def total_loss(self, examples: Iterable[Examples]) -> float:
        """In nats, with no dropout."""
        return sum(float(self._measure(*batch)) for batch in examples)
