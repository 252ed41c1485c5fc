"""Written bars into played time: repeats, endings, ties and pickups, for both notation formats."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.formats.arrangement import Arrangement, Played, check_size
from rltuner.music.meter import Meter

_MOST_PASSES = 8
_EPSILON = 1e-6


class Written(NamedTuple):
    start: float  # steps from the bar line
    end: float
    pitch: int
    tied_on: bool


@dataclass
class Bar:
    meter: Meter | None = None
    notes: list[Written] = field(default_factory=list)
    length: float = 0.0
    opens_repeat: bool = False
    passes: int = 1  # above 1 where the bar closes a repeat
    endings: frozenset[int] = frozenset()  # the passes that play this bar; empty for all


def playing_order(bars: list[Bar]) -> Iterator[int]:
    index = start = 0
    lap = 1
    while index < len(bars):
        bar = bars[index]
        left_endings = index > 0 and bars[index - 1].endings and not bar.endings
        if index > start and (bar.opens_repeat or left_endings):
            start, lap = index, 1
        if not bar.endings or lap in bar.endings:
            yield index
            if bar.passes > 1 and (bar.endings or lap < bar.passes) and lap < _MOST_PASSES:
                index, lap = start, lap + 1
                continue
            if bar.passes > 1:
                start, lap = index + 1, 1
        index += 1


def timeline(arrangement: Arrangement, bars: list[Bar]) -> list[tuple[int, float]]:
    """Each played bar's index and start. Fills in the arrangement's metres and length."""
    placed: list[tuple[int, float]] = []
    time = origin = 0.0
    meter: Meter | None = None
    notes = 0
    for index in playing_order(bars):
        bar = bars[index]
        if bar.length <= 0:
            continue
        if bar.meter:
            if not placed and len(bars) > 1:  # a pickup keeps its place in the bar
                time = max(0.0, bar.meter.bar_steps - bar.length)
                arrangement.meters.append((0.0, meter := bar.meter))
            whole = abs(bar.length - bar.meter.bar_steps) < _EPSILON
            if bar.meter != meter or (whole and round(time - origin) % bar.meter.bar_steps):
                meter, origin = bar.meter, time
                arrangement.meters.append((time, meter))
        placed.append((index, time))
        time += bar.length
        notes += len(bar.notes)
        check_size(time, notes)
    arrangement.length_steps = time
    arrangement.bars_are_written = True
    return placed


def play(bars: list[Bar], placed: list[tuple[int, float]]) -> list[Played]:
    """One part's notes in played time, with ties merged."""
    played: list[Played] = []
    open_ties: dict[int, int] = {}
    for index, time in placed:
        for start, end, pitch, tied_on in sorted(bars[index].notes) if index < len(bars) else ():
            held = open_ties.pop(pitch, None)
            if held is not None and abs(played[held].end - time - start) < _EPSILON:
                played[held] = played[held]._replace(end=time + end)
            else:
                held = len(played)
                played.append(Played(time + start, time + end, pitch))
            if tied_on:
                open_ties[pitch] = held
        check_size(0, len(played))
    return played
