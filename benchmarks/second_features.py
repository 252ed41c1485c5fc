"""Descriptions of whole melodies that share no code with the package's, for a second opinion on likeness.

They are histograms, n-gram counts and bar-to-bar similarities. None looks at the last note in particular.
"""

import numpy as np


def _distinct_share(values, length):
    runs = [tuple(values[start : start + length]) for start in range(len(values) - length + 1)]
    return len(set(runs)) / max(len(runs), 1)


def describe(events, bar_steps):
    starts = np.flatnonzero(events > 1)
    pitches, bars = events[starts], events.reshape(-1, bar_steps)
    moves, gaps = np.diff(pitches), np.diff(starts)
    sounding = pitches[np.maximum(np.searchsorted(starts, np.arange(len(events)), "right") - 1, 0)].reshape(bars.shape)
    alike = (sounding[:, None] == sounding[None]).mean(axis=2)
    return [
        *(np.mean((pitches - 2) % 12 == degree) for degree in range(12)),
        *(np.mean(np.clip(moves, -7, 7) == size) for size in range(-7, 8)),
        *(np.mean(gaps == steps) for steps in (1, 2, 3, 4, 6)),
        *(_distinct_share(pitches, length) for length in (2, 4, 6)),
        _distinct_share(moves, 3),
        moves.std(),
        len({bar.tobytes() for bar in bars[:-1]}),
        len({half.tobytes() for half in bars[:-1].reshape(-1, bar_steps // 2)}),
        *(np.diagonal(alike, lag).mean() for lag in (1, 2, 3, 4)),
        np.mean([alike[bar, :bar].max() for bar in range(1, len(bars))]),
        *(sounding[bar : bar + 2].mean() for bar in range(0, len(bars) - 1, 2)),
        sounding.mean(axis=1).std(),
        np.ptp(sounding, axis=1).mean(),
        (bars[:-1] > 1).sum(axis=1).std(),
    ]


def second_features(events, frame):
    return np.array([describe(row, frame.meter.bar_steps) for row in events])
