"""Staves that share their repeats, laid side by side in written time, with each sign on a bar line."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rltuner.music.limits import check_size
from rltuner.music.score import Bar, Staff, Time
from rltuner.music.signs import NO_SIGNS, UNNAMED, Signs


class Layout(NamedTuple):
    times: list[Time]  # of each line: the bar lines, and any sign that stands in mid-bar
    lines: list[Signs]
    bars: list[tuple[Time, Bar]]  # after each line but the last: the first staff's bar there, and its start


def signs_by_time(staves: Iterable[Staff]) -> dict[Time, Signs]:
    """Their repeat signs and endings."""
    found: dict[Time, Signs] = {}
    for staff in staves:
        for start, bar in staff.timed_bars():
            for offset, signs in bar.signs:
                time = start + min(offset, bar.length)
                found[time] = found[time].merged(signs) if time in found else signs
    return found


def lay_out(staves: Sequence[Staff]) -> Layout:
    """The first staff gives the bars. A sign in any staff holds for all, as most are written only over the top one."""
    end = max(staff.length for staff in staves)
    check_size(end, 0)
    bars = list(staves[0].timed_bars())
    starts = [start for start, _ in bars]
    lines = dict.fromkeys([*starts, end], NO_SIGNS) | signs_by_time(staves)
    times = sorted(lines)
    placed = [lines[time] for time in times]
    for index, signs in _placed_directions(staves, times):
        placed[index] = placed[index].merged(signs)
    return Layout(times, placed, [bars[bisect.bisect_right(starts, time) - 1] for time in times[:-1]])


def _placed_directions(staves: Sequence[Staff], times: list[Time]) -> Iterator[tuple[int, Signs]]:
    """What opens music goes back to the line before it, and what closes music goes on to the line after."""
    found = []
    for staff in staves:
        for start, bar in staff.timed_bars():
            for mark in bar.marks:
                if mark.signs:
                    before = bisect.bisect_right(times, start + min(mark.start, bar.length)) - 1
                    after = before if mark.start >= bar.length else min(before + 1, len(times) - 1)
                    found.append((before, after, not mark.start, mark.signs))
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
