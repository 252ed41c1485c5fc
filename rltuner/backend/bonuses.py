"""Logits that several events share, or that go to whichever event a feature names."""

from rltuner.backend.quiet import Tensor, tf
from rltuner.music.events import EVENT_COUNT


def pointer_bonuses(bonuses: Tensor, categories: Tensor) -> Tensor:
    """[rows, 38]: each of `bonuses` [rows, pointers] on the event that its category names, if any."""
    rows = tf.shape(bonuses)[0]
    cells = tf.where(categories > 0, categories - 1 + EVENT_COUNT * tf.range(rows)[:, None], -1)
    return tf.reshape(tf.math.unsorted_segment_sum(bonuses, cells, rows * EVENT_COUNT), [-1, EVENT_COUNT])


def bonuses_by_kind(bonuses: Tensor, kinds: Tensor) -> Tensor:
    """[rows, 38]: of `bonuses` [rows, kinds], the one for each event's kind."""
    starts = tf.range(tf.shape(bonuses)[0])[:, None] * bonuses.shape[1]
    return tf.gather(tf.reshape(bonuses, [-1]), starts + kinds)
