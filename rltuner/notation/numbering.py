"""The bars of a score as they are played, each with the number that it has in print."""

import itertools
from collections.abc import Callable, Sequence

from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.score import Bar, Time
from rltuner.music.source import PlayedBar
from rltuner.notation.layout import Layout
from rltuner.notation.timeline import Course


def played_bars(course: Course, meter: Meter, key_at: Callable[[Time], Key]) -> list[PlayedBar]:
    """`meter` is for bars that have none. `key_at` takes a played time."""
    layout, phases = course.layout, _phases(course)
    numbers = _numbers(layout, phases)
    return [
        PlayedBar(
            start,
            layout.times[turn.bar + 1] - layout.times[turn.bar],
            layout.times[turn.bar],
            numbers[turn.bar],
            layout.bars[turn.bar][1].meter or meter,
            key_at(start),
            *phases[turn.bar],
        )
        for turn, start in zip(course.turns, course.starts)
    ]


def bar_numbers(course: Course) -> dict[Time, int]:
    """By written time, for the bars that are never played too."""
    return dict(zip(course.layout.times, _numbers(course.layout, _phases(course))))


def _phases(course: Course) -> dict[int, tuple[Time, bool]]:
    """How far into a whole bar each starts, and whether it is a pickup. Its first playing decides."""
    layout, phases = course.layout, dict[int, tuple[Time, bool]]()
    reached: Time = 0  # in the bar that was played before
    for turn in course.turns:
        (start, bar), time = layout.bars[turn.bar], layout.times[turn.bar]
        lacking = max(0, bar.meter.bar_steps - bar.length) if bar.meter else 0
        if turn.bar in phases:
            pass
        elif time > start:
            phases[turn.bar] = reached, turn.bar - 1 in phases and phases[turn.bar - 1][1]
        elif lacking and reached == lacking:
            phases[turn.bar] = lacking, False
        else:
            phases[turn.bar] = (lacking, True) if lacking and _leads_in(layout, turn.bar, not phases) else (0, False)
        reached = phases[turn.bar][0] + layout.times[turn.bar + 1] - time
    return phases


def _leads_in(layout: Layout, index: int, is_first: bool) -> bool:
    """Whether a short bar is the upbeat of the piece or of a section, and not a bar that was cut short."""
    bar, before = layout.bars[index][1], layout.bars[index - 1][1]
    if bar is layout.bars[-1][1]:
        return False
    if is_first or not bar.is_counted:
        return True
    line, closing = layout.lines[index], layout.lines[index + 1]
    opens_section = line.times or line.opens or line.label or before.closing or closing.opens
    is_brief = bar.meter is not None and 2 * bar.length <= bar.meter.bar_steps
    return bool(opens_section and is_brief and not line.ending and not closing.times)


def _numbers(layout: Layout, phases: dict[int, tuple[Time, bool]]) -> list[int]:
    """A pickup is bar 0, and the second part of a split bar has no number of its own. A file's own numbers hold."""
    bars = [bar for _, bar in layout.bars]
    if own := _own_numbers(bars):
        return own
    numbers = [0]
    for index, line in enumerate(layout.lines[:-1]):
        phase, is_pickup = phases.get(index, (0, False))
        follows_on = index > 0 and (bars[index] is bars[index - 1] or (phase and not (line.ending and line.times)))
        numbers.append(numbers[-1] + (not (is_pickup or follows_on)))
    return numbers[1:]


def _own_numbers(bars: Sequence[Bar]) -> list[int]:
    """Empty unless they count up."""
    numbers = [0]
    for index, bar in enumerate(bars):
        is_numbered = bar.number.isdecimal() and len(bar.number) < 7 and (bar.is_counted or not index)
        if not is_numbered and not bar.number:
            return []
        numbers.append(int(bar.number) if is_numbered else numbers[-1])
    counts_up = all(earlier <= later for earlier, later in itertools.pairwise(numbers))
    return numbers[1:] if counts_up and 2 * len(set(numbers)) > len(bars) else []


def first_playings(bars: Sequence[PlayedBar]) -> list[PlayedBar]:
    """Each bar once, in the order of the score."""
    return sorted({bar.written: bar for bar in reversed(bars)}.values(), key=lambda bar: bar.written)


def playings(bars: Sequence[PlayedBar]) -> dict[Time, list[PlayedBar]]:
    """By written time."""
    found: dict[Time, list[PlayedBar]] = {}
    for bar in bars:
        found.setdefault(bar.written, []).append(bar)
    return found
