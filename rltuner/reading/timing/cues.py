"""What each step says of its place in the bar: onsets, lengths, bass, chord changes, accents, drums and repetition.

The bar network was fitted on exactly these cues: after any change, fit it again with `recipes`.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rltuner.formats.arrangement import Arrangement
from rltuner.music.events import Array, delayed, latest
from rltuner.music.source import Played

_LONGEST_STEPS = 32  # a longer note says no more
_CHORD_SPANS = (2, 4, 6, 8)
_LAGS = (4, 6, 8, 12, 14, 16, 18, 20, 24, 32, 48)
_DRUM_GROUPS = ((35, 36), (37, 38, 39, 40), (49, 52, 55, 57), tuple(range(128)))  # kicks, snares, crashes, any
_VELOCITY_NOISE = 4.0
_NO_PITCH = 128


class Sounds(NamedTuple):
    """All that a piece plays, timed in steps."""

    notes: Array  # [notes, 4]: start, end, pitch, and velocity less its part's mean
    drums: Array  # [hits, 2]: start and General MIDI sound
    pedals: Array  # [presses]

    @classmethod
    def of(cls, arrangement: Arrangement) -> "Sounds":
        parts = [note_table(part.notes) for part in arrangement.parts if part.notes]
        for part in parts:
            part[:, 3] -= part[:, 3].mean()
        recording = arrangement.recording
        drums, pedals = (recording.drums, recording.pedals) if recording else ([], [])
        return cls(np.concatenate(parts), note_table(drums)[:, [0, 2]], np.array(pedals, dtype=float))

    @property
    def is_played(self) -> bool:
        """By a person, or humanised: most onsets miss the sixteenths, their halves and their thirds."""
        sixths = 6 * self.notes[:, 0]
        return bool(np.mean(np.abs(sixths - np.round(sixths)) < 0.08) < 0.6)


def note_table(notes: Iterable[Played]) -> Array:
    """[notes, 4]: start, end, pitch and velocity."""
    return np.fromiter(itertools.chain.from_iterable(notes), float).reshape(-1, len(Played._fields))[:, :4]


class _Struck(NamedTuple):
    """[notes] each, on the grid."""

    starts: Array
    lengths: Array
    pitches: Array
    accents: Array


def cues(sounds: Sounds, steps: int) -> Array:
    """[steps, cues], each about 1 in size."""
    starts = np.floor(sounds.notes[:, 0] + 0.5).astype(int)
    heard = (starts >= 0) & (starts < steps)
    starts, (_, ends, pitches, velocities) = starts[heard], sounds.notes[heard].T
    lengths = np.clip(np.round(ends - starts), 1, _LONGEST_STEPS).astype(int)
    accents = velocities / (np.sqrt(np.mean(velocities**2)) + _VELOCITY_NOISE) if heard.any() else velocities
    struck = _Struck(starts, lengths, np.clip(pitches, 0, 127).astype(int), accents)

    roll = np.zeros((steps + _LONGEST_STEPS, 132), np.int16)  # eleven whole octaves
    np.add.at(roll, (starts, struck.pitches), 1)
    np.add.at(roll, (starts + lengths, struck.pitches), -1)
    sounding = roll.cumsum(axis=0, dtype=np.int16)[:steps] > 0
    weight = np.log1p(np.bincount(starts, lengths, steps))
    columns = [
        *_rhythm(struck, sounding),
        *_top(struck, sounding),
        *_bass(struck, sounding),
        *_harmony(sounding),
        *_drums_and_pedal(sounds, steps),
        *_likeness(weight - weight.mean()),
    ]
    return np.array(columns, np.float32).T


def _most(struck: _Struck, values: Array, steps: int, otherwise: float) -> Array:
    """[steps]: the largest value among each step's notes."""
    most = np.full(steps, -np.inf)
    np.maximum.at(most, struck.starts, values.astype(float))
    return np.where(np.isfinite(most), most, otherwise)


def _wait(is_onset: Array) -> Array:
    """At each onset, the log of the steps to the next."""
    onsets, wait = np.flatnonzero(is_onset), np.zeros(len(is_onset))
    wait[onsets] = np.log(np.minimum(np.diff(onsets, append=len(wait) + _LONGEST_STEPS), _LONGEST_STEPS))
    return wait


def _before(pitches: Array, is_onset: Array) -> Array:
    """At each step, the pitch of the onset before it; its own where there is none."""
    before = delayed(latest(pitches[None], is_onset[None]))[0]
    return np.where(before < 0, pitches, before)


