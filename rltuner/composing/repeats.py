"""Passages that come back."""

import numpy as np

from rltuner.composing.constraints import IS_PITCH, SEMITONES_APART
from rltuner.composing.particles import Particles
from rltuner.composing.spec import Spec
from rltuner.music.arrays import ByEventMelody, ByMelody, ByMelodyStep, ByStep
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, NO_EVENT, STEPS_PER_QUARTER
from rltuner.notation.numbering import playings

_PHRASE_BARS = (4, 8, 16)


class Repeats:
    """`sources` [melodies, steps] has the earlier step that each repeats, or -1."""

    def __init__(self, sources: ByMelodyStep, spec: Spec) -> None:
        self._sources, self._max_leap = sources, spec.request.max_leap
        self._bar, self._note_steps = spec.frame.meter.bar_steps, max(spec.lengths or [STEPS_PER_QUARTER])
        steps = sources.shape[1]
        copied = np.where(sources >= 0, np.arange(steps), 2 * steps + self._bar)
        self._next_copied = np.minimum.accumulate(copied[:, ::-1], axis=1)[:, ::-1]

    def forcing(self, particles: Particles) -> ByMelody:
        return self._earlier(particles, self._sources[particles.melody, particles.step])

    def bias(self, particles: Particles) -> ByEventMelody:
        """Towards the note that a coming repeat starts on, so that it is within a leap when it comes."""
        coming = self._next_copied[particles.melody, particles.step]
        is_near = (coming > particles.step) & (coming <= particles.step + self._bar)
        if self._max_leap is None or not is_near.any():
            return np.zeros((EVENT_COUNT, 1))
        target = self._earlier(particles, np.where(is_near, self._sources[particles.melody, coming * is_near], -1))
        slack = self._max_leap * -(-(coming - particles.step) // self._note_steps)
        too_far = np.maximum(SEMITONES_APART[:, target] - slack, 0) * (target >= FIRST_PITCH)
        return np.asarray(-np.minimum(2.0 * too_far, 30) * IS_PITCH[:, None])

    @staticmethod
    def _earlier(particles: Particles, sources: ByMelody) -> ByMelody:
        is_played = (sources >= 0) & (sources < particles.step)
        return np.where(is_played, particles.events[sources, np.arange(len(particles))], NO_EVENT)


def repeats_in(original: ByStep, spec: Spec) -> ByStep:
    """Sources for the phrases that come back in a tune that is reworked, so that they come back in the result."""
    steps, bar = len(original), spec.frame.meter.bar_steps
    chords, which = spec.context.chords_by_step(steps)
    symbols = np.array([str(chord) for chord in chords])[which]
    bar_of_step, sources = (np.arange(steps) - spec.context.pickup_steps) // bar + 1, np.full(steps, -1)
    for lag in (bars * bar for bars in _PHRASE_BARS if bars * bar < steps):
        earlier = np.arange(steps) - lag
        is_alike = (earlier >= 0) & (original == original[earlier]) & (symbols == symbols[earlier])
        same_bars = np.bincount(bar_of_step, ~is_alike) == 0
        same_bars[0] = False
        in_phrase = same_bars & (np.r_[False, same_bars[:-1]] | np.r_[same_bars[1:], False])
        sources = np.where(in_phrase[bar_of_step] & spec.given.is_free[earlier], earlier, sources)
    for first, *later in playings(spec.original.bars).values() if spec.original else ():
        for bar_played in later:  # under repeat signs
            own = np.arange(bar_played.start_step, min(bar_played.end_step, steps))[: int(first.length)]
            sources[own] = own - bar_played.start_step + first.start_step
    return sources
