"""The octave that a melody is played in."""

from collections.abc import Sequence

import numpy as np

from rltuner.errors import warn
from rltuner.music.arrays import ByStep
from rltuner.music.events import FIRST_PITCH, MIDI_OFFSET, Note, centring_shift
from rltuner.music.instruments import playable_range, usual_range
from rltuner.music.key import Key

Span = tuple[int, int]  # the lowest and the highest MIDI pitch
_USUAL: Span = (55, 79)  # where most notes lie when the tonic is C
_TREBLE_MIDDLE = 69.5
_ELBOW_ROOM = 15  # semitones from a melody's middle to the ends of an instrument's range
_OCTAVES = sorted(range(-60, 61, 12), key=abs)


def span_for(asked: Span | None, program: int, notes: Sequence[Note], key: Key) -> Span | None:
    """The range to write in: the one asked for, else the instrument's, unless the user's notes lie outside it."""
    low, high = playable = playable_range(program)
    named = f"the instrument plays from {key.pitch_name(low)} to {key.pitch_name(high)}"
    if asked:
        if program and not low <= asked[0] <= asked[1] <= high:
            warn(f"{named}, and --range goes beyond that; --range holds")
        return asked
    if all(low <= note.pitch <= high for note in notes):
        return playable if notes else usual_range(program)
    if program:
        warn(f"{named}, and the primer goes beyond that; move it first with arrange --transpose, or choose another")
    return None


def style_span(usual: Span, playable: Span) -> Span:
    """What an instrument has of a style's usual range, in the octave where that is most."""
    shared = ((max(usual[0] + move, playable[0]), min(usual[1] + move, playable[1])) for move in _OCTAVES)
    return max(shared, key=lambda span: span[1] - span[0])


def shift_for(key: Key, notes: Sequence[Note], asked: Span | None, span: Span | None) -> int:
    """Semitones from the model's events up to the notes."""
    if notes or asked:
        return centring_shift(notes or [Note(pitch, 0, 1) for pitch in asked or ()], key.tonic)
    low, high = span or (0, 127)
    shifts = (key.shift + octaves for octaves in _OCTAVES)
    return max(shifts, key=lambda shift: min(_USUAL[1] + shift, high) - max(_USUAL[0] + shift, low))


def fitting_shift(events: ByStep, shifts: Sequence[int], span: Span) -> int | None:
    """The first of `shifts` that puts every note in the span, else the nearest octave to the last that does."""
    pitches = events[events >= FIRST_PITCH] + MIDI_OFFSET
    for shift in (*shifts, *(shifts[-1] + octaves for octaves in _OCTAVES)):
        if np.all((span[0] <= pitches + shift) & (pitches + shift <= span[1])):
            return shift
    return None


def comfortable_shift(events: ByStep, shift: int, span: Span) -> int:
    """Of the octaves in which every note is in the span, the one nearest the middle of the treble staff."""
    pitches = events[events >= FIRST_PITCH] + MIDI_OFFSET
    if not len(pitches):
        return shift
    middle = min(max(_TREBLE_MIDDLE, span[0] + _ELBOW_ROOM), span[1] - _ELBOW_ROOM)
    nearest = shift + 12 * round((middle - pitches.mean() - shift) / 12)
    return shift if (fitting := fitting_shift(events, [nearest], span)) is None else fitting
