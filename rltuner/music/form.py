"""The plan of a whole piece: its parts, how each ends, and which of them come back."""

import re
from typing import NamedTuple

from rltuner.errors import InputError

MOST_PARTS = 64
# How a part ends. A full cadence rests on the tonic, a half cadence on a note of the dominant's chord.
ANY_ENDING, FULL_CADENCE, HALF_CADENCE, OTHER_CADENCE, RUNS_ON = range(5)
NO_PART, SAME_PART, EARLIER_PART, NEW_PART = range(4)  # what follows a part
_MARK = r"(?:['′]+|\d+)?"  # noqa: RUF001
SECTION_NAMES = ("intro", "verse", "prechorus", "chorus", "refrain", "bridge", "trio", "coda", "outro", "tag")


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
        return letter_of(self.name)


def letter_of(name: str) -> str:
    """A name without its mark: A of A', and Verse of Verse2."""
    return name.rstrip("'′0123456789")  # noqa: RUF001


def section_name(label: str) -> str:
    """A heading or a chart's label as a form has it: Prechorus2 of "pre-chorus 2"."""
    return re.sub(r"[\s_-]+", "", label).capitalize()


def parse_form(text: str) -> tuple[str, ...]:
    """The parts' names, from "AABB", "a-a-b-a", "A A' B" or "Verse Chorus Verse".

    A prime or a number marks a playing that differs more.
    """
    spaced = re.sub(r"\s+(?=\d)", "", str(text).replace("’", "'"))  # noqa: RUF001
    words = re.findall(r"[^\s,.|/_–—-]+", re.sub(r"(?i)\b(pre|post)[ -](?=chorus)", r"\1", spaced))
    names: list[str] = []
    for word in words or [""]:
        if _is_a_name(word):
            names.append(word.capitalize())
        elif re.fullmatch(f"(?:[A-Z]{_MARK})+", word.upper()):
            names += re.findall(f"[A-Z]{_MARK}", word.upper())
        else:
            raise InputError(
                f'{text!r} is not a form; write a letter or a name for each part, such as AABB or "Verse Chorus Verse"'
            )
    if len(names) > MOST_PARTS:
        raise InputError(f"a form of {len(names)} parts is too long; give at most {MOST_PARTS}")
    return tuple(names)


def _is_a_name(word: str) -> bool:
    """Letters of a form are capitals, or early in the alphabet."""
    if not (match := re.fullmatch(rf"([^\W\d_]{{3,}}){_MARK}", word)):
        return False
    return match[1].lower() in SECTION_NAMES or not (match[1].isupper() or re.fullmatch("[a-fA-F]+", match[1]))


def is_chorus(name: str) -> bool:
    return letter_of(name).lower() in ("chorus", "refrain")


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
