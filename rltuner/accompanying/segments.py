"""A tune's harmony as its accompanist meets it: a chord at a time, within a bar."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rltuner.music.accompaniment import pulse_groups
from rltuner.music.chords import Chord
from rltuner.music.form import is_chorus
from rltuner.music.key import MODES, Key
from rltuner.music.meter import Meter
from rltuner.music.phrases import phrase_ends
from rltuner.music.score import nearest_step
from rltuner.music.source import PlayedBar
from rltuner.music.tune import Tune

GOES_ON, ENDS_PHRASE, CLOSES = range(3)
_LEAST_PHRASE_BARS = 4


class Stroke(NamedTuple):
    """A note or a chord."""

    start: int
    end: int
    pitches: tuple[int, ...]


class Segment(NamedTuple):
    """One chord, for a group of two or three pulses or a part of one: half a bar of 4/4, or a bar of 3/4."""

    start: int
    end: int
    pulse: int  # its steps
    chord: Chord
    earlier: int  # how many segments this chord has had
    place: int  # steps into its bar
    bar: int  # as printed
    meter: Meter
    key: Key
    role: int = GOES_ON
    is_chorus: bool = False

    @property
    def pulses(self) -> range:
        return range(self.start, self.end, self.pulse)

    def strokes(self, starts: Iterable[int], pitches: Iterable[tuple[int, ...]], most: int = 0) -> list[Stroke]:
        """Each lasts until the next, or for `most` steps."""
        inside = [start for start in starts if self.start <= start < self.end]
        spans = itertools.pairwise([*inside, self.end])
        return [
            Stroke(start, min(end, start + most) if most else end, each) for (start, end), each in zip(spans, pitches)
        ]

    def held(self, *pitches: int) -> list[Stroke]:
        return [Stroke(self.start, self.end, pitches)]


def segments_of(tune: Tune, bars: Sequence[PlayedBar]) -> list[Segment]:
    """`bars` are in the tune's steps. The closing chord is one segment for each of its bars."""
    breaths, choruses = _phrase_lines(tune), [each for each in tune.form if is_chorus(each.name)]
    last_note = tune.notes[-1].start_step if tune.notes and not tune.loop else tune.length_steps
    ends, segments = [bar.end_step for bar in bars], list[Segment]()
    for span in tune.harmony:
        count, is_last = itertools.count(), span is tune.harmony[-1]
        for bar in bars[bisect.bisect_right(ends, span.start_step) : bisect.bisect_left(ends, span.end_step) + 1]:
            first, last = max(span.start_step, bar.start_step), min(span.end_step, bar.end_step)
            for start, end, pulse, place in _groups(bar, first, last):
                closes = is_last and start >= last_note
                role = CLOSES if closes else ENDS_PHRASE if end in breaths else GOES_ON
                is_full = any(each.start_step <= start - place < each.end_step for each in choruses)
                segments.append(
                    Segment(
                        start,
                        last if closes else end,
                        pulse,
                        span.chord,
                        next(count),
                        place,
                        bar.number,
                        bar.meter,
                        bar.key,
                        role,
                        is_full,
                    )
                )
                if closes:
                    break
    if segments and not tune.loop:
        segments[-1] = segments[-1]._replace(role=CLOSES)
    return segments


def _groups(bar: PlayedBar, first: int, last: int) -> Iterator[tuple[int, int, int, int]]:
    for line in range(nearest_step(bar.start - bar.phase), last, bar.meter.bar_steps):
        for place, pulse, pulses in pulse_groups(bar.meter):
            if (start := max(line + place, first)) < (end := min(line + place + pulse * pulses, last)):
                yield start, end, pulse, start - line


def _phrase_lines(tune: Tune) -> set[int]:
    """The bar lines at which sections and phrases of four bars or more start."""
    bar, first = tune.meter.bar_steps, tune.pickup_steps

    def nearest_line(step: int) -> int:
        return first + (step - first + bar // 2) // bar * bar

    starts = [note.start_step for note in tune.notes]
    sections = {nearest_line(section.start_step) for section in tune.form}
    phrases = {nearest_line(starts[bisect.bisect_right(starts, end.start_step)]) for end in phrase_ends(tune)[:-1]}
    lines = [first]
    for line in sorted(sections | phrases):
        if line in sections or line - lines[-1] >= _LEAST_PHRASE_BARS * bar:
            lines.append(line)
    return set(lines) - {first} | ({tune.length_steps} if tune.loop else set())


def nearest(pitch_class: int, near: float, lowest: int, highest: int) -> int:
    return min(range(lowest + (pitch_class - lowest) % 12, highest + 1, 12), key=lambda pitch: abs(pitch - near))


def fifth_of(chord: Chord) -> int:
    """The pitch class that a bass answers its root with. A slash chord keeps its own."""
    fifth = next((each for each in (7, 6, 8) if each in chord.intervals), 0)
    return (chord.root + fifth) % 12 if chord.bass == chord.root else chord.bass


def scale_over(segment: Segment) -> set[int]:
    """The key's pitch classes, with those of the chord in the place of any that they alter."""
    key, tones = segment.key, set(segment.chord.pitch_classes)
    scale = {(key.tonic + degree) % 12 for degree in MODES[key.signed.mode]}
    letters = {key.signed.note_name(tone)[0] for tone in tones - scale}
    return tones | {each for each in scale if key.signed.note_name(each)[0] not in letters}


def leading_note(segment: Segment, pitch: int, goal: int, lowest: int) -> int:
    """A note of the scale next to `goal`, on the side that the line comes from if there is room."""
    scale, side = scale_over(segment), 1 if pitch > goal else -1
    near = (goal + way * size for way in (side, -side) for size in (1, 2))
    return next((each for each in near if each % 12 in scale and each != pitch and each >= lowest), pitch)
