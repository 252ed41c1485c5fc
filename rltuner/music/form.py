"""The plan of a whole piece: its parts, how each ends, and which of them come back."""

import re
from typing import NamedTuple

from rltuner.errors import InputError

MOST_PARTS = 64
# How a part ends. A full cadence rests on the tonic, a half cadence on a note of the dominant's chord.
ANY_ENDING, FULL_CADENCE, HALF_CADENCE, OTHER_CADENCE, RUNS_ON = range(5)
NO_PART, SAME_PART, EARLIER_PART, NEW_PART = range(4)  # what follows a part
_MARKED_LETTER = r"[A-Z](?:['′]+|\d+)?"  # noqa: RUF001


class Part(NamedTuple):
    """One playing of a letter. It starts on a bar line; a pickup into it lies in the part before."""

    name: str
    start_step: int
    length_steps: int
    ending: int = ANY_ENDING
    # The steps, from its start, that are exactly those of the letter's latest playing. Below 0 is its pickup.
    copied_from: int = 0
    copied_to: int = 0

    @property
    def end_step(self) -> int:
        return self.start_step + self.length_steps

    @property
    def letter(self) -> str:
        return self.name[:1]


def parse_form(text: str) -> tuple[str, ...]:
    """The parts' names, from "AABB", "a-a-b-a" or "A A' B". A prime or a number marks a playing that differs more."""
    plain = re.sub(r"[\s,.|/_–—-]+", "", str(text).upper().replace("’", "'"))  # noqa: RUF001
    if not re.fullmatch(f"(?:{_MARKED_LETTER})+", plain):
        raise InputError(f"{text!r} is not a form; write a letter for each part, such as AABB or ABAC")
    names = tuple(re.findall(_MARKED_LETTER, plain))
    if len(names) > MOST_PARTS:
        raise InputError(f"a form of {len(names)} parts is too long; give at most {MOST_PARTS}")
    return names


def earlier_playing(parts: tuple[Part, ...], index: int) -> Part | None:
    """The latest part before this one that has its name, or else its letter."""
    part, before = parts[index], parts[:index][::-1]
    alike = [each for each in before if each.name == part.name] or [
        each for each in before if each.letter == part.letter
    ]
    return alike[0] if alike else None


def what_follows(parts: tuple[Part, ...], index: int, loop: bool) -> int:
    if index + 1 == len(parts) and not loop:
        return NO_PART
    letter = parts[(index + 1) % len(parts)].letter
    if letter == parts[index].letter:
        return SAME_PART
    return EARLIER_PART if any(part.letter == letter for part in parts[:index]) else NEW_PART
