"""Hard constraints on a melody, and which notes can still lead to one that keeps them all.

A pass from the end back to the start finds, for every note that could start at every step, how long it may last. A
sampler that follows that table never meets a dead end, and an empty table proves that the request cannot be met.
"""

import copy
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, NO_EVENT, REST

EVENTS = np.arange(EVENT_COUNT)
IS_PITCH = EVENTS >= FIRST_PITCH
SEMITONES_APART = np.abs(EVENTS[:, None] - EVENTS)
NO_PITCH = REST  # stands for the last or the first pitch before there is one
# An inner note cannot be the last, because of the pitch that it was reached from. Nor can its repetitions.
NOTE, SILENCE, INNER_NOTE = range(3)
_NOTES = slice(NOTE, None, 2)
ANY = np.array(True)


@dataclass(frozen=True)
class Constraint:
    """One thing that was asked for. Its arrays broadcast to the shapes given."""

    name: str = ""  # as the user asked for it
    may_sound: Array = field(default_factory=ANY.copy)  # [steps, 38]; column REST is silence
    may_hold: Array = field(default_factory=ANY.copy)  # [steps]: a note may last into this step
    may_change: Array = field(default_factory=ANY.copy)  # [steps]: a note or a rest may start
    may_follow: Array = field(default_factory=ANY.copy)  # [38 earlier pitch, 38 later]
    may_join: Array = field(default_factory=ANY.copy)  # [38 first pitch, 38 last]
    may_end: Array = field(default_factory=ANY.copy)  # [38]: the last pitch
    may_close: Array = field(default_factory=ANY.copy)  # [steps]: a note that lasts to the very end may start
    may_arrive: Array = field(default_factory=ANY.copy)  # [38 earlier pitch, 38 of such a note]
    lengths: Mapping[int, Array] | None = None  # each length that a note may have, and [steps] where it may start

    def __and__(self, other: "Constraint") -> "Constraint":
        lengths = self.lengths if other.lengths is None else other.lengths
        if self.lengths is not None and other.lengths is not None:
            lengths = {each: at & other.lengths[each] for each, at in self.lengths.items() if each in other.lengths}
        return Constraint(
            self.name or other.name,
            self.may_sound & other.may_sound,
            self.may_hold & other.may_hold,
            self.may_change & other.may_change,
            self.may_follow & other.may_follow,
            self.may_join & other.may_join,
            self.may_end & other.may_end,
            self.may_close & other.may_close,
            self.may_arrive & other.may_arrive,
            lengths,
        )


def all_of(constraints: Iterable[Constraint]) -> Constraint:
    return functools.reduce(Constraint.__and__, constraints, Constraint())


def sounding_of(events: Array) -> Array:
    """[steps]: the pitch that sounds at each step, or REST."""
    latest = np.maximum.accumulate(np.where(events != HOLD, np.arange(len(events)), -1))
    return np.where(latest >= 0, events[latest], REST)


