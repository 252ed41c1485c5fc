"""What a melody has played so far, in the detail that an LSTM forgets: its first note, and its figures."""

import numpy as np

from rltuner.music.arrays import Array, ByEventMelody, ByMelody
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH

# Categories, as in `inputs`: 0 for no such note, else 1 + its event.
RECALLED = ("first_pitch", "pitch_before_last")
_LONGEST_FIGURE = 4
# A hold, a rest, a new pitch, and a note that ends a figure of 1 to _LONGEST_FIGURE notes that was played before.
FAMILIARITIES = FIRST_PITCH + 1 + _LONGEST_FIGURE
_CATEGORIES = EVENT_COUNT + 1
# Slots for what follows the last 0, 1, 2 and 3 notes. Runs of three share theirs, which seldom matters.
_SLOTS = np.array([1, _CATEGORIES, _CATEGORIES**2, 1021])[:, None]
_FIRST_SLOTS = np.cumsum(_SLOTS, axis=0) - _SLOTS
_UNHEARD = np.minimum(np.arange(EVENT_COUNT), FIRST_PITCH).astype(np.uint8)


class Recall:
    def __init__(self, batch: int) -> None:
        self._first = np.zeros(batch, dtype=np.int64)
        # The last 0, 1, 2 and 3 notes, each run as the digits of one number, the latest note lowest.
        self._runs = np.zeros((_LONGEST_FIGURE, batch), dtype=np.int64)
        self._followers = np.zeros((batch, int(_SLOTS.sum())), dtype="<i8")  # a bit for each event
        self._familiarity: ByEventMelody | None = None  # it changes only with a note

    @property
    def now(self) -> dict[str, ByMelody]:
        return {"first_pitch": self._first, "pitch_before_last": self._runs[2] // _CATEGORIES}

    def _cells(self) -> tuple[Array, Array]:
        return np.arange(len(self._first)), _FIRST_SLOTS + self._runs % _SLOTS

    def hear(self, events: ByMelody) -> None:
        if not (is_note := events >= FIRST_PITCH).any():
            return
        self._familiarity = None
        self._followers[self._cells()] |= is_note << events
        self._runs[1:] = np.where(is_note, self._runs[:-1] * _CATEGORIES + events + 1, self._runs[1:])
        self._first = np.where(self._first, self._first, self._runs[1])

    def familiarity(self) -> ByEventMelody:
        """Which of FAMILIARITIES each event would be."""
        if self._familiarity is None:
            heard = np.ascontiguousarray(np.bitwise_and.accumulate(self._followers[self._cells()], axis=0))
            bits = np.unpackbits(heard.view(np.uint8), bitorder="little").reshape(*heard.shape, -1)
            self._familiarity = (bits.sum(axis=0, dtype=np.uint8)[:, :EVENT_COUNT] + _UNHEARD).T
        return self._familiarity

    def select(self, rows: Array) -> None:
        self._first, self._runs, self._followers = self._first[rows], self._runs[:, rows], self._followers[rows]
        self._familiarity = None
