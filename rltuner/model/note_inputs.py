"""The features that count notes: their lengths and moves, the room in the range, and the syllables that they sing.

As in `inputs`, none ever changes.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from rltuner.model.derived import Derived
from rltuner.music.arrays import Array, ByMelodyStep, ByStep, NamedArrays
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, delayed, latest
from rltuner.music.syllables import ENDS_LINE

_LONGEST_STEPS, _WIDEST_MOVE, _LONGEST_LINE, _MOST_REPETITIONS, _WIDEST_RANGE = 32, 13, 15, 8, 26
_PITCHES = EVENT_COUNT + 1
_NO_WORDS, _NO_MORE_WORDS = 0, 1
SYLLABLES = ("sung_syllable", "coming_syllable", "syllable_after_next", "line_notes_left")
# name -> size
COUNTED = {
    "held_steps": _LONGEST_STEPS + 1,  # of the note or rest that sounds
    "last_length": _LONGEST_STEPS + 1,  # of the one before it
    "earlier_pitch": EVENT_COUNT + 1,  # the pitch before `last_pitch`
    **dict.fromkeys(SYLLABLES, 20),
    "repetitions": _MOST_REPETITIONS + 1,  # of `last_pitch`, in a row
}


def _bound(which: int) -> Callable[[Context, ByStep], int]:
    return lambda context, _: 1 + context.span[which] if context.span else 0


def _move(last: Array, earlier: Array) -> Array:
    return (earlier > 0) * (1 + _WIDEST_MOVE + np.minimum(np.maximum(last - earlier, -_WIDEST_MOVE), _WIDEST_MOVE))


def _room(low: Array, high: Array) -> Array:
    return ((low > 0) & (high > 0)) * (1 + np.minimum(np.maximum(high - low, 0), _WIDEST_MOVE))


def _apart(low: Array, high: Array) -> Array:
    return np.minimum(high - low, _WIDEST_RANGE)


PLANNED: dict[str, tuple[int, Callable[[Context, ByStep], ByStep | int]]] = {
    "lowest_allowed": (EVENT_COUNT + 1, _bound(0)),
    "highest_allowed": (EVENT_COUNT + 1, _bound(1)),
}
DERIVED = {
    "last_degree": Derived(13, ("last_pitch",), lambda last: (last > 0) * (1 + (last - 1 - FIRST_PITCH) % 12)),
    "last_move": Derived(2 * _WIDEST_MOVE + 2, ("last_pitch", "earlier_pitch"), _move),
    "room_below": Derived(_WIDEST_MOVE + 2, ("lowest_allowed", "last_pitch"), _room),
    "room_above": Derived(_WIDEST_MOVE + 2, ("last_pitch", "highest_allowed"), _room),
    "above_lowest": Derived(_WIDEST_RANGE + 1, ("lowest_pitch", "last_pitch"), _apart),
    "below_highest": Derived(_WIDEST_RANGE + 1, ("last_pitch", "highest_pitch"), _apart),
}


def _struck(event: Array) -> Array:
    return event * (event > FIRST_PITCH)


def _lowest(event: Array, lowest: Array) -> Array:
    return np.where((_struck(event) > 0) & ((event < lowest) | (lowest == 0)), event, lowest)


def _repetitions(event: Array, repetitions: Array, last: Array) -> Array:
    return np.where(_struck(event), np.minimum(repetitions + 1, _MOST_REPETITIONS) * (event == last), repetitions)


def _earlier(event: Array, earlier: Array, last: Array) -> Array:
    return np.where(_struck(event), last, earlier)


def _held(event: Array, held: Array) -> Array:
    return np.minimum(held * (event == 1 + HOLD) + 1, _LONGEST_STEPS)


def _last_length(event: Array, length: Array, held: Array) -> Array:
    return np.where(event == 1 + HOLD, length, held)


def _after(size: int, *needs: str, value: Callable[..., Any]) -> Derived:
    return Derived(size, ("event", *needs), value)


# What an event makes of each, from that event's category and from what the others were before it.
AFTER_AN_EVENT = {
    "last_pitch": _after(_PITCHES, "last_pitch", value=lambda event, last: np.where(_struck(event), event, last)),
    "highest_pitch": _after(_PITCHES, "highest_pitch", value=lambda event, high: np.maximum(_struck(event), high)),
    "lowest_pitch": _after(_PITCHES, "lowest_pitch", value=_lowest),
    "earlier_pitch": _after(_PITCHES, "earlier_pitch", "last_pitch", value=_earlier),
    "repetitions": _after(COUNTED["repetitions"], "repetitions", "last_pitch", value=_repetitions),
    "held_steps": _after(COUNTED["held_steps"], "held_steps", value=_held),
    "last_length": _after(COUNTED["last_length"], "last_length", "held_steps", value=_last_length),
}
FOR_STEERING = ("repetitions", "above_lowest", "below_highest")
FEATURES = tuple(name for name in (*PLANNED, *COUNTED, *DERIVED) if name not in FOR_STEERING)


@lru_cache(maxsize=1024)
def syllable_table(context: Context, steps: int) -> NamedArrays:
    """Each of SYLLABLES, by the notes struck so far."""
    table = np.full((steps + 1, len(SYLLABLES)), _NO_WORDS, dtype=np.int8)
    if sung := context.syllables[:steps]:
        codes = np.full(steps + 3, _NO_MORE_WORDS)
        codes[1 : 1 + len(sung)] = [2 + 9 * each.is_slurred + 3 * each.stress + each.place for each in sung]
        table[:, :3] = np.lib.stride_tricks.sliding_window_view(codes, 3)
        follows = [*sung[1:], None]
        ends = [
            note
            for note, (each, after) in enumerate(zip(sung, follows))
            if after is None or (each.place == ENDS_LINE and not after.is_slurred)
        ]
        notes = np.arange(len(sung))
        table[notes, 3] = 1 + np.minimum(np.array(ends)[np.searchsorted(ends, notes)] - notes, _LONGEST_LINE)
    return dict(zip(SYLLABLES, table.T))


def whole_counts(contexts: Contexts, events: ByMelodyStep) -> dict[str, ByMelodyStep]:
    """Each of COUNTED, before each of `events`."""
    steps, changes, strikes = events.shape[1], events != HOLD, events >= FIRST_PITCH
    step = np.broadcast_to(np.arange(steps), events.shape)
    held = step - delayed(np.maximum(latest(step, changes), 0), fill=0)
    last_pitch = delayed(latest(events, strikes))
    struck, tables = np.cumsum(strikes, axis=1), [syllable_table(kind, steps) for kind in contexts.kinds]
    repetitions: Array = struck - np.maximum.accumulate(struck * (strikes & (events != last_pitch)), axis=1)
    return {
        "repetitions": np.minimum(delayed(repetitions, fill=0), _MOST_REPETITIONS),
        "held_steps": np.minimum(held, _LONGEST_STEPS),
        "last_length": np.clip(delayed(latest(held, changes)), 0, _LONGEST_STEPS),
        "earlier_pitch": 1 + delayed(latest(last_pitch, strikes)),
        **{
            name: np.stack([table[name] for table in tables])[contexts.kind_of_row[:, None], struck - strikes]
            for name in SYLLABLES
        },
    }
