"""The parts that a tune's players have."""

import bisect
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rltuner.accompanying.bass import pop_bass, walking_bass
from rltuner.accompanying.guitar import picked, strummed
from rltuner.accompanying.piano import piano
from rltuner.accompanying.segments import Segment, Stroke, segments_of
from rltuner.music.players import PLAYERS
from rltuner.music.source import PlayedBar
from rltuner.music.tune import Tune

_WRITERS: dict[str, Callable[[Sequence[Segment], str, Tune], list[list[Stroke]]]] = {
    "piano": piano,
    "guitar": strummed,
    "picked": picked,
    "bass": pop_bass,
    "walking": walking_bass,
}


class WrittenPart(NamedTuple):
    player: str
    staves: list[list[Stroke]]


def written_parts(tune: Tune, bars: Sequence[PlayedBar]) -> list[WrittenPart]:
    """In score order. `bars` are the score's, in the tune's steps; a bar that is repeated is played alike each time."""
    if not (tune.players and (segments := segments_of(tune, bars))):
        return []
    return [
        WrittenPart(name, [_as_printed(staff, bars) for staff in _WRITERS[name](segments, tune.players[name], tune)])
        for name in PLAYERS
        if name in tune.players
    ]


def strokes_in(strokes: Sequence[Stroke], bar: PlayedBar) -> Sequence[Stroke]:
    first, end = (bisect.bisect_left(strokes, (step,)) for step in (bar.start_step, bar.end_step))
    return strokes[first:end]


def _as_printed(strokes: Sequence[Stroke], bars: Sequence[PlayedBar]) -> list[Stroke]:
    """As in its last playing, which may have to close."""
    last = {bar.written: bar for bar in bars}
    return [
        Stroke(start + later, min(end + later, bar.end_step), pitches)
        for bar in bars
        for later in [bar.start_step - last[bar.written].start_step]
        for start, end, pitches in strokes_in(strokes, last[bar.written])
        if 0 <= start + later < bar.end_step
    ]
