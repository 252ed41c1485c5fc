"""A tune's slurs, dynamics and hairpins, put into the score that is made for it."""

import bisect
from collections.abc import Sequence

from rltuner.music.expression import DYNAMICS, SLUR, Marking
from rltuner.music.score import Bar, Mark, Staff, Time
from rltuner.music.source import PlayedBar
from rltuner.notation.numbering import first_playings


def set_markings(staves: Sequence[Staff], bars: Sequence[PlayedBar], markings: Sequence[Marking]) -> None:
    """In place. `markings` are in played time. Slurs are the first staff's, and every player has the dynamics."""
    if not markings:
        return
    printed = first_playings(bars)

    def written(step: int) -> Time | None:
        """None in a repeat, which has the markings of its first playing."""
        bar = next((bar for bar in printed if bar.start_step <= step < bar.end_step), None)
        return None if bar is None else bar.written + step - bar.start_step

    notes = [(start + note.start, note) for start, bar in staves[0].timed_bars() for note in bar.notes() if note.heads]
    for number, (name, start, length) in enumerate(markings, 1):
        first, last = written(start), written(start + length - 1)
        if first is None or last is None:
            continue
        if name == SLUR:
            under = [note for time, note in notes if first <= time <= last]
            if len(under) > 1:
                under[0].slurs_on += (number,)
                under[-1].slurs_off += (number,)
            continue
        ends = [(first, name)] if name in DYNAMICS else [(first, name), (last + 1, "stop")]
        for staff in staves:
            for time, text in ends:
                start_time, bar = _bar_at(staff, time - (text == "stop"))
                mark = Mark(time - start_time, "dynamics" if name in DYNAMICS else "wedge", text, "below")
                bar.marks = [*bar.marks, mark]


def _bar_at(staff: Staff, time: Time) -> tuple[Time, Bar]:
    timed = list(staff.timed_bars())
    return timed[bisect.bisect_right(timed, time, key=lambda each: each[0]) - 1]
