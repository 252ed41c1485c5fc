"""A new staff for a line on the grid, in the bars of a score."""

import bisect
import dataclasses
from collections.abc import Collection, Sequence

from rltuner.music.harmony import ChordSpan
from rltuner.music.instruments import clef_of
from rltuner.music.lines import Line
from rltuner.music.meter import Meter
from rltuner.music.score import ALTO_CLEF, BASS_CLEF, TREBLE, Bar, Clef, Staff, Time, WrittenNote
from rltuner.music.source import PlayedBar
from rltuner.notation.accidentals import add_reminders
from rltuner.notation.clips import GridLine, with_rests
from rltuner.notation.numbering import playings
from rltuner.notation.rhythm import Span, notated

CLEFS = {"treble": TREBLE, "alto": ALTO_CLEF, "bass": BASS_CLEF}


def clef_for(program: int, pitches: list[int], is_bass: bool = False) -> Clef:
    return CLEFS[clef_of(program, pitches, is_bass)]


def staff_for(
    line: Line, blank: Staff, bars: Sequence[PlayedBar], triplets: Collection[int], harmony: Sequence[ChordSpan]
) -> Staff:
    """`blank` has the bars, with their signs and signatures. The line, `bars` and the rest are in played time."""
    grid, by_time = GridLine(line.notes, triplets), playings(bars)
    times = sorted(by_time)
    staff = Staff(name=line.name.capitalize(), program=line.program, lines={line.name: None})
    staff.has_own_repeats, staff.group = blank.has_own_repeats, blank.group
    for start, bar in blank.timed_bars():
        spans: list[Span] = []
        beats: list[Time] = []
        inside = times[bisect.bisect_left(times, start) : bisect.bisect_left(times, start + bar.length)]
        for time in inside:
            later = time - start
            spans += [(low + later, high + later, heads) for low, high, heads in grid.spans(by_time[time], harmony)]
            beats += [beat + later for beat in grid.beats(by_time[time][0])]
        phase = by_time[start][0].phase if start in by_time else 0
        layers = {0: bar_of_notes(spans, bar, phase, beats)}
        staff.bars.append(dataclasses.replace(bar, layers=layers, chords=[], marks=[], settings=list(bar.settings)))
    clef = clef_for(line.program, [note.pitch for note in line.notes], is_bass=line.name == "bass")
    staff.bars[0].settings.append((0, clef))
    add_reminders(staff.bars)
    return staff


def bar_of_notes(
    spans: Sequence[Span], bar: Bar, phase: Time = 0, triplets: Collection[Time] = ()
) -> list[WrittenNote]:
    """With rests around them, or one rest for a whole bar that has none."""
    meter = bar.meter or Meter()
    if not spans and bar.length == meter.bar_steps:
        return [WrittenNote(0, bar.length, 0)]
    return notated(with_rests([span for span in spans if span[0] < bar.length], 0, bar.length), meter, phase, triplets)
