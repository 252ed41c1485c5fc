"""When a piece's notes begin, and how regularly: the coherence of its onsets at any period."""

from typing import NamedTuple

import numpy as np

from rltuner.music.events import Array

_TOGETHER_SECONDS = 0.035
_SLOWEST_HZ, _OCTAVES, BINS_AN_OCTAVE = 0.3, 6, 192
_FRAMES_A_SECOND = 100
_WINDOW_SECONDS, _WINDOW_ONSETS = 8.0, 20  # a window has at least both
RATES_HZ = _SLOWEST_HZ * 2 ** (np.arange(_OCTAVES * BINS_AN_OCTAVE) / BINS_AN_OCTAVE)


class Onsets(NamedTuple):
    """[notes] each, in order. A lone note weighs about 1; long notes and chords weigh more."""

    seconds: Array
    weights: Array

    @classmethod
    def of(cls, starts: Array, ends: Array) -> "Onsets":
        order = np.argsort(starts)
        seconds, lengths = starts[order], (ends - starts)[order]
        crowd = np.searchsorted(seconds, seconds + _TOGETHER_SECONDS) - np.searchsorted(
            seconds, seconds - _TOGETHER_SECONDS
        )
        usual = max(float(np.median(lengths)), 0.05)
        weights = np.sqrt(np.clip(lengths / usual, 0.25, 4) / crowd)
        return cls(seconds, weights * (1 / crowd).sum() / weights.sum())

    @property
    def moments(self) -> Array:
        """The times of chords and lone notes."""
        return self.seconds[np.diff(self.seconds, prepend=-np.inf) > _TOGETHER_SECONDS]

    def steady_coherence(self, rates_hz: Array) -> Array:
        """At each rate, from 0 to 1: how nearly the whole piece's onsets keep to one phase."""
        turns = np.exp(2j * np.pi * np.outer(rates_hz, self.seconds))
        return np.abs(turns @ self.weights / self.weights.sum()) ** 2

    def coherence(self) -> Array:
        """The same at RATES_HZ within windows of some seconds, so that the tempo may drift."""
        moments = self.moments
        seconds = max(_WINDOW_SECONDS, _WINDOW_ONSETS * float(np.median(np.diff(moments))))
        width = 2 * round(min(seconds, 40) * _FRAMES_A_SECOND / 2)
        frames = np.round((self.seconds - self.seconds[0]) * _FRAMES_A_SECOND).astype(int) + width // 2
        envelope = np.bincount(frames, self.weights, frames[-1] + width)
        windows = np.lib.stride_tricks.sliding_window_view(envelope, width)[:: width // 2] * np.hanning(width)
        size = 2 ** int(np.ceil(np.log2(4 * width)))
        # Each frame is coherent with itself at any rate, which says nothing.
        chance = (windows**2).sum()
        power = (np.abs(np.fft.rfft(windows, size)) ** 2).sum(axis=0) - chance
        return np.interp(RATES_HZ, np.fft.rfftfreq(size, 1 / _FRAMES_A_SECOND), power / max(power[0], 1e-9))


def ladder(rate_hz: float) -> Array:
    """The indices into RATES_HZ of this rate, doubled and halved as far as they go."""
    return round(np.log2(rate_hz / _SLOWEST_HZ) * BINS_AN_OCTAVE) % BINS_AN_OCTAVE + BINS_AN_OCTAVE * np.arange(
        _OCTAVES
    )


def audibility(rates_hz: Array) -> Array:
    """How much a rate counts. It fades at both ends, so that no ladder gains by having a rung more."""
    octaves = np.log2(rates_hz / _SLOWEST_HZ)
    return np.clip(np.minimum(octaves, (_OCTAVES - octaves) / 2), 0, 1)
