"""From an arrangement to one line on the grid: which part, which of its notes, and on which steps."""

import math
import re
from collections import Counter

from rltuner.errors import InputError
from rltuner.formats.arrangement import Arrangement, Part, Played, check_size
from rltuner.music.events import Note

_NAMED_MELODY = re.compile(r"(?<![a-z])(m[eé]lod(y|ie|ia|ía|i)|melo|tune|theme)(?![a-z])", re.IGNORECASE)
_NAMED_VOICE = re.compile(
    r"(?<![a-z])(vocals?|vox|voice|voix|voce|singer|singstimme|gesang|lead)(?![a-z])", re.IGNORECASE
)
_NAMED_SUPPORT = re.compile(r"counter|back|harmony|accomp|bass|chord|guitar", re.IGNORECASE)
_LEAST_SUNG = 0.3
_LEGATO_FILL = 0.88
_OFF_GRID = 0.2  # of a step: more than a player's unevenness, less than a triplet's third


def choose_part(arrangement: Arrangement, wanted: int | str | None) -> tuple[Part, str]:
    """The melody's part, and a phrase that says which it is and why."""
    parts = [part for part in arrangement.parts if part.notes]
    if not parts:
        cause = "drums only, no pitched notes" if arrangement.has_drums else "no notes"
        raise InputError(f"{cause}; use a file with a melody in it")
    labels = [f"{number}: {part.name or 'unnamed'} ({part.place})" for number, part in enumerate(parts, 1)]
    candidates, reason = _asked_for(parts, str(wanted), labels) if wanted is not None else _likeliest(parts)
    index = max(candidates, key=lambda index: sum(note.pitch for note in parts[index].notes) / len(parts[index].notes))
    return parts[index], f"{labels[index]}, {reason}"


def _asked_for(parts: list[Part], wanted: str, labels: list[str]) -> tuple[list[int], str]:
    tests = (
        lambda index: str(index + 1) == wanted,
        lambda index: parts[index].name.casefold() == wanted.casefold(),
        lambda index: not wanted.isdigit() and wanted.casefold() in parts[index].name.casefold(),
    )
    for test in tests:
        if found := list(filter(test, range(len(parts)))):
            return found, "as asked"
    raise InputError(f"no part {wanted!r}; choose by number or name from {'; '.join(labels)}")


def _likeliest(parts: list[Part]) -> tuple[list[int], str]:
    every = list(range(len(parts)))
    if len(parts) == 1:
        return every, "the only part"

    def named(pattern: re.Pattern[str]) -> list[int]:
        return [i for i in every if pattern.search(parts[i].name) and not _NAMED_SUPPORT.search(parts[i].name)]

    most_sung = max(part.sung for part in parts)
    sung = [i for i in every if parts[i].sung >= max(_LEAST_SUNG, 0.8 * most_sung)]
    choices = [
        (named(_NAMED_MELODY), "named as the melody"),
        (sung, "the part with lyrics"),
        (named(_NAMED_VOICE), "named as the lead"),
        (every, "the highest"),
    ]
    found, reason = next(choice for choice in choices if choice[0])
    return found, f"{reason} of {len(parts)} parts"


def nearest_step(time: float) -> int:
    return math.floor(time + 0.5)


def top_line(part: Part) -> tuple[list[Note], list[int], list[str]]:
    """The part as one line on the grid, each note's velocity, and what that changed."""
    check_size(max(note.end for note in part.notes), len(part.notes))
    lost: Counter[str] = Counter()
    line: list[Played] = []
    for note in sorted(part.notes, key=lambda note: (note.start, -note.pitch)):
        if not 0 <= note.pitch <= 127:
            lost["outside MIDI's range dropped"] += 1
        elif not line:
            line.append(note)
        elif nearest_step(note.start) == nearest_step(line[-1].start):
            line[-1] = _one_of(line[-1], note, lost)
        elif note.pitch < line[-1].pitch and _is_held_over(line[-1], note):
            lost["under a higher note dropped"] += 1
        else:
            line.append(note)

    notes = []
    for note, following in zip(line, [*line[1:], None]):
        start, end = nearest_step(note.start), nearest_step(note.end)
        if following:
            fills = note.end - note.start >= _LEGATO_FILL * (following.start - note.start)
            next_start = nearest_step(following.start)
            end = next_start if fills and not _on_grid(note.end) else min(end, next_start)
        notes.append(Note(note.pitch, start, max(1, end - start)))
        lost["off the sixteenth-note grid (triplets, swing) moved onto it"] += abs(note.start - start) > _OFF_GRID
    lost["written as grace notes dropped"] = part.grace_notes
    changes = [f"{count} {'note' if count == 1 else 'notes'} {what}" for what, count in lost.items() if count]
    return notes, [note.velocity for note in line], changes


def _on_grid(time: float) -> bool:
    return abs(time - round(time)) < 1e-6


def _one_of(first: Played, second: Played, lost: Counter[str]) -> Played:
    """Of two notes on one step: a chord's higher one, or the longer of two in a row."""
    first_length, second_length = first.end - first.start, second.end - second.start
    if first.end - second.start > 0.5 * first_length:
        lost["under a higher note dropped"] += 1
        return max(first, second, key=lambda note: (note.pitch, note.end))
    lost["too quick for the grid (grace notes, 32nds) dropped"] += 1
    if abs(first_length - second_length) > 0.1:
        return first if first_length > second_length else second
    return min(first, second, key=lambda note: abs(note.start - nearest_step(note.start)))


def _is_held_over(held: Played, struck: Played) -> bool:
    """Whether `held` really sounds over `struck`, rather than being let go a little late."""
    overlap = held.end - struck.start
    if overlap >= struck.end - struck.start > 0:
        return True
    late_release = not _on_grid(held.end) and overlap <= 0.15 * (held.end - held.start)
    return overlap > 0.9 and not late_release
