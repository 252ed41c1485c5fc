"""The features that tell a network of style and form. As in `inputs`, none ever changes.

Most count from the part that a step lies in, so a form of any length is familiar.
The last part of a loop looks like any part that the first one follows.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from rltuner.music.arrays import Array, ByStep
from rltuner.music.context import Context
from rltuner.music.form import NEW_PART, NO_PART, Part, earlier_playing, what_follows
from rltuner.music.styles import REPERTOIRES

_SIZES = {
    "repertoire": 32,
    "piece_bars_left": 24,
    "pickup": 17,
    "steps_left": 17,
    "part_bar": 25,
    "part_bars_left": 24,
    "part_role": 10,  # the first, second or a later letter; and new, played again at once, or come back
    "part_next": 4,
    "part_ending": 30,  # with whether the piece ends there, and whether in this bar, the next or later
    "repeating": 5,
}
# Only stored models of format 2 hear these. They know the first eight styles, and 0 leaves each trait to them.
_STORED_STYLES = 8
_STORED_TRAITS = {"part_height": 22, "part_span": 12, "part_density": 20, "part_leaps": 10, "part_sixteenths": 10}
_STORED_TRAITS |= {"part_rests": 8, "part_accidentals": 7, "part_variety": 9, "part_kinship": 7, "next_part_height": 22}
_LOOP_BARS_AHEAD = 8
_OWN_ENDING_SOON_STEPS = 8


def _parts(context: Context) -> tuple[Part, ...]:
    bar = context.frame.meter.bar_steps
    bars = max(1, -(-(context.frame.steps - context.pickup_steps) // bar))
    return context.form or (Part("", context.pickup_steps, bars * bar),)


def _which(parts: tuple[Part, ...], steps: int) -> ByStep:
    """The opening pickup counts with the first part."""
    return np.searchsorted([part.start_step for part in parts[1:]], np.arange(steps), "right")


def _role(parts: tuple[Part, ...], index: int) -> int:
    letters = [part.letter for part in parts[: index + 1]]
    kind = 0 if letters[-1] not in letters[:-1] else 1 if letters[-1] == letters[-2] else 2
    return 1 + 3 * min(list(dict.fromkeys(letters)).index(letters[-1]), 2) + kind


def _capped(bars: ByStep) -> ByStep:
    return np.where(bars < 16, bars, 16 + bars % 8)


def _repeating(context: Context, is_repeat: ByStep, steps: int) -> ByStep:
    """0 in a new part. Else copying, about to stop copying, just stopped, or well into an ending of its own."""
    step, copies = np.arange(steps), context.repeated_steps(steps) >= 0
    stops_soon = ~np.append(copies, [True] * _OWN_ENDING_SOON_STEPS)[_OWN_ENDING_SOON_STEPS:]
    since = step - np.maximum.accumulate(np.where(copies, step, -steps))
    return np.where(copies, 1 + stops_soon, is_repeat * (3 + (since > _OWN_ENDING_SOON_STEPS)))


@lru_cache(maxsize=1024)
def _tables(context: Context, steps: int) -> dict[str, Array]:
    parts, bar, step = _parts(context), context.frame.meter.bar_steps, np.arange(steps)
    which, numbers = _which(parts, steps), range(len(parts))
    start, end, ending = np.array([(part.start_step, part.end_step, part.ending) for part in parts])[which].T
    follows = np.array([what_follows(parts, index, context.loop) for index in numbers])[which]
    bars_left = np.maximum(end - 1 - step, 0) // bar
    role = np.array([_role(parts, index) if context.form else 0 for index in numbers])[which]
    repertoire = REPERTOIRES.index(context.style or context.frame.style or context.repertoire)
    tables = {
        "repertoire": repertoire,
        "style": repertoire if repertoire <= _STORED_STYLES else 0,
        "piece_bars_left": _capped(
            np.maximum(parts[-1].end_step - 1 - step, 0) // bar + _LOOP_BARS_AHEAD * context.loop
        ),
        "pickup": min(context.pickup_steps, 16),
        "steps_left": 16 if context.loop else np.clip(context.frame.steps - 1 - step, 0, 16),
        "part_bar": np.where(step < start, 0, 1 + _capped((step - start) // bar)),
        "part_bars_left": _capped(bars_left),
        "part_role": role,
        "part_next": follows,
        "part_ending": 6 * ending + 3 * (follows == NO_PART) + np.minimum(bars_left, 2),
        "repeating": _repeating(context, (role > 0) & (role % 3 != 1), steps),
    }
    return {name: np.asarray(values, dtype=np.int8) for name, values in tables.items()}


def _planned(name: str, context: Context, step: ByStep) -> ByStep:
    return _tables(context, len(step))[name]


def _in_earlier_playing(context: Context, steps: int) -> ByStep:
    """The same place in the part's earlier playing. A new part looks to the one before, with their ends aligned."""
    parts = _parts(context)
    back = [steps + 1]
    for index, part in enumerate(parts[1:], 1):
        earlier = earlier_playing(parts, index)
        back.append(part.start_step - earlier.start_step if earlier else part.length_steps)
    return np.arange(steps) - np.array(back)[_which(parts, steps)]


def _coming_downbeat(context: Context, steps: int) -> ByStep:
    """Where the next part is one that has been heard: that one's first downbeat, which this part must lead to."""
    parts, step = _parts(context), np.arange(steps)
    targets = []
    for index in range(len(parts)):
        if what_follows(parts, index, context.loop) in (NO_PART, NEW_PART):
            targets.append(-1)
        else:
            earlier = earlier_playing(parts, index + 1) if index + 1 < len(parts) else None
            targets.append((earlier or parts[0]).start_step)
    which = _which(parts, steps)
    sources, ends = np.array(targets)[which], np.array([part.end_step for part in parts])[which]
    return np.where((sources < step) & (ends - step <= 2 * context.frame.meter.bar_steps), sources, -1)


PLANNED: dict[str, tuple[int, Callable[[Context, ByStep], ByStep | int]]] = {
    name: (size, partial(_planned, name)) for name, size in (_SIZES | {"style": 17}).items()
} | {name: (size, lambda context, step: 0) for name, size in _STORED_TRAITS.items()}
REPEATED = "repeated_event"  # the one that the form asks for
# Earlier events: name -> the step that each step looks back to.
EARLIER: dict[str, Callable[[Context, int], ByStep]] = {
    REPEATED: Context.repeated_steps,
    "event_in_earlier_playing": _in_earlier_playing,
    "coming_part_downbeat": _coming_downbeat,
}
FEATURES = (*_SIZES, "event_in_earlier_playing", "coming_part_downbeat")
