"""A tune's slurs, fermatas, dynamics and hairpins, put into the score that is made for it."""

import bisect
from collections.abc import Sequence

from rltuner.music.expression import DYNAMICS, FERMATA, SLUR, Marking
from rltuner.music.score import Mark, Staff, Time
from rltuner.music.source import PlayedBar
from rltuner.notation.numbering import first_playings


def set_markings(staves: Sequence[Staff], bars: Sequence[PlayedBar], markings: Sequence[Marking]) -> None:
    """In place. `markings` are in played time. Every staff has the dynamics, and the first all else."""
    if not markings:
        return
    printed, lines = first_playings(bars), [start for start, _ in staves[0].timed_bars()]

    def written(step: int) -> Time | None:
        """None in a repeat, which has the markings of its first playing."""
        bar = printed[bisect.bisect_right(printed, step, key=lambda bar: bar.start_step) - 1]
        return bar.written + step - bar.start_step if bar.start_step <= step < bar.end_step else None

    notes = [(start + note.start, note) for start, bar in staves[0].timed_bars() for note in bar.notes() if note.heads]
    times = [time for time, _ in notes]
    for number, (name, start, length) in enumerate(markings, 1):
        first, last = written(start), written(start + length - 1)
        if first is None or last is None:
            continue
        under = [note for _, note in notes[bisect.bisect_left(times, first) : bisect.bisect_right(times, last)]]
        if name == SLUR and len(under) > 1:
            under[0].slurs_on += (number,)
            under[-1].slurs_off += (number,)
        elif name == FERMATA and under:
            under[-1].decorations += (FERMATA,)
        elif name not in (SLUR, FERMATA):
            for time, text in [(first, name)] if name in DYNAMICS else [(first, name), (last + 1, "stop")]:
                index = bisect.bisect_right(lines, time - (text == "stop")) - 1
                mark = Mark(time - lines[index], "dynamics" if name in DYNAMICS else "wedge", text, "below")
                for staff in staves:
                    staff.bars[index].marks = [*staff.bars[index].marks, mark]


def fermata_times(staff: Staff) -> list[Time]:
    """In written time: where the staff's notes under a fermata start."""
    return [
        start + note.start for start, bar in staff.timed_bars() for note in bar.notes() if FERMATA in note.decorations
    ]
