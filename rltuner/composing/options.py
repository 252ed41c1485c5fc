"""The options of a request that are typed as text, and those that have nothing to act on."""

import re

from rltuner.errors import InputError, unknown, warn
from rltuner.music.chart import labelled_passages
from rltuner.music.form import is_chorus, parse_form
from rltuner.music.key import parse_pitch
from rltuner.settings.composing import Request

_LONGEST_NOTE_STEPS = 128
_NARROW_SEMITONES = 14
_LENGTHS = {"sixteenth": 1, "eighth": 2, "quarter": 4, "half": 8, "whole": 16}
_LENGTHS |= {"semiquaver": 1, "quaver": 2, "crotchet": 4, "minim": 8, "semibreve": 16, "16th": 1, "8th": 2, "halve": 8}
_LENGTH_WORD = re.compile(r"(?P<before>dotted[\s_-]*)?(?P<name>[^\s,;.+&\[\]()'\"_-]+)(?P<after>\.)?(?:[\s_-]notes?)?")


def parse_range(text: str) -> tuple[int, int]:
    words = re.findall(r"[A-Ga-g][#b♯♭]?\d|\d+", text)
    if len(words) != 2:
        raise InputError(f'{text!r} is not a range; write the lowest and the highest note, such as "C4-G5"')
    low, high = map(parse_pitch, words)
    if low > high:
        raise InputError(f"the range {text} has no pitch in it; write the lowest note first")
    return low, high


def is_narrow(text: str | None) -> bool:
    """Whether a range is a hand's position or a pupil's few notes."""
    low, high = parse_range(text) if text else (0, 127)
    return high - low <= _NARROW_SEMITONES


def is_exercise(request: Request) -> bool:
    return request.lengths is not None or request.max_leap is not None or is_narrow(request.range)


def is_a_song(request: Request, has_primer: bool) -> bool:
    """Whether it has words, a chorus or a chart in sections."""
    has_chorus = request.form is not None and any(map(is_chorus, parse_form(request.form)))
    return request.has_words or (not has_primer and (has_chorus or len(labelled_passages(request.chords or "")) > 1))


def parse_lengths(text: str) -> tuple[int, ...]:
    """Steps, from "4,8", "quarter, dotted half" or "1/4 1/2"."""
    mend = 'list sixteenths or names, such as "4,8" or "quarter,dotted-half"'
    if re.search(r"\d\.\d|(?<![a-z])-\s*\d", text):
        raise InputError(f"{text!r} are not note lengths; {mend}")
    lengths = set()
    for word in _LENGTH_WORD.finditer(re.sub(r"\b(and|or)\b", ",", text.lower())):
        steps = _plain_length(word["name"]) * (1.5 if word["before"] or word["after"] else 1)
        if not (steps == int(steps) and 1 <= steps <= _LONGEST_NOTE_STEPS):
            raise InputError(f"a note cannot last {word[0]!r}, only 1 to {_LONGEST_NOTE_STEPS} sixteenths; {mend}")
        lengths.add(int(steps))
    if not lengths:
        raise InputError(f"no note lengths were given; {mend}")
    return tuple(sorted(lengths))


def _plain_length(name: str) -> float:
    if match := re.fullmatch(r"([0-9]{1,4})(?:/([1-9][0-9]?))?", name):
        return 16 * int(match[1]) / int(match[2]) if match[2] else int(match[1])
    if name.removesuffix("s") not in _LENGTHS:
        raise unknown("note length", name, list(_LENGTHS)[:-1])
    return _LENGTHS[name.removesuffix("s")]


def check_options(request: Request, has_primer: bool) -> None:
    needing = ("keep_bars", "keep_notes", "keep_rhythm", "vary", "continuation_only", "part")
    asked = [
        name for name in needing if getattr(request, name) not in (None, "") and getattr(request, name) is not False
    ]
    if asked and not has_primer:
        raise InputError(f"--{asked[0].replace('_', '-')} is about a primer; give one with --primer")
    if has_primer and request.has_words:
        raise InputError("--lyrics and --hymn-meter write a tune of their own; leave out --primer")
    if request.continuation_only and request.reworks:
        warn("--continuation-only is ignored, since the primer is reworked and not continued")
    if request.continuation_only and request.loop and not request.reworks:
        warn("with --continuation-only, --loop still leads back to the primer's start, which is left out")
    if request.density not in (None, "normal") and request.keep_rhythm:
        warn("--density is ignored, since --keep-rhythm decides where the notes fall")
    elif request.density not in (None, "normal") and request.lengths and len(parse_lengths(request.lengths)) == 1:
        warn("--density is ignored, since --lengths allows only one length")
