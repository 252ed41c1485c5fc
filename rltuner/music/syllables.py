"""What a note sings, as far as a melody depends on it."""

from typing import NamedTuple

UNKNOWN_STRESS, UNSTRESSED, STRESSED = range(3)
INSIDE_WORD, ENDS_WORD, ENDS_LINE = range(3)


class Sung(NamedTuple):
    """One note's share of the words."""

    stress: int = UNKNOWN_STRESS
    place: int = ENDS_WORD
    is_slurred: bool = False  # it goes on with the syllable of the note before
