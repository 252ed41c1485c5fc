"""Real tunes as whole pieces: with their pickups, chords and triplets, and the form that is heard in them."""

import dataclasses
import string
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rltuner.corpus.collection import Entry
from rltuner.corpus.strains import Strain, passages
from rltuner.music.arrays import Array, ByStep
from rltuner.music.chords import Chord, chord_or_none
from rltuner.music.events import FIRST_PITCH, HOLD, REST

_LEAST_BARS = 4
_ALIKE, _SURELY_ALIKE = 0.6, 0.85  # of the notes, for two stretches to be playings of one part
_MOST_PART_BARS = 48


@dataclass(frozen=True)
class Piece:
    """All steps count from the first bar line."""

    strain: Strain
    pickup: ByStep  # the events before it
    tonic: int  # of the chords
    harmony: tuple[tuple[Chord, int, int], ...] = ()
    triplets: tuple[int, ...] = ()
    style: str | None = None


def pieces_of(entry: Entry, tune: int, style: str | None = None) -> Iterator[Piece]:
    """One for each of a tune's passages that is long enough to have a form."""
    for passage in passages(entry, tune):
        bar, start = passage.meter.bar_steps, passage.start_step
        # A last note that spills over the bar line makes no bar of its own.
        spills = passage.bars % 2 == 1 and passage.events[-bar:].max() < FIRST_PITCH
        if passage.bars - spills < _LEAST_BARS:
            continue
        strain = passage.cut(0, passage.bars - spills)
        before = entry.events[max(0, start - bar // 2) : start]
        struck = np.flatnonzero(before >= FIRST_PITCH)
        pickup = before[struck[0] :] if len(struck) and entry.events[start] >= FIRST_PITCH else before[:0]
        steps = len(strain.events)
        harmony = tuple(
            (chord, max(first - start, 0), min(first + length - start, steps) - max(first - start, 0))
            for symbol, first, length in entry.harmony
            if (chord := chord_or_none(symbol)) and start < first + length and first < start + steps
        )
        triplets = tuple(beat - start for beat in entry.triplets if 0 <= beat - start < steps)
        yield Piece(strain, pickup, entry.key.tonic, harmony, triplets, style)


def excerpt(piece: Piece, first_bar: int, bars: int) -> Piece:
    start, steps = first_bar * piece.strain.meter.bar_steps, bars * piece.strain.meter.bar_steps
    harmony = tuple(
        (chord, first - start, length) for chord, first, length in piece.harmony if -length < first - start < steps
    )
    triplets = tuple(beat - start for beat in piece.triplets if 0 <= beat - start < steps)
    pickup = piece.pickup[:0] if first_bar else piece.pickup
    strain = piece.strain.cut(first_bar, bars)
    return dataclasses.replace(piece, strain=strain, pickup=pickup, harmony=harmony, triplets=triplets)


def held_to_the_end(piece: Piece, last_onset: int | None = None) -> Piece:
    """Without closing rests; or without all that follows the note struck at `last_onset`."""
    events = piece.strain.events.copy()
    if last_onset is None:
        last_onset = int(np.flatnonzero(events > REST)[-1])
    events[last_onset + 1 :] = HOLD
    return dataclasses.replace(piece, strain=dataclasses.replace(piece.strain, events=events))


class _Likeness:
    """How alike any two stretches of a strain's bars are: the share of their notes that both have."""

    def __init__(self, strain: Strain) -> None:
        bars = strain.events.reshape(strain.bars, -1)
        struck = bars >= FIRST_PITCH
        self._shared: Array = ((bars[:, None] == bars[None]) & struck[None]).sum(axis=2)
        self._notes: Array = struck.sum(axis=1)

    def __call__(self, first: int, second: int, bars: int) -> float:
        if second + bars > len(self._notes):
            return 0.0
        notes = max(self._notes[first : first + bars].sum(), self._notes[second : second + bars].sum(), 1)
        return float(self._shared[first : first + bars, second : second + bars].trace() / notes)


def heard_form(strain: Strain, usual_bars: int) -> list[tuple[str, int, int]]:
    """Each part's letter, first bar and number of bars. Parts are `usual_bars` long unless a repeat says otherwise."""
    likeness, form, bar = _Likeness(strain), list[tuple[str, int, int]](), 0
    firsts: dict[str, tuple[int, int]] = {}

    def comes_back(at: int, least: float) -> str | None:
        # A new part may end as an old one did, so the openings must agree too.
        scores = {
            letter: min(likeness(first, at, bars), likeness(first, at, bars // 2))
            for letter, (first, bars) in firsts.items()
            if bars > 1
        }
        return max(scores, key=scores.__getitem__) if max(scores.values(), default=0) >= least else None

    while (left := strain.bars - bar) > 0:
        if letter := comes_back(bar, _ALIKE):
            bars = firsts[letter][1]
        else:
            letter, bars = string.ascii_uppercase[min(len(firsts), 25)], usual_bars
            if likeness(bar, bar + bars, bars) < _ALIKE:
                periods = range(usual_bars + 1, min(left // 2, _MOST_PART_BARS) + 1)
                returns = [ahead for ahead in range(2, usual_bars + 3) if comes_back(bar + ahead, _SURELY_ALIKE)]
                repeats = [period for period in periods if likeness(bar, bar + period, period) >= _SURELY_ALIKE]
                is_regular = repeats and repeats[0] % usual_bars == 0
                bars = usual_bars if is_regular else next(iter(returns + repeats), usual_bars)
            firsts[letter] = (bar, min(bars, left))
        bars = left if left - bars < max(2, usual_bars // 2) else bars
        form.append((letter, bar, bars))
        bar += bars
    return form
