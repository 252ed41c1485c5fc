"""Events by their interval from the last pitch, so that what is learned of one move holds from any pitch."""

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH

_WIDEST = 13
INTERVALS = 2 * _WIDEST + 3


def _interval_kinds() -> Array:
    """[last pitch's category, event]: the interval, then one kind for holds and rests, and one for a first note."""
    events, last = np.arange(EVENT_COUNT), np.arange(-1, EVENT_COUNT)[:, None]
    kinds = np.clip(events - last, -_WIDEST, _WIDEST) + _WIDEST
    return np.where(events < FIRST_PITCH, INTERVALS - 2, np.where(last < 0, INTERVALS - 1, kinds))


INTERVAL_KINDS = _interval_kinds()
