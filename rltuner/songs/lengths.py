"""How many bars each section of a song has, and each of its lines."""

from collections.abc import Sequence

import numpy as np

from rltuner.errors import InputError
from rltuner.music.arrays import Array
from rltuner.music.meter import Meter

# Phrases of two and four bars are the rule. These are log weights, and any other length has the last.
_LINE_BARS, _OTHER_LINE = {1: -3.0, 2: 0.0, 3: -1.5, 4: 0.0, 6: -4.0, 8: -1.5}, -6.0
_ALL_ALIKE, _NOT_IN_FOURS, _ODD, _OFF_THE_CHART = 0.8, 1.0, 2.0, 40.0


class Lines:
    """The best way to share each number of bars among a section's lines."""

    def __init__(self, fits: Sequence[Array]) -> None:
        """`fits` has, for each line, how well it suits each number of bars from 0."""
        self._fits = [fit + np.array([_LINE_BARS.get(bars, _OTHER_LINE) for bars in range(len(fit))]) for fit in fits]
        self.totals, self._choices = _best_sums([(fit, 1) for fit in self._fits])
        self._is_even = np.zeros(len(self.totals), dtype=bool)
        for bars, alike in enumerate(np.sum(self._fits, axis=0) + _ALL_ALIKE * len(fits)):
            if alike > self.totals[bars * len(fits)]:
                self.totals[bars * len(fits)], self._is_even[bars * len(fits)] = alike, True

    def shared(self, bars: int) -> list[int]:
        count = len(self._fits)
        return [bars // count] * count if self._is_even[bars] else _parts(self._choices, [1] * count, bars)


def section_bars(
    totals: Sequence[Array], playings: Sequence[int], charts: Sequence[int], asked: int | None, meter: Meter
) -> list[int]:
    """`totals` say how well each section suits each number of bars, and `charts` how long its chart is, or 0."""
    fits = []
    for total, chart in zip(totals, charts):
        bars = np.arange(len(total))
        fits.append(
            total
            - (_OFF_THE_CHART * (bars % chart > 0) if chart else _NOT_IN_FOURS * (bars % 4 > 0) + _ODD * (bars % 2))
        )
    if not all(np.isfinite(fit).any() for fit in fits):
        raise InputError(f"the words cannot be set in {meter} with those note lengths; loosen --lengths, or drop it")
    if asked is None:
        return [int(fit.argmax()) for fit in fits]
    sums, choices = _best_sums(list(zip(fits, playings)))
    possible = np.flatnonzero(np.isfinite(sums))
    if asked < possible[0]:
        raise InputError(
            f"the words need at least {possible[0]} bars of {meter}, {possible[0] - asked} more than --bars {asked}; "
            "ask for more, or drop --bars"
        )
    if asked > possible[-1]:
        raise InputError(
            f"the words fill at most {possible[-1]} bars of {meter}, {asked - possible[-1]} fewer than --bars {asked}; "
            "ask for fewer, or drop --bars"
        )
    if asked not in possible:
        near = possible[np.searchsorted(possible, asked) - 1 :][:2]
        raise InputError(
            f"a section is as long each time it comes, so the song can have {near[0]} or {near[1]} bars, "
            f"not {asked}; change --bars"
        )
    return _parts(choices, playings, asked)


def _best_sums(items: Sequence[tuple[Array, int]]) -> tuple[Array, list[Array]]:
    """For each sum, the best total of a fit from each item, whose bars count so many times; and the choices made."""
    best, choices = np.zeros(1), list[Array]()
    for fit, times in items:
        size = len(best) + times * (len(fit) - 1)
        reached, chosen = np.full(size, -np.inf), np.zeros(size, dtype=int)
        for bars in np.flatnonzero(np.isfinite(fit)):
            own = slice(times * bars, times * bars + len(best))
            chosen[own] = np.where(best + fit[bars] > reached[own], bars, chosen[own])
            reached[own] = np.maximum(reached[own], best + fit[bars])
        best, choices = reached, [*choices, chosen]
    return best, choices


def _parts(choices: Sequence[Array], times: Sequence[int], total: int) -> list[int]:
    parts = []
    for chosen, count in zip(reversed(choices), reversed(times)):
        parts.append(int(chosen[total]))
        total -= count * parts[-1]
    return parts[::-1]
