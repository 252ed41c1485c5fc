"""The same music in other bars: side by side in all staves, in another metre, or with its repeats written out."""

import bisect
import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from rltuner.music.meter import Meter
from rltuner.music.score import Bar, Mark, Markup, Score, Setting, Staff, Time, TimeSignature, WrittenNote
from rltuner.music.signs import Signs
from rltuner.notation.layout import signs_by_time
from rltuner.notation.rhythm import beam
from rltuner.notation.staves import bar_of_notes
from rltuner.notation.timeline import Course, courses
from rltuner.notation.values import cut, printable

_SLURS_A_PLAYING = 10**7  # more than a score has, so that each playing's are its own


def recut(staff: Staff, lines: Sequence[Time], meter_at: Callable[[Time], Meter | None] | None = None) -> Staff:
    """The staff with its bar lines at these written times, from 0 to its new end. Notes are tied over them."""
    old = list(staff.timed_bars())
    starts = [start for start, _ in old]
    if meter_at is None and [*starts, staff.length] == list(lines):
        return staff
    closings = {start + bar.length: bar.closing for start, bar in old}
    bars = []
    for start, end in itertools.pairwise(lines):
        was_start, was = old[bisect.bisect_right(starts, start) - 1]
        bars.append(bar := Bar(meter_at(start) if meter_at else was.meter, end - start, closing=closings.get(end, "")))
        if was_start == start:
            bar.opening, bar.starts_line, bar.is_counted, bar.number = was.opening, was.starts_line, was.is_counted, ""

    def place(time: Time, closes: bool = False) -> tuple[Bar, Time]:
        index = min((bisect.bisect_left if closes else bisect.bisect_right)(lines, time, 1), len(bars)) - 1
        return bars[index], time - lines[index]

    for start, was in old:
        for layer, notes in was.layers.items():
            for note in notes:
                _place_note(dataclasses.replace(note, start=start + note.start), layer, lines, bars, was.length)
        if start >= lines[-1]:
            break
        for chord in (chord for chord in was.chords if start + chord.start < lines[-1]):
            bar, offset = place(start + chord.start)
            bar.chords.append(chord._replace(start=offset))
        for mark in (mark for mark in was.marks if start + mark.start <= lines[-1]):
            bar, offset = place(start + mark.start, closes=mark.start >= was.length)
            bar.marks.append(mark._replace(start=offset))
        for time, setting in (each for each in was.settings if start + each[0] < lines[-1]):
            bar, offset = place(start + time)
            bar.settings.append((0 if isinstance(setting, TimeSignature) else offset, setting))
        for time, signs in (each for each in was.signs if start + each[0] <= lines[-1]):
            bar, offset = place(start + time, closes=time >= was.length)
            bar.signs.append((offset, signs))
    for bar in bars:
        bar.layers = bar.layers or {0: bar_of_notes([], bar)}
    return dataclasses.replace(staff, bars=bars)


def _place_note(note: WrittenNote, layer: int, lines: Sequence[Time], bars: list[Bar], old_length: Time) -> None:
    """`note` starts at a written time."""
    is_last = not note.length and note.start == lines[-1]
    while note.start < lines[-1] or is_last:
        index = min(bisect.bisect_right(lines, note.start), len(bars)) - 1
        here, rest = cut(note, lines[index + 1]) if note.end > lines[index + 1] else (note, None)
        here = dataclasses.replace(here, start=here.start - lines[index])
        if not here.value or (not here.heads and rest):
            here.value = 0 if here.length == bars[index].length == old_length else here.length
        bars[index].layers.setdefault(layer, []).extend(printable(here) if rest or here.value != note.value else [here])
        if rest is None:
            return
        note = rest


def with_own_notes(bar: Bar) -> Bar:
    """A copy whose notes may be changed. Scores share those that they have in common."""
    layers = {layer: [dataclasses.replace(note) for note in notes] for layer, notes in bar.layers.items()}
    return dataclasses.replace(bar, layers=layers)


