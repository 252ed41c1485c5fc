"""A rhythm made of given note lengths, as a teacher would write it.

A model that is only denied the other lengths settles on one of those left. So each melody gets a plan: a few
rhythms of one bar that come back, and a long note at the end of each phrase.
"""

from collections.abc import Sequence

import numpy as np

from rltuner.composing.constraints import IS_PITCH
from rltuner.composing.endings import finals, pitch_classes
from rltuner.composing.particles import Particles
from rltuner.composing.spec import Spec
from rltuner.music.arrays import ByEventMelody, ByStep
from rltuner.music.events import HOLD, STEPS_PER_QUARTER
from rltuner.music.meter import BEAT, EIGHTH

_PHRASES = ("abac", "aabc", "abbc", "abdc", "acac")  # a letter a bar; c closes
_LENGTH_POWERS = {"sparse": 1.0, "busy": -2.0}  # a length's chance goes by this power of it
_USUAL_POWER = -0.5
_RARELY = 0.1  # a syncopation, or a whole bar's note within a phrase
_ASKS, _LEADS_HOME, _ENDS = 1, 2, 3  # what a note is for
# By semitones above the final note: the log-odds of arriving from there. Steps are best, then the fifth and third.
_APPROACHES = 3 * np.array([-2.0, -0.5, 0, -1, -1, -6, -6, -1, -6, -6, -0.5, 0])
_TRIES = 8
_PULL = 25.0  # in log-odds: only a constraint overrules the plan


def easy_starts(strength: ByStep, length: int) -> ByStep:
    """On a beat; or, if the note ends by the next one, on an eighth; and anywhere for a sixteenth."""
    beats = np.append(np.flatnonzero(strength >= BEAT), len(strength))
    step = np.arange(len(strength))
    is_within_beat = step + length <= beats[np.searchsorted(beats, step, "right")]
    return np.asarray((strength >= BEAT) | (is_within_beat & ((strength == EIGHTH) | (length == 1))))


class _Bar:
    """The ways to fill a bar, or its first steps, with notes that are easy to count."""

    def __init__(self, strength: ByStep, lengths: Sequence[int], power: float) -> None:
        self.steps, self._strength, self._power = len(strength), strength, power
        easy = {length: easy_starts(strength, length) for length in lengths}
        self._choices: dict[int, list[int]] = {self.steps: []}
        for step in reversed(range(self.steps)):
            if fitting := [length for length in lengths if easy[length][step] and step + length in self._choices]:
                self._choices[step] = fitting
        self.can_be_filled = 0 in self._choices

    def rhythm(self, rng: np.random.Generator, closes: bool) -> list[int]:
        lengths: list[int] = []
        while choices := self._choices[step := sum(lengths)]:
            chances = np.array([self._chance(step, length) for length in choices])
            ends_here = closes and self.steps - step in choices
            lengths.append(self.steps - step if ends_here else int(rng.choice(choices, p=chances / chances.sum())))
        return lengths

    def _chance(self, step: int, length: int) -> float:
        crosses_stronger = self._strength[step : step + length].max() > self._strength[step]
        is_off_beat = self._strength[step] < BEAT and length >= STEPS_PER_QUARTER
        return float(length**self._power * (_RARELY if crosses_stronger or is_off_beat or length == self.steps else 1))

    def closing_rhythm(self, rng: np.random.Generator) -> list[int]:
        return max((self.rhythm(rng, closes=True) for _ in range(_TRIES)), key=lambda lengths: lengths[-1])


class ExerciseRhythm:
    def __init__(self, spec: Spec, rngs: Sequence[np.random.Generator], closes: bool) -> None:
        self._lengths, self._first, meter = spec.lengths or (), spec.context.pickup_steps, spec.frame.meter
        self._steps, power = spec.frame.steps, _LENGTH_POWERS.get(spec.request.density or "", _USUAL_POWER)
        self._bar_starts = range(self._first, self._steps, meter.bar_steps)
        self._bar = _Bar(meter.strength(meter.bar_steps), self._lengths, power)
        self._last_bar = _Bar(
            meter.strength((self._steps - self._first - 1) % meter.bar_steps + 1), self._lengths, power
        )
        self._closes = closes
        self._holding = np.array([self._plan(rng) for rng in rngs])  # [melodies, steps]
        self._role = np.array([self._roles(row < 0, meter.bar_steps) for row in self._holding]) * closes
        above = (pitch_classes(spec) - finals(spec)[0]) % 12
        asks = -2.5 * ~np.isin(above, (2, 7)) * (not spec.blank.harmony)
        self._by_role = np.array([0 * above, asks, _APPROACHES[above], -12.0 * (above != 0)]).T * IS_PITCH[:, None]

    def __call__(self, particles: Particles) -> ByEventMelody:
        bias = self._by_role[:, self._role[particles.melody, particles.step]]
        bias[HOLD] = self._holding[particles.melody, particles.step]
        return np.asarray(bias)

    def _roles(self, is_struck: ByStep, bar_steps: int) -> ByStep:
        """A first phrase ends with a question, on the second or the fifth; the last note but one leads home."""
        roles, starts = np.zeros(self._steps, dtype=np.int64), np.flatnonzero(is_struck)
        if len(starts) >= 2:
            phrase = len(_PHRASES[0]) * bar_steps
            roles[starts[np.searchsorted(starts, range(self._first + phrase, self._steps, 2 * phrase)) - 1]] = _ASKS
            roles[starts[-2:]] = _LEADS_HOME, _ENDS
        return roles

    def _plan(self, rng: np.random.Generator) -> ByStep:
        holding = np.zeros(self._steps)
        if not self._bar.can_be_filled:
            return holding
        tries = (self._bars(rng) for _ in range(_TRIES))
        bars = max(tries, key=lambda each: len({length for bar in each for length in bar}))
        for start, lengths in zip(self._bar_starts, bars):
            holding[start : start + sum(lengths)] = _PULL
            holding[start + np.cumsum([0, *lengths])[:-1]] = -_PULL
        return holding

    def _bars(self, rng: np.random.Generator) -> list[list[int]]:
        rhythms = {letter: self._bar.rhythm(rng, closes=False) for letter in "abd"}
        rhythms["c"] = self._bar.closing_rhythm(rng)
        phrase = _PHRASES[rng.integers(len(_PHRASES))]
        bars = [rhythms[phrase[number % len(phrase)]] for number in range(len(self._bar_starts) - 1)]
        if not self._last_bar.can_be_filled:
            return bars
        return [*bars, self._last_bar.closing_rhythm(rng) if self._closes else self._last_bar.rhythm(rng, closes=False)]
