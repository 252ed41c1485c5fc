"""Logit biases: soft preferences that are added to the model's log-odds."""

import numpy as np

from rltuner.composing.constraints import EVENTS, IS_PITCH, SEMITONES_APART
from rltuner.composing.particles import Particles
from rltuner.composing.scale_map import scale_under
from rltuner.composing.spec import Spec
from rltuner.music.arrays import Array, ByEventMelody
from rltuner.music.chords import Chord
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, REST
from rltuner.music.key import Key

# From a sixteenth to a downbeat: the cost of striking a note outside the chord there, and of holding one into it.
_STRUCK_OUTSIDE = np.array([0.2, 0.45, 0.9, 1.0, 1.6])
_HELD_OUTSIDE = np.array([0.0, 0.3, 1.0, 1.5, 2.5])
_ON_CLASH, _ON_FOREIGN, _ON_SUSPENDED_THIRD = 0.8, 2.5, 12.0
_UNRESOLVED, _LEAPT_TO = 1.3, 0.4
_FOR_COLOUR = 0.8  # a sixth, a seventh or a suspended note is what tells its chord from the plain triad
_IS_STEP = (SEMITONES_APART >= 1) & (SEMITONES_APART <= 2)
# The share of the usual number of notes; and from a sixteenth to a downbeat, the log-odds of holding on.
_DENSITIES = {
    "sparse": (0.6, np.array([3.0, 2.0, 1.0, 0, -1])),
    "busy": (1.4, np.array([-1.5, -2.0, -2, -2, -2])),
}
_YIELDING = np.array([1.0, 1.0, 0.8, 0.5, 0.2])  # strong beats keep their notes


class ChordFit:
    """Leans towards the sounding chord's notes, and lets others pass or resolve by step, as in lead sheets.

    `need` is 1 for a model that does not hear chords, and less for one that does.
    """

    def __init__(self, spec: Spec, need: float) -> None:
        chords, self._which = spec.context.chords_by_step(spec.frame.steps)
        pitch_classes = (EVENTS + MIDI_OFFSET + spec.shift) % 12
        tables = {
            chord: _chord_tables(chord, spec.blank.key, need)[:, pitch_classes] * IS_PITCH for chord in set(chords)
        }
        self._is_outside, self._cost = np.array([tables[chord] for chord in chords]).swapaxes(0, 1)
        self._strength, self._need = spec.context.strength(spec.frame.steps), need

    def __call__(self, particles: Particles) -> ByEventMelody:
        chord, strength = self._which[particles.step], self._strength[particles.step]
        is_outside, cost = self._is_outside[chord], self._cost[chord]
        was_outside = self._is_outside[self._which[particles.step - 1], particles.last] * ~particles.is_silent
        no_step = _UNRESOLVED * was_outside + _LEAPT_TO * is_outside[:, None]
        charged = cost[:, None] + self._need * (
            _STRUCK_OUTSIDE[strength] * is_outside[:, None] + no_step * ~_IS_STEP[:, particles.last]
        )
        is_new_chord = chord != self._which[particles.step - 1]
        held = self._need * _HELD_OUTSIDE[strength] * is_outside + is_new_chord * np.maximum(cost, 0)
        charged[HOLD], charged[REST] = (
            held[particles.last] * ~particles.is_silent,
            self._need * _UNRESOLVED * was_outside,
        )
        return np.asarray(-charged)


def _chord_tables(chord: Chord | None, key: Key, need: float) -> Array:
    """[2, 12]: whether each pitch class is outside the chord, and what it costs wherever it falls."""
    if chord is None or not chord.intervals:
        return np.zeros((2, 12))
    tones, every = set(chord.pitch_classes), np.arange(12)
    scale = scale_under([(key.tonic + degree) % 12 for degree in key.scale], tones)
    is_outside, above_root = ~np.isin(every, list(tones)), (every - chord.root) % 12
    clashes = is_outside & np.isin((every - 1) % 12, list(tones))
    is_foreign = ~np.isin(every, list(scale)) & (key.custom_scale is None)
    is_suspended_third = is_outside & np.isin(above_root, (3, 4)) & (chord.quality == "suspended")
    sours_minor = is_outside & (above_root == 4) & (3 in chord.intervals)
    is_colour = ~is_outside & np.isin(above_root, (2, 5, 9, 10, 11))
    # A model that does not hear chords is told that the note is its scale's, and needs no more help.
    is_unexpected = ~np.isin((every - key.tonic) % 12, key.scale) & (need < 1)
    cost = (
        need * _ON_CLASH * clashes
        + _ON_FOREIGN * (1.0 * is_foreign + sours_minor)
        - _FOR_COLOUR * is_colour * (1 + (above_root == 5) + 2 * is_unexpected)
    )
    return np.array([is_outside, cost + _ON_SUSPENDED_THIRD * is_suspended_third])


