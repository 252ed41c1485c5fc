"""How a part ends, heard from its melody alone."""

import numpy as np

from rltuner.music.arrays import ByStep
from rltuner.music.events import FIRST_PITCH, STEPS_PER_QUARTER
from rltuner.music.form import FULL_CADENCE, HALF_CADENCE, OTHER_CADENCE, RUNS_ON
from rltuner.music.meter import Meter

_DOMINANT_DEGREES = (2, 7, 10, 11)
APPROACHES = (1, 2, 3, 4, 7, 10, 11)  # the second, third, fifth and seventh of any mode


def arrival(events: ByStep, meter: Meter) -> int | None:
    """The step of the long note that a part comes to rest on, before any pickup. `events` end on a bar line."""
    onsets, bar = np.flatnonzero(events >= FIRST_PITCH), meter.bar_steps
    ends = np.append(onsets[1:], len(events))[: len(onsets)]
    is_long = (ends - onsets >= STEPS_PER_QUARTER) & (ends > len(events) - bar)
    candidates = [
        (len(events) - onset >= bar / 2, end - onset, onset) for onset, end in zip(onsets[is_long], ends[is_long])
    ]
    return int(max(candidates)[2]) if candidates else None


def inner_ending(events: ByStep, meter: Meter) -> int:
    """Of a part that another follows."""
    step = arrival(events, meter)
    if step is None:
        return RUNS_ON
    degree = (events[step] - FIRST_PITCH) % 12
    return FULL_CADENCE if degree == 0 else HALF_CADENCE if degree in _DOMINANT_DEGREES else OTHER_CADENCE


def closes(events: ByStep, meter: Meter, pickup_steps: int = 0) -> bool:
    """Whether a piece ends with a cadence.

    Its last note is the tonic, struck on a beat and a quarter or more before the last bar line, and reached from
    the second, third, fifth or seventh. A last bar that a pickup has shortened counts as whole.
    """
    onsets = np.flatnonzero(events >= FIRST_PITCH)
    degrees = (events[onsets] - FIRST_PITCH) % 12
    if not degrees.any() or degrees[-1] != 0:
        return False
    is_on_a_beat = (onsets[-1] - pickup_steps) % meter.bar_steps in meter.beat_starts
    last_bar_line = len(events) + (pickup_steps - len(events)) % meter.bar_steps
    is_long = last_bar_line - onsets[-1] >= min(STEPS_PER_QUARTER, meter.beat_lengths[-1])
    return bool(is_on_a_beat and is_long and degrees[degrees != 0][-1] in APPROACHES)
