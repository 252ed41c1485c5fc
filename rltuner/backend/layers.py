"""What the networks have in common."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rltuner.backend.quiet import Tensor, tf


class Dropout(NamedTuple):
    rate: float = 0.0
    seed: Tensor = None  # [2] int64

    def __call__(self, values: Tensor, salt: int, shape: list[Any] | None = None) -> Tensor:
        """`salt` tells a network's masks apart. With a `shape`, the mask is broadcast."""
        if self.rate == 0:
            return values
        noise = tf.random.stateless_uniform(shape or tf.shape(values), self.seed + np.array([0, salt]))
        return values * (tf.cast(noise >= self.rate, tf.float32) / (1 - self.rate))


def dense(kernel: Tensor, values: Tensor) -> Tensor:
    """The kernel's last row is its bias."""
    return tf.nn.bias_add(values @ kernel[:-1], kernel[-1])


def sum_rows(table: Tensor, rows: Tensor, group: int) -> Tensor:
    """The sum of each `group` consecutive rows of `table`, without building the gathered rows."""
    return tf.sparse.segment_sum(table, rows, tf.range(tf.size(rows)) // group)


def unflattened(shapes: Mapping[str, tuple[int, ...]], flat: Tensor) -> dict[str, Tensor]:
    """Weights live in one flat variable, so that clipping, updates and checkpoints are a few operations."""
    pieces = tf.split(flat, [math.prod(shape) for shape in shapes.values()])
    return {name: tf.reshape(piece, shape) for (name, shape), piece in zip(shapes.items(), pieces)}
