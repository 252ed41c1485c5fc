"""Which part of an arrangement is the melody."""

import re

from rltuner.errors import InputError
from rltuner.formats.arrangement import Arrangement, Part

_NAMED_MELODY = re.compile(r"(?<![a-z])(m[eé]lod(y|ie|ia|ía|i)|melo|tune|theme)(?![a-z])", re.IGNORECASE)
_NAMED_VOICE = re.compile(
    r"(?<![a-z])(vocals?|vox|voice|voix|voce|singer|singstimme|gesang|lead)(?![a-z])", re.IGNORECASE
)
_NAMED_SUPPORT = re.compile(r"counter|back|harmony|accomp|bass|chord|guitar", re.IGNORECASE)
_LEAST_SUNG = 0.3
# All that a track's name may hold to be a part's where it could be a title, such as "Unchained Melody".
_PART_WORDS = re.compile(
    r"(m[eé]lod(y|ie|ia|ía|i)|melo|vocals?|vox|voice|voix|voce|singer|singstimme|gesang|lead|main|solo|line|track|part"
    r"|soprano?|alto?|tenore?|basso?|piano|flute|violin|synth|right|hand|rh|[\W\d_])*+",
    re.IGNORECASE,
)
_FIRST_UNPITCHED_PROGRAM = 115  # woodblock, drums and sound effects
_LEAST_DRONE_NOTES = 8
_LEAST_PRESENCE = 1 / 3


def role_name(part: Part) -> str:
    """The part's name, as far as it says what the part is."""
    return part.name if not part.name_is_title or _PART_WORDS.fullmatch(part.name) else ""


def mean_pitch(part: Part) -> float:
    return sum(note.pitch for note in part.notes) / len(part.notes) - part.typed_above


def choose_part(arrangement: Arrangement, wanted: int | str | None, known: int | None = None) -> tuple[Part, str]:
    """The melody's part, and a phrase that says which it is and why. `known` is its staff, in a score of our own."""
    parts = [part for part in arrangement.parts if part.notes]
    if not parts:
        cause = "drums only, no pitched notes" if arrangement.has_drums else "no notes"
        raise InputError(f"{cause}; use a file with a melody in it")
    labels = [f"{number}: {part.name or 'unnamed'} ({part.place})" for number, part in enumerate(parts, 1)]
    candidates, reason = (
        _asked_for(parts, str(wanted), labels)
        if wanted is not None
        else _likeliest(parts, arrangement.score is not None)
    )
    ours = [index for index, part in enumerate(parts) if part.index == known]
    if wanted is None and ours and max(candidates, key=lambda index: mean_pitch(parts[index])) != ours[0]:
        candidates, reason = ours, "as it was when rltuner wrote the file"
    index = max(candidates, key=lambda index: mean_pitch(parts[index]))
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


def _likeliest(parts: list[Part], is_notation: bool) -> tuple[list[int], str]:
    every = list(range(len(parts)))
    if len(parts) == 1:
        return every, "the only part"

    def named(pattern: re.Pattern[str]) -> list[int]:
        names = enumerate(map(role_name, parts))
        return [index for index, name in names if pattern.search(name) and not _NAMED_SUPPORT.search(name)]

    fullest = max(_bars([part]) for part in parts) if is_notation else 0
    most_sung = max(part.sung for part in parts)
    sung = [i for i in every if parts[i].sung >= max(_LEAST_SUNG, 0.8 * most_sung)]
    choices = [
        (named(_NAMED_MELODY), "named as the melody"),
        (sung, "the part with lyrics"),
        (named(_NAMED_VOICE), "named as the lead"),
        ([index for index in every if _has_a_tune(parts[index], fullest)] or every, "the highest"),
    ]
    found, reason = next(choice for choice in choices if choice[0])
    return found, f"{reason} of {len(parts)} parts"


def _has_a_tune(part: Part, most_bars: int) -> bool:
    is_drone = len(part.notes) >= _LEAST_DRONE_NOTES and len({note.pitch for note in part.notes}) == 1
    is_nearly_empty = part.is_filler or (len(part.notes) < most_bars and _bars([part]) < _LEAST_PRESENCE * most_bars)
    return part.program < _FIRST_UNPITCHED_PROGRAM and not (is_drone or is_nearly_empty or part.is_accompaniment)


def _bars(parts: list[Part]) -> int:
    """In how many bars of 4/4 they strike a note."""
    return len({note.start // 16 for part in parts for note in part.notes})


def absence(arrangement: Arrangement, part: Part) -> list[str]:
    """A warning where the part is silent for most of the piece, so that much of the melody may lie in another."""
    share = _bars([part]) / _bars(arrangement.parts)
    if share >= _LEAST_PRESENCE:
        return []
    return [f"this part plays in only {share:.0%} of the piece; if the melody lies in another, choose that part"]
