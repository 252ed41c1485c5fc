"""Reworking a tune: which of its notes each new melody keeps, and where it must do something else."""

from collections.abc import Sequence

import numpy as np

from rltuner.composing.constraints import EVENTS, IS_PITCH, SEMITONES_APART, sounding_of
from rltuner.composing.particles import Particles
from rltuner.composing.spec import Spec
from rltuner.music.arrays import ByEventMelody, ByMelody, ByStep
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, NO_EVENT, REST, STEPS_PER_QUARTER, Note, decode
from rltuner.music.meter import STRONG_BEAT

_SHUNNED = 14.0  # in log-odds: all but ruled out
_STALE = 1.0  # against any of the old notes in a bar that is written anew
_STRAYING_SEMITONES = 2  # outside the tune's own range, at no cost
_OUTLINE_KEPT_UNTIL = 0.3  # of `vary`: below it, long notes and those on strong beats are only decorated


class Variation:
    """With `vary`, some notes are decorated or replaced, near the old line. Without it, all that is free is new."""

    def __init__(self, spec: Spec, original: ByStep, rngs: Sequence[np.random.Generator]) -> None:
        self._original, self._sounding, self._vary = original, sounding_of(original), spec.request.vary
        self._strength, self._keeps_rhythm = spec.context.strength(len(original)), spec.request.keep_rhythm
        self._bar_of_step = (np.arange(len(original)) - spec.context.pickup_steps) // spec.frame.meter.bar_steps
        self._end = spec.primer.length_steps if spec.primer and not spec.keeps_ending else len(original)
        self._notes = [note for note in decode(original, 0) if spec.given.is_free[note.start_step]]
        pitches = original[original >= FIRST_PITCH]
        beyond = np.maximum(pitches.min(initial=EVENT_COUNT) - EVENTS, EVENTS - pitches.max(initial=0))
        self._staying_near = -0.8 * np.clip(beyond - _STRAYING_SEMITONES, 0, 12) * IS_PITCH
        plan = self._anew if self._vary is None else self._varied
        # Each is [melodies, steps].
        self._is_kept, self._must_differ = np.array([plan(rng) for rng in rngs]).swapaxes(0, 1)

    def forcing(self, particles: Particles) -> ByMelody:
        return np.where(self._is_kept[particles.melody, particles.step], self._original[particles.step], NO_EVENT)

    def bias(self, particles: Particles) -> ByEventMelody:
        step, bias = particles.step, self._staying_near.copy()
        if step >= self._end:
            return bias[:, None]
        event, sounding = self._original[step], self._sounding[step]
        if self._vary is None:
            bias[event] -= _STALE * (event >= FIRST_PITCH)
        else:
            if sounding != REST:
                spread = 2.0 + 4.0 * self._vary**2
                bias -= IS_PITCH * np.minimum((SEMITONES_APART[sounding] / spread) ** 2 / 2, 12)
            pull = 4.0 - 2.5 * self._vary  # towards the old rhythm
            bias[HOLD] += pull if event == HOLD else -pull
            bias[REST] += pull if event == REST else -2.0
        # Striking the old pitch again is no change worth hearing, and nor is a note cut short.
        shunned = (event == EVENTS) | (sounding == EVENTS) | (EVENTS == REST)
        return np.asarray(bias[:, None] - _SHUNNED * shunned[:, None] * self._must_differ[particles.melody, step])

    def _anew(self, rng: np.random.Generator) -> tuple[ByStep, ByStep]:
        """One note of each bar must change, or a model that has heard the tune would play it again."""
        is_kept, must_differ = np.zeros((2, len(self._original)), dtype=bool)
        starts = rng.permutation([note.start_step for note in self._notes[:-1] or self._notes]).astype(int)
        must_differ[starts[np.unique(self._bar_of_step[starts], return_index=True)[1]]] = True
        return is_kept, must_differ

    def _varied(self, rng: np.random.Generator) -> tuple[ByStep, ByStep]:
        vary = self._vary or 0.0
        is_kept, must_differ = np.arange(len(self._original)) < self._end, np.zeros(len(self._original), dtype=bool)
        notes = self._notes[:-1] or self._notes  # the last note stays, to close as the tune does
        chances = rng.random((2, len(notes)))
        is_replaced = [
            self._keeps_rhythm
            or not self._is_outline(note)
            or chance * (1 - _OUTLINE_KEPT_UNTIL) < vary - _OUTLINE_KEPT_UNTIL
            for note, chance in zip(notes, chances[0])
        ]
        # Weak notes and long ones go first: a short note on a strong beat has no room for an ornament.
        reluctance = chances[1] + [
            0.6 * (self._strength[note.start_step] >= STRONG_BEAT) * (note.length_steps < 4) for note in notes
        ]
        touched = np.argsort(reluctance)[: max(round(vary * len(notes)), vary > 0)]
        for index in np.sort(touched):
            start, end = notes[index].start_step, notes[index].end_step
            if is_replaced[index] or end - start == 1:
                must_differ[start] = is_kept[start - 1] or not start or rng.random() < 0.2
                is_kept[start:end] = False
            else:
                split = self._split(start, end)
                is_kept[split:end], must_differ[split] = False, True
        return is_kept, must_differ

    def _is_outline(self, note: Note) -> bool:
        return bool(note.length_steps >= STEPS_PER_QUARTER or self._strength[note.start_step] >= STRONG_BEAT)

    def _split(self, start: int, end: int) -> int:
        """Where to divide a note: at the latest of its strongest inner steps."""
        inner = self._strength[start + 1 : end][::-1]
        return end - 1 - int(np.minimum(inner, STRONG_BEAT - 1).argmax())
