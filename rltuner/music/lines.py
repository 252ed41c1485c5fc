"""A tune's melody and voices, each with the instrument that plays it."""

from typing import NamedTuple

from rltuner.music.events import Note
from rltuner.music.instruments import partner
from rltuner.music.score import MELODY
from rltuner.music.tune import Tune


class Line(NamedTuple):
    name: str
    program: int
    notes: list[Note]


def lines_of(tune: Tune) -> list[Line]:
    """The melody, then its voices from the top down."""
    voices = [(name, notes) for name, notes in tune.voices.items() if notes]
    voices.sort(key=lambda each: (each[0] == "bass", -sum(note.pitch for note in each[1]) / len(each[1])))
    further = [Line(name, partner(tune.instrument, [note.pitch for note in notes]), notes) for name, notes in voices]
    return [Line(MELODY, tune.instrument, tune.notes), *further]
