"""A score played out: its bars in the order that the signs give, and its notes with their ties joined."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from rltuner.music.limits import check_bars, check_size
from rltuner.music.score import Bar, Head, Score, Staff, Time, WrittenNote
from rltuner.notation.layout import Layout, lay_out
from rltuner.notation.order import Turn, playing_order

Item = TypeVar("Item")


class Stretch(NamedTuple):
    """Written time that is played straight through."""

    start: Time
    end: Time
    shift: Time  # from written to played time


class Course(NamedTuple):
    """How staves that share their repeats are played."""

    layout: Layout
    turns: list[Turn]
    starts: list[Time]  # of each turn, and then the end
    stretches: list[Stretch]
    changes: list[str]  # signs that could not be followed


class Sounded(NamedTuple):
    """A head, for as long as it is tied."""

    start: Time
    end: Time
    pitch: int
    layer: int
    note: WrittenNote


def courses(score: Score, start: Time | None = None) -> list[Course]:
    """One for each staff. `start` is the played time of the shared first bar; else a pickup keeps its place."""
    shared = [staff for staff in score.staves if not staff.has_own_repeats]
    common, found = course_of(shared, score.part_order, start), []
    played = len(common.turns) + (len(common.stretches) - 1) * (len(shared) - 1)
    for staff in score.staves:
        found.append(course_of([staff], score.part_order) if staff.has_own_repeats else common)
        check_bars(played := played + len(found[-1].turns) * staff.has_own_repeats)
    return found


def course_of(staves: Sequence[Staff], part_order: str = "", start: Time | None = None) -> Course:
    layout = lay_out(staves)
    turns, changes = playing_order(layout.lines, part_order)
    times = layout.times
    lengths = (times[turn.bar + 1] - times[turn.bar] for turn in turns)
    starts = list(itertools.accumulate(lengths, initial=_padding(layout, turns) if start is None else start))
    check_size(starts[-1], 0)
    stretches: list[Stretch] = []
    for turn, time in zip(turns, starts):
        if stretches and stretches[-1].end == times[turn.bar]:
            stretches[-1] = stretches[-1]._replace(end=times[turn.bar + 1])
        else:
            stretches.append(Stretch(times[turn.bar], times[turn.bar + 1], time - times[turn.bar]))
    return Course(layout, turns, starts, stretches, changes)


def _padding(layout: Layout, turns: list[Turn]) -> Time:
    start, bar = layout.bars[turns[0].bar]
    if not bar.meter or layout.bars[-1][1] is layout.bars[0][1]:
        return 0
    return max(0, bar.meter.bar_steps - (start + bar.length - layout.times[turns[0].bar]))


def played(items: Sequence[tuple[Time, Item]], stretches: Sequence[Stretch]) -> Iterator[tuple[Time, Item, Stretch]]:
    """Each playing of items that are in order of their written times."""
    times = [time for time, _ in items]
    for stretch in stretches if items else ():
        for time, item in items[bisect.bisect_left(times, stretch.start) : bisect.bisect_left(times, stretch.end)]:
            yield time + stretch.shift, item, stretch


def played_changes(items: Sequence[tuple[Time, Item]], stretches: Sequence[Stretch]) -> list[tuple[Time, Item]]:
    """The same for what lasts until the next, such as a chord or a tempo. Going back brings back what held there."""
    written = dict(items)  # of two on one spot the later holds
    times = sorted(written)
    changes: list[tuple[Time, Item]] = []
    for previous, stretch in zip([None, *stretches], stretches if written else ()):
        first, last = bisect.bisect_left(times, stretch.start), bisect.bisect_left(times, stretch.end)
        if previous and stretch.start < previous.end and first and stretch.start not in written:
            held = written[times[first - 1]]
            changes += [(stretch.start + stretch.shift, held)] if not changes or changes[-1][1] != held else []
        changes += [(time + stretch.shift, written[time]) for time in times[first:last]]
        check_size(0, len(changes))
    return changes


def settings_of(staff: Staff, kind: type[Item]) -> list[tuple[Time, Item]]:
    """Those of one kind, at their written times."""
    return [
        (start + offset, setting)
        for start, bar in staff.timed_bars()
        for offset, setting in bar.settings
        if isinstance(setting, kind)
    ]


def in_force(settings: Sequence[tuple[Time | float, Item]], time: Time | float, otherwise: Item) -> Item:
    index = bisect.bisect_right(settings, time, key=lambda setting: setting[0])
    return settings[index - 1][1] if index else otherwise


def timed_notes(staff: Staff) -> list[tuple[Time, tuple[int, WrittenNote]]]:
    """Its notes and their layers, in order of their written times. Rests are left out."""
    return [(start + note.start, (layer, note)) for start, bar in staff.timed_bars() for layer, note in _in_order(bar)]


def _in_order(bar: Bar) -> list[tuple[int, WrittenNote]]:
    notes = [(layer, note) for layer, notes in bar.layers.items() for note in notes if note.heads]
    return sorted(notes, key=lambda each: each[1].start) if len(bar.layers) > 1 else notes


def sounded(staff: Staff, stretches: Sequence[Stretch], hidden: bool = False, so_far: int = 0) -> list[Sounded]:
    """The notes that are played, but for grace notes: those that are printed, or else those that are `hidden`."""
    notes = [each for each in timed_notes(staff) if _is_played(each[1][1], hidden)]
    sounds: list[Sounded] = []
    held: dict[tuple[int, int | None], int] = {}  # the sounds that wait for their next part, by pitch and layer
    for start, (layer, note), stretch in played(notes, stretches):
        end = min(start + note.length, stretch.end + stretch.shift)
        for head in note.heads:
            if not held or (index := _tied_from(held, sounds, head, layer, start)) is None:
                index = len(sounds)
                sounds.append(Sounded(start, end, head.pitch, layer, note))
            else:
                sounds[index] = sounds[index]._replace(end=end)
            if head.tied_on:
                held[head.pitch, layer] = held[head.pitch, None] = index
        check_size(0, so_far := so_far + len(note.heads))
    return sounds


def _is_played(note: WrittenNote, hidden: bool) -> bool:
    return bool(note.length) and not note.kind and note.is_hidden == hidden


def _tied_from(
    held: dict[tuple[int, int | None], int], sounds: list[Sounded], head: Head, layer: int, start: Time
) -> int | None:
    """A tie stays in its layer, unless the head says that it is tied itself."""
    for key in ((head.pitch, layer), (head.pitch, None))[: 1 + (head.tied_back or head.tied_on)]:
        if (index := held.get(key)) is not None and sounds[index].end == start:
            for owner in (sounds[index].layer, layer, None):
                if held.get((head.pitch, owner)) == index:
                    del held[head.pitch, owner]
            return index
    return None
