"""Constrained sampling: how each event of a melody is chosen, where a request asks for more than a plain sample.

The solver masks every event that would lead to a dead end. Where notes are fixed further on, each melody is also a
small population of particles (sequential Monte Carlo). A particle's weight is how likely the model found what it was
made to do, and light ones are replaced by copies of heavy ones. The survivor therefore leads into kept notes rather
than jumping to them.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.composing.constraints import EVENTS, Solver, side_by_side
from rltuner.composing.particles import Particles
from rltuner.composing.scale_map import ScaleMap
from rltuner.model.decoding import Outputs
from rltuner.model.sampling import at_temperature, draw
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, ByMelodyStep
from rltuner.music.events import FIRST_PITCH, HOLD, NO_EVENT, REST

# What to add to the log-odds of each event, [38, particles] or [38, 1]. A pitch's is against the other pitches, so it
# never turns notes into holds; that of HOLD and of REST is against striking a note at all.
LogitBias = Callable[[Particles], ByEventMelody]
# The event that each particle is to play if its constraints allow, or NO_EVENT.
Forcing = Callable[[Particles], ByMelody]

_FEWEST_PARTICLES, _MOST_PARTICLES, _PARTICLE_STEPS = 8, 32, 4096
_TINY = 1e-30
_BORROWED_FROM = 1e-9  # what is left of a pitch that a scale map has taken away, should it be asked for
_BROKEN_FORCING = 1e-9


@dataclass(frozen=True)
class Guide:
    solver: Solver
    scale_maps: Sequence[ScaleMap]  # one a step
    parting: int  # the step from which a melody has several particles
    particles: int
    biases: Sequence[LogitBias] = ()
    forcings: Sequence[Forcing] = ()  # the first that names an event holds
    # Where the whole rhythm is imposed, the particles that found it likeliest are those that only repeat themselves.
    weighs_timing: bool = True
    # Where solvers stand side by side: which is each melody's, and its steps.
    columns: ByMelody | None = None
    lengths: ByMelody | None = None

    def can_join(self, other: "Guide") -> bool:
        """Whether it only masks, and by the same rules as `other`."""
        is_bent = any(each.bends for each in self.scale_maps)
        return (
            self.solver.can_stand_beside(other.solver)
            and self.particles == 1
            and not (self.biases or self.forcings or is_bent)
        )


def joined(guides: Sequence[Guide], counts: Sequence[int]) -> Guide:
    """Guides that only mask, as one. Each step then costs the same for melodies of many lengths as for one."""
    longest = max(guides, key=lambda guide: len(guide.scale_maps))
    solver, columns = side_by_side([guide.solver for guide in guides]), np.repeat(np.arange(len(guides)), counts)
    lengths = np.repeat([len(guide.scale_maps) for guide in guides], counts)
    return dataclasses.replace(longest, solver=solver, columns=columns, lengths=lengths)


def particles_for(searched_steps: int) -> int:
    """For each melody; fewer for a long one, to keep its cost down."""
    return min(max(_PARTICLE_STEPS // searched_steps, _FEWEST_PARTICLES), _MOST_PARTICLES)


class Search:
    """The `Chooser` of melodies that share a guide. Each has a generator of its own, so none depends on the others."""

    def __init__(self, guide: Guide, rngs: Sequence[np.random.Generator], temperature: float) -> None:
        self._guide, self._rngs, self._temperature = guide, rngs, temperature
        self._particles, self._steps = Particles(guide.solver, len(rngs), guide.columns), len(guide.scale_maps)
        # For each step and melody: a number for each particle, and one to redraw them by.
        self._uniform = np.stack([rng.random((self._steps, guide.particles + 1), np.float32) for rng in rngs], axis=1)
        self._log_weight = np.zeros((len(rngs), 1))
        self._lengths = np.full(len(rngs), self._steps) if guide.lengths is None else guide.lengths
        self._ends, self._melodies = set(self._lengths.tolist()), np.full((len(rngs), self._steps), HOLD)

    def __len__(self) -> int:
        return len(self._particles)

    def survivors(self) -> Array | None:
        step, guide, count, rows = self._particles.step, self._guide, len(self._rngs), None
        if guide.particles > 1 and step == guide.parting:
            self._log_weight, rows = np.zeros((count, guide.particles)), np.repeat(np.arange(count), guide.particles)
        elif guide.particles > 1 and step > guide.parting:
            rows = _survivors(self._log_weight, self._uniform[step - 1, :, -1:], always=step == self._steps)
        if rows is not None:
            self._particles.select(rows)
        return self._without_the_finished() if step in self._ends else rows

    def _without_the_finished(self) -> Array:
        particles, each = self._particles, self._log_weight.shape[1]
        is_finished = self._lengths[particles.melody] == particles.step
        for first in np.flatnonzero(is_finished)[::each]:
            melody = particles.melody[first]
            self._melodies[melody] = particles.events[:, first + self._rngs[melody].integers(each)]
        particles.select(rows := np.flatnonzero(~is_finished))
        self._uniform = self._uniform[:, ~is_finished[::each]]
        return rows

    def choose(self, outputs: Outputs) -> ByMelody:
        guide, particles, step, shape = self._guide, self._particles, self._particles.step, self._log_weight.shape
        scale_map, allowed, is_broken = guide.scale_maps[step], particles.allowed(), np.False_
        if guide.forcings:
            allowed, is_broken = _forced(allowed, particles, guide.forcings)
        policy = np.exp(outputs.log_policy, dtype=np.float64) + _TINY
        if scale_map.bends:
            policy = scale_map.transfer @ policy + _BORROWED_FROM * policy
        biased = policy * np.exp(sum(each(particles) for each in guide.biases)) if guide.biases else policy
        offered, striking = biased * allowed, np.add.reduce(policy[FIRST_PITCH:])
        # How well the model's pitches suit. Those that do take the share of those that do not.
        pitch_fit = np.add.reduce(offered[FIRST_PITCH:]) / striking
        offered[FIRST_PITCH:] /= pitch_fit + (pitch_fit == 0)
        events = draw(self._tempered(offered / np.maximum.reduce(offered)), self._uniform[step, :, : shape[1]].ravel())
        particles.play(events)
        if shape[1] > 1:
            timing_fit = offered.sum(axis=0) / (striking + biased[:FIRST_PITCH].sum(axis=0))
            fit = np.where(is_broken, _BROKEN_FORCING, timing_fit**guide.weighs_timing)
            self._log_weight += np.log(fit).reshape(shape)
            self._log_weight += _against_rivals(pitch_fit.reshape(shape), events.reshape(shape) >= FIRST_PITCH)
        heard: ByMelody = scale_map.heard_as[events]
        return heard

    def _tempered(self, weights: ByEventMelody) -> ByEventMelody:
        if self._temperature != 1:
            with np.errstate(divide="ignore"):
                weights = at_temperature(self._temperature)(np.log(weights))
        return weights.astype(np.float32)

    def melodies(self) -> ByMelodyStep:
        return self._melodies


def _forced(allowed: ByEventMelody, particles: Particles, forcings: Sequence[Forcing]) -> tuple[ByEventMelody, Any]:
    """What each particle may play, and whether its constraints rule out the forced event."""
    forced = np.full(len(particles), NO_EVENT)
    if not particles.is_given:
        for forcing in forcings:
            forced = np.where(forced == NO_EVENT, forcing(particles), forced)
    forced[(forced == REST) & particles.is_silent] = HOLD
    granted = allowed & (EVENTS[:, None] == forced)
    is_granted = granted.any(axis=0)
    return np.where(is_granted, granted, allowed), (forced != NO_EVENT) & ~is_granted


def _against_rivals(pitch_fit: Array, struck: Array) -> Array:
    """Log weights [melodies, particles] that average out over those that struck a note, or the fewest notes win."""
    usual = (pitch_fit * struck).sum(axis=1, keepdims=True) / np.maximum(struck.sum(axis=1, keepdims=True), 1)
    return np.log(np.divide(pitch_fit, usual, out=np.ones_like(pitch_fit), where=struck))


def _survivors(log_weight: Array, uniform: Array, always: bool) -> Array | None:
    """Rows to go on with, redrawn for melodies whose weight has gathered on few particles; resets those weights."""
    count, particles = log_weight.shape
    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    weight /= weight.sum(axis=1, keepdims=True)
    uneven = always | (1 / (weight**2).sum(axis=1) < particles / 2)
    if not uneven.any():
        return None
    marks = (uniform + np.arange(particles)) / particles
    picked = (np.cumsum(weight, axis=1)[:, None, :-1] <= marks[:, :, None]).sum(axis=2)
    log_weight[uneven] = 0
    return (np.where(uneven[:, None], picked, np.arange(particles)) + particles * np.arange(count)[:, None]).ravel()
