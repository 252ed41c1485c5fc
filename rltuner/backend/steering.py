"""The steering network's forward pass in TensorFlow. `model/steering.py` describes it."""

from collections.abc import Mapping

import numpy as np

from rltuner.backend.bonuses import bonuses_by_kind, pointer_bonuses
from rltuner.backend.layers import dense, sum_rows, unflattened
from rltuner.backend.quiet import Tensor, tf
from rltuner.model import steering
from rltuner.model.intervals import INTERVAL_KINDS
from rltuner.model.marks import UNPACKED
from rltuner.model.steering import SteeringLayout
from rltuner.music.events import EVENT_COUNT

_ROUND_CELLS = 256


def steer(layout: SteeringLayout, flat: Tensor, stored: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Logits [steps, batch, 38] and values [steps, batch]. The base is not run: `stored` has what it gave."""
    weights, (steps, batch) = unflattened(layout.shapes, flat), tf.unstack(tf.shape(stored["events"]))

    # Without running sums no step needs another, so those that only fill out a short melody are passed over.
    skips = "is_padding" in stored and not layout.counts
    played = _played_cells(stored["is_padding"]) if skips else None

    def rows_of(name: str, dtype: Tensor) -> Tensor:
        rows = tf.reshape(stored[name], [-1, stored[name].shape[-1]])
        return tf.cast(tf.gather(rows, tf.minimum(played, steps * batch - 1)) if skips else rows, dtype)

    def layer(name: str, *parts: Tensor, scale: float = 1.0) -> Tensor:
        return dense(scale * weights[name], tf.concat(parts, axis=1))

    categories = tf.concat([rows_of("recalled", tf.int32), rows_of("categories", tf.int32)], axis=1)
    rows = tf.reshape(categories + np.array(layout.first_rows[:-1], np.int32), [-1])
    embedded = tf.ensure_shape(sum_rows(weights["embedding"], rows, len(layout.names)), [None, layout.width])
    noticed = tf.nn.relu(layer("notice", embedded, rows_of("lstm_hidden", tf.float32) * (1 / steering.HIDDEN_LEVELS)))
    tallies = tf.zeros([tf.shape(noticed)[0], layout.tallies])
    if layout.counts:
        counted = tf.reshape(layer("tally", embedded, noticed, scale=steering.TALLY_SCALE), [steps, -1])
        tallies = tf.reshape(_running_sums(counted, layout.span_steps), [-1, layout.tallies])
    decided = noticed + tf.nn.relu(layer("decide", noticed, tallies))
    head = layer("head", decided, tallies, scale=steering.HEAD_SCALE)
    outputs = dict(zip(layout.outputs, tf.split(head, list(layout.outputs.values()), axis=1)))

    log_lstm = rows_of("lstm_table", tf.float32)
    intervals = tf.gather(INTERVAL_KINDS.astype(np.int32), categories[:, layout.names.index("last_pitch")])
    pointed = tf.gather(categories, [layout.names.index(name) for name in layout.pointers], axis=1)
    logits = tf.add_n(
        [
            log_lstm,
            outputs["events"],
            bonuses_by_kind(outputs["intervals"], intervals),
            bonuses_by_kind(outputs["familiarities"], rows_of("familiarity", tf.int32)),
            tf.maximum(log_lstm, steering.LEAST_LOG_PROBABILITY) * (steering.SHARPENING_SCALE * outputs["sharpening"]),
            pointer_bonuses(outputs["pointers"], pointed),
        ]
    )
    if layout.marks:
        logits += tf.reduce_sum(tf.gather(UNPACKED, rows_of("marks", tf.int32)) * outputs["marks"][:, None], axis=2)
    value = outputs["value"]
    if skips:
        logits, value = (tf.math.unsorted_segment_sum(each, played, steps * batch + 1)[:-1] for each in (logits, value))
    return tf.reshape(logits, [steps, batch, EVENT_COUNT]), tf.reshape(value, [steps, batch])


def _played_cells(is_padding: Tensor) -> Tensor:
    """Their places, filled out to a round number with the one past the last. TensorFlow keeps memory for each size."""
    cells = tf.cast(tf.where(~tf.reshape(is_padding, [-1]))[:, 0], tf.int32)
    return tf.pad(cells, [[0, -tf.size(cells) % _ROUND_CELLS]], constant_values=tf.size(is_padding))


def _running_sums(values: Tensor, span_steps: int) -> Tensor:
    """Along the steps of [steps, columns], starting afresh after each span."""
    sums = tf.cumsum(values)
    if not span_steps:
        return sums
    return sums - tf.gather(sums - values, tf.range(tf.shape(values)[0]) // span_steps * span_steps)
