"""Note values that show the beat, with their triplets and beams."""

import bisect
import itertools
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from rltuner.music.events import STEPS_PER_QUARTER as QUARTER
from rltuner.music.meter import Meter
from rltuner.music.score import Head, Time, Tuplet, WrittenNote, exact
from rltuner.notation.values import printable

Span = tuple[Time, Time, tuple[Head, ...]]  # a start, an end, and no heads for a rest
_FINEST = 4  # sixty-fourths in a step
_VALUES = (128, 96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2, 1)  # in sixty-fourths; a multiple of three is dotted


def notated(spans: Sequence[Span], meter: Meter, phase: Time = 0, triplets: Collection[Time] = ()) -> list[WrittenNote]:
    """The notes for spans that follow one another in a bar, which starts `phase` steps into a whole one.

    `triplets` are the starts of the quarters that may be played in three.
    """
    edges = {edge for start, end, _ in spans for edge in (start, end)}
    groups = dict(_triplet_groups(edges, meter, phase, triplets)) if triplets else {}
    cuts = sorted({*groups, *groups.values()})
    notes = []
    for start, end, heads in spans:
        pieces: list[WrittenNote] = []
        for low, high in itertools.pairwise([start, *(cut for cut in cuts if start < cut < end), end]):
            if any(opens <= low < closes for opens, closes in groups.items()):
                pieces += printable(WrittenNote(low, high - low, exact(3 * (high - low), 2), tuplet=Tuplet(3, 2)))
                continue
            for value in _values(meter, low + phase, high + phase, not heads):
                pieces += printable(WrittenNote(low, value, value))
                low += value
        for piece in pieces:
            piece.heads = heads if len(pieces) == 1 else tuple(_tied(head, piece, pieces) for head in heads)
        notes += pieces
    for opens, closes in groups.items():
        group = [note for note in notes if opens <= note.start < closes]
        for note in group:
            note.tuplet = Tuplet(3, 2, note is group[0], note is group[-1])
    beam(notes, meter, phase)
    return notes


def _tied(head: Head, piece: WrittenNote, pieces: list[WrittenNote]) -> Head:
    return head._replace(
        tied_back=head.tied_back or piece is not pieces[0], tied_on=head.tied_on or piece is not pieces[-1]
    )


def _triplet_groups(
    edges: set[Time], meter: Meter, phase: Time, triplets: Collection[Time]
) -> Iterator[tuple[Time, Time]]:
    """The marked beats in which this line moves on a third. Two that hold quarter-note triplets are one."""
    first, last = min(edges), max(edges)
    done: Time = first - QUARTER
    for beat in sorted(triplets):
        if beat < done or not first - QUARTER < beat < last:
            continue
        thirds = {3 * (edge - beat) for edge in edges if beat < edge < beat + 2 * QUARTER}
        is_slow = beat + QUARTER in triplets and thirds and thirds <= {8, 16}
        is_placed = (beat + phase) % (2 * QUARTER) == 0 or meter.bar_steps % (2 * QUARTER)
        done = beat + (2 * QUARTER if is_slow and is_placed and first <= beat <= last - 2 * QUARTER else QUARTER)
        if any(third % 3 for third in thirds if third < 3 * (done - beat)):
            yield max(beat, first), min(done, last)


@lru_cache(maxsize=4096)
def _values(meter: Meter, start: Time, end: Time, is_rest: bool) -> tuple[Time, ...]:
    """The longest values that fill a span and hide no beat. A bar that is too long is taken a whole bar at a time."""
    if (start * _FINEST) % 1 or (end * _FINEST) % 1:
        return (end - start,)
    values, at, stop, bar = [], int(start * _FINEST), int(end * _FINEST), meter.bar_steps * _FINEST
    while at < stop:
        low, high = at % bar, min(at % bar + stop - at, bar)
        fitting = (each for each in _VALUES if low + each <= high)
        value = next(each for each in fitting if _reads_well(meter, low, low + each, high, is_rest))
        values.append(exact(value, _FINEST))
        at += value
    return tuple(values)


def _reads_well(meter: Meter, start: int, stop: int, end: int, is_rest: bool) -> bool:
    """Whether one value may stand from `start` to `stop`, in a note or rest that lasts until `end`."""
    lines = _divisions(meter, start, stop)
    if (start, stop) == (lines[0], lines[-1]):
        return True
    if start in lines and stop in lines:
        return not is_rest or start == lines[0]
    # What is left is dotted or syncopated, across the middle of two equal parts.
    crossed = [index for index, line in enumerate(lines) if start < line < stop]
    low, middle, high = lines[crossed[0] - 1 : crossed[0] + 2]
    half = middle - low
    if len(crossed) > 1 or high - middle != half or half % 3 == 0 or start % (half // 2) or stop % (half // 2):
        return False
    if is_rest:
        return half == 2 * _FINEST and stop - start == 3 * _FINEST and len(lines) == 3
    # An eighth and a dotted quarter at the end of 3/4 would look like 6/8.
    if stop == high:
        return len(lines) == 3 or high != lines[-1]
    return stop == end


def _divisions(meter: Meter, start: int, stop: int) -> tuple[int, ...]:
    """The ends and dividing lines of the smallest unit of the bar that holds the span."""
    beats = tuple(_FINEST * step for step in (*meter.beat_starts, meter.bar_steps))
    lines = beats[::2] if len(beats) == 5 and beats[2] * 2 == beats[4] else beats
    while inside := [(low, high) for low, high in itertools.pairwise(lines) if low <= start and stop <= high]:
        low, high = inside[0]
        if (low, high) == (start, stop):
            return low, high
        finer = tuple(beat for beat in beats if low <= beat <= high)
        lines = finer if len(finer) > 2 else tuple(range(low, high + 1, (high - low) // (2 + ((high - low) % 3 == 0))))
    return lines


def beam(notes: Sequence[WrittenNote], meter: Meter, phase: Time = 0) -> None:
    """By the beat, but plain eighths in fours where the beat is a half note or the metre is 4/4."""
    notes = [note for note in notes if not note.grace]
    groups = (0, 8) if meter == Meter(4, 4) else meter.beat_starts if min(meter.beat_lengths) > 2 else (0,)
    if meter.denominator == 16 and meter.numerator > 3:
        groups = meter.beat_starts
    places = [divmod(note.start + phase, meter.bar_steps) for note in notes]
    spots = [(bar, bisect.bisect_right(groups, place) - 1) for bar, place in places]
    busy = {spot for spot, note in zip(spots, notes) if note.tuplet or note.value % 2}
    lengths = [high - low for low, high in itertools.pairwise((*groups, meter.bar_steps))]

    def unit(index: int) -> tuple[object, ...]:
        spot, group = spots[index], spots[index][1]
        by_quarters = lengths[group] % QUARTER == 0 and (lengths[group] != 2 * QUARTER or spot in busy)
        return spot, by_quarters and (places[index][1] - groups[group]) // QUARTER

    for index, (earlier, note) in enumerate(itertools.pairwise(notes), 1):
        if not all(each.heads and each.value < QUARTER for each in (earlier, note)):
            note.beamed_back = False
        elif note.tuplet or earlier.tuplet:
            note.beamed_back = bool(note.tuplet and earlier.tuplet and not note.tuplet.starts)
        else:
            note.beamed_back = unit(index) == unit(index - 1)
