"""Staves that share their repeats, laid side by side in written time, with each sign on a bar line."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltuner.formats.arrangement import check_size
from rltuner.formats.bars import UNNAMED, Signs
from rltuner.formats.staff import SLACK, Bar, Staff

_NO_SIGNS = Signs()


class Layout(NamedTuple):
    times: list[float]  # of each line: the bar lines, and any sign that stands in mid-bar
    lines: list[Signs]
    bars: list[tuple[float, Bar]]  # after each line but the last: the first staff's bar there, and its start


def timed_bars(staff: Staff) -> Iterator[tuple[float, Bar]]:
    return zip(itertools.accumulate((bar.length for bar in staff.bars), initial=0.0), staff.bars)


def timed_signs(staff: Staff) -> Iterator[tuple[float, Signs]]:
    for start, bar in timed_bars(staff):
        for offset, signs in bar.signs:
            yield _point(start + min(offset, bar.length)), signs


def lay_out(staves: Sequence[Staff]) -> Layout:
    """The first staff gives the bars. A sign in any staff holds for all, as most are written only over the top one."""
    end = max(staff.length for staff in staves)
    check_size(end, 0)
    bars = [(start, bar) for start, bar in timed_bars(staves[0]) if bar.length > 0]
    lines = dict.fromkeys([0.0, *(_point(start) for start, _ in bars), _point(end)], _NO_SIGNS)
    for staff in staves:
        for time, signs in timed_signs(staff):
            lines[time] = lines.get(time, _NO_SIGNS).merged(signs)
    times = sorted(lines)
    placed = [lines[time] for time in times]
    for index, signs in _placed_directions(staves, times):
        placed[index] = placed[index].merged(signs)
    starts = [_point(start) for start, _ in bars]
    return Layout(times, placed, [bars[bisect.bisect_right(starts, time) - 1] for time in times[:-1]])


def _point(time: float) -> float:
    return round(time, 4)


def _placed_directions(staves: Sequence[Staff], times: list[float]) -> Iterator[tuple[int, Signs]]:
    """What opens music goes back to the line before it, and what closes music goes on to the line after."""
    found = []
    for staff in staves:
        for start, bar in timed_bars(staff):
            for offset, signs in bar.directions:
                time = start + min(offset, bar.length)
                before = bisect.bisect_right(times, time + SLACK) - 1
                after = before if offset >= bar.length - SLACK else min(before + 1, len(times) - 1)
                found.append((before, after, offset <= SLACK, signs))
    last_jump = max((after for _, after, _, signs in found if signs.jump), default=0)
    says_to_coda = any(signs.to_coda for *_, signs in found)
    for before, after, at_start, signs in found:
        yield before, Signs(opens=signs.opens, segno=signs.segno, label=signs.label)
        yield after, signs._replace(opens=False, segno="", label="", coda="")
        # One sign is drawn both where to leave for the coda and where it starts.
        if before >= last_jump:
            yield before, Signs(coda=signs.coda)
        elif signs.coda == UNNAMED and not says_to_coda:
            yield before if at_start else after, Signs(to_coda=UNNAMED)
        elif signs.coda != UNNAMED:
            yield before, Signs(coda=signs.coda)
