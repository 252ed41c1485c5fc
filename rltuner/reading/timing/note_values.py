"""The note value of a pulse. Its double and its half fit the onsets as well, so what is usual decides."""

from typing import NamedTuple

import numpy as np

from rltuner.music.events import STEPS_PER_QUARTER, Array

CYCLE_STEPS = (1, 2, 4, 8, 16)
_LONGEST_LAG, _FADED = 48, 0.1  # in steps, and as a share of the harmony's likeness to itself
_BETWEEN_COST = 4.0  # if every onset lay between two steps
_SET_TEMPO_WEIGHT = 6.0


class _Usual(NamedTuple):
    value: float
    weight: float  # the log odds against twice or half of it

    def cost(self, value: float) -> float:
        return float(self.weight * np.log2(value / self.value) ** 2)


# Quarters a minute, steps from onset to onset, and the steps that a chord lasts. A lone line has every quick note of
# its piece and no chords, so its note values say more, and its tempo less.
_SOLO = _Usual(110, 1.5), _Usual(2.3, 1.5), _Usual(1, 0)
_ACCOMPANIED = _Usual(90.6, 5), _Usual(1.8, 0.8), _Usual(7.4, 0.9)


def cycle_steps(moments: Array, notes: Array, is_solo: bool, rate_hz: float, set_qpm: float | None) -> int:
    """The steps in a cycle of the pulse.

    `moments` are the onsets, and `notes` is [notes, 3]: start, end and pitch. Both are timed in cycles.
    """
    tempo, gaps, chords = _SOLO if is_solo else _ACCOMPANIED

    def qpm(steps: int) -> float:
        return rate_hz * steps * 60 / STEPS_PER_QUARTER

    gap = float(np.exp(np.log(np.clip(np.diff(moments), 1 / 8, 4)).mean()))
    likely = min(CYCLE_STEPS, key=lambda steps: tempo.cost(qpm(steps)))
    chord = _chord_steps(notes[:, :2] * likely, notes[:, 2]) / likely

    def cost(steps: int) -> float:
        between = np.mean(np.abs(moments * steps - np.round(moments * steps)) > 0.35)
        usual = tempo.cost(qpm(steps)) + gaps.cost(gap * steps) + chords.cost(chord * steps)
        stated = _Usual(set_qpm, _SET_TEMPO_WEIGHT).cost(qpm(steps)) if set_qpm else 0
        return float(usual + stated + _BETWEEN_COST * between)

    return min(CYCLE_STEPS, key=cost)


def _chord_steps(spans: Array, pitches: Array) -> float:
    """How long the sounding pitch classes take to lose their likeness to themselves."""
    starts, ends = np.round(spans - spans.min()).astype(int).T
    ends, classes = np.maximum(ends, starts + 1), pitches.astype(int) % 12
    changes = np.zeros((ends.max() + _LONGEST_LAG, 12))
    np.add.at(changes, (starts, classes), 1)
    np.add.at(changes, (ends, classes), -1)
    chroma = np.sqrt(changes.cumsum(axis=0))
    chroma[: ends.max()] -= chroma[: ends.max()].mean(axis=0)
    likeness = np.array([np.vdot(chroma[lag:], chroma[: len(chroma) - lag]) for lag in range(_LONGEST_LAG + 1)])
    by_beat = np.convolve(likeness, np.ones(STEPS_PER_QUARTER) / STEPS_PER_QUARTER, "valid")
    return float(np.argmax(np.append(by_beat < _FADED * likeness[0], True)) + (STEPS_PER_QUARTER - 1) / 2)
