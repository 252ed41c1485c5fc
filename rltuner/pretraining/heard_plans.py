"""The plan that a real piece would have been composed to."""

import numpy as np

from rltuner.corpus.pieces import Piece, heard_form
from rltuner.model.character import character_of
from rltuner.music.arrays import ByStep
from rltuner.music.cadences import closes, inner_ending
from rltuner.music.context import Context
from rltuner.music.events import FIRST_PITCH
from rltuner.music.form import FULL_CADENCE, OTHER_CADENCE, Character, Part, earlier_playing
from rltuner.music.frame import Frame
from rltuner.music.key import Key


def heard_plan(piece: Piece, part_bars: int) -> tuple[Context, ByStep]:
    """Its context and events. With a pickup the last bar is that much shorter, where no note is lost by it."""
    strain, pickup = piece.strain, len(piece.pickup)
    meter, bar = strain.meter, strain.meter.bar_steps
    events = np.concatenate([piece.pickup, strain.events]).astype(np.int64)
    steps = len(events) - (pickup if pickup and events[-pickup - 1 :].max() < FIRST_PITCH else 0)
    frame = Frame(Key.of(piece.tonic, strain.mode), meter, steps)
    parts: list[Part] = []
    characters: dict[str, Character] = {}
    for letter, first_bar, bars in heard_form(strain, part_bars):
        part = Part(letter, pickup + first_bar * bar, bars * bar)
        own = events[part.start_step : part.end_step]
        if letter not in characters:
            before = events[parts[-1].start_step : parts[-1].end_step] if parts else None
            characters[letter] = character_of(own, frame, before)
        part = part._replace(ending=inner_ending(own, meter), character=characters[letter])
        if earlier := earlier_playing((*parts, part), len(parts)):
            part = _with_copy(part, earlier, events, pickup, meter.beat_lengths[-1])
        parts.append(part)
    if closes(events[:steps], meter, pickup):
        parts[-1] = parts[-1]._replace(ending=FULL_CADENCE)
    elif parts[-1].ending == FULL_CADENCE:
        parts[-1] = parts[-1]._replace(ending=OTHER_CADENCE)
    harmony = tuple((chord, start + pickup, length) for chord, start, length in piece.harmony)
    return Context(frame, harmony=harmony, style=piece.style, form=tuple(parts), pickup_steps=pickup), events[:steps]


def _with_copy(part: Part, earlier: Part, events: ByStep, pickup: int, beat: int) -> Part:
    """With the whole beats that it shares with its earlier playing, from the start."""
    shared = min(part.length_steps, earlier.length_steps)
    now, then = (events[each.start_step - pickup : each.start_step + shared] for each in (part, earlier))
    agreed = int(np.argmax(np.append(now[pickup:] != then[pickup:], True)))
    same_pickup = agreed >= beat and np.array_equal(now[:pickup], then[:pickup])
    return part._replace(copied_from=-pickup * same_pickup, copied_to=agreed - agreed % beat)
