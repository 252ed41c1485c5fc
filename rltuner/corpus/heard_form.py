"""The form that is heard in a real tune: where its parts lie, and which of them come back."""

import string

from rltuner.corpus.strains import Strain
from rltuner.music.arrays import Array
from rltuner.music.events import FIRST_PITCH
from rltuner.music.form import Part

_ALIKE, _SURELY_ALIKE = 0.6, 0.85  # of the notes, for two stretches to be playings of one part
_MOST_PART_BARS = 48


class _Likeness:
    """How alike any two stretches of a strain's bars are: the share of their notes that both have."""

    def __init__(self, strain: Strain) -> None:
        bars = strain.events.reshape(strain.bars, -1)
        struck = bars >= FIRST_PITCH
        self._shared: Array = ((bars[:, None] == bars[None]) & struck[None]).sum(axis=2)
        self._notes: Array = struck.sum(axis=1)

    def __call__(self, first: int, second: int, bars: int) -> float:
        if second + bars > len(self._notes):
            return 0.0
        notes = max(self._notes[first : first + bars].sum(), self._notes[second : second + bars].sum(), 1)
        return float(self._shared[first : first + bars, second : second + bars].trace() / notes)


def heard_form(strain: Strain, usual_bars: int) -> list[tuple[str, int, int]]:
    """Each part's letter, first bar and number of bars. Parts are `usual_bars` long unless a repeat says otherwise."""
    likeness, form, bar = _Likeness(strain), list[tuple[str, int, int]](), 0
    firsts: dict[str, tuple[int, int]] = {}

    def comes_back(at: int, least: float) -> str | None:
        # A new part may end as an old one did, so the openings must agree too.
        scores = {
            letter: min(likeness(first, at, bars), likeness(first, at, bars // 2))
            for letter, (first, bars) in firsts.items()
            if bars > 1
        }
        return max(scores, key=scores.__getitem__) if max(scores.values(), default=0) >= least else None

    while (left := strain.bars - bar) > 0:
        if letter := comes_back(bar, _ALIKE):
            bars = firsts[letter][1]
        else:
            letter, bars = string.ascii_uppercase[min(len(firsts), 25)], usual_bars
            if likeness(bar, bar + bars, bars) < _ALIKE:
                periods = range(usual_bars + 1, min(left // 2, _MOST_PART_BARS) + 1)
                returns = [ahead for ahead in range(2, usual_bars + 3) if comes_back(bar + ahead, _SURELY_ALIKE)]
                repeats = [period for period in periods if likeness(bar, bar + period, period) >= _SURELY_ALIKE]
                is_regular = repeats and repeats[0] % usual_bars == 0
                bars = usual_bars if is_regular else next(iter(returns + repeats), usual_bars)
            firsts[letter] = (bar, min(bars, left))
        bars = left if left - bars < max(2, usual_bars // 2) else bars
        form.append((letter, bar, bars))
        bar += bars
    return form


def parts_heard(strain: Strain, usual_bars: int, first_step: int) -> tuple[Part, ...]:
    """As a plan has them, where the strain starts on `first_step`. They say nothing of how each is meant to end."""
    bar = strain.meter.bar_steps
    return tuple(Part(letter, first_step + at * bar, bars * bar) for letter, at, bars in heard_form(strain, usual_bars))
