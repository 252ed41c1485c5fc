"""Chords to practise on. Few styles have lead sheets, and few lead sheets have suspensions."""

import dataclasses
from functools import cache

import numpy as np

from rltuner.corpus.pieces import Piece
from rltuner.music.arrays import Array
from rltuner.music.chords import Chord
from rltuner.music.events import FIRST_PITCH, HOLD, latest
from rltuner.music.key import MODES

_USUAL_DEGREES = np.array([0.14, 0.0, -0.1, 0.06, 0.1, 0.0, -0.04])  # what each degree's triad starts with
_GAIN_FOR_TWO_CHORDS = 0.25
_SUSPENDED_SHARE, _COLOURED_SHARE = 0.12, 0.25


@cache
def _chord(root: int, intervals: tuple[int, ...]) -> Chord:
    return Chord("", root % 12, intervals, root % 12)


def _heard(piece: Piece) -> Array:
    """[steps, 12]: each degree's weight, which is greater on the beats."""
    events, meter = piece.strain.events.astype(np.int64), piece.strain.meter
    sounding = latest(events[None], events[None] != HOLD)[0]
    weight = (sounding >= FIRST_PITCH) * (1 + meter.strength(len(events)) / 2)
    return np.eye(12)[(sounding - FIRST_PITCH) % 12] * weight[:, None]


def with_guessed_chords(piece: Piece, rng: np.random.Generator) -> Piece:
    """Model-labelled: for each bar, or each half where that fits far better, the mode's triad that holds most."""
    strain, scale = piece.strain, MODES[piece.strain.mode]
    triads = [[scale[(degree + third) % 7] for third in (0, 2, 4)] for degree in range(7)]
    if strain.mode == "minor":
        triads[4][1] = 11
    shapes = [tuple((note - triad[0]) % 12 for note in triad) for triad in triads]
    taste = _USUAL_DEGREES + rng.normal(0, 0.06, 7) - [shape[2] != 7 for shape in shapes]
    holds = np.array([np.isin(np.arange(12), triad) for triad in triads]).T
    bar = strain.meter.bar_steps
    by_bar, half = _heard(piece).reshape(strain.bars, bar, 12), bar // 2
    whole, first, second = (
        heard.sum(axis=1) @ holds / np.maximum(heard.sum(axis=(1, 2)), 1)[:, None] + taste
        for heard in (by_bar, by_bar[:, :half], by_bar[:, half:])
    )
    splits = (first.max(axis=1) + second.max(axis=1)) / 2 - whole.max(axis=1) > _GAIN_FOR_TWO_CHORDS * rng.random()
    harmony = []
    for number, is_split in enumerate(splits & (half in strain.meter.beat_starts)):
        for scores, start, length in ((first, 0, half), (second, half, half)) if is_split else ((whole, 0, bar),):
            best = scores[number].argmax()
            harmony.append((_chord(piece.tonic + triads[best][0], shapes[best]), number * bar + start, length))
    return dataclasses.replace(piece, harmony=tuple(harmony))


def recoloured(piece: Piece, rng: np.random.Generator) -> Piece:
    """Some triads suspended, or with a sixth or a seventh, where the melody has nothing against it.

    It is done more often where the melody has the new note.
    """
    heard, harmony = _heard(piece), []
    luck = rng.random((12, 2))  # by root, so that a part that comes back keeps its chords
    scale = MODES[piece.strain.mode]
    for chord, start, length in piece.harmony:
        root, tones = (chord.root - piece.tonic) % 12, set(chord.intervals)
        has = np.roll(heard[max(start, 0) : start + length].sum(axis=0), -root) > 0
        suspend, colour = luck[root]
        if 7 in tones and not has[3] and not has[4] and suspend < _SUSPENDED_SHARE * (1 + 4 * has[5]):
            tones = tones - {3, 4} | {5 if has[5] or not has[2] or colour < 0.5 else 2}
        elif len(tones) == 3 and 7 in tones:
            own = [added for added in (10, 9, 11) if (root + added) % 12 in scale or (added == 10 and not has[11])]
            added = max(own, key=lambda added: has[added] + (colour * 100 * added) % 1, default=None)
            if added and colour < _COLOURED_SHARE * (0.5 + 2 * has[added]):
                tones.add(added)
        harmony.append((_chord(chord.root, tuple(sorted(tones))), start, length))
    return dataclasses.replace(piece, harmony=tuple(harmony))
