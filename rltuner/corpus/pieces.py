"""Real tunes as whole pieces, with their pickups, chords, words and triplets."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rltuner.corpus.collection import Entry
from rltuner.corpus.strains import Strain, passages
from rltuner.corpus.stress import sung
from rltuner.music.arrays import ByStep
from rltuner.music.chords import Chord, chord_or_none
from rltuner.music.events import FIRST_PITCH, HOLD, REST
from rltuner.music.syllables import Sung

_PHRASE_BARS = 4
_WHOLE_SHARE = 0.95  # of a tune's notes


@dataclass(frozen=True, eq=False)
class Piece:
    """All steps count from the first bar line."""

    strain: Strain
    pickup: ByStep  # the events before it
    tonic: int  # of the chords
    harmony: tuple[tuple[Chord, int, int], ...] = ()
    triplets: tuple[int, ...] = ()
    style: str | None = None
    syllables: tuple[tuple[int, Sung], ...] = ()
    is_whole: bool = False  # it is all of its tune

    @property
    def events(self) -> ByStep:
        """With the pickup."""
        return np.concatenate([self.pickup, self.strain.events]).astype(np.int64)

    def with_events(self, events: ByStep) -> "Piece":
        pickup, rest = np.split(events.astype(np.int8), [len(self.pickup)])
        return dataclasses.replace(self, pickup=pickup, strain=dataclasses.replace(self.strain, events=rest))


def pieces_of(entry: Entry, tune: int, style: str | None = None) -> Iterator[Piece]:
    """One for each stretch of regular bars."""
    syllables = list(zip((step for _, step in entry.lyrics), sung([text for text, _ in entry.lyrics])))
    for passage in passages(entry, tune):
        bar = passage.meter.bar_steps
        # A last note that spills over the bar line makes no bar of its own, and nor does a long pickup.
        bars = passage.bars - (passage.bars % 2 == 1 and passage.bars > 1 and passage.events[-bar:].max() < FIRST_PITCH)
        long_pickup = int(passage.events[0] < FIRST_PITCH and bars % _PHRASE_BARS == 1 and bars > 1)
        strain = passage.cut(long_pickup, bars - long_pickup)
        start, steps = strain.start_step, len(strain.events)
        before = entry.events[max(0, start - bar + 1) : start]
        struck = np.flatnonzero(before >= FIRST_PITCH)
        leads_in = len(struck) and entry.events[start] >= FIRST_PITCH and (long_pickup or struck[0] >= bar // 2 - 1)
        pickup = before[struck[0] :] if leads_in else before[:0]
        harmony = tuple(
            (chord, max(first - start, 0), min(first + length - start, steps) - max(first - start, 0))
            for symbol, first, length in entry.harmony
            if (chord := chord_or_none(symbol)) and start < first + length and first < start + steps
        )
        triplets = tuple(beat - start for beat in entry.triplets if 0 <= beat - start < steps)
        own = tuple((step - start, each) for step, each in syllables if -len(pickup) <= step - start < steps)
        notes = (strain.events >= FIRST_PITCH).sum() + (pickup >= FIRST_PITCH).sum()
        is_whole = bool(notes >= _WHOLE_SHARE * (entry.events >= FIRST_PITCH).sum())
        if strain.events.max() >= FIRST_PITCH:
            yield Piece(strain, pickup, entry.key.tonic, harmony, triplets, style, own, is_whole)


def excerpt(piece: Piece, first_bar: int, bars: int, with_pickup: bool = True) -> Piece:
    """`with_pickup` brings an upbeat as long as the piece's own, where a note starts there."""
    start, steps = first_bar * piece.strain.meter.bar_steps, bars * piece.strain.meter.bar_steps
    harmony = tuple(
        (chord, first - start, length) for chord, first, length in piece.harmony if -length < first - start < steps
    )
    triplets = tuple(beat - start for beat in piece.triplets if 0 <= beat - start < steps)
    pickup = piece.events[start : start + len(piece.pickup) * with_pickup].astype(np.int8)
    pickup = pickup if len(pickup) and pickup[0] >= FIRST_PITCH else pickup[:0]
    syllables = tuple((step - start, each) for step, each in piece.syllables if -len(pickup) <= step - start < steps)
    is_whole = piece.is_whole and bars == piece.strain.bars
    return Piece(
        piece.strain.cut(first_bar, bars), pickup, piece.tonic, harmony, triplets, piece.style, syllables, is_whole
    )


def held_to_the_end(piece: Piece, last_onset: int | None = None) -> Piece:
    """Without closing rests; or without all that follows the note struck at `last_onset`."""
    events = piece.strain.events.copy()
    if last_onset is None:
        last_onset = int(np.flatnonzero(events > REST)[-1])
    events[last_onset + 1 :] = HOLD
    return dataclasses.replace(piece, strain=dataclasses.replace(piece.strain, events=events))
