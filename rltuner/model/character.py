"""A part's character, measured. Models hear the ranks, so the edges between them never change."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rltuner.music.arrays import ByStep
from rltuner.music.events import FIRST_PITCH, HOLD, MIDI_OFFSET, NO_EVENT, REST, latest
from rltuner.music.form import Character
from rltuner.music.frame import Frame
from rltuner.music.key import MODES

_EDGES: dict[str, Sequence[float]] = {
    "height": [pitch + 0.5 for pitch in range(57, 77)],  # the mean MIDI pitch, with the tonic on C
    "span": (6, 8, 9.5, 11, 13, 15, 16.5, 18, 21, 25),  # semitones
    "density": (1.5, 2, 2.5, 3, 3.5, 4, 4.6, 5.3, 6, 6.4, 6.8, 7.2, 7.6, 8, 9, 10.5, 12.5, 14.5),  # notes in 16 steps
    "leaps": (0.1, 0.18, 0.26, 0.34, 0.42, 0.5, 0.58, 0.68),  # of the moves
    "sixteenths": (0.005, 0.025, 0.05, 0.09, 0.15, 0.25, 0.35, 0.43),  # of the notes, those between two eighths
    "rests": (0.005, 0.03, 0.07, 0.13, 0.22, 0.35),  # of the steps
    "accidentals": (0.005, 0.03, 0.07, 0.13, 0.22),  # of the notes
    "variety": (0.4, 0.5, 0.58, 0.66, 0.74, 0.82, 0.92),  # of the runs of three notes, those that are new
    "kinship": (0.08, 0.16, 0.25, 0.35, 0.5),  # of the notes, those that the part before has in the same place
}
RANKS = {trait: len(_EDGES[trait]) + 1 for trait in Character._fields}


def character_of(events: ByStep, frame: Frame, before: ByStep | None = None) -> Character:
    """Of one part's events, which start on a bar line. `before` are those of the part before it."""
    onsets = np.flatnonzero(events >= FIRST_PITCH)
    if len(onsets) < 3:
        return Character()
    pitches = events[onsets].astype(np.int64)
    runs = list(zip(pitches.tolist(), pitches[1:].tolist(), pitches[2:].tolist()))
    measured: dict[str, Any] = {
        "height": pitches.mean() + MIDI_OFFSET,
        "span": np.ptp(pitches),
        "density": 16 * len(onsets) / len(events),
        "leaps": np.mean(np.abs(np.diff(pitches)) > 2),
        "sixteenths": np.mean(onsets % 2),
        "rests": np.isin(latest(events[None], events[None] != HOLD), (REST, NO_EVENT)).mean(),
        "accidentals": 1 - np.isin((pitches - FIRST_PITCH) % 12, MODES[frame.key.mode]).mean(),
        "variety": len(set(runs)) / len(runs),
    }
    if before is not None:
        aligned = np.concatenate([np.full(len(events), NO_EVENT), before])[-len(events) :]
        measured["kinship"] = np.mean(aligned[onsets] == pitches)
    return Character(**{trait: 1 + int(np.searchsorted(_EDGES[trait], value)) for trait, value in measured.items()})
