"""A tunebook into its tunes."""

import re

_KEY_LINE = re.compile(r"(?m)^[ \t]*(?:(?:\[[A-Z]:[^\][\n]*\][ \t]*)*+|(?:\[[A-JL-Z]:[^\][\n]*\][ \t]*)*+\[)K[ \t]*:")
_FIELD_NAME = re.compile(r"\s*(?:([A-Za-z+])[ \t]*:(?![|:])|\[([TMLK]):[^\][]*\]\s*$)")
# What a book's header settles for all its tunes.
_SHARED = re.compile(
    r"(?m)^(?P<name>[ML]:|U: *\S|(?:%%|I: *)(?:propagate-accidentals|MIDI +(?:program|transpose))).{0,60}$"
)
_MOST_SHARED = 12


def is_abc(text: str) -> bool:
    return _KEY_LINE.search(text) is not None


def split_tunes(text: str) -> list[str]:
    """Each tune of a tunebook, with the book's own settings in front of it."""
    head, *numbered = re.split(r"(?m)^[ \t]*(?=X[ \t]*:)", text)
    if is_abc(head):  # tunes typed without their X: lines
        tunes, shared = _split_at_headers(head, numbered=False), ""
    else:
        settings = {match["name"]: match[0] + "\n" for match in _SHARED.finditer(head)}
        tunes, shared = [], "".join(list(settings.values())[-_MOST_SHARED:])
    return tunes + [shared + tune for piece in numbered for tune in _split_at_headers(piece, numbered=True)]


def _split_at_headers(text: str, numbered: bool) -> list[str]:
    """Cuts where music is followed by a blank line and a new header."""
    lines = text.split("\n")
    cuts, fields = [0], ""  # the names of the fields since the last music, with a space for each blank line
    gap: int | None = None  # the first blank line since the last music
    has_key = has_music = False
    for index, line in enumerate(lines):
        if not line.strip():
            gap, fields = (index, "") if gap is None else (gap, fields + " ")
        elif field := _FIELD_NAME.match(line):
            fields += field[1] or field[2]
            has_key |= fields[-1] == "K"
        elif has_key and "|" in line and not line.lstrip().startswith("%"):
            if has_music and gap is not None and _is_header(fields, numbered):
                cuts.append(gap)
            gap, fields, has_music = None, "", True
    return ["\n".join(lines[start:end]) for start, end in zip(cuts, [*cuts[1:], len(lines)])]


def _is_header(fields: str, numbered: bool) -> bool:
    """A key after a blank line may also be a change of key, in a tune pasted with double spacing."""
    before, has_key, after = fields.lstrip().partition("K")
    if not has_key or before.startswith(("V", "P")):
        return False
    if numbered:
        return "T" in before.split(" ")[-1]
    return "T" in before or " " not in before + after or (" " not in before and "M" in before)