def _rhythm(struck: _Struck, sounding: Array) -> list[Array]:
    steps = len(sounding)
    counts, voices = np.bincount(struck.starts, minlength=steps), sounding.sum(axis=1)
    is_onset = counts > 0
    usual = counts.sum() / max(1, is_onset.sum())
    return [
        is_onset,
        np.log1p(counts / max(1, usual)),
        np.log(_most(struck, struck.lengths, steps, 1)),
        _wait(is_onset),
        voices > 0,
        np.log1p(voices),
        np.clip(1 - counts / np.maximum(voices, 1), 0, 1) * is_onset,  # the share that is tied over
        _most(struck, struck.accents, steps, 0),
    ]


def _top(struck: _Struck, sounding: Array) -> list[Array]:
    steps = len(sounding)
    pitches = _most(struck, struck.pitches, steps, -1).astype(int)
    is_onset = pitches == sounding.shape[1] - 1 - sounding[:, ::-1].argmax(axis=1)
    leaps = (pitches - _before(pitches, is_onset)) * is_onset
    shares = np.bincount(struck.pitches % 12, struck.lengths, 12) / max(1, struck.lengths.sum())
    final = pitches[is_onset][-1:].sum() % 12
    line = np.where(is_onset, pitches, -1)[None]
    return [
        is_onset,
        _wait(is_onset),
        np.clip(leaps / 5, -2, 2),
        is_onset & (leaps == 0),
        np.abs(leaps) > 2,
        np.isin(leaps, (5, -7)),
        is_onset * (shares[pitches % 12] * 10 - 1.5),
        is_onset & (pitches % 12 == final),
        *(is_onset & (line == delayed(line, lag))[0] for lag in (4, 6, 8, 12, 16, 24, 32)),
    ]


def _bass(struck: _Struck, sounding: Array) -> list[Array]:
    steps = len(sounding)
    pitches = -_most(struck, -struck.pitches, steps, -_NO_PITCH).astype(int)
    is_onset = pitches == sounding.argmax(axis=1)
    is_lowest = struck.pitches == pitches[struck.starts]
    columns = [
        is_onset,
        _wait(is_onset),
        np.log(_most(struck, struck.lengths * is_lowest, steps, 1)) * is_onset,
        is_onset & ((pitches - _before(pitches, is_onset)) % 12 != 0),
        is_onset * np.clip((pitches[is_onset].sum() / max(1, is_onset.sum()) - pitches) / 6, -2, 2),
    ]
    for reach in (3, 7):
        near = np.lib.stride_tricks.sliding_window_view(
            np.pad(pitches, reach, constant_values=_NO_PITCH), 2 * reach + 1
        )
        is_foot = (pitches == near.min(axis=1)) & (pitches < _NO_PITCH)
        columns += [is_foot, is_foot & ((pitches - _before(pitches, is_foot)) % 12 != 0)]
    return columns


def _harmony(sounding: Array) -> list[Array]:
    steps = len(sounding)
    chroma = np.sqrt(sounding.reshape(steps, -1, 12).sum(axis=1, dtype=np.float32))
    so_far = np.concatenate([np.zeros((1, 12)), chroma.cumsum(axis=0, dtype=float)])
    now = np.arange(steps)
    columns = []
    for span in _CHORD_SPANS:
        before, after = (
            so_far[now] - so_far[np.maximum(now - span, 0)],
            so_far[np.minimum(now + span, steps)] - so_far[now],
        )
        sizes = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
        columns.append(2 * (sizes - (before * after).sum(axis=1)) / (sizes + 1e-6))
    seconds = sum((chroma * np.roll(chroma, interval, axis=1)).sum(axis=1) for interval in (1, 2, 6))
    return [*columns, np.log1p(seconds)]


def _drums_and_pedal(sounds: Sounds, steps: int) -> list[Array]:
    def marked(times: Array) -> Array:
        return np.isin(np.arange(steps), np.floor(times + 0.5))

    hits, kinds = sounds.drums.T
    return [*(marked(hits[np.isin(kinds, group)]) for group in _DRUM_GROUPS), marked(sounds.pedals)]


def _likeness(weight: Array) -> list[Array]:
    """How much more the rhythm around each step resembles itself at each lag than at the others."""
    window = np.hanning(49)

    def nearby(values: Array) -> Array:
        return np.convolve(values, window)[len(window) // 2 :][: len(values)]

    energy = nearby(weight**2) + 1
    alike = np.array([nearby(weight * delayed(weight[None], lag, 0)[0]) / energy for lag in _LAGS])
    return list(np.clip(3 * (alike - alike.mean(axis=0)), -3, 3))