class Solver:
    """What a constraint leaves possible around the `given` events [steps], which are NO_EVENT where a step is free.

    The user's own notes are never moved, so the constraint does not apply to them.
    """

    def __init__(self, constraint: Constraint, given: Array) -> None:
        steps, is_free = len(given), given == NO_EVENT
        self.is_free = is_free
        self.has_join = not constraint.may_join.all()
        self.lengths = constraint.lengths and {
            each: np.broadcast_to(at, steps) for each, at in constraint.lengths.items()
        }
        self._may_sound = np.where(is_free[:, None], constraint.may_sound, sounding_of(given)[:, None] == EVENTS)
        self._may_sound[:, HOLD] = False
        self._may_change = np.where(is_free, constraint.may_change, True)
        follows_free = np.r_[True, is_free[:-1]]
        self._may_hold = np.where(is_free, constraint.may_hold & follows_free, given == HOLD)
        self._may_close = np.where(is_free, constraint.may_close, True)
        self._may_strike = self._may_change & (is_free | (given >= FIRST_PITCH))
        self.may_follow = np.broadcast_to(constraint.may_follow, SEMITONES_APART.shape) | ~IS_PITCH[:, None]
        self._limits_moves = not self.may_follow.all()
        arrives = np.broadcast_to(constraint.may_arrive, SEMITONES_APART.shape) | ~IS_PITCH[:, None]
        self._arrives = np.stack([arrives | (SEMITONES_APART == 0), arrives, arrives])  # by the earlier note's kind
        # Whether the note before this step is the user's, like the step itself.
        marked = np.maximum.accumulate(np.where(is_free | (given >= FIRST_PITCH), np.arange(steps), 0))
        self._is_own_move = ~is_free & ~np.r_[False, is_free[marked[:-1]]]
        ends_with_own = not is_free[marked[-1]]
        may_join = np.broadcast_to(constraint.may_join, SEMITONES_APART.shape)[: EVENT_COUNT if self.has_join else 1]
        # [steps, first pitch, kind, last pitch]: the latest end for what starts here; 0 if it cannot.
        self.latest_end = self._work_back(may_join & IS_PITCH & (constraint.may_end | ends_with_own))

    def can_stand_beside(self, other: "Solver") -> bool:
        """Whether only its table tells it from `other`, as `side_by_side` needs."""
        is_simple = not (self.has_join or self.lengths or self._limits_moves) and self.is_free.all()
        return bool(is_simple and np.array_equal(self._arrives, other._arrives))  # noqa: SLF001

    def limits_moves(self, step: int) -> bool:
        """Whether `may_follow` rules out any note here."""
        return self._limits_moves and not self._is_own_move[step]

    def arrives(self, step: int) -> Array:
        """[earlier kind, earlier pitch, 38]: whether a note struck here is a NOTE, and not an INNER_NOTE."""
        return self._arrives if self.is_free[step] else np.ones_like(self._arrives)

    @property
    def is_possible(self) -> bool:
        first = self.latest_end[0, NO_PITCH if self.has_join else 0]
        return bool(first[NOTE].any() or first[SILENCE, NO_PITCH])

    def _work_back(self, may_end: Array) -> Array:
        steps = len(self.is_free)
        latest_end = np.zeros((steps, len(may_end), 3, EVENT_COUNT), dtype=np.int16)
        may_stop = np.zeros((steps + 1, *latest_end.shape[1:]), dtype=bool)  # what sounds may end before this step
        may_stop[steps, :, :INNER_NOTE] = may_end[:, None]
        # The latest end, short of the very end, for what lasts into the next step; and whether it may last to that.
        held, lasts_out = np.zeros(latest_end.shape[1:], dtype=np.int16), may_stop[steps].copy()
        pitched = self._may_sound & IS_PITCH
        may_sound = np.stack(np.broadcast_arrays(pitched, self._may_sound[:, [REST]], pitched), axis=1)
        may_close = np.stack(np.broadcast_arrays(self._may_close, True, False), axis=1)[..., None]
        links = {where: self._links(*where) for where in set(zip(self.is_free.tolist(), self._is_own_move.tolist()))}
        alike_from, step = self._first_alike_steps(), steps
        while (step := step - 1) >= 0:
            before = held, lasts_out.copy(), may_stop[step + 1]
            held = np.maximum(held, may_stop[step + 1] * np.int16((step + 1) % steps))
            held *= may_sound[step]
            lasts_out &= may_sound[step]
            ends, here = np.where(lasts_out & may_close[step], np.int16(steps), held), latest_end[step]
            if self._may_strike[step]:
                here[:, _NOTES] = self._latest_note_end(step, ends[:, _NOTES], may_stop[:, :, _NOTES])
                if self.has_join:
                    here[NO_PITCH, _NOTES] = here[:, _NOTES].diagonal(axis1=0, axis2=2)
                link = links[bool(self.is_free[step]), bool(self._is_own_move[step])]
                may_stop[step] = (here.reshape(len(here), -1).astype(np.float32) @ link).reshape(here.shape) > 0
            if self._may_change[step] or step == 0:
                here[:, SILENCE] = ends[:, SILENCE]
                may_stop[step, :, _NOTES] |= here[:, [SILENCE]] > 0
            if not self._may_hold[step]:
                held[:, _NOTES] = lasts_out[:, _NOTES] = 0
            # Once a step changes nothing, nor do the like ones before it.
            if (first := alike_from[step]) < step and all(
                map(np.array_equal, before, (held, lasts_out, may_stop[step]))
            ):
                latest_end[first:step], may_stop[first:step], step = here, may_stop[step], first
        return latest_end

    def _first_alike_steps(self) -> Array:
        """[steps]: where the run of steps begins that allow just what this one does. Step 0 is like no other."""
        rules = (self._may_hold, self._may_change, self._may_strike, self._may_close, self.is_free, self._is_own_move)
        table, step = np.column_stack([self._may_sound, *rules]), np.arange(len(self.is_free))
        differs = (table != np.roll(table, 1, axis=0)).any(axis=1) | (step < 2) | bool(self.lengths)
        differs |= ~self._may_hold  # there each note has a latest end of its own
        return np.asarray(np.maximum.accumulate(step * differs))

    def _links(self, is_free: bool, is_own_move: bool) -> Array:
        """[later kind and pitch, earlier kind and pitch]: 1 where such a note may follow such a one."""
        may_follow = self.may_follow | is_own_move
        links = np.zeros((3, EVENT_COUNT, 3, EVENT_COUNT), dtype=np.float32)
        for earlier in (NOTE, SILENCE, INNER_NOTE):
            arrives = self._arrives[earlier] | (not is_free)
            links[NOTE, :, earlier], links[INNER_NOTE, :, earlier] = (may_follow & arrives).T, (may_follow & ~arrives).T
        return links.reshape(3 * EVENT_COUNT, -1)

    def _latest_note_end(self, step: int, unbroken: Array, may_stop: Array) -> Array:
        if self.lengths is None or not self.is_free[step]:
            return unbroken
        latest = np.zeros_like(unbroken)
        for length, may_start in sorted(self.lengths.items()):
            if may_start[step] and (end := step + length) < len(may_stop):
                latest[may_stop[end] & (end <= unbroken)] = end
        return latest


