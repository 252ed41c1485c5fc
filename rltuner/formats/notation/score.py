"""Staves and bars, with their repeat signs, labels and line breaks."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.formats.notation.music import Music
from rltuner.formats.notation.repeats import Passage, fold
from rltuner.formats.notation.rhythm import Symbol, bar_symbols
from rltuner.formats.notation.spelling import mark_accidentals, spell_line
from rltuner.music.chords import Chord
from rltuner.music.events import Note
from rltuner.music.instruments import clef_of
from rltuner.music.performance import Line
from rltuner.music.tune import Tune
from rltuner.progress import printable

_BARS_A_LINE = 4
_MOST_SYMBOLS_A_LINE = 52


@dataclass
class Bar:
    """A bar, or the part of one on either side of a repeat sign."""

    start: int
    end: int
    chords: dict[int, Chord]
    again_after: int  # steps until it is played a second time; 0 if it is not
    ending: int  # 1 or 2 under a bracket
    label: str = ""
    opens_repeat: bool = False
    opens_ending: bool = False
    closes_ending: bool = False
    closing_line: str = "plain"  # or double, repeat or final
    is_upbeat: bool = False  # it starts after its bar line, and is not counted
    starts_line: bool = False


@dataclass
class Staff:
    name: str
    program: int
    clef: str  # treble, alto or bass
    bars: list[list[Symbol]] = field(repr=False)


class Score(NamedTuple):
    music: Music
    bars: list[Bar]
    staves: list[Staff]


def score_of(tune: Tune, cut_at_chords: bool = False) -> Score:
    """`cut_at_chords` ties a note over each chord symbol, for a format that can only put one on a note."""
    music = Music(tune)
    bars = list(_bars(music, fold(music, tune.form)))
    staves = [_staff(music, tune, line, bars, cut_at_chords and not number) for number, line in enumerate(music.lines)]
    _break_lines(bars, [max(map(len, symbols)) for symbols in zip(*(staff.bars for staff in staves))])
    return Score(music, bars, staves)


def one_line(text: str) -> str:
    """A user's text, without what XML or a line of ABC cannot hold."""
    return re.sub("[\ufffe\uffff]", "?", printable(" ".join(str(text).split())))


def _bars(music: Music, passages: list[Passage]) -> Iterator[Bar]:
    is_labelled = sum(bool(passage.label) for passage in passages) > 1
    for passage, following in zip(passages, [*passages[1:], None]):
        lines = range(passage.start + 1 + -(passage.start + 1) % music.bar_steps, passage.end, music.bar_steps)
        bars = []
        for start, end in itertools.pairwise([passage.start, *lines, passage.end]):
            chords = {step: passage.chords[step] for step in range(start, end) if step in passage.chords}
            is_upbeat = start % music.bar_steps > 0
            bars.append(Bar(start, end, chords, passage.again_after, passage.ending, is_upbeat=is_upbeat))
        first, last = bars[0], bars[-1]
        first.label = one_line(passage.label) if is_labelled else ""
        first.opens_repeat = passage.again_after > 0
        first.opens_ending = last.closes_ending = passage.ending > 0
        if passage.closes_repeat or following is None:
            last.closing_line = "repeat" if passage.closes_repeat else "final"
        elif passage.ending or ((following.label or following.again_after) and passage.end > music.bar_steps):
            last.closing_line = "double"
        yield from bars


def _staff(music: Music, tune: Tune, line: Line, bars: list[Bar], cut_at_chords: bool) -> Staff:
    spellings, written = spell_line(line.notes, tune.key, music.chord_at), []
    for bar in bars:
        spans = _spans(line.notes, bar.start, bar.end, list(bar.chords) if cut_at_chords else [])
        written.append(bar_symbols(music, tune.meter, list(spans)))
        for symbol in written[-1]:
            if symbol.note is not None:
                note, symbol.spelling = line.notes[symbol.note], spellings[symbol.note]
                symbol.tied_back, symbol.tied_on = symbol.start > note.start_step, symbol.end < note.end_step
    mark_accidentals(written, tune.key.fifths)
    clef = clef_of(line.program, [note.pitch for note in line.notes], is_bass=line.name == "Bass")
    return Staff(one_line(line.name), line.program, clef, written)


def _spans(notes: Sequence[Note], start: int, end: int, cuts: list[int]) -> Iterator[tuple[int, int, int | None]]:
    """The notes, by index, and the rests between two steps."""
    index = bisect.bisect_right(notes, start, key=lambda note: note.end_step)
    while start < end:
        next_note = notes[index] if index < len(notes) else Note(0, end, 1)
        sounds = next_note.start_step <= start
        stop = min(next_note.end_step if sounds else next_note.start_step, end, *(cut for cut in cuts if cut > start))
        yield start, stop, index if sounds else None
        index += stop == next_note.end_step
        start = stop


def _break_lines(bars: list[Bar], widths: list[int]) -> None:
    """Each section starts a line. Lines have four bars, or fewer where they are crowded; a pickup rides along."""
    starts = [
        index for index in range(1, len(bars)) if bars[index - 1].closing_line != "plain" and not bars[index].ending
    ]
    for first, end in itertools.pairwise([0, *starts, len(bars)]):
        bars[first].starts_line = True
        counted = [index for index in range(first, end) if not bars[index].is_upbeat]
        width = sum(widths[index] for index in counted) / max(len(counted), 1)
        each = next((count for count in (_BARS_A_LINE, 2) if count * width <= _MOST_SYMBOLS_A_LINE), 1)
        ending_bars = sum(bars[index].ending > 0 for index in counted)
        for count in _line_starts(len(counted), ending_bars, each, int(_MOST_SYMBOLS_A_LINE / max(width, 1))):
            bars[counted[count]].starts_line = True


def _line_starts(bars: int, ending_bars: int, each: int, most: int) -> list[int]:
    """After how many bars to break. A second ending, or one spare bar, shares the last line where there is room."""
    spare = bars % each
    if bars <= each or (spare and each + spare <= most and spare <= max(1, ending_bars // 2)):
        return list(range(each, bars - spare, each))
    if spare and 0 < ending_bars <= each:
        return [*_evenly(bars - ending_bars, each), bars - ending_bars]
    return _evenly(bars, each) if spare == 1 else list(range(each, bars, each))


def _evenly(bars: int, most: int) -> list[int]:
    lines = -(-bars // most)
    return [-(-bars * line // lines) for line in range(1, lines)]