def bar_lines(staff: Staff) -> list[Time]:
    return list(itertools.accumulate((bar.length for bar in staff.bars), initial=0))


def has_other_repeats(score: Score) -> bool:
    """Whether a staff has repeats that cannot be the melody's. In the same bars, they are taken for a slip."""
    lead = score.staves[score.melody_index]
    others = (staff for staff in score.staves if staff is not lead and (staff.has_own_repeats or lead.has_own_repeats))
    return any(len(staff.bars) != len(lead.bars) and signs_by_time([staff, lead]) for staff in others)


def barred_apart(score: Score) -> int:
    """How many staves have a bar line where the melody has none, so that `side_by_side` moves it."""
    lines = set(bar_lines(score.staves[score.melody_index]))
    return sum(not lines.issuperset(bar_lines(staff)) for staff in score.staves)


def side_by_side(score: Score) -> Score:
    """The score with as many bars in every staff, and the same repeat signs in all, as MusicXML needs."""
    if has_other_repeats(score):
        score = unfolded(score)
    lead, longest = score.staves[score.melody_index], max(score.staves, key=lambda staff: staff.length)
    lines = bar_lines(lead)
    lines += [line for line in bar_lines(longest) if line > lines[-1]]
    signs = signs_by_time(
        [lead] if lead.has_own_repeats else (staff for staff in score.staves if not staff.has_own_repeats)
    )
    # A repeat sign in mid-bar has to be a bar line in ABC, and notation programs take it so.
    inner = {time for time, each in signs.items() if (each.times or each.opens or each.ending) and time < lines[-1]}
    lines = sorted({*lines, *inner})
    staves = [recut(staff, lines) for staff in score.staves]
    model = staves[score.melody_index].bars
    return dataclasses.replace(score, staves=[_with_signs(staff, model, lines, signs) for staff in staves])


def _with_signs(staff: Staff, model: Sequence[Bar], lines: Sequence[Time], signs: dict[Time, Signs]) -> Staff:
    bars = []
    for bar, like, start, end in zip(staff.bars, model, lines, lines[1:]):
        own: list[tuple[Time, Signs]] = [(0, opening_signs(signs[start]))] if start in signs else []
        own += [(bar.length, closing_signs(signs[end]))] if end in signs else []
        closing = like.closing or bar.closing
        bars.append(dataclasses.replace(bar, signs=own, closing=closing, starts_line=like.starts_line))
    return dataclasses.replace(staff, bars=bars, has_own_repeats=False)


def opening_signs(signs: Signs) -> Signs:
    return Signs(opens=signs.opens, ending=signs.ending, ending_text=signs.ending_text, label=signs.label)


def closing_signs(signs: Signs) -> Signs:
    return signs._replace(opens=False, ending=frozenset(), ending_text="", label="")


def unfolded(score: Score) -> Score:
    """The score with its bars in the order in which they are played, and no sign to say so."""
    staves = [_played_out(staff, course) for staff, course in zip(score.staves, courses(score))]
    return dataclasses.replace(score, staves=staves, part_order="")


def _played_out(staff: Staff, course: Course) -> Staff:
    if len(course.stretches) == 1 and course.stretches[0][:2] == (0, course.layout.times[-1]):
        return staff
    lines = sorted({*bar_lines(staff), *(time for stretch in course.stretches for time in stretch[:2])})
    written = recut(staff, lines).bars
    order = [
        index
        for stretch in course.stretches
        for index in range(bisect.bisect_left(lines, stretch.start), bisect.bisect_left(lines, stretch.end))
    ]
    times, seen, in_force, held = Counter(order), Counter[int](), dict[type, Setting](), _held_settings(written)
    bars = []
    for index in order:
        bar = written[index]
        settings: list[tuple[Time, Setting]] = [
            (0, each) for kind, each in held[index].items() if in_force.get(kind) != each
        ]
        settings += [(time, each) for time, each in bar.settings if time or isinstance(each, Markup)]
        in_force |= {type(each): each for _, each in settings}
        layers = {layer: _sung(notes, seen[index], times[index]) for layer, notes in bar.layers.items()}
        marks = [mark for mark in bar.marks if _outlasts_its_repeats(mark)]
        bars.append(Bar(bar.meter, bar.length, layers, list(bar.chords), marks, settings))
        seen[index] += 1
    bars[-1].closing = "light-heavy"
    played = dataclasses.replace(staff, bars=bars, has_own_repeats=False)
    return recut(played, _whole_bars(played))


