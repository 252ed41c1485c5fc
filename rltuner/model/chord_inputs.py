"""The features by which a melody hears its chords, note by note. As in `inputs`, none ever changes.

Each of a chord's notes is given by its role, and points to its nearest pitch. So what a network learns of one
seventh or suspension holds on every root.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from rltuner.model.derived import Derived
from rltuner.music.arrays import Array, ByStep
from rltuner.music.chords import Chord
from rltuner.music.context import Context
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, MIDDLE_C

# A role -> the semitones above the root that can fill it, the likeliest first.
_ROLES = {
    "root": (0,),
    "third": (4, 3, 5, 2),
    "fifth": (7, 6, 8),
    "colour": (10, 11, 9),
    "extension": (1, 2, 3, 6, 8, 9),
}
# What would contradict the third and the colour: E over Csus4 or Cm, B over C7, B flat over C6.
_CLASHES = {"third": {4: 3, 3: 4, 5: 4, 2: 4}, "colour": {10: 11, 11: 10, 9: 10}}
_NOTES = (*_ROLES, *(f"clash_with_{role}" for role in _CLASHES))
_SIZES = {
    **{f"chord_{note}": 13 for note in _NOTES},
    "chord_quality": 21,
    "chord_steps_left": 34,  # and whether it is struck now
    "next_chord": 25,
}


def _describe(chord: Chord | None, tonic: int) -> list[int]:
    """Each of _NOTES as 1 + its degree, or 0; the quality; and the triad, as in the feature `chord`."""
    if chord is None or not chord.intervals:
        return [0] * (len(_NOTES) + 2)
    found: dict[str, int | None] = {}
    for role, choices in _ROLES.items():
        found[role] = next((each for each in choices if each in chord.intervals and each not in found.values()), None)
    clashes = [clash.get(found[role] or 0) for role, clash in _CLASHES.items()]
    notes = [*found.values(), *(None if clash in chord.intervals else clash for clash in clashes)]
    third, colour = ((None, *_ROLES[role]).index(found[role]) for role in ("third", "colour"))
    degrees = [0 if note is None else 1 + (chord.root - tonic + note) % 12 for note in notes]
    return [*degrees, 1 + 4 * third + colour, degrees[0] + 12 * (found["third"] == 3)]


@lru_cache(maxsize=1024)
def _tables(context: Context, steps: int) -> dict[str, ByStep]:
    chords, which = context.chords_by_step(steps)
    rows = np.array([_describe(chord, context.frame.key.tonic) for chord in chords], dtype=np.int8)[which]
    *notes, quality, triad = rows.T
    step, changes = np.arange(steps), np.diff(rows, axis=0, prepend=0).any(axis=1)
    starts = np.flatnonzero(changes)
    following = np.searchsorted(starts, step, "right")
    left = np.minimum(np.append(starts, steps + 16)[following] - step, 16)
    return {f"chord_{name}": degrees for name, degrees in zip(_NOTES, notes)} | {
        "chord_quality": quality,
        "chord_steps_left": (quality > 0) * (left + 17 * changes),
        "next_chord": np.append(triad[starts], [0])[following],
    }


def _planned(name: str, context: Context, step: ByStep) -> ByStep:
    return _tables(context, len(step))[name]


def _nearest_events() -> Array:
    """[13, 39]: for a degree's category and that of the last pitch, the category of the nearest event on it."""
    degree, last = np.arange(-1, 12)[:, None], np.arange(EVENT_COUNT + 1) - 1 - FIRST_PITCH
    last = np.where(last >= 0, last, MIDDLE_C + 4 - FIRST_PITCH)
    height = last + (degree - last + 6) % 12 - 6
    return ((degree >= 0) & (height >= 0) & (height < EVENT_COUNT - FIRST_PITCH)) * (1 + FIRST_PITCH + height)


_NEAREST = _nearest_events()


def _nearest(degree: Array, last_pitch: Array) -> Array:
    return _NEAREST[degree, last_pitch]


def _over_chord(last_pitch: Array, root: Array, *others: Array) -> Array:
    """The last pitch's interval above the root, and whether it belongs to the chord."""
    if not np.count_nonzero(root):
        return np.zeros_like(root)
    degree = 1 + (last_pitch - 1 - FIRST_PITCH) % 12
    belongs = np.logical_or.reduce(np.array([root, *others]) == degree)
    return ((last_pitch > 0) & (root > 0)) * (1 + (degree - root) % 12 + 12 * belongs)


PLANNED: dict[str, tuple[int, Callable[[Context, ByStep], ByStep | int]]] = {
    name: (size, partial(_planned, name)) for name, size in _SIZES.items()
}
POINTING = tuple(f"nearest_chord_{note}" for note in _NOTES)
DERIVED = {
    **{name: Derived(EVENT_COUNT + 1, (name.removeprefix("nearest_"), "last_pitch"), _nearest) for name in POINTING},
    "pitch_over_chord": Derived(25, ("last_pitch", *(f"chord_{role}" for role in _ROLES)), _over_chord),
}
FEATURES = (*PLANNED, *DERIVED)
