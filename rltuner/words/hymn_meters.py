"""Hymn metres: the syllables of each line, and where they are stressed."""

import re

from rltuner.errors import InputError
from rltuner.music.syllables import STRESSED, UNSTRESSED
from rltuner.words.syllables import Syllable

_NAMED = {"cm": "8.6.8.6", "lm": "8.8.8.8", "sm": "6.6.8.6"}
_SPELLED = {"common": "c", "long": "l", "short": "s", "meter": "m", "metre": "m", "doubled?": "d"}
_FEET = {"iambic": (False, True), "trochaic": (True, False), "dactylic": (True, False, False)}
_FEET["anapestic"] = _FEET["anapaestic"] = (False, True, False)  # as hymns have it, with one syllable before the first
_MOST_SYLLABLES, _MOST_LINES = 16, 24


def hymn_meter_lines(text: str) -> list[tuple[Syllable, ...]]:
    """Lines of syllables with no text, from "8.6.8.6", "86 86", "CM", "CMD" or "8.7.8.7 D iambic"."""
    plain = text.lower()
    foot = next((name for name in _FEET if name in plain), "")
    plain = plain.replace(foot, "")
    for word, initial in _SPELLED.items():
        plain = re.sub(word, initial, plain)
    letters = re.sub(r"[^a-z]", "", plain)
    is_doubled, name = "d" in letters, letters.replace("d", "", 1)
    digits = re.sub(r"\D", " ", plain).strip() or _NAMED.get(name, "")
    counts = [int(each) for each in re.findall(r"1[0-6]|[2-9]", digits)]
    is_whole = "".join(map(str, counts)) == re.sub(r"\D", "", digits)
    is_as_named = not name or ".".join(map(str, counts)) == _NAMED.get(name)
    counts *= 1 + is_doubled
    if not (is_whole and is_as_named and 0 < len(counts) <= _MOST_LINES):
        raise InputError(
            f"{text!r} is not a hymn metre; give CM, LM, SM, or up to {_MOST_LINES} lines of 2 to {_MOST_SYLLABLES} "
            "syllables, such as 8.7.8.7 D"
        )
    beats = _FEET[foot or _usual_foot(counts)]
    strong, weak = Syllable("", STRESSED, 1.0), Syllable("", UNSTRESSED, -1.0)
    return [tuple(strong if beats[place % len(beats)] else weak for place in range(count)) for count in counts]


def _usual_foot(counts: list[int]) -> str:
    """A stanza ends on a stress, so one whose last line has an odd count starts on one too."""
    if counts[:4] in ([11, 11, 11, 11], [10, 10, 11, 11]):
        return "anapestic"
    return "trochaic" if counts[-1] % 2 or counts[:4] == [8, 7, 8, 7] else "iambic"