def _held_settings(bars: Iterable[Bar]) -> list[dict[type, Setting]]:
    """What is in force at the start of each bar."""
    found, held = [], dict[type, Setting]()
    for bar in bars:
        own = [(time, each) for time, each in bar.settings if not isinstance(each, Markup)]
        found.append(held := held | {type(each): each for time, each in own if not time})
        held = held | {type(each): each for _, each in own}
    return found


def _outlasts_its_repeats(mark: Mark) -> bool:
    return mark.kind not in ("segno", "coda", "sound") and (not mark.signs or mark.kind == "label")


def _sung(notes: Iterable[WrittenNote], playing: int, playings: int) -> list[WrittenNote]:
    """Where a bar has a verse for each playing, that playing's."""
    notes = list(notes)
    has_one_each = playings > 1 and {each.verse for note in notes for each in note.syllables} == {
        *range(1, playings + 1)
    }
    return [
        dataclasses.replace(
            note,
            slurs_on=tuple(slur + playing * _SLURS_A_PLAYING for slur in note.slurs_on),
            slurs_off=tuple(slur + playing * _SLURS_A_PLAYING for slur in note.slurs_off),
            syllables=tuple(each._replace(verse=1) for each in note.syllables if each.verse == playing + 1)
            if has_one_each
            else note.syllables,
        )
        for note in notes
    ]


def _whole_bars(staff: Staff) -> list[Time]:
    """Its bar lines, without those between two parts of one bar."""
    lines: list[Time] = [0]
    for index, (start, bar) in enumerate(staff.timed_bars()):
        if index > 1 and bar.meter and start + bar.length - lines[-2] == bar.meter.bar_steps:
            lines.pop()
        lines.append(start + bar.length)
    return lines


def in_meter(score: Score, meter: Meter, downbeat: Time) -> Score:
    """The score in bars of one metre. `downbeat` is a bar line, counted from the start of its first playing."""
    score = side_by_side(score)
    if (lines := _lines_of(score, meter, downbeat)) is None:
        lines = _lines_of(score := unfolded(score), meter, downbeat)
    assert lines  # each bar is now played once
    staves = [recut(staff, lines, lambda _: meter) for staff in score.staves]
    for staff in staves:
        for index, bar in enumerate(staff.bars):
            bar.settings = [each for each in bar.settings if not isinstance(each[1], TimeSignature)]
            bar.starts_line, bar.is_counted = False, True
            for notes in bar.layers.values():
                if not any(note.syllables for note in notes):
                    beam(notes, meter, meter.bar_steps - bar.length if not index else 0)
        staff.bars[0].settings.append((0, TimeSignature(str(meter))))
    return dataclasses.replace(score, staves=staves)


def _lines_of(score: Score, meter: Meter, downbeat: Time) -> list[Time] | None:
    """None where a bar line would fall differently in two playings."""
    course, bar = courses(score, start=0)[score.melody_index], meter.bar_steps
    layout, phases = course.layout, dict[int, Time]()
    lines = {0, layout.times[-1], *(time for time, signs in zip(layout.times, layout.lines) if _is_in_the_way(signs))}
    for turn, start in zip(course.turns, course.starts):
        if phases.setdefault(turn.bar, (downbeat - start) % bar) != (downbeat - start) % bar:
            return None
        first = layout.times[turn.bar] + phases[turn.bar]
        lines |= {first + count * bar for count in range(-int((first - layout.times[turn.bar + 1]) // bar))}
    return sorted(lines)


def _is_in_the_way(signs: Signs) -> bool:
    return any(signs._replace(double=False, label="", bracket_stops=False))
