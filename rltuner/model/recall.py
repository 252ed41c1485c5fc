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
        self.categories = np.zeros((len(RECALLED), batch), dtype=np.intp)
        # The last 0, 1, 2 and 3 notes, each run as the digits of one number, the latest note lowest.
        self._runs = np.zeros((_LONGEST_FIGURE, batch), dtype=np.int64)
        self._followers = np.zeros((batch, int(_SLOTS.sum())), dtype="<i8")  # a bit for each event
        self._find_cells()

    def _find_cells(self) -> None:
        """Where each run's followers are. They change only with a note."""
        self._cells = np.arange(0, self._followers.size, self._followers.shape[1]) + _FIRST_SLOTS + self._runs % _SLOTS
        self._familiarity: ByEventMelody | None = None

    def hear(self, events: ByMelody) -> None:
        if not np.count_nonzero(is_note := events >= FIRST_PITCH):
            return
        self._followers.put(self._cells, self._followers.take(self._cells) | is_note << events)
        np.copyto(self._runs[1:], self._runs[:-1] * _CATEGORIES + (events + 1), where=is_note)
        first = self.categories[0]
        self.categories = np.array([np.where(first, first, self._runs[1]), self._runs[2] // _CATEGORIES])
        self._find_cells()

    def familiarity(self) -> ByEventMelody:
        """Which of FAMILIARITIES each event would be."""
        if self._familiarity is None:
            heard = np.bitwise_and.accumulate(self._followers.take(self._cells), axis=0)
            bits = np.unpackbits(heard.view(np.uint8), bitorder="little").reshape(*heard.shape, -1)
            self._familiarity = (np.add.reduce(bits, dtype=np.uint8)[:, :EVENT_COUNT] + _UNHEARD).T
        return self._familiarity

    def select(self, rows: Array) -> None:
        self.categories, self._runs = self.categories.take(rows, axis=1), self._runs.take(rows, axis=1)
        self._followers = self._followers[rows]
        self._find_cells()
