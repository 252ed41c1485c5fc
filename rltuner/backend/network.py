"""The network's forward pass in TensorFlow.

All of a network's weights live in one flat variable. Clipping, Adam, target updates and checkpoints are then
a few operations on one vector, which is what makes small batches fast.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rltuner.backend.lstm import lstm
from rltuner.backend.quiet import Tensor, tf
from rltuner.model import inputs
from rltuner.model.network import VALUE_SCALE, Layout
from rltuner.music.events import EVENT_COUNT


class Dropout(NamedTuple):
    rate: float
    seed: Tensor  # [2] int64


def forward(layout: Layout, flat: Tensor, categories: Tensor, dropout: Dropout | None = None) -> tuple[Tensor, Tensor]:
    """Logits [steps, batch, 38] and values [steps, batch], from `categories` [steps, batch, features]."""
    weights = unflattened(layout.shapes, flat)
    categories = tf.cast(categories[:, :, : len(layout.features)], tf.int32)
    steps, batch = tf.shape(categories)[0], tf.shape(categories)[1]

    def dropped(values: Tensor, shape: list[Any], salt: int) -> Tensor:
        if dropout is None or dropout.rate == 0:
            return values
        keep = tf.random.stateless_uniform(shape, dropout.seed + np.array([0, salt])) >= dropout.rate
        return values * (tf.cast(keep, tf.float32) / (1 - dropout.rate))

    rows = categories + np.array(list(inputs.offsets(layout.features).values()), dtype=np.int32)
    hidden = tf.reshape(
        sum_rows(weights["embedding"], tf.reshape(rows, [-1]), len(layout.features)), [steps, batch, layout.width]
    )
    for index, (below, units) in enumerate(zip((layout.width, *layout.layers), layout.layers)):
        kernel = weights[f"lstm.{index}.kernel"]
        if dropout is not None:  # the fused kernel has no recurrent dropout, so recurrent weights are dropped instead
            kernel = tf.concat([kernel[:below], dropped(kernel[below:], [units, 4 * units], 2 * index)], axis=0)
            hidden = dropped(hidden, [1, batch, below], 2 * index + 1) if index else hidden
        hidden = lstm(hidden, kernel, weights[f"lstm.{index}.bias"])
    hidden = tf.reshape(dropped(hidden, [1, batch, layout.layers[-1]], 99), [-1, layout.layers[-1]])
    head = tf.nn.bias_add(hidden @ weights["head.kernel"], weights["head.bias"])
    logits, bonuses, value = tf.split(head, [EVENT_COUNT, len(layout.pointers), 1], axis=1)
    if layout.pointers:
        columns = [layout.features.index(name) for name in layout.pointers]
        logits += pointer_bonuses(bonuses, tf.reshape(tf.gather(categories, columns, axis=2), [-1, len(columns)]))
    return tf.reshape(logits, [steps, batch, EVENT_COUNT]), tf.reshape(value, [steps, batch]) * VALUE_SCALE


def unflattened(shapes: Mapping[str, tuple[int, ...]], flat: Tensor) -> dict[str, Tensor]:
    pieces = tf.split(flat, [math.prod(shape) for shape in shapes.values()])
    return {name: tf.reshape(piece, shape) for (name, shape), piece in zip(shapes.items(), pieces)}


def pointer_bonuses(bonuses: Tensor, categories: Tensor) -> Tensor:
    """[rows, 38]: each of `bonuses` [rows, pointers] on the event that its category names, if any."""
    rows = tf.shape(bonuses)[0]
    cells = tf.where(categories > 0, categories - 1 + EVENT_COUNT * tf.range(rows)[:, None], -1)
    return tf.reshape(tf.math.unsorted_segment_sum(bonuses, cells, rows * EVENT_COUNT), [-1, EVENT_COUNT])


def sum_rows(table: Tensor, rows: Tensor, group: int) -> Tensor:
    """The sum of each `group` consecutive rows of `table`, without building the gathered rows."""
    return tf.sparse.segment_sum(table, rows, tf.range(tf.size(rows)) // group)
