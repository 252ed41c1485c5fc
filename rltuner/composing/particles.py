"""Melodies in the making, and what each may play next."""

import numpy as np

from rltuner.composing.constraints import INNER_NOTE, NO_PITCH, NOTE, SILENCE, Solver
from rltuner.music.arrays import Array, ByEventMelody, ByMelody
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, REST

_REMEMBERED_NOTES = 6


class Particles:
    """The last axis of every array is the particle."""

    def __init__(self, solver: Solver, count: int, columns: ByMelody | None = None) -> None:
        """`columns` says which is each melody's, of solvers that stand side by side."""
        self._solver, self.step = solver, 0
        self.melody = np.arange(count)  # which of the melodies asked for it is a particle of
        self.events = np.zeros((len(solver.is_free), count), dtype=np.int8)
        self.recent = np.full((_REMEMBERED_NOTES, count), NO_PITCH)  # pitches, the latest first
        self.times_struck = np.zeros((EVENT_COUNT, count), dtype=np.int16)
        # Which of the solver's tables is its own. In a loop, that goes by its first pitch.
        self._column = np.full(count, NO_PITCH if solver.has_join else 0) if columns is None else columns
        self._kind = np.full(count, SILENCE)  # of what sounds
        self.started = np.zeros(count, dtype=np.int64)  # the step of the latest note or rest
        self._latest_end = solver.latest_end[0, self._column, SILENCE, NO_PITCH]

    def __len__(self) -> int:
        return len(self.melody)

    @property
    def last(self) -> ByMelody:
        return self.recent[0]

    @property
    def is_silent(self) -> ByMelody:
        return np.equal(self._kind, SILENCE)

    @property
    def is_given(self) -> bool:
        """Whether this step is the user's."""
        return not self._solver.is_free[self.step]

    def allowed(self) -> ByEventMelody:
        solver, last = self._solver, self.last
        own = solver.latest_end[self.step].take(self._column, axis=0) > 0
        allowed = np.where(solver.arrives(self.step)[self._kind, last], own[:, NOTE], own[:, INNER_NOTE])
        if solver.limits_moves(self.step):
            allowed &= solver.may_follow[last]
        allowed[:, REST] = own[np.arange(len(last)), SILENCE, last] > self.is_silent
        if solver.lengths is not None:
            may_stop = self.is_silent | ~solver.is_free[self.started]
            for length, may_start in solver.lengths.items():
                may_stop |= (self.step - self.started == length) & may_start[self.started]
            allowed &= may_stop[:, None]
        allowed[:, HOLD] = self.step < self._latest_end
        return allowed.T

    def play(self, events: ByMelody) -> None:
        self.events[self.step] = events
        if len(rows := (events != HOLD).nonzero()[0]):
            self._change(rows, events[rows])
        self.step += 1

    def _change(self, rows: Array, events: Array) -> None:
        struck, pitches = rows[is_pitch := events >= FIRST_PITCH], events[is_pitch]
        arrives = self._solver.arrives(self.step)[self._kind[struck], self.last[struck], pitches]
        self._kind[rows], self.started[rows] = SILENCE, self.step
        self._kind[struck] = np.where(arrives, NOTE, INNER_NOTE)
        self.recent[1:, struck], self.recent[0, struck] = self.recent[:-1, struck], pitches
        self.times_struck[pitches, struck] += 1
        if self._solver.has_join:
            self._column = np.where(self._column == NO_PITCH, self.last, self._column)
        self._latest_end[rows] = self._solver.latest_end[self.step, self._column, self._kind, self.last][rows]

    def select(self, rows: Array) -> None:
        """Go on with copies of these particles only."""
        self.melody, self.events, self.recent = self.melody[rows], self.events[:, rows], self.recent[:, rows]
        self._column, self._kind, self.started = self._column[rows], self._kind[rows], self.started[rows]
        self.times_struck, self._latest_end = self.times_struck[:, rows], self._latest_end[rows]
