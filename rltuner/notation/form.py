"""A piece's sections, from its part labels, repeats and jumps."""

import itertools
import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rltuner.music.meter import Meter
from rltuner.music.score import Time
from rltuner.notation.layout import Layout
from rltuner.notation.order import Turn


class Section(NamedTuple):
    name: str
    start: Time | float
    end: Time | float


@dataclass
class _Passage:
    """Bars played in a row with no sign between them."""

    origin: int  # the line that it is named after
    start: Time
    end: Time
    repeated: bool
    follows_on: bool  # from the passage before, as written


def form_of(layout: Layout, turns: list[Turn], starts: list[Time]) -> list[Section]:
    """Each pass of a repeat is a section. One without a label takes the next free letter."""
    labels = {line.label for line in layout.lines[:-1]} - {""}
    if not labels and turns[0].playing == turns[-1].playing:
        return []
    letters = (name for name in section_letters() if name not in labels)
    names = {index: line.label for index, line in enumerate(layout.lines) if line.label}
    form: list[Section] = []
    after_labelled_pickup = False
    for passage in _passages(layout, turns, starts):
        meter = layout.bars[passage.origin][1].meter or Meter()
        is_pickup = not passage.repeated and passage.end - passage.start < meter.bar_steps
        has_label = bool(layout.lines[passage.origin].label)
        if after_labelled_pickup and not has_label:
            names[passage.origin] = form[-1].name
            form[-1] = form[-1]._replace(end=passage.end)
        elif passage.origin in names or passage.repeated or not (is_pickup or labels):
            if passage.origin not in names:
                names[passage.origin] = next(letters)
            form.append(Section(names[passage.origin], passage.start, passage.end))
        elif form and passage.follows_on and form[-1].end == passage.start:
            form[-1] = form[-1]._replace(end=passage.end)
        after_labelled_pickup = is_pickup and has_label
    return form


def _passages(layout: Layout, turns: list[Turn], starts: list[Time]) -> list[_Passage]:
    has_jumps = any(line.jump for line in layout.lines)
    passages: list[_Passage] = []
    for index, turn in enumerate(turns):
        line, previous = layout.lines[turn.bar], turns[index - 1] if index else None
        is_landmark = has_jumps and not turn.repeated and (line.segno or line.fine or line.coda or line.jump)
        if line.label or is_landmark or previous is None or previous.playing != turn.playing:
            origin = turn.bar if line.label or is_landmark else turn.strain
            follows_on = previous is not None and previous.bar < turn.bar
            passages.append(_Passage(origin, starts[index], starts[index], turn.repeated, follows_on))
        passages[-1].end = starts[index + 1]
    return passages


def section_letters() -> Iterator[str]:
    for round_number in itertools.count(1):
        for letter in string.ascii_uppercase:
            yield letter if round_number == 1 else f"{letter}{round_number}"
