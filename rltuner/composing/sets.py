"""A set: one request that names several keys, styles or grades, as a request for each of its pieces."""

import dataclasses
import re
from collections.abc import Callable

import numpy as np

from rltuner.composing.grades import GRADES, graded, lengths_of
from rltuner.errors import InputError
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style
from rltuner.settings.composing import Request

MOST_IN_A_SET = 500


def members(asked: Request, seed: int) -> list[Request]:
    """A request for each piece; none where `asked` is no set. Each list is spread over the pieces, in its own order."""
    keys, styles, grades = _several(asked.key, Key.parse), _several(asked.style, parse_style), _grades(asked.grade)
    if (least := max(map(len, (keys, styles, grades)))) == 1 and asked.grade is None:
        return []
    if 1 < asked.count < least:
        raise InputError(f"the set has {least} pieces, but --count is {asked.count}; leave --count out, or raise it")
    if (count := max(asked.count, least)) > MOST_IN_A_SET:
        raise InputError(f"a set has at most {MOST_IN_A_SET} pieces, not {count:,}; ask for fewer")
    found, rng = [], np.random.default_rng(seed)
    for place in range(count):
        key, style, grade = (each[place * len(each) // count] for each in (keys, styles, grades))
        request = dataclasses.replace(asked, count=1, key=key, style=style)
        if grade is not None:
            request = graded(request, int(grade), rng)
            meter = Meter.parse(request.meter or parse_style(style or "").meter)
            request = dataclasses.replace(request, lengths=request.lengths or lengths_of(int(grade), meter))
        found.append(request)
    return found


def _several(text: str | None, parse: Callable[[str], object]) -> list[str | None]:
    """One key is "A minor, harmonic", and three are "D, G and Em" or "D G Em"."""

    def is_one(each: str) -> bool:
        try:
            parse(each)
        except InputError:
            return False
        return True

    if text is None or is_one(text):
        return [text]
    listed = [each.strip() for each in re.split(r"[,;]|\band\b", text) if each.strip()]
    if len(listed) == 1 and all(map(is_one, text.split())):
        listed = text.split()
    for each in listed or [text]:
        parse(each)
    return list(listed)


def _grades(text: str | None) -> list[str | None]:
    if text is None:
        return [None]
    grades: list[str | None] = []
    for word in re.split(r"[\s,;]+", re.sub(r"\s*(\.\.+|-|\N{EN DASH}|\bto\b)\s*", "-", text.strip(" ,;"))):
        match = re.fullmatch(r"(\d)(?:-(\d))?", word)
        if not match or not min(GRADES) <= int(match[1]) <= int(match[2] or match[1]) <= max(GRADES):
            raise InputError(f"{text!r} is not a grade; give 1 to {max(GRADES)}, or several, such as 1-3 or 2,4")
        grades += map(str, range(int(match[1]), int(match[2] or match[1]) + 1))
    return grades
