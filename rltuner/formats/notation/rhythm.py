"""Note values that show the beat, with their triplets and beams."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rltuner.formats.notation.music import Music
from rltuner.music.events import STEPS_PER_QUARTER as QUARTER
from rltuner.music.meter import Meter

_VALUES = (24, 16, 12, 8, 6, 4, 3, 2, 1)  # in sixteenths; a multiple of three is dotted


@dataclass
class Symbol:
    """A note or a rest."""

    start: int
    end: int
    value: int  # sixteenths as written; in a triplet they last two thirds of that
    note: int | None  # which of its line's notes it belongs to; None for a rest
    triplet: tuple[int, int] | None = None  # its place in a triplet, from 0, and how many symbols that has
    beamed_back: bool = False
    tied_back: bool = False
    tied_on: bool = False
    spelling: tuple[str, int, int] | None = None  # letter, alteration and octave
    is_altered: bool = False  # from the key signature
    shows_accidental: bool = False


def bar_symbols(music: Music, meter: Meter, spans: Sequence[tuple[int, int, int | None]]) -> list[Symbol]:
    """The symbols for (start, end, note) spans that fill a bar, or the part of one that is written."""
    first, last = spans[0][0], spans[-1][1]
    line = first - first % meter.bar_steps
    triplets = dict(_triplets(music, first, last, {start for start, _, _ in spans}))
    cuts = sorted({*triplets, *triplets.values()})
    symbols = []
    for start, end, note in spans:
        for low, high in itertools.pairwise([start, *(cut for cut in cuts if start < cut < end), end]):
            if any(opens <= low < closes for opens, closes in triplets.items()):
                symbols.append(Symbol(low, high, (music.tick(high) - music.tick(low)) // 2, note))
                continue
            for value in _values(meter, low - line, high - line, note is None):
                symbols.append(Symbol(low, low + value, value, note))
                low += value
    for opens, closes in triplets.items():
        group = [symbol for symbol in symbols if opens <= symbol.start < closes]
        for place, symbol in enumerate(group):
            symbol.triplet = (place, len(group))
    _beam(symbols, meter, line)
    return symbols


def _triplets(music: Music, first: int, last: int, edges: Collection[int]) -> Iterator[tuple[int, int]]:
    """The marked beats in which this line moves on a third. Two that hold quarter-note triplets are one."""
    step = first - QUARTER // 2  # a pickup may start in the middle of one
    while step < last:
        if step not in music.triplets:
            step += 1
            continue
        inner = {offset for offset in range(1, 2 * QUARTER) if step + offset in edges}
        is_slow = step + QUARTER in music.triplets and inner and inner <= {3, 5}
        is_placed = step % music.bar_steps % (2 * QUARTER) == 0 or music.bar_steps % (2 * QUARTER)
        steps = 2 * QUARTER if is_slow and is_placed and first <= step <= last - 2 * QUARTER else QUARTER
        if steps > QUARTER or inner & {1, 3}:
            yield max(step, first), min(step + steps, last)
        step += steps


@lru_cache(maxsize=4096)
def _values(meter: Meter, start: int, end: int, is_rest: bool) -> tuple[int, ...]:
    """The longest values that fill a span of a bar and hide no beat."""
    values = []
    while start < end:
        fitting = (each for each in _VALUES if start + each <= end)
        values.append(next(each for each in fitting if _reads_well(meter, start, start + each, end, is_rest)))
        start += values[-1]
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
        return half == 2 and stop - start == 3 and len(lines) == 3
    # An eighth and a dotted quarter at the end of 3/4 would look like 6/8.
    if stop == high:
        return len(lines) == 3 or high != lines[-1]
    return stop == end


def _divisions(meter: Meter, start: int, stop: int) -> tuple[int, ...]:
    """The ends and dividing lines of the smallest unit of the bar that holds the span."""
    beats = (*meter.beat_starts, meter.bar_steps)
    lines = beats[::2] if len(beats) == 5 and beats[2] * 2 == beats[4] else beats
    while inside := [(low, high) for low, high in itertools.pairwise(lines) if low <= start and stop <= high]:
        low, high = inside[0]
        if (low, high) == (start, stop):
            return low, high
        finer = tuple(beat for beat in beats if low <= beat <= high)
        lines = finer if len(finer) > 2 else tuple(range(low, high + 1, (high - low) // (2 + ((high - low) % 3 == 0))))
    return lines


def _beam(symbols: list[Symbol], meter: Meter, line: int) -> None:
    """By the beat, but plain eighths in fours where the beat is a half note or the metre is 4/4."""
    groups = (0, 8) if meter == Meter(4, 4) else meter.beat_starts if min(meter.beat_lengths) > 2 else (0,)
    if meter.denominator == 16 and meter.numerator > 3:
        groups = meter.beat_starts
    breaks = set()
    for low, high in itertools.pairwise(line + step for step in (*groups, meter.bar_steps)):
        is_plain = all(each.value % 2 == 0 and not each.triplet for each in symbols if low <= each.start < high)
        by_quarters = (high - low) % QUARTER == 0 and not (high - low == 2 * QUARTER and is_plain)
        breaks |= set(range(low, high, QUARTER if by_quarters else high - low))
    for earlier, symbol in itertools.pairwise(symbols):
        short = all(each.note is not None and each.value < QUARTER for each in (earlier, symbol))
        if symbol.triplet or earlier.triplet:
            symbol.beamed_back = short and symbol.triplet is not None and symbol.triplet[0] > 0
        else:
            symbol.beamed_back = short and symbol.start not in breaks
