"""The user's own notes: an opening to continue, or a melody to keep parts of."""

import re
from collections.abc import Iterable

import numpy as np

from rltuner.errors import InputError
from rltuner.music.arrays import Array
from rltuner.music.events import NO_EVENT, REST, Note, encode


def parse_numbers(numbers: str | int | Iterable[int], what: str, most: int) -> list[int]:
    """Indices from 0, from "1-4, 8" counted from 1."""
    text = str(numbers) if isinstance(numbers, str | int) else ",".join(map(str, numbers))
    chosen: list[int] = []
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", text)) or [""]:
        match = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= most:
            raise InputError(f'cannot keep {what} {word!r}; choose from 1 to {most}, such as "1-2,{most}"')
        chosen += range(int(match[1]) - 1, int(match[2] or match[1]))
    return sorted(set(chosen))


def force(notes: list[Note], given: Array, shift: int) -> tuple[Array, list[Note], int]:
    """Forced events for the steps in `given` [steps]; the notes, cut to those steps; and how many were folded."""
    edges = np.flatnonzero(np.diff(given, prepend=False, append=False)).reshape(-1, 2).tolist()
    kept = [
        Note(note.pitch, max(note.start_step, start), min(note.end_step, end) - max(note.start_step, start))
        for start, end in edges
        for note in notes
        if note.start_step < end and note.end_step > start
    ]
    events, folded = encode(kept, len(given), shift)
    struck = {note.start_step for note in kept}
    events[[start for start, _ in edges if start and start not in struck]] = REST
    return np.where(given, events, NO_EVENT), kept, folded
