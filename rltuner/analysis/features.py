"""Descriptions of whole melodies that no rule or trait rewards, so that tuning cannot have aimed at them."""

import itertools
import zlib
from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.context import Written
from rltuner.music.events import HOLD, Note, decode


def _entropy(values: Iterable[Hashable]) -> float:
    counts = np.array(list(Counter(values).values()) or [1])
    return float(-(counts / counts.sum() * np.log2(counts / counts.sum())).sum())


def _longest_run(values: Iterable[Hashable]) -> int:
    return max((len(list(run)) for value, run in itertools.groupby(values) if value), default=0)


def _describe(melody: Written) -> dict[str, float]:
    context, bar = melody.context, melody.context.frame.meter.bar_steps
    events = melody.events[context.pickup_steps :].astype(np.int64)
    events = np.pad(events, (0, -len(events) % bar), constant_values=HOLD)
    notes = decode(events, 0) or [Note(60, 0, 0)]
    pitches, starts, lengths = np.array(notes).T
    moves = np.diff(pitches) if len(notes) > 1 else np.zeros(1, dtype=int)
    triples = list(zip(pitches, pitches[1:], pitches[2:]))
    bars = events.reshape(-1, bar)
    halves = [pitches[(starts >= len(events) / 2) == late] for late in (False, True)]
    centred = pitches - pitches.mean()
    return {
        "pitch_entropy": _entropy(pitches),
        "interval_entropy": _entropy(moves),
        "length_entropy": _entropy(lengths),
        "commonest_pitch_share": max(Counter(pitches).values()) / len(notes),
        "pitch_deviation": pitches.std(),
        "pitch_autocorrelation": centred[1:] @ centred[:-1] / max(centred @ centred, 1),
        "second_half_rise": halves[1].mean() - halves[0].mean() if all(map(len, halves)) else 0.0,
        "peak_position": starts[pitches.argmax()] / len(events),
        "largest_leap": np.abs(moves).max(),
        "tritones": (np.abs(moves) == 6).sum(),
        "arpeggios": sum(a * b > 0 and 3 <= abs(a) <= 5 and 3 <= abs(b) <= 5 for a, b in itertools.pairwise(moves)),
        "longest_run": _longest_run(np.sign(moves)),
        "longest_note": lengths.max(),
        "distinct_triples": len(set(triples)) / max(len(triples), 1),
        "distinct_rhythms": len({(each > 1).tobytes() for each in bars}),
        "compressed_size": len(zlib.compress(events.astype(np.int8).tobytes())),
        "first_note_is_tonic": pitches[0] % 12 == 0,
        "last_note_is_tonic": pitches[-1] % 12 == 0,
        "last_note_length": lengths[-1],
    }


def unrewarded_features(melodies: Iterable[Written]) -> dict[str, Array]:
    """[melodies] for each feature, from the first bar line."""
    rows = [_describe(melody) for melody in melodies]
    return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}
