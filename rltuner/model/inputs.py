"""The named features that a network may see before it chooses an event.

Model files name their features, so a feature's meaning and size never change: a new idea gets a new name.
Each is a category. Those that are themselves events (or NO_EVENT) can also *point*: the network adds a
bonus of its choosing to that event's logit, which is how it repeats an earlier bar.
"""

import itertools
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, NO_EVENT, Array, delayed, latest
from rltuner.music.frame import Frame
from rltuner.music.key import MODES
from rltuner.music.meter import BEAT, DOWNBEAT, Meter

METERS = tuple(map(Meter.parse, "4/4 3/4 2/4 6/8 9/8 12/8 2/2 3/8 3/2 6/4 5/4 7/8 5/8 7/4 4/8 4/2".split()))  # noqa: SIM905
_ECHO_BARS = (1, 2, 4, 8)


def _bars_remaining(frame: Frame, step: Array) -> Array:
    remaining = np.maximum(frame.bars - 1 - step // frame.meter.bar_steps, 0)
    return np.where(remaining < 16, remaining, 16 + remaining % 8)


def _chord(frame: Frame, step: Array) -> Array:
    kinds = [1 + (chord.root - frame.key.tonic) % 12 + 12 * (3 in chord.intervals) for chord in frame.chords] or [0]
    return np.array(kinds)[step // frame.meter.bar_steps % len(kinds)]


# Known from the frame alone: name -> (size, value at each step).
PLANNED: dict[str, tuple[int, Callable[[Frame, Array], Array | int]]] = {
    "bar_position": (32, lambda frame, step: step % frame.meter.bar_steps % 32),
    "bar_steps_left": (16, lambda frame, step: np.minimum(-(step + 1) % frame.meter.bar_steps, 15)),
    "beat_strength": (5, lambda frame, step: frame.meter.strength(len(step))),
    "bar_number": (32, lambda frame, step: step // frame.meter.bar_steps % 32),
    "bars_remaining": (24, _bars_remaining),
    "meter": (len(METERS) + 1, lambda frame, _: METERS.index(frame.meter) + 1 if frame.meter in METERS else 0),
    "mode": (len(MODES), lambda frame, _: list(MODES).index(frame.key.mode)),
    "chord": (25, _chord),
}
# An earlier event: name -> (bars, steps) back.
LAGGED = {"event": (0, 1), "event_8_steps_ago": (0, 8), **{f"event_{bars}_bars_ago": (bars, 0) for bars in _ECHO_BARS}}
# Where a repeat of an earlier bar would land next: name -> (bars back, the strength of the beat). A network that
# cannot see this does not lead into the repeat, and then finds it too awkward to play.
COMING = {
    f"coming_{name}_{bars}_bars_ago": (bars, strength)
    for name, strength in (("downbeat", DOWNBEAT), ("beat", BEAT))
    for bars in (2, 4, 8)
}
RUNNING = ("last_pitch", "highest_pitch", "lowest_pitch")
# One bit for each of _ECHO_BARS: whether the last event equalled the one that many bars before it.
ECHO = "echo"
SIZES = {
    **{name: size for name, (size, _) in PLANNED.items()},
    **dict.fromkeys([*LAGGED, *RUNNING], EVENT_COUNT + 1),
    ECHO: 2 ** len(_ECHO_BARS),
    **dict.fromkeys(COMING, EVENT_COUNT + 1),
}
ALL_FEATURES = tuple(SIZES)
STYLE_FEATURES = tuple(name for name in SIZES if name != "chord")
POINTING = tuple(name for name in (*LAGGED, *RUNNING) if name != "event")


def offsets(features: tuple[str, ...]) -> dict[str, int]:
    """Each feature's first row in the embedding."""
    return dict(zip(features, itertools.accumulate((SIZES[name] for name in features), initial=0)))


@lru_cache(maxsize=4096)
def planned(name: str, frame: Frame, steps: int) -> Array:
    return np.broadcast_to(PLANNED[name][1](frame, np.arange(steps)), steps).astype(np.int16)


def _sources(name: str, meter: Meter, steps: int) -> Array:
    """[steps]: the earlier step whose event the feature is; negative where there is none."""
    now = np.arange(steps)
    if name in LAGGED:
        bars, back = LAGGED[name]
        return now - bars * meter.bar_steps - back
    bars, strength = COMING[name]
    beats = np.flatnonzero(meter.strength(steps + meter.bar_steps) >= strength)
    return beats[np.searchsorted(beats, now, "right")] - bars * meter.bar_steps


def whole_inputs(features: tuple[str, ...], frame: Frame, events: Array, primer: Array | None = None) -> Array:
    """[batch, steps, features]: each feature's category before each of `events` [batch, steps]."""
    inputs = np.empty((*events.shape, len(features)), dtype=np.int8)
    events = events.astype(np.int8)
    is_pitch = events >= FIRST_PITCH
    for column, name in enumerate(features):
        if name in PLANNED:
            inputs[..., column] = planned(name, frame, events.shape[1])
        elif name == ECHO:
            echoes = (events == delayed(events, bars * frame.meter.bar_steps) for bars in _ECHO_BARS)
            inputs[..., column] = delayed(np.sum([same << bit for bit, same in enumerate(echoes)], axis=0), fill=0)
        elif name in LAGGED or name in COMING:
            sources = _sources(name, frame.meter, events.shape[1])
            inputs[..., column] = (1 + events[:, np.maximum(sources, 0)]) * (sources >= 0)
            if name == "event" and primer is not None:
                inputs[:, 0, column] = 1 + primer
        elif name == "last_pitch":
            inputs[..., column] = 1 + delayed(latest(events, is_pitch))
        elif name == "highest_pitch":
            inputs[..., column] = 1 + delayed(np.maximum.accumulate(np.where(is_pitch, events, NO_EVENT), axis=1))
        else:
            lowest = np.minimum.accumulate(np.where(is_pitch, events, EVENT_COUNT), axis=1)
            inputs[..., column] = 1 + delayed(np.where(lowest < EVENT_COUNT, lowest, NO_EVENT))
    return inputs


class Listener:
    """The features that depend on what was played, kept up one step at a time. Equal to `whole_inputs`."""

    def __init__(self, features: tuple[str, ...], frame: Frame, batch: int, steps: int, primer: Array | None) -> None:
        self.step = 0
        self._events = np.empty((steps, batch), dtype=np.int64)
        earlier = [name for name in features if name in LAGGED or name in COMING]
        self._sources = {name: _sources(name, frame.meter, steps + 1).tolist() for name in earlier}
        self._echo_lags = [bars * frame.meter.bar_steps for bars in _ECHO_BARS] if ECHO in features else []
        self._running = bool(set(features) & set(RUNNING))
        self.now = {name: np.zeros(batch, dtype=np.int64) for name in (*earlier, *RUNNING, ECHO)}
        if primer is not None:
            self.now["event"] = primer + 1

    def hear(self, events: Array) -> None:
        now, step = self.now, self.step
        self._events[step] = events
        self.step += 1
        for name, sources in self._sources.items():
            if sources[self.step] >= 0:
                now[name] = self._events[sources[self.step]] + 1
        if self._running:
            struck = (events + 1) * (events >= FIRST_PITCH)
            now["last_pitch"] = np.where(struck, struck, now["last_pitch"])
            now["highest_pitch"] = np.maximum(now["highest_pitch"], struck)
            lowest = now["lowest_pitch"]
            now["lowest_pitch"] = np.where(lowest * struck, np.minimum(lowest, struck), lowest + struck)
        echoes = [(events == self._events[step - lag]) << bit for bit, lag in enumerate(self._echo_lags) if lag <= step]
        if echoes:
            now[ECHO] = sum(echoes[1:], echoes[0])

    def select(self, rows: Array) -> None:
        self._events = self._events[:, rows]
        self.now = {name: values[rows] for name, values in self.now.items()}
