"""Folding a form: a section that comes twice is written once, with first and second endings where they differ.

Only what would be played back exactly is folded.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rltuner.music.chords import Chord
from rltuner.music.tune import Section
from rltuner.notation.grid import Grid


class Passage(NamedTuple):
    """Steps that are written out one after another."""

    start: int
    end: int
    chords: dict[int, Chord]
    label: str = ""
    again_after: int = 0  # steps until it is played a second time; 0 if it is not
    closes_repeat: bool = False
    ending: int = 0  # 1 or 2 under a bracket


class _Part(NamedTuple):
    name: str
    start: int
    end: int


def fold(grid: Grid, form: Sequence[Section]) -> list[Passage]:
    """The shortest of three ways: repeat signs where the sections start, on bar lines, or before their pickups."""

    def before_pickup(step: int) -> int:
        return grid.next_bar_line(step) - -grid.first % grid.bar_steps

    def parts(moved: Callable[[int], int]) -> list[_Part]:
        def place(step: int) -> int:
            step += grid.lead
            return grid.end if step >= grid.last else max(moved(max(step, grid.first)), grid.first)

        return [_Part(section.name, place(section.start_step), place(section.end_step)) for section in form]

    distinct = dict.fromkeys(tuple(parts(moved)) for moved in (int, grid.next_bar_line, before_pickup))
    ways = (list(_passages(grid, each)) for each in distinct)
    return min(ways, key=lambda passages: sum(passage.end - passage.start for passage in passages))


def _passages(grid: Grid, parts: Sequence[_Part]) -> Iterator[Passage]:
    written, label, index = grid.first, "", 0
    while index < len(parts):
        part, following = parts[index], parts[index + 1 : index + 2]
        repeat = _repeat(grid, part, following[0]) if following and part.start >= written else []
        # A bar is split only for a repeat sign.
        start = part.start if repeat or part.start == written else grid.next_bar_line(part.start)
        if start > written:
            yield _plain(grid, written, start, label)
            written = start
        label = "" if repeat else part.name
        if repeat:
            yield from repeat
            written = repeat[-1].end + repeat[-1].again_after
        index += 2 if repeat else 1
    if written < grid.end:
        yield _plain(grid, written, grid.end, label)


def _plain(grid: Grid, start: int, end: int, label: str = "") -> Passage:
    return Passage(start, end, {step: grid.chords[step] for step in range(start, end) if step in grid.chords}, label)


def _repeat(grid: Grid, first: _Part, second: _Part) -> list[Passage]:
    start, bar, period = first.start, grid.bar_steps, first.end - first.start
    if _stem(first.name) != _stem(second.name) or second.start != first.end or period % bar or period < bar:
        return []
    if not (grid.can_cut(start) and grid.can_cut(first.end)):
        return []
    if grid.first < start < grid.next_bar_line(grid.first + 1):  # what is before the sign would read as a pickup
        return []
    # With no symbol at the repeat sign, nobody could tell which of two chords goes on.
    if grid.chord_at(start) != grid.chord_at(first.end) and start >= min(grid.chords):
        return []
    agreed, chords = _agreement(grid, start, period, min(period, second.end - second.start))
    left_over = second.end - second.start - period
    if agreed == first.end and (left_over == 0 or left_over >= bar) and grid.can_cut(first.end + period):
        return [Passage(start, first.end, chords, first.name, period, closes_repeat=True)]
    end = second.end if grid.can_cut(second.end) else grid.next_bar_line(second.end)
    latest = min(agreed, first.end - 1, end - period - 1)
    for split in range(latest - latest % bar, start + max(bar, period // 2) - 1, -bar):
        if grid.can_cut(split) and grid.can_cut(split + period):
            shared = {step: chord for step, chord in chords.items() if step < split}
            return [
                Passage(start, split, shared, first.name, period),
                _plain(grid, split, first.end)._replace(ending=1, closes_repeat=True),
                _plain(grid, split + period, end)._replace(ending=2),
            ]
    return []


def _agreement(grid: Grid, start: int, period: int, steps: int) -> tuple[int, dict[int, Chord]]:
    """The step at which two playings part, and chord symbols that serve both until then."""
    chords: dict[int, Chord] = {}
    for step in range(start, start + steps):
        both = (step, step + period)
        if not grid.sounds_alike(*both):
            return step, chords
        if not any(each in grid.chords for each in both):
            continue
        # A symbol that only restates the sounding chord may be added or left out.
        if grid.chord_at(step) == grid.chord_at(step + period):
            chords[step] = grid.chord_at(step)
        elif any(grid.chord_at(each) != grid.chord_at(each - 1) for each in both):
            return step, chords
    return start + steps, chords


def _stem(name: str) -> str:
    """A, A' and A2 are playings of one section."""
    return name.rstrip("'′0123456789 ") or name  # noqa: RUF001
