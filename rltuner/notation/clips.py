"""A line on the grid, cut up by the bars that it is played in."""

import bisect
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.harmony import ChordSpan, chord_at
from rltuner.music.key import Key
from rltuner.music.score import Head, Time, exact
from rltuner.music.source import PlayedBar
from rltuner.music.transposition import transposed_fifths
from rltuner.notation.rhythm import Span
from rltuner.notation.spelling import spell_line

_THIRD = exact(1, 3)


class Clip(NamedTuple):
    """What one bar has of a note. Times count from the bar's start, with triplets where they sound."""

    start: Time
    end: Time
    pitch: int
    tied_back: bool
    tied_on: bool


class GridLine:
    def __init__(self, notes: Sequence[Note], triplets: Collection[int]) -> None:
        self.notes, self._triplets = notes, set(triplets)

    def time(self, step: int) -> Time:
        return step + _THIRD if step - 1 in self._triplets else step - _THIRD if step - 3 in self._triplets else step

    def indices(self, bar: PlayedBar) -> range:
        first = bisect.bisect_right(self.notes, bar.start_step, key=lambda note: note.end_step)
        return range(first, bisect.bisect_left(self.notes, bar.end_step, key=lambda note: note.start_step))

    def clips(self, bar: PlayedBar) -> list[Clip]:
        first, last = bar.start_step, bar.end_step
        return [
            Clip(
                self.time(start) - first if start > first else 0,
                self.time(start + steps) - first if start + steps < last else bar.length,
                pitch,
                start < first,
                start + steps > last,
            )
            for pitch, start, steps in (self.notes[index] for index in self.indices(bar) if first < last)
        ]

    def beats(self, bar: PlayedBar) -> list[Time]:
        """Its quarters that are played in three."""
        steps = range(bar.start_step - STEPS_PER_QUARTER + 1, bar.end_step) if self._triplets else ()
        return [step - bar.start_step for step in steps if step in self._triplets]

    def agrees(self, playings: Sequence[PlayedBar]) -> bool:
        """Whether all playings of a bar have the same notes."""
        return len(playings) < 2 or len({tuple(clip[:3] for clip in self.clips(bar)) for bar in playings}) == 1

    def spans(self, playings: Sequence[PlayedBar], harmony: Sequence[ChordSpan], semitones: int = 0) -> list[Span]:
        """A bar's notes, spelled for a staff that sounds `semitones` higher than it is written.

        A note is tied over a bar line if it is in any playing.
        """
        bar, key = playings[0], playings[0].key
        if semitones:
            key, harmony = Key(transposed_fifths(key.fifths, -semitones), key.mode), ()
        indices = self.indices(bar)
        notes = [note._replace(pitch=note.pitch - semitones) for note in self.notes[indices.start : indices.stop + 3]]
        spellings = spell_line(notes, key, lambda step: chord_at(harmony, step))
        spans: list[Span] = []
        for clips, spelling in zip(zip(*map(self.clips, playings)), spellings):
            ties = any(clip.tied_on for clip in clips), any(clip.tied_back for clip in clips)
            spans.append((clips[0].start, clips[0].end, (Head(clips[0].pitch, *spelling, *ties),)))
        return spans


def with_rests(spans: Sequence[Span], start: Time, end: Time) -> list[Span]:
    filled: list[Span] = []
    for span in (*spans, (end, end, ())):
        filled += [(start, span[0], ())] if span[0] > start else []
        filled += [span] if span[1] > span[0] else []
        start = span[1]
    return filled


def as_printed(notes: Sequence[Note], bars: Sequence[PlayedBar], own: Collection[Note] = ()) -> list[Note]:
    """The line with each bar played every time as it is the last time, which is the one that has to close.

    Where ties make several playings share a pitch, one of the user's `own` notes gives it.
    """
    line, last = GridLine(notes, ()), {bar.written: bar for bar in bars}
    if all(line.agrees([bar, last[bar.written]]) for bar in bars if bar is not last[bar.written]):
        return list(notes)
    alike = {bar for bar in bars if _rhythm(line, bar) == _rhythm(line, last[bar.written])}
    line = GridLine(_tied_alike(line, [(bar, last[bar.written]) for bar in alike], set(own)), ())
    played: list[Note] = []
    is_held = False
    for bar in bars:
        printed = line.clips(last[bar.written])
        for clip, as_played in zip(printed, line.clips(bar) if bar in alike else printed):
            start, end = bar.start_step + int(clip.start), min(bar.start_step + round(clip.end), bar.end_step)
            if is_held and (played[-1].pitch, played[-1].end_step) == (clip.pitch, start):
                start = played.pop().start_step
            played += [Note(clip.pitch, start, end - start)] if end > start else []
            is_held = as_played.tied_on and bool(played)
    return played


def _rhythm(line: GridLine, bar: PlayedBar) -> list[tuple[Time, Time]]:
    return [(clip.start, clip.end) for clip in line.clips(bar)]


def _tied_alike(line: GridLine, pairs: Iterable[tuple[PlayedBar, PlayedBar]], own: set[Note]) -> list[Note]:
    """A note that is tied into a repeat or an ending has one pitch with all that are played from the same heads."""
    groups: dict[int, set[int]] = {}
    for bar, last in pairs:
        for first, second, *clips in zip(line.indices(bar), line.indices(last), line.clips(bar), line.clips(last)):
            if first != second and any(clip.tied_on or clip.tied_back for clip in clips):
                group = groups.get(first, {first}) | groups.get(second, {second})
                groups |= dict.fromkeys(group, group)
    notes = line.notes
    giving = {index: max(group, key=lambda each: (notes[each] in own, each)) for index, group in groups.items()}
    return [note._replace(pitch=notes[giving.get(index, index)].pitch) for index, note in enumerate(notes)]


def struck_again(notes: Sequence[Note], bars: Sequence[PlayedBar], own: Collection[Note]) -> list[Note]:
    """A tie into one ending would also hold into another that starts on that pitch, so a new note there moves."""
    line, changed = GridLine(notes, ()), list(notes)
    tied = {bar.written for bar in bars if any(clip.tied_on for clip in line.clips(bar))}
    for bar in (bar for bar in bars if bar.written in tied):
        index = line.indices(bar).stop
        if 0 < index < len(notes) and notes[index - 1].end_step == notes[index].start_step == bar.end_step:
            note, near = notes[index], (*notes[index + 1 :], *reversed(notes[:index]))
            if note.pitch == notes[index - 1].pitch and note not in own:
                changed[index] = note._replace(pitch=next((n.pitch for n in near if n.pitch != note.pitch), note.pitch))
    return changed
