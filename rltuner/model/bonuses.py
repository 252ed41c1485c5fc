"""A network's bonuses for kinds of event, as bonuses [events, batch]. `backend/bonuses.py` has them in TensorFlow."""

import numpy as np

from rltuner.model.intervals import INTERVAL_KINDS
from rltuner.music.arrays import Array, ByEventMelody, ByMelody
from rltuner.music.events import EVENT_COUNT

_KINDS_BY_EVENT = np.ascontiguousarray(INTERVAL_KINDS.T)


def by_kind(bonuses: Array, kinds: ByEventMelody) -> ByEventMelody:
    """From [kinds, batch], where each event is of one kind."""
    batch = bonuses.shape[1]
    return bonuses.take(kinds * np.intp(batch) + np.arange(batch))


def by_interval(bonuses: Array, last_pitch: ByMelody) -> ByEventMelody:
    return by_kind(bonuses, _KINDS_BY_EVENT.take(last_pitch, axis=1))


def by_pointer(bonuses: Array, categories: Array) -> ByEventMelody:
    """From two arrays [pointers, batch]. Category 0 points to no event."""
    batch = bonuses.shape[1]
    cells = (categories * batch + np.arange(batch)).ravel()
    return np.bincount(cells, bonuses.ravel(), (EVENT_COUNT + 1) * batch)[batch:].reshape(-1, batch).astype(np.float32)
