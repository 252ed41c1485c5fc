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
        self._columns = np.zeros(count, dtype=np.int64) if columns is None else columns
        self.melody = np.arange(count)  # which of the melodies asked for it is a particle of
        self.events = np.zeros((len(solver.is_free), count), dtype=np.int8)
        self.recent = np.full((_REMEMBERED_NOTES, count), NO_PITCH)  # pitches, the latest first
        self.times_struck = np.zeros((EVENT_COUNT, count), dtype=np.int16)
        self.first = np.full(count, NO_PITCH)
        self._kind = np.full(count, SILENCE)  # of what sounds
        self.started = np.zeros(count, dtype=np.int64)  # the step of the latest note or rest
        self._latest_end = solver.latest_end[0, self._by_first, SILENCE, NO_PITCH]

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

    @property
    def _by_first(self) -> ByMelody:
        return self.first if self._solver.has_join else self._columns[self.melody]

    def allowed(self) -> ByEventMelody:
        solver, ends = self._solver, self._solver.latest_end[self.step]
        own, arrives = ends[self._by_first], solver.arrives(self.step, self._kind, self.last)
        allowed = (np.where(arrives, own[:, NOTE], own[:, INNER_NOTE]) > 0) & solver.may_follow(self.step)[self.last]
        allowed[:, REST] = (ends[self._by_first, SILENCE, self.last] > 0) & ~self.is_silent
        if solver.lengths is not None:
            may_stop = self.is_silent | ~solver.is_free[self.started]
            for length, may_start in solver.lengths.items():
                may_stop |= (self.step - self.started == length) & may_start[self.started]
            allowed &= may_stop[:, None]
        allowed[:, HOLD] = self.step < self._latest_end
        return allowed.T

    def play(self, events: ByMelody) -> None:
        self.events[self.step] = events
        if (changes := events != HOLD).any():
            self._change(events, changes)
        self.step += 1

    def _change(self, events: ByMelody, changes: ByMelody) -> None:
        strikes = events >= FIRST_PITCH
        arrives = self._solver.arrives(self.step, self._kind, self.last)[np.arange(len(self)), events]
        self._kind = np.where(strikes, np.where(arrives, NOTE, INNER_NOTE), np.where(changes, SILENCE, self._kind))
        self.recent = np.where(strikes, np.vstack([events, self.recent[:-1]]), self.recent)
        self.times_struck[events, np.arange(len(self))] += strikes
        self.first = np.where(self.first == NO_PITCH, self.last, self.first)
        self.started = np.where(changes, self.step, self.started)
        ends = self._solver.latest_end[self.step, self._by_first, self._kind, self.last]
        self._latest_end = np.where(changes, ends, self._latest_end)

    def select(self, rows: Array) -> None:
        """Go on with copies of these particles only."""
        self.melody, self.events, self.recent = self.melody[rows], self.events[:, rows], self.recent[:, rows]
        self.first, self._kind, self.started = self.first[rows], self._kind[rows], self.started[rows]
        self.times_struck, self._latest_end = self.times_struck[:, rows], self._latest_end[rows]
