"""How benchmarks/styles.py measures pieces, composed and real alike. No model hears or is paid by `features`."""

import itertools
import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np

from rltuner.music.events import FIRST_PITCH, Note, decode
from rltuner.music.meter import Meter


class Line(NamedTuple):
    """A piece from its first bar line, with the tonic on C."""

    events: np.ndarray
    meter: Meter
    triplets: tuple
    tune: int  # versions of one real tune share it; each composed piece has its own


def line_of(piece, tune):
    """Of a context and its events, with a short last bar held to its end. Plain samples have no triplets."""
    context, events = piece
    bar, events = context.frame.meter.bar_steps, events[context.pickup_steps :].astype(int)
    return Line(np.pad(events, (0, -len(events) % bar)), context.frame.meter, (), tune)


def _entropy(values):
    shares = np.array(list(Counter(values).values()) or [1]) / max(len(values), 1)
    return float(-(shares * np.log2(shares)).sum())


def features(line, with_ending=False):
    """Without the last bar unless asked: composed pieces must close, and half of the real dances lead round."""
    bar = line.meter.bar_steps
    events = line.events[: None if with_ending else -bar]
    notes = decode(events, 0)
    pitches, starts, lengths = np.array(notes if len(notes) > 3 else [Note(60, step, 1) for step in range(4)]).T
    moves, bars = np.diff(pitches), events.reshape(-1, bar)
    signs, half = np.sign(moves[moves != 0]), len(pitches) // 2
    found = [
        *np.bincount(pitches % 12, minlength=12) / len(pitches),
        *np.bincount(pitches[starts % bar == 0] % 12, minlength=12)[[0, 2, 4, 5, 7, 9, 11]] / len(bars),
        *np.bincount(np.clip(moves, -8, 8) + 8, minlength=17) / len(moves),
        *np.bincount(np.searchsorted([1, 2, 3, 4, 6, 8, 12], lengths), minlength=8) / len(lengths),
        *np.bincount(starts % 4, minlength=4) / len(starts),
        *(len(pitches) / len(bars), 1 - lengths.sum() / len(events), np.mean(bars[:, 0] >= FIRST_PITCH)),
        *(np.ptp(pitches), pitches.std(), pitches.mean() % 12, pitches[half:].mean() - pitches[:half].mean()),
        *(np.abs(moves).mean(), np.abs(moves).max(), np.mean(np.abs(moves) == 6), np.mean(signs[1:] != signs[:-1])),
        *(_entropy(pitches.tolist()), _entropy(moves.tolist()), _entropy(lengths.tolist())),
        *(len(set(zip(*(pitches[skip:] for skip in range(run))))) / len(pitches) for run in (2, 3, 5, 8)),
        *(len({row.tobytes() for row in rows}) / len(bars) for rows in (bars, bars > 0, bars[:, : bar // 2])),
        *(np.mean((events[lag:] == events[:-lag])[events[lag:] > 0]) for lag in bar * np.array([1, 2, 4, 8])),
        len(zlib.compress(events.astype(np.int8).tobytes())) / len(bars),
        max((len(list(run)) for _, run in itertools.groupby(signs)), default=0),
        sum(beat < len(events) for beat in line.triplets) / len(bars),
        pitches[0] % 12,
    ]
    return np.nan_to_num(found + [pitches[-1] % 12, lengths[-1]] * with_ending)


def chord_fit(events, harmony, meter, tonic):
    """The shares on chord tones: of the time that notes sound, of downbeats, and of notes a half bar long or more.

    Then the share of other notes that move on by step.
    """
    tones = np.zeros((len(events), 12), dtype=bool)
    for chord, start, length in harmony:
        tones[max(start, 0) : start + length, [(each - tonic) % 12 for each in chord.pitch_classes]] = True
    notes = [note for note in decode(events, 0) if tones[note.start_step].any()]
    fits = [tones[start : start + length, pitch % 12] for pitch, start, length in notes]
    return (
        np.concatenate(fits).mean(),
        np.mean([fit[0] for fit, note in zip(fits, notes) if note.start_step % meter.bar_steps == 0]),
        np.mean([fit[0] for fit in fits if 2 * len(fit) >= meter.bar_steps] or [np.nan]),
        np.mean([abs(b.pitch - a.pitch) <= 2 for a, b, fit in zip(notes, notes[1:], fits) if not fit[0]] or [np.nan]),
    )


def pitch_class_shares(events):
    """[12]: of the time that notes sound."""
    pitches, _, lengths = np.array(decode(events, 0)).T
    return np.bincount(pitches % 12, lengths, 12) / lengths.sum()
