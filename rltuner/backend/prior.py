"""The prior's forward pass in TensorFlow, over whole pieces. `model/prior.py` describes the network."""

from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.backend.bonuses import bonuses_by_kind, pointer_bonuses
from rltuner.backend.layers import Dropout, dense, sum_rows
from rltuner.backend.lstm import lstm
from rltuner.backend.quiet import Tensor, tf
from rltuner.model import inputs
from rltuner.model.intervals import INTERVAL_KINDS, INTERVALS
from rltuner.model.prior import (
    ATTENTION,
    HEAD_SIZE,
    HEADS,
    LSTM,
    MLP,
    NORM_EPSILON,
    WINDOW_NOTES,
    PriorLayout,
    rotations,
)
from rltuner.music.arrays import Array, NamedArrays
from rltuner.music.events import EVENT_COUNT, HOLD


def packed(
    layout: PriorLayout, categories: Sequence[Array], events: Sequence[Array], bar_steps: Sequence[int]
) -> NamedArrays:
    """Pieces of any lengths, as `forward` takes them: their steps end to end, and their notes side by side."""
    runs = [np.append(True, each[:-1] != HOLD) for each in events]
    shape = (max(int(each.sum()) for each in runs), len(runs))
    step_of_note, bars, note_of_step, first = np.zeros(shape, np.int32), np.zeros(shape), [], 0
    for column, (is_run, bar) in enumerate(zip(runs, bar_steps)):
        steps = np.flatnonzero(is_run)
        step_of_note[: len(steps), column], bars[: len(steps), column] = first + steps, (steps - 1) / bar
        note_of_step.append((np.cumsum(is_run) - 1) * len(runs) + column)
        first += len(is_run)
    together = np.concatenate(categories)
    return {
        "categories": together,
        "sorted_cells": np.argsort((together + _first_rows(layout)).ravel(), kind="stable").astype(np.int32),
        "step_of_note": step_of_note,
        "note_of_step": np.concatenate(note_of_step).astype(np.int32),
        "rotations": rotations(bars).view(np.float32),
    }


def forward(
    layout: PriorLayout, weights: Mapping[str, Tensor], batch: Mapping[str, Tensor], dropout: Dropout
) -> Tensor:
    """Logits [steps, 38], in the order of `batch["categories"]`."""
    categories, width = (
        tf.cast(tf.ensure_shape(batch["categories"], [None, len(layout.features)]), tf.int32),
        layout.width,
    )
    embedded = _embedded(weights["embedding"], categories + _first_rows(layout), batch["sorted_cells"])
    notes, pieces = tf.unstack(tf.shape(batch["step_of_note"]))
    values = tf.gather(embedded, tf.reshape(batch["step_of_note"], [-1]))
    for index, kind in enumerate(layout.blocks):
        kernel, normed = weights[f"{index}.{kind}"], _norm(values)
        if kind == LSTM:
            found = tf.reshape(lstm(tf.reshape(normed, [notes, pieces, width]), kernel[:-1], kernel[-1]), [-1, width])
        elif kind == ATTENTION:
            found = _attend(tf.reshape(dense(kernel, normed), [notes, pieces, kernel.shape[1]]), batch["rotations"])
        else:
            found = _gated(kernel, normed)
        values += dense(weights[f"{index}.out"], dropout(found, index))
    summary = dense(weights["summary"], dropout(_norm(values), len(layout.blocks)))
    values = embedded + tf.gather(summary, batch["note_of_step"])
    values += dense(weights["head.out"], _gated(weights[f"head.{MLP}"], _norm(values)))
    own, intervals, pointing = tf.split(
        dense(weights["logits"], _norm(values)), [EVENT_COUNT, INTERVALS, len(layout.pointers)], axis=1
    )
    kinds = tf.gather(INTERVAL_KINDS.astype(np.int32), categories[:, layout.features.index("last_pitch")])
    pointed = tf.gather(categories, [layout.features.index(name) for name in layout.pointers], axis=1)
    return own + bonuses_by_kind(intervals, kinds) + pointer_bonuses(pointing, pointed)


def _first_rows(layout: PriorLayout) -> Array:
    return np.array(list(inputs.offsets(layout.features).values()), np.int16)


def _embedded(table: Tensor, rows: Tensor, sorted_cells: Tensor) -> Tensor:
    """TensorFlow's own gradient of this sum sorts `rows` slowly, which takes a quarter of an update."""
    cells, features = tf.reshape(rows, [-1]), rows.shape[1]

    def gradient(above: Tensor) -> Tensor:
        steps, sums = sorted_cells // features, tf.gather(cells, sorted_cells)
        return tf.sparse.segment_sum(above, steps, sums, num_segments=table.shape[0])

    summed = tf.custom_gradient(lambda table: (sum_rows(table, cells, features), gradient))(table)
    return tf.ensure_shape(summed, [None, table.shape[1]])


def _norm(values: Tensor) -> Tensor:
    return values * tf.math.rsqrt(tf.reduce_mean(tf.square(values), axis=1, keepdims=True) + NORM_EPSILON)


def _gated(kernel: Tensor, values: Tensor) -> Tensor:
    gate, passed = (dense(half, values) for half in tf.split(kernel, 2, axis=1))
    return tf.nn.relu(gate) * passed


def _rotated(values: Tensor, turn: Tensor) -> Tensor:
    """Each pair of `values` [rows, HEAD_SIZE] times the same pair of `turn`, as complex numbers."""
    pairs = np.eye(HEAD_SIZE // 2, dtype=np.float32)
    real, imaginary, quarter_turn = (
        np.kron(pairs, np.array(each, np.float32)) for each in ([[1, 1], [0, 0]], [[0, 0], [1, 1]], [[0, 1], [-1, 0]])
    )
    return values * (turn @ real) + (values @ quarter_turn) * (turn @ imaginary)


def _attend(found: Tensor, now: Tensor) -> Tensor:
    """[notes * pieces, HEADS * HEAD_SIZE], from queries, keys and values [notes, pieces, ...]."""
    notes, pieces = tf.shape(found)[0], tf.shape(found)[1]
    found, now = tf.transpose(found, [1, 0, 2]), tf.transpose(now, [1, 0, 2])
    queries, keys, values = tf.split(found, [HEADS * HEAD_SIZE, HEAD_SIZE, HEAD_SIZE], axis=2)

    def rotated(vectors: Tensor, turn: Tensor) -> Tensor:
        flat = _rotated(tf.reshape(vectors, [-1, HEAD_SIZE]), tf.reshape(turn, [-1, HEAD_SIZE]))
        return tf.reshape(flat, [pieces, -1, HEAD_SIZE])

    queries = rotated(queries, tf.tile(now * HEAD_SIZE**-0.5, [1, 1, HEADS]))
    keys = rotated(keys, tf.concat([now[:, :1], now[:, :-1]], axis=1))
    ago = tf.range(notes * HEADS)[:, None] // HEADS - tf.range(notes)
    scores = tf.matmul(queries, keys, transpose_b=True) + tf.where((ago >= 0) & (ago < WINDOW_NOTES), 0.0, -1e9)
    attended = tf.reshape(tf.nn.softmax(scores) @ values, [pieces, notes, HEADS * HEAD_SIZE])
    return tf.reshape(tf.transpose(attended, [1, 0, 2]), [-1, HEADS * HEAD_SIZE])
