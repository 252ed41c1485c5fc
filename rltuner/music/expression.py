"""Slurs, fermatas, dynamics and hairpins, on a melody's steps."""

from collections.abc import Iterable
from typing import NamedTuple

from rltuner.errors import InputError, unknown

SLUR, FERMATA, CRESCENDO, DIMINUENDO = "slur", "fermata", "crescendo", "diminuendo"
# What each adds to a MIDI velocity.
DYNAMICS = {"pppp": -52, "ppp": -46, "pp": -36, "p": -24, "mp": -12, "mf": 0, "f": 12, "ff": 22, "fff": 27, "ffff": 27}


class Marking(NamedTuple):
    """A slur joins the notes that start within it. A dynamic holds until the next, whatever its length."""

    name: str
    start_step: int
    length_steps: int

    @property
    def end_step(self) -> int:
        return self.start_step + self.length_steps


def checked_markings(given: Iterable[tuple[str, int, int]], length_steps: int) -> list[Marking]:
    try:
        markings = [Marking(str(name), int(start), int(length)) for name, start, length in given]
    except (TypeError, ValueError):
        raise InputError('markings are (name, start_step, length_steps), such as [("slur", 0, 8)]') from None
    for name, _, _ in markings:
        if name not in (names := (SLUR, FERMATA, CRESCENDO, DIMINUENDO, *DYNAMICS)):
            raise unknown("marking", name, names)
    inside = (each for each in markings if 0 <= each.start_step < length_steps)
    return sorted(
        (Marking(name, start, min(max(length, 1), length_steps - start)) for name, start, length in inside),
        key=lambda each: each.start_step,
    )
