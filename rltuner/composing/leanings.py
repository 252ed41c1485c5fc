"""Soft preferences, as log-odds that are added to the model's."""

import numpy as np

from rltuner.composing.brief import Brief
from rltuner.composing.drafts import Drafts
from rltuner.composing.limits import EVENTS, IS_PITCH, SEMITONES_APART
from rltuner.composing.palette import scale_under
from rltuner.music.arrays import Array, ByEventMelody
from rltuner.music.chords import Chord
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, REST
from rltuner.music.key import Key

# From a sixteenth to a downbeat: the cost of striking a note outside the chord there, and of holding one into it.
_STRUCK_OUTSIDE = np.array([0.2, 0.45, 0.9, 1.0, 1.6])
_HELD_OUTSIDE = np.array([0.0, 0.3, 1.0, 1.5, 2.5])
_ON_CLASH, _ON_FOREIGN, _ON_SUSPENDED_THIRD = 0.8, 2.5, 12.0
_UNRESOLVED, _LEAPT_TO = 1.3, 0.4
_FOR_COLOUR = 0.3  # a sixth, a seventh or a suspended note is what tells its chord from the plain triad
_IS_STEP = (SEMITONES_APART >= 1) & (SEMITONES_APART <= 2)
# From a sixteenth to a downbeat: the log-odds of holding on, against the model's own.
_HOLDING = {"sparse": np.array([3.0, 2.4, 1.2, 0.4, 0.0]), "busy": np.array([-1.6, -2.0, -2.2, -2.0, -2.0])}


class ChordFit:
    """Leans towards the sounding chord's notes, and lets others pass or resolve by step, as in lead sheets.

    `need` is 1 for a model that does not hear chords, and less for one that does.
    """

    def __init__(self, brief: Brief, need: float) -> None:
        chords, self._which = brief.context.chords_by_step(brief.frame.steps)
        pitch_classes = (EVENTS + MIDI_OFFSET + brief.shift) % 12
        tables = {
            chord: _chord_tables(chord, brief.blank.key, need)[:, pitch_classes] * IS_PITCH for chord in set(chords)
        }
        self._is_outside, self._cost = np.array([tables[chord] for chord in chords]).swapaxes(0, 1)
        self._strength, self._need = brief.context.strength(brief.frame.steps), need

    def __call__(self, drafts: Drafts) -> ByEventMelody:
        chord, strength = self._which[drafts.step], self._strength[drafts.step]
        is_outside, cost = self._is_outside[chord], self._cost[chord]
        was_outside = self._is_outside[self._which[drafts.step - 1], drafts.last] * ~drafts.is_silent
        no_step = _UNRESOLVED * was_outside + _LEAPT_TO * is_outside[:, None]
        charged = cost[:, None] + self._need * (
            _STRUCK_OUTSIDE[strength] * is_outside[:, None] + no_step * ~_IS_STEP[:, drafts.last]
        )
        is_new_chord = chord != self._which[drafts.step - 1]
        held = self._need * _HELD_OUTSIDE[strength] * is_outside + is_new_chord * np.maximum(cost, 0)
        charged[HOLD], charged[REST] = held[drafts.last] * ~drafts.is_silent, self._need * _UNRESOLVED * was_outside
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
    is_colour = ~is_outside & np.isin(above_root, (2, 5, 9, 10, 11))
    cost = need * (_ON_CLASH * clashes + _ON_FOREIGN * is_foreign) - _FOR_COLOUR * is_colour
    return np.array([is_outside, cost + _ON_SUSPENDED_THIRD * is_suspended_third])


class Density:
    def __init__(self, brief: Brief, density: str) -> None:
        self._holding = _HOLDING[density][brief.context.strength(brief.frame.steps)]

    def __call__(self, drafts: Drafts) -> ByEventMelody:
        leaning = np.zeros((EVENT_COUNT, 1))
        leaning[HOLD] = self._holding[drafts.step]
        leaning[REST] = min(self._holding[drafts.step], 0)
        return leaning


def keep_moving(drafts: Drafts) -> ByEventMelody:
    """Narrow limits leave a model hammering on one note, or rocking between two."""
    recent = drafts.recent
    repeats = np.cumprod(recent[1:] == recent[0], axis=0).sum(axis=0)
    rocks = np.cumprod(recent[2:] == recent[:-2], axis=0).sum(axis=0)
    leaning, draft = np.zeros((EVENT_COUNT, len(drafts))), np.arange(len(drafts))
    leaning[recent[0], draft] -= 1.5 * repeats
    leaning[recent[1], draft] -= 1.2 * rocks
    leaning[:FIRST_PITCH] = 0
    return leaning


class Singable:
    """An exercise keeps to the key and to easy intervals, mostly steps."""

    # By semitones, from a repeated note to anything over an octave.
    _INTERVALS = np.array([-0.7, 0, 0, -0.3, -0.3, -0.5, -8, -0.7, -1.5, -1.5, -8, -8, -1.5, -8])

    def __init__(self, brief: Brief) -> None:
        key, (chords, self._which) = brief.blank.key, brief.context.chords_by_step(brief.frame.steps)
        pitch_classes = (EVENTS + MIDI_OFFSET + brief.shift) % 12
        scale = [(key.tonic + degree) % 12 for degree in key.scale]
        self._outside_key = np.array(
            [-12.0 * ~np.isin(pitch_classes, scale + (chord.pitch_classes if chord else [])) for chord in chords]
        )
        self._moves = self._INTERVALS[np.minimum(SEMITONES_APART, len(self._INTERVALS) - 1)]
        # The first note is one of the key's chord, which a pupil can find.
        self._moves[:, REST] = -4.0 * ~np.isin((pitch_classes - key.tonic) % 12, key.triad)

    def __call__(self, drafts: Drafts) -> ByEventMelody:
        leaning = self._moves[:, drafts.last] + self._outside_key[self._which[drafts.step], :, None]
        leaning[:FIRST_PITCH] = 0
        return np.asarray(leaning)
