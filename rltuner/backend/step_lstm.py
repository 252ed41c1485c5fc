"""The step LSTM's forward pass in TensorFlow. `model/step_lstm.py` describes the network."""

from collections.abc import Mapping

import numpy as np

from rltuner.backend.bonuses import pointer_bonuses
from rltuner.backend.layers import Dropout, sum_rows
from rltuner.backend.lstm import lstm
from rltuner.backend.quiet import Tensor, tf
from rltuner.model import inputs
from rltuner.model.step_lstm import VALUE_SCALE, LSTMLayout
from rltuner.music.events import EVENT_COUNT


def forward(
    layout: LSTMLayout, weights: Mapping[str, Tensor], categories: Tensor, dropout: Dropout
) -> tuple[Tensor, Tensor]:
    """Logits [steps, batch, 38] and values [steps, batch], from `categories` [steps, batch, features]."""
    categories = tf.cast(categories[:, :, : len(layout.features)], tf.int32)
    steps, batch = tf.shape(categories)[0], tf.shape(categories)[1]
    rows = categories + np.array(list(inputs.offsets(layout.features).values()), dtype=np.int32)
    hidden = tf.reshape(
        sum_rows(weights["embedding"], tf.reshape(rows, [-1]), len(layout.features)), [steps, batch, layout.width]
    )
    for index, (below, units) in enumerate(zip((layout.width, *layout.layers), layout.layers)):
        kernel = weights[f"lstm.{index}.kernel"]
        if dropout.rate:  # the fused kernel has no recurrent dropout, so recurrent weights are dropped instead
            kernel = tf.concat([kernel[:below], dropout(kernel[below:], 2 * index, [units, 4 * units])], axis=0)
            hidden = dropout(hidden, 2 * index + 1, [1, batch, below]) if index else hidden
        hidden = lstm(hidden, kernel, weights[f"lstm.{index}.bias"])
    hidden = tf.reshape(dropout(hidden, 99, [1, batch, layout.layers[-1]]), [-1, layout.layers[-1]])
    head = tf.nn.bias_add(hidden @ weights["head.kernel"], weights["head.bias"])
    logits, bonuses, value = tf.split(head, [EVENT_COUNT, len(layout.pointers), 1], axis=1)
    if layout.pointers:
        columns = [layout.features.index(name) for name in layout.pointers]
        logits += pointer_bonuses(bonuses, tf.reshape(tf.gather(categories, columns, axis=2), [-1, len(columns)]))
    return tf.reshape(logits, [steps, batch, EVENT_COUNT]), tf.reshape(value, [steps, batch]) * VALUE_SCALE