def side_by_side(solvers: Sequence[Solver]) -> Solver:
    """Simple ones as one, with each in the place of a first pitch. Past its end, a shorter one allows anything."""
    joined = copy.copy(max(solvers, key=lambda solver: len(solver.is_free)))
    steps = len(joined.is_free)
    joined.latest_end = np.full((steps, len(solvers), 3, EVENT_COUNT), steps, dtype=np.int16)
    joined.latest_end[:, :, [NOTE, INNER_NOTE], :FIRST_PITCH] = 0
    for column, solver in enumerate(solvers):
        joined.latest_end[: len(solver.is_free), column] = solver.latest_end[:, 0]
    return joined


def fewest_in_conflict(constraints: Sequence[Constraint], given: Array) -> list[Constraint]:
    """Of constraints that cannot all hold, some that still cannot, though they could without any one of them."""
    needed = list(constraints)
    for constraint in reversed(constraints):
        others = [each for each in needed if each is not constraint]
        if not Solver(all_of(others), given).is_possible:
            needed = others
    return needed


def with_preferences(constraint: Constraint, preferences: Sequence[Sequence[Constraint]], given: Array) -> Solver:
    """`constraint` and, in order, the first of each preference's alternatives that still leaves a melody."""
    if (solver := Solver(all_of([constraint, *(preference[0] for preference in preferences)]), given)).is_possible:
        return solver
    if not (solver := Solver(constraint, given)).is_possible:
        return solver
    for preference in preferences:
        for alternative in preference:
            if (narrower := Solver(constraint & alternative, given)).is_possible:
                constraint, solver = constraint & alternative, narrower
                break
    return solver
