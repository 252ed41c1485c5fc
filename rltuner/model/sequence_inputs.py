"""The features by which a melody says a figure again, higher or lower. As in `inputs`, none ever changes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rltuner.model.derived import Derived
from rltuner.music.arrays import Array, ByStep
from rltuner.music.context import Context
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH
from rltuner.music.key import MODES
from rltuner.music.meter import Meter

_LAGS: dict[str, Callable[[Meter], int]] = {
    "a_beat": lambda meter: meter.beat_lengths[0],
    "half_a_bar": lambda meter: max(1, meter.bar_steps // 2),
    "a_bar": lambda meter: meter.bar_steps,
    "two_bars": lambda meter: 2 * meter.bar_steps,
    "four_bars": lambda meter: 4 * meter.bar_steps,
}
_FIRST_CATEGORY = 1 + FIRST_PITCH
_SCALE_STEPS = 21
# [mode, place on the scale] -> an event's category, and 0 for one place past either end.
_CATEGORIES = np.array(
    [
        [_FIRST_CATEGORY + 12 * octave + degree for octave in range(3) for degree in mode] + [0]
        for mode in MODES.values()
    ]
)
# [mode, category] -> the place on the scale; a chromatic note takes the one below.
_PLACES = np.array([np.searchsorted(row[:-1], np.arange(EVENT_COUNT + 1), "right") - 1 for row in _CATEGORIES])


def _back(lag: str, context: Context, steps: int) -> ByStep:
    return np.arange(steps) - _LAGS[lag](context.frame.meter)


def _moved(mode: Array, last_pitch: Array, event_then: Array, last_pitch_then: Array) -> Array:
    """The event that moves as far along the scale as the earlier one did. A hold or a rest stays as it was."""
    place = _PLACES[mode, last_pitch] + _PLACES[mode, event_then] - _PLACES[mode, last_pitch_then]
    moved = _CATEGORIES[mode, np.minimum(np.maximum(place, -1), _SCALE_STEPS)] * (last_pitch_then > 0)
    return np.where(event_then >= _FIRST_CATEGORY, moved, event_then)


EARLIER: dict[str, Callable[[Context, int], ByStep]] = {f"event_{lag}_ago": partial(_back, lag) for lag in _LAGS}
# What `last_pitch` was at an earlier step.
EARLIER_PITCHES: dict[str, Callable[[Context, int], ByStep]] = {
    f"last_pitch_{lag}_ago": partial(_back, lag) for lag in _LAGS
}
DERIVED = {
    f"move_as_{lag}_ago": Derived(
        EVENT_COUNT + 1, ("mode", "last_pitch", f"event_{lag}_ago", f"last_pitch_{lag}_ago"), _moved
    )
    for lag in _LAGS
}
