"""The features that count notes: their lengths and moves, the room in the range, and the syllables that they sing.

As in `inputs`, none ever changes.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from rltuner.model.derived import Derived
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep, ByStep, NamedArrays
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, delayed, latest
from rltuner.music.syllables import ENDS_LINE

_LONGEST_STEPS, _WIDEST_MOVE, _LONGEST_LINE, _MOST_REPETITIONS, _WIDEST_RANGE = 32, 13, 15, 8, 26
_NO_WORDS, _NO_MORE_WORDS = 0, 1
_SYLLABLES = ("sung_syllable", "coming_syllable", "syllable_after_next", "line_notes_left")
# What `Counts` keeps up: name -> size.
COUNTED = {
    "held_steps": _LONGEST_STEPS + 1,  # of the note or rest that sounds
    "last_length": _LONGEST_STEPS + 1,  # of the one before it
    "earlier_pitch": EVENT_COUNT + 1,  # the pitch before `last_pitch`
    **dict.fromkeys(_SYLLABLES, 20),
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
FOR_STEERING = ("repetitions", "above_lowest", "below_highest")
FEATURES = tuple(name for name in (*PLANNED, *COUNTED, *DERIVED) if name not in FOR_STEERING)


@lru_cache(maxsize=1024)
def _syllable_table(context: Context, steps: int) -> Array:
    """[notes struck so far, _SYLLABLES]."""
    table = np.full((steps + 1, len(_SYLLABLES)), _NO_WORDS, dtype=np.int8)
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
    return table


def whole_counts(contexts: Contexts, events: ByMelodyStep) -> dict[str, ByMelodyStep]:
    """Each of COUNTED, before each of `events`."""
    steps, changes, strikes = events.shape[1], events != HOLD, events >= FIRST_PITCH
    step = np.broadcast_to(np.arange(steps), events.shape)
    held = step - delayed(np.maximum(latest(step, changes), 0), fill=0)
    last_pitch = delayed(latest(events, strikes))
    tables = np.stack([_syllable_table(kind, steps) for kind in contexts.kinds])
    sung = tables[contexts.kind_of_row[:, None], np.cumsum(strikes, axis=1) - strikes]
    struck = np.cumsum(strikes, axis=1)
    repetitions: Array = struck - np.maximum.accumulate(struck * (strikes & (events != last_pitch)), axis=1)
    return {
        "repetitions": np.minimum(delayed(repetitions, fill=0), _MOST_REPETITIONS),
        "held_steps": np.minimum(held, _LONGEST_STEPS),
        "last_length": np.clip(delayed(latest(held, changes)), 0, _LONGEST_STEPS),
        "earlier_pitch": 1 + delayed(latest(last_pitch, strikes)),
        **dict(zip(_SYLLABLES, np.moveaxis(sung, -1, 0))),
    }


class Counts:
    """Keeps COUNTED up one step at a time. Equal to `whole_counts`."""

    def __init__(self, contexts: Contexts, steps: int) -> None:
        self._tables = None
        if any(kind.syllables for kind in contexts.kinds):
            self._tables = np.stack([_syllable_table(kind, steps) for kind in contexts.kinds])
        self._kind_of_row = contexts.kind_of_row

    def start(self) -> NamedArrays:
        zeros = {name: np.zeros(len(self._kind_of_row), dtype=np.int64) for name in (*COUNTED, "notes")}
        return zeros | self._sung(self._kind_of_row, zeros["notes"])

    def after(self, now: NamedArrays, events: ByMelody, kind_of_row: ByMelody) -> NamedArrays:
        """From the features that were heard before `events`."""
        holds, strikes = events == HOLD, events >= FIRST_PITCH
        notes = now["notes"] + strikes
        repetitions = (now["repetitions"] + strikes) * (~strikes | (events + 1 == now["last_pitch"]))
        return self._sung(kind_of_row, notes) | {
            "repetitions": np.minimum(repetitions, _MOST_REPETITIONS),
            "held_steps": np.minimum(now["held_steps"] * holds + 1, _LONGEST_STEPS),
            "last_length": np.where(holds, now["last_length"], now["held_steps"]),
            "earlier_pitch": np.where(strikes, now["last_pitch"], now["earlier_pitch"]),
            "notes": notes,
        }

    def _sung(self, kind_of_row: ByMelody, notes: ByMelody) -> NamedArrays:
        return {} if self._tables is None else dict(zip(_SYLLABLES, self._tables[kind_of_row, notes].T))
