"""Chords at their places in a tune."""

import bisect
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rltuner.errors import InputError
from rltuner.music.chords import NO_CHORD, Chord, parse_chord
from rltuner.music.meter import Meter


class ChordSpan(NamedTuple):
    symbol: str
    start_step: int
    length_steps: int

    @property
    def chord(self) -> Chord:
        return parse_chord(self.symbol)

    @property
    def end_step(self) -> int:
        return self.start_step + self.length_steps


def checked_harmony(given: Iterable[tuple[str | Chord, int, int]], length_steps: int) -> list[ChordSpan]:
    """The spans, cut to the tune's length. N.C. becomes a gap."""
    try:
        spans = [(symbol, int(start), int(length)) for symbol, start, length in given]
    except (TypeError, ValueError):
        raise InputError('a harmony lists (symbol, start_step, length_steps); give a chart as chords="C G"') from None
    harmony, end = [], 0
    for symbol, start, length in spans:
        chord = parse_chord(symbol)
        span = ChordSpan(chord.symbol, start, length)
        if span.start_step < end or span.length_steps < 1:
            raise InputError(
                f"{tuple(span)} cannot be in a harmony; chords are (symbol, start_step, length_steps), "
                "in order and without overlap"
            )
        end = span.end_step
        if chord != NO_CHORD and span.start_step < length_steps:
            harmony.append(ChordSpan(span.symbol, span.start_step, min(end, length_steps) - span.start_step))
    return harmony


def harmony_from_changes(changes: Iterable[tuple[int, Chord]], length_steps: int) -> list[ChordSpan]:
    """Each (step, chord) lasts until the next or the end. Of several at one step or before step 0, the last holds."""
    chords = {max(step, 0): chord for step, chord in sorted(changes, key=lambda each: each[0]) if step < length_steps}
    return [
        ChordSpan(chord.symbol, start, end - start)
        for (start, chord), end in zip(chords.items(), [*list(chords)[1:], length_steps])
        if chord != NO_CHORD
    ]


def bar_by_bar(chords: Sequence[Chord], meter: Meter, pickup_steps: int, length_steps: int) -> list[ChordSpan]:
    """A chord for each bar, over and over."""
    downbeats = range(pickup_steps, length_steps, meter.bar_steps)
    return harmony_from_changes(zip(downbeats, itertools.cycle(chords)), length_steps)


def chord_changes(harmony: Sequence[ChordSpan], length_steps: int) -> dict[int, Chord]:
    """The symbol to write at each step that needs one: NO_CHORD where a chord stops and none follows."""
    changes = {}
    for span in harmony:
        changes[span.start_step] = span.chord
        if span.end_step < length_steps:
            changes[span.end_step] = NO_CHORD
    return changes


def chord_at(harmony: Sequence[ChordSpan], step: int) -> Chord:
    index = bisect.bisect_right(harmony, step, key=lambda span: span.start_step) - 1
    return harmony[index].chord if index >= 0 and step < harmony[index].end_step else NO_CHORD


def downbeat_chords(
    harmony: Sequence[ChordSpan], meter: Meter, pickup_steps: int, length_steps: int
) -> tuple[Chord, ...]:
    if not harmony:
        return ()
    return tuple(chord_at(harmony, step) for step in range(pickup_steps, length_steps, meter.bar_steps))