class Density:
    """Holds notes longer or shorter, by as much as it takes to reach a share of `usual_rate`, in notes a step."""

    def __init__(self, spec: Spec, density: str, usual_rate: float) -> None:
        share, self._holding = _DENSITIES[density]
        self._strength, given = spec.context.strength(spec.frame.steps), spec.given
        due = np.where(given.is_free, share * usual_rate, given.events >= FIRST_PITCH)
        self._due = np.cumsum(due) - due

    def __call__(self, particles: Particles) -> ByEventMelody:
        strength, surplus = (
            self._strength[particles.step],
            particles.times_struck.sum(axis=0) - self._due[particles.step],
        )
        bias = np.zeros((EVENT_COUNT, len(particles)))
        bias[HOLD] = self._holding[strength] + _YIELDING[strength] * np.clip(0.6 * surplus, -3.5, 3.5)
        bias[REST] = np.minimum(bias[HOLD], 0)
        return bias


class KeepMoving:
    """Narrow limits leave a model hammering on a note, rocking between two, leaping about or replaying a bar."""

    _LEAPS = -(0.3 * np.maximum(SEMITONES_APART - 4, 0) + 2 * np.isin(SEMITONES_APART, (6, 10, 11))) * IS_PITCH
    # For a copy of so many bars ago, how many bars of it are welcome.
    _WELCOME_BARS = ((1, 0.5), (2, 1.0), (4, 2.25))

    def __init__(self, spec: Spec) -> None:
        bar = spec.frame.meter.bar_steps
        self._copies = [(lag * bar, max(int(bars * bar), 1)) for lag, bars in self._WELCOME_BARS]

    def __call__(self, particles: Particles) -> ByEventMelody:
        recent, events, step, particle = particles.recent, particles.events, particles.step, np.arange(len(particles))
        bias = self._LEAPS[:, particles.last]
        bias[recent[0], particle] -= 1.5 * np.cumprod(recent[1:] == recent[0], axis=0).sum(axis=0)
        bias[recent[1], particle] -= 1.2 * np.cumprod(recent[2:] == recent[:-2], axis=0).sum(axis=0)
        for lag, welcome in self._copies:
            if (start := step - welcome) >= lag:
                is_copying = (events[start:step] == events[start - lag : step - lag]).all(axis=0)
                bias[events[step - lag], particle] -= 4.0 * is_copying
        bias[:FIRST_PITCH] = 0
        return bias


def use_every_note(particles: Particles) -> ByEventMelody:
    """A narrow range is a hand's position or a pupil's notes, and all of them are wanted."""
    return np.asarray(-1.2 * np.log1p(particles.times_struck))


class InKey:
    """A note in neither the key nor the chord costs so much."""

    def __init__(self, spec: Spec, cost: float) -> None:
        key, (chords, self._which) = spec.blank.key, spec.context.chords_by_step(spec.frame.steps)
        pitch_classes = (EVENTS + MIDI_OFFSET + spec.shift) % 12
        scale = [(key.tonic + degree) % 12 for degree in key.scale]
        is_inside = [np.isin(pitch_classes, scale + (chord.pitch_classes if chord else [])) for chord in chords]
        self._bias = -cost * ~np.array(is_inside) * IS_PITCH

    def __call__(self, particles: Particles) -> ByEventMelody:
        return np.tile(self._bias[self._which[particles.step], :, None], len(particles))


class Singable:
    """An exercise keeps to easy intervals, mostly steps."""

    # By semitones, from a repeated note to anything over an octave.
    _INTERVALS = np.array([-0.7, 0, 0, -0.3, -0.3, -0.5, -8, -0.7, -1.5, -1.5, -8, -8, -1.5, -8])

    def __init__(self, spec: Spec) -> None:
        degrees = (EVENTS + MIDI_OFFSET + spec.shift - spec.blank.key.tonic) % 12
        self._moves = self._INTERVALS[np.minimum(SEMITONES_APART, len(self._INTERVALS) - 1)]
        # The first note is one of the key's chord, which a pupil can find.
        self._moves[:, REST] = -4.0 * ~np.isin(degrees, spec.blank.key.triad)
        self._moves[:FIRST_PITCH] = 0

    def __call__(self, particles: Particles) -> ByEventMelody:
        return np.asarray(self._moves[:, particles.last])
