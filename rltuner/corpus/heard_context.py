"""The context that a real piece would have been composed in."""

import itertools

import numpy as np

from rltuner.corpus.collection import Entry
from rltuner.corpus.heard_form import heard_form
from rltuner.corpus.pieces import Piece, excerpt, held_to_the_end, pieces_of
from rltuner.music.arrays import ByStep
from rltuner.music.cadences import closes, inner_ending
from rltuner.music.context import Context, Written
from rltuner.music.events import FIRST_PITCH
from rltuner.music.form import FULL_CADENCE, OTHER_CADENCE, Part, earlier_playing
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.styles import PLAIN_PART_BARS, usual_part_bars
from rltuner.music.syllables import Sung

_MOST_STEPS = 1024
_LEAST_REPEATED_SHARE = 0.15
_LEAST_SUNG_SHARE = 0.4  # of the notes; with fewer syllables, most of the words are missing


def heard_context(piece: Piece, part_bars: int | None = None) -> Written:
    """Its context and events. With a pickup the last bar is that much shorter, where no note is lost by it."""
    strain, pickup, events = piece.strain, len(piece.pickup), piece.events
    meter = strain.meter
    steps = len(events) - (pickup if pickup and events[-pickup:].max() < FIRST_PITCH else 0)
    parts = _parts(piece, part_bars or usual_part_bars(piece.style))
    if part_bars is None and usual_part_bars(piece.style) >= PLAIN_PART_BARS and not _repeated_share(parts):
        halves = _parts(piece, usual_part_bars(piece.style) // 2)  # as in a single reel
        parts = halves if _repeated_share(halves) >= _LEAST_REPEATED_SHARE else parts
    if closes(events[:steps], meter, pickup):
        parts[-1] = parts[-1]._replace(ending=FULL_CADENCE)
    elif parts[-1].ending == FULL_CADENCE:
        parts[-1] = parts[-1]._replace(ending=OTHER_CADENCE)
    context = Context(
        Frame(Key.of(piece.tonic, strain.mode), meter, steps),
        harmony=tuple((chord, start + pickup, length) for chord, start, length in piece.harmony),
        style=piece.style,
        form=tuple(parts),
        pickup_steps=pickup,
        syllables=_by_note(piece, events),
    )
    return Written(context, events[:steps])


def heard_piece(entry: Entry, style: str | None = None) -> Written | None:
    """A tune's longest stretch of regular bars, as far as a model can hear at once. None if it has no whole bar."""
    if not (pieces := list(pieces_of(entry, 0, style))):
        return None
    piece = max(pieces, key=lambda piece: len(piece.strain.events))
    piece = excerpt(piece, 0, min(piece.strain.bars, max(1, _MOST_STEPS // piece.strain.meter.bar_steps)))
    return heard_context(held_to_the_end(piece)) if piece.strain.events.max() >= FIRST_PITCH else None


def _parts(piece: Piece, part_bars: int) -> list[Part]:
    meter, pickup, events, parts = piece.strain.meter, len(piece.pickup), piece.events, list[Part]()
    for letter, first_bar, bars in heard_form(piece.strain, part_bars):
        part = Part(letter, pickup + first_bar * meter.bar_steps, bars * meter.bar_steps)
        part = part._replace(ending=inner_ending(events[part.start_step : part.end_step], meter))
        if earlier := earlier_playing((*parts, part), len(parts)):
            part = _with_copy(part, earlier, events, pickup, meter.beat_lengths[-1])
        parts.append(part)
    return parts


def _repeated_share(parts: list[Part]) -> float:
    """Of the steps, those that repeat the part just before."""
    repeated = sum(part.copied_to for before, part in itertools.pairwise(parts) if before.letter == part.letter)
    return repeated / parts[-1].end_step


def _with_copy(part: Part, earlier: Part, events: ByStep, pickup: int, beat: int) -> Part:
    """With the whole beats that it shares with its earlier playing, from the start."""
    shared = min(part.length_steps, earlier.length_steps)
    now, then = (events[each.start_step - pickup : each.start_step + shared] for each in (part, earlier))
    agreed = int(np.argmax(np.append(now[pickup:] != then[pickup:], True)))
    if agreed < beat or now[pickup] < FIRST_PITCH:
        return part
    same_pickup = now[0] >= FIRST_PITCH and np.array_equal(now[:pickup], then[:pickup])
    return part._replace(copied_from=-pickup * int(same_pickup), copied_to=agreed - agreed % beat)


def _by_note(piece: Piece, events: ByStep) -> tuple[Sung, ...]:
    starts, syllables = np.flatnonzero(events >= FIRST_PITCH) - len(piece.pickup), dict(piece.syllables)
    if len(syllables) < _LEAST_SUNG_SHARE * len(starts):
        return ()
    notes = [Sung()]
    for start in starts.tolist():
        notes.append(syllables.get(start) or notes[-1]._replace(is_slurred=True))
    return tuple(notes[1:])
