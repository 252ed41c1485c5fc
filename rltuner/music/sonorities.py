"""What several lines sound together."""

import numpy as np

from rltuner.music.accompanied import SILENT
from rltuner.music.arrays import Array, ByStep
from rltuner.music.meter import BEAT, Meter

# The dominant, minor, half-diminished and diminished sevenths. Every usual triad lies within one of them.
_SEVENTHS = ((0, 4, 7, 10), (0, 3, 7, 10), (0, 3, 6, 10), (0, 3, 6, 9))
_CHORDS = np.array([sum(1 << (root + tone) % 12 for tone in tones) for tones in _SEVENTHS for root in range(12)])
# By `classes_of`: whether they all belong to one chord.
IS_CHORD = (np.arange(2**12)[:, None] & ~_CHORDS == 0).any(axis=1)


def classes_of(pitches: Array) -> Array:
    """A bit for each pitch class that sounds, from [lines, ...]."""
    return np.asarray(np.bitwise_or.reduce((pitches != SILENT) << pitches.astype(np.int64) % 12, axis=0))


def may_carry_a_fourth(bass: ByStep, meter: Meter) -> ByStep:
    """Whether a fourth may sound over this bass, which starts on a bar line.

    Between beats it may. On a beat the bass must stay for the next, as at a cadence or a pedal, or pass by step.
    """
    beats = np.flatnonzero(meter.strength(len(bass)) >= BEAT)
    moves = np.diff(bass[beats].astype(int), prepend=SILENT, append=SILENT)
    into, out = moves[:-1], moves[1:]
    passes = (into * out > 0) & (np.abs(into) <= 2) & (np.abs(out) <= 2)
    allowed = np.ones(len(bass), dtype=bool)
    allowed[beats] = passes | np.isin(out, (-12, 0, 12))
    return allowed
