"""The encoding that every model shares.

A *step* is a sixteenth note. Each step has one of 38 *events*, in note-seq's order: 0 holds whatever
is sounding (or silent), 1 starts a rest, and 2-37 strike MIDI 48-83. Events have their tonic on C.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rltuner.errors import InputError, a_kind
from rltuner.music.arrays import Array, ByMelodyStep, ByStep

STEPS_PER_QUARTER = 4
HOLD = 0
REST = 1
FIRST_PITCH = 2
EVENT_COUNT = 38
LOWEST_MIDI = 48
HIGHEST_MIDI = 83
MIDI_OFFSET = LOWEST_MIDI - FIRST_PITCH
MIDDLE_C = 60 - MIDI_OFFSET
NO_EVENT = -1
_CENTRE_MIDI = 66


class Note(NamedTuple):
    """A MIDI pitch, where 60 is middle C, with its start and its length in sixteenths."""

    pitch: int
    start_step: int
    length_steps: int

    @property
    def end_step(self) -> int:
        """The step after its last."""
        return self.start_step + self.length_steps


def checked_events(events: ArrayLike, axes: tuple[str, ...]) -> Array:
    """`events` as an integer array with the named axes, or an error that says what it is instead."""
    wanted = f"events must be a [{', '.join(axes)}] array of whole numbers from 0 to {EVENT_COUNT - 1}"
    if hasattr(events, "events"):
        raise InputError(f"{a_kind(events)} was given where events belong; write melody.events")
    try:
        array = np.asarray(events)
    except ValueError:
        raise InputError(f"{wanted}, but its rows differ in length") from None
    if array.ndim != len(axes) or array.size == 0:
        mend = "; write [events] for one melody" * (array.ndim == 1 < len(axes))
        raise InputError(f"{wanted}, not of shape {array.shape}{mend}")
    if array.dtype.kind not in "iuf" or (array.dtype.kind == "f" and (array != np.round(array)).any()):
        raise InputError(f"{wanted}, not of type {array.dtype}")
    if array.min() < 0 or array.max() >= EVENT_COUNT:
        raise InputError(f"{wanted}, but it runs from {array.min()} to {array.max()}")
    return array.astype(np.int64)


def latest(values: ByMelodyStep, where: ByMelodyStep) -> ByMelodyStep:
    """At each step, the value at the latest step so far where `where` holds; NO_EVENT before the first."""
    index = np.maximum.accumulate(where * np.arange(1, values.shape[1] + 1), axis=1)
    padded = np.empty((len(values), values.shape[1] + 1), dtype=np.result_type(values, NO_EVENT))
    padded[:, 0], padded[:, 1:] = NO_EVENT, values
    return padded.take(index + np.arange(0, padded.size, padded.shape[1])[:, None])


def delayed(values: ByMelodyStep, steps: int = 1, fill: float = NO_EVENT) -> ByMelodyStep:
    """At each step, the value `steps` earlier; `fill` before the start."""
    result = np.full_like(values, fill)
    if steps < values.shape[1]:
        result[:, steps:] = values[:, : values.shape[1] - steps]
    return result


def centring_shift(notes: Sequence[Note], tonic: int) -> int:
    """The semitones that take events to these notes: the tonic's, in the octave that fits them best."""
    pitches = np.array([note.pitch for note in notes] or [_CENTRE_MIDI + tonic])
    nearest = tonic + 12 * round((pitches.mean() - tonic - _CENTRE_MIDI) / 12)

    def outside(shift: int) -> int:
        return int(((pitches - shift < LOWEST_MIDI) | (pitches - shift > HIGHEST_MIDI)).sum())

    return min((nearest, nearest - 12, nearest + 12), key=outside)


def encode(notes: Iterable[Note], steps: int, shift: int) -> tuple[ByStep, int]:
    """The first `steps` events of `notes` moved down by `shift`, and how many were folded into range by octaves."""
    events = np.full(steps, HOLD, dtype=np.int64)
    folded = 0
    for pitch, start, length in notes:
        if not 0 <= start < steps:
            continue
        pitch -= shift
        if not LOWEST_MIDI <= pitch <= HIGHEST_MIDI:
            folded += 1
            pitch = pitch % 12 + (LOWEST_MIDI if pitch < LOWEST_MIDI else HIGHEST_MIDI - 11)
        events[start] = pitch - MIDI_OFFSET
        if start + length < steps:
            events[start + length] = REST
    return events, folded


def decode(events: ByStep, shift: int) -> list[Note]:
    changes = np.flatnonzero(events != HOLD).tolist()
    values = events.tolist()
    return [
        Note(values[start] + MIDI_OFFSET + shift, start, end - start)
        for start, end in zip(changes, [*changes[1:], len(values)])
        if values[start] != REST
    ]
