"""Which quarter-note beats are played in three. In such a beat, sixteenths 0, 1 and 3 sound at 0, 1/3 and 2/3."""

import bisect
from collections import defaultdict
from collections.abc import Sequence

from rltuner.formats.arrangement import Played
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.meter import Meter

_THIRD = STEPS_PER_QUARTER / 3
_TOLERANCE = 0.1  # of a step: programs round a third to their own divisions


def triplet_beats(line: Sequence[Played], sections: Sequence[tuple[int, Meter]]) -> list[int]:
    """The start steps of the beats in which a note starts or ends on a third, and no note starts off one."""
    onsets: defaultdict[int, list[float]] = defaultdict(list)
    in_three = set()
    for note in line:
        for time, is_onset in ((note.start, True), (note.end, False)):
            if (beat := _beat_at(time + _TOLERANCE, sections)) is None:
                continue
            if is_onset:
                onsets[beat].append(time - beat)
            if time - beat > _TOLERANCE and _on_a_third(time - beat):
                in_three.add(beat)
    return sorted(beat for beat in in_three if all(map(_on_a_third, onsets[beat])))


def _on_a_third(offset: float) -> bool:
    return abs(offset - round(offset / _THIRD) * _THIRD) <= _TOLERANCE


def _beat_at(time: float, sections: Sequence[tuple[int, Meter]]) -> int | None:
    """Quarters count from each bar line; what is left over at the end of a bar such as 7/8 is no beat."""
    index = max(0, bisect.bisect_right(sections, time, key=lambda section: section[0]) - 1)
    line, meter = sections[index]
    bars, in_bar = divmod(time - line, meter.bar_steps)
    offset = int(in_bar // STEPS_PER_QUARTER) * STEPS_PER_QUARTER
    return line + int(bars) * meter.bar_steps + offset if offset + STEPS_PER_QUARTER <= meter.bar_steps else None
