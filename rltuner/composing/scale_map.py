"""Notes outside the model's mode: a scale's own, or a chord's."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH

_SHARED_WITH_NEW_NOTE = 0.3


@dataclass(frozen=True)
class ScaleMap:
    """The pitches on offer under one chord.

    A model hardly ever plays a note outside its mode, so masking alone could not give a harmonic minor its
    seventh. Instead such a note takes its probability from a neighbour in the mode, and is heard as that one.
    """

    transfer: Array  # [38 played, 38 proposed]
    heard_as: Array  # [38]
    bends: bool  # whether it changes anything


def scale_map(mode: Collection[int], scale: Collection[int], is_disguised: bool = True) -> ScaleMap:
    """Both are in semitones above the tonic. A model that hears the chord needs its notes in no disguise."""
    known, wanted = set(mode), set(scale)
    transfer, heard_as = np.eye(EVENT_COUNT), np.arange(EVENT_COUNT)
    for degree in sorted(wanted - known):
        neighbours = [step for step in (-1, 1) if (degree + step) % 12 in known]
        step = next((step for step in neighbours if (degree + step) % 12 not in wanted), neighbours[0])
        # A model that hears the chord already shuns the note that is replaced, so its other neighbour gives too.
        for side in [step] if is_disguised else neighbours:
            share = _SHARED_WITH_NEW_NOTE if (degree + side) % 12 in wanted else 1.0
            for event in range(FIRST_PITCH + degree, EVENT_COUNT, 12):
                if FIRST_PITCH <= (donor := event + side) < EVENT_COUNT:
                    transfer[event, donor], heard_as[event] = share, donor if is_disguised else event
                    transfer[donor, donor] *= 1 - share
    return ScaleMap(transfer, heard_as, bool(wanted - known))


def scale_under(scale: Collection[int], chord: set[int]) -> set[int]:
    """A chord's foreign note replaces the one it would clash with: G sharp for G, under E major in A minor."""
    notes = set(scale)
    for foreign in sorted(chord - notes):
        # A major chord's third is a raised note; any other foreign note is a lowered one.
        sides = (-1, 1) if {(foreign - 4) % 12, (foreign + 3) % 12} <= chord else (1, -1)
        notes -= set([clash for side in sides if (clash := (foreign + side) % 12) in notes - chord][:1])
    return notes | chord
