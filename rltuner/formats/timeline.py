"""Written staves into played time: notes with their ties merged, chords, metres, pickups and form."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from rltuner.formats.arrangement import Arrangement, Played, Symbol, check_bars, check_size
from rltuner.formats.bars import Turn, playing_order
from rltuner.formats.form import form_of
from rltuner.formats.layout import Layout, lay_out, timed_bars
from rltuner.formats.staff import SLACK, Staff, Written, counted
from rltuner.music.meter import Meter

_EPSILON = 1e-3


class _Stretch(NamedTuple):
    """Written time that is played straight through."""

    start: float
    end: float
    shift: float  # from written to played time


def perform(arrangement: Arrangement, groups: Sequence[Sequence[Staff]], part_order: str = "") -> None:
    """Fills in each staff's part, and the arrangement's harmony, metres, form and length.

    The staves of a group share their bars and repeats. The first group gives the piece its metres and form.
    """
    arrangement.bars_are_written = True
    chords: dict[float, str] = {}
    notes = bars = 0
    for staves in groups:
        if not staves or not staves[0].length:
            continue
        layout = lay_out(staves)
        turns, changes = playing_order(layout.lines, part_order)
        if not turns:
            continue
        starts, meters = _clock(layout, turns)
        stretches = _stretches(layout, turns, starts)
        check_bars(bars := bars + len(turns) + (len(stretches) - 1) * (len(staves) - 1))
        if not arrangement.length_steps:
            arrangement.meters, arrangement.length_steps = meters, starts[-1]
            arrangement.form = form_of(layout, turns, starts)
            arrangement.form_is_named = any(line.label for line in layout.lines)
            unplayed = len(layout.bars) - len({turn.bar for turn in turns})
            arrangement.changes += changes + counted(unplayed, "bar", "that no repeat or jump leads to dropped")
        for staff in staves:
            staff.part.notes = _played_notes(staff, stretches, notes)
            notes += len(staff.part.notes)
            for start, text in _played_chords(staff, stretches, len(chords)):
                chords.setdefault(round(start, 3), text)
    arrangement.harmony = [Symbol(*chord) for chord in sorted(chords.items())]


def _clock(layout: Layout, turns: list[Turn]) -> tuple[list[float], list[tuple[float, Meter]]]:
    """When each turn starts and the last one ends; and where the bar lines start afresh."""
    starts: list[float] = []
    meters: list[tuple[float, Meter]] = []
    time = 0.0
    for turn in turns:
        written = layout.times[turn.bar]
        bar_start, bar = layout.bars[turn.bar]
        if bar.meter and not starts:
            meters.append((0.0, bar.meter))
            if layout.bars[-1][1] is not layout.bars[0][1]:  # a pickup keeps its place in the bar
                time = max(0.0, bar.meter.bar_steps - (bar_start + bar.length - written))
        elif bar.meter:
            whole = abs(bar.length - bar.meter.bar_steps) < _EPSILON and abs(written - bar_start) < _EPSILON
            origin, meter = meters[-1] if meters else (0.0, None)
            if bar.meter != meter or (whole and round(time - origin) % bar.meter.bar_steps):
                meters.append((time, bar.meter))
        starts.append(time)
        time = _exact(time + layout.times[turn.bar + 1] - written)
    check_size(time, 0)
    return [*starts, time], meters


def _exact(time: float) -> float:
    return float(round(time)) if abs(time - round(time)) < _EPSILON else time


def _stretches(layout: Layout, turns: list[Turn], starts: list[float]) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    for turn, time in zip(turns, starts):
        start, end = layout.times[turn.bar], layout.times[turn.bar + 1]
        if stretches and stretches[-1].end == start:
            stretches[-1] = stretches[-1]._replace(end=end)
        else:
            stretches.append(_Stretch(start, end, time - start))
    return stretches


def _within(starts: list[float], stretch: _Stretch) -> slice:
    return slice(*(bisect.bisect_left(starts, time - _EPSILON) for time in (stretch.start, stretch.end)))


def _played_notes(staff: Staff, stretches: list[_Stretch], notes_so_far: int) -> list[Played]:
    written = [(time, note) for time, bar in timed_bars(staff) for note in sorted(bar.notes, key=lambda note: note[:3])]
    starts = [time + note.start for time, note in written]
    played: list[Played] = []
    ties = _Ties(played)
    for stretch in stretches:
        heard = written[_within(starts, stretch)]
        check_size(0, notes_so_far := notes_so_far + len(heard))
        for time, note in heard:
            start = time + note.start + stretch.shift
            end = (time + note.end if time + note.end < stretch.end + _EPSILON else stretch.end) + stretch.shift
            if (index := ties.leading_to(note, start)) is None:
                index = len(played)
                played.append(Played(start, end, note.pitch, 0, note.voice))
            else:
                played[index] = played[index]._replace(end=end)
            if note.tied_on:
                ties.hold(note, index)
    return played


class _Ties:
    """The played notes that wait for their next part, by pitch or line, and by voice."""

    def __init__(self, played: list[Played]) -> None:
        self._played = played
        self._held: dict[tuple[str, int | None, int | None], int] = {}

    def hold(self, note: Written, index: int) -> None:
        pitch = self._played[index].pitch
        self._held["pitch", pitch, note.voice] = self._held["pitch", pitch, None] = index
        if note.line is not None:
            self._held["line", note.line, note.voice] = index

    def leading_to(self, note: Written, start: float) -> int | None:
        if not self._held:
            return None
        keys: list[tuple[str, int | None, int | None]] = [("pitch", note.pitch, note.voice)]
        if note.tied_back:
            keys.append(("pitch", note.pitch, None))
        if not note.has_accidental:
            keys.append(("line", note.line, note.voice))
        for key in keys:
            if (index := self._held.get(key)) is not None and abs(self._played[index].end - start) <= SLACK:
                self._release(index, note)
                return index
        return None

    def _release(self, index: int, note: Written) -> None:
        held = self._played[index]
        for voice in (held.voice, note.voice, None):
            for key in (("pitch", held.pitch, voice), ("line", note.line, voice)):
                if self._held.get(key) == index:
                    del self._held[key]


def _played_chords(staff: Staff, stretches: list[_Stretch], chords_so_far: int) -> list[Symbol]:
    # Of two on one spot the later holds: the earlier hangs over from the bar before.
    texts = {time + start: text for time, bar in timed_bars(staff) for start, text in bar.chords}
    starts = sorted(texts)
    played: list[Symbol] = []
    for previous, stretch in zip([None, *stretches], stretches if texts else []):
        span = _within(starts, stretch)
        heard = [Symbol(start + stretch.shift, texts[start]) for start in starts[span]]
        entry = stretch.start + stretch.shift
        # Going back brings back the chord that was in force there.
        goes_back = previous is not None and stretch.start < previous.end and span.start > 0
        if goes_back and not (heard and heard[0].start < entry + _EPSILON):
            held = texts[starts[span.start - 1]]
            played += [Symbol(entry, held)] if not played or played[-1].text != held else []
        played += heard
        check_size(0, chords_so_far + len(played))
    return played
