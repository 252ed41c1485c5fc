"""The staves of a written accompaniment."""

import bisect
import dataclasses
from collections.abc import Sequence

from rltuner.accompanying.parts import strokes_in, written_parts
from rltuner.accompanying.segments import Stroke
from rltuner.music.events import Note
from rltuner.music.harmony import chord_at
from rltuner.music.instruments import written_transposition
from rltuner.music.players import PLAYERS
from rltuner.music.score import BASS_CLEF, TREBLE, Head, Staff
from rltuner.music.source import PlayedBar
from rltuner.music.tune import Tune
from rltuner.notation.accidentals import add_reminders
from rltuner.notation.rhythm import Span
from rltuner.notation.spelling import spell_line
from rltuner.notation.staves import bar_of_notes


def player_staves(tune: Tune, blank: Staff, bars: Sequence[PlayedBar]) -> list[Staff]:
    """`blank` has the score's bars, with their signs and signatures. `bars` are as played, in the tune's steps."""
    staves = []
    for name, lines in written_parts(tune, bars):
        player = PLAYERS[name]
        for number, strokes in enumerate(lines):
            staff = Staff(name=player.title, program=player.program, join="brace" if number else "", lines={name: None})
            staff.has_own_repeats = blank.has_own_repeats
            _fill(staff, strokes, tune, blank, bars)
            staff.bars[0].settings.append((0, BASS_CLEF if number or player.is_bass else TREBLE))
            add_reminders(staff.bars)
            staves.append(staff)
    if staves and written_transposition(tune.instrument) % 12 and not (tune.concert_pitch or tune.source):
        for bar, melody in zip(staves[0].bars, blank.bars):  # the melody's symbols will be in its player's key
            bar.chords = melody.chords
    return staves


def _fill(staff: Staff, strokes: Sequence[Stroke], tune: Tune, blank: Staff, bars: Sequence[PlayedBar]) -> None:
    last = {bar.written: bar for bar in bars}
    times = sorted(last)
    for start, bar in blank.timed_bars():
        spans: list[Span] = []
        for time in times[bisect.bisect_left(times, start) : bisect.bisect_left(times, start + bar.length)]:
            played, later = last[time], time - start - last[time].start_step
            spans += [
                (first + later, min(end + later, bar.length), heads)
                for (first, end, _), heads in _spelled(strokes, played, tune)
            ]
        layers = {0: bar_of_notes(spans, bar, last[start].phase if start in last else 0)}
        staff.bars.append(dataclasses.replace(bar, layers=layers, chords=[], marks=[], settings=list(bar.settings)))


def _spelled(strokes: Sequence[Stroke], bar: PlayedBar, tune: Tune) -> list[tuple[Stroke, tuple[Head, ...]]]:
    """A chord's notes as its symbol has them; a single note also by where it leads."""
    spelled, first = [], bisect.bisect_left(strokes, (bar.start_step,))
    for index, stroke in enumerate(strokes_in(strokes, bar), first):
        following = [Note(each.pitches[0], each.start, 1) for each in strokes[index + 1 : index + 2]]
        lines = ([Note(pitch, stroke.start, stroke.end - stroke.start), *following] for pitch in stroke.pitches)
        names = (spell_line(line, bar.key, lambda step: chord_at(tune.harmony, step))[0] for line in lines)
        spelled.append((stroke, tuple(Head(pitch, *name) for pitch, name in zip(stroke.pitches, names))))
    return spelled
