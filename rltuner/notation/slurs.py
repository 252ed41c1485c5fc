"""Which slurs can be printed."""

from collections import Counter
from collections.abc import Iterable

from rltuner.music.score import WrittenNote


def whole_slurs(notes: Iterable[WrittenNote]) -> set[int]:
    """Those that have one start and one end among these notes."""
    starts, ends = Counter[int](), Counter[int]()
    for note in notes:
        if note.slurs_on or note.slurs_off:
            starts.update(note.slurs_on)
            ends.update(note.slurs_off)
    return {slur for slur, count in starts.items() if count == ends[slur] == 1}
