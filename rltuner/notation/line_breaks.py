"""Where the lines of a score start, if nobody has said."""

import itertools
from collections.abc import Sequence

from rltuner.music.score import Bar, Staff, WrittenNote
from rltuner.notation.layout import signs_by_time

_BARS_A_LINE = 4
_MOST_NOTES_A_LINE = 52
_LETTERS_A_NOTE = 2


def break_lines(staves: Sequence[Staff]) -> None:
    """In place, in staves that have the same bars."""
    starts = line_starts(staves)
    for staff in staves:
        for index, bar in enumerate(staff.bars):
            bar.starts_line = index in starts


def line_starts(staves: Sequence[Staff]) -> set[int]:
    """Each section starts a line. Lines have four bars, or fewer where they are crowded; a pickup rides along."""
    bars, signs = staves[0].bars, signs_by_time(staves[:1])
    widths = [
        max(_width(bar) for staff in staves for bar in staff.bars[index : index + 1]) for index in range(len(bars))
    ]
    in_ending, is_open = [], False
    for time, bar in staves[0].timed_bars():
        is_open = bool(time in signs and signs[time].ending) or is_open
        in_ending.append(is_open)
        is_open = is_open and not bar.closing
    sections = [index for index in range(1, len(bars)) if bars[index - 1].closing and not in_ending[index]]
    starts = {0, *sections}
    for first, end in itertools.pairwise([0, *sections, len(bars)]):
        counted = [index for index in range(first, end) if bars[index].is_counted]
        width = sum(widths[index] for index in counted) / max(len(counted), 1)
        each = next((count for count in (_BARS_A_LINE, 2) if count * width <= _MOST_NOTES_A_LINE), 1)
        if each == _BARS_A_LINE and len(counted) % each and any(note.syllables for note in bars[first].notes()):
            even = (count for count in (5, 3) if len(counted) % count == 0 and count * width <= _MOST_NOTES_A_LINE)
            each = next(even, each)  # as a hymn's lines may be
        ending_bars = sum(in_ending[index] for index in counted)
        most = int(_MOST_NOTES_A_LINE / max(width, 1))
        starts |= {counted[count] for count in _breaks(len(counted), ending_bars, each, most)}
    return starts


def _width(bar: Bar) -> int:
    """In notes. A syllable takes the room of two, or of more where it is long."""

    def width(note: WrittenNote) -> float:
        return max((max(2, (2 + len(each.text)) / _LETTERS_A_NOTE) for each in note.syllables), default=1)

    return max((round(sum(map(width, notes))) for notes in bar.layers.values()), default=1)


def _breaks(bars: int, ending_bars: int, each: int, most: int) -> list[int]:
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
