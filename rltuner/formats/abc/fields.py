"""The values of ABC's fields: lengths, metres, tempos, keys, clefs and the order of parts."""

import re
from fractions import Fraction
from functools import lru_cache

from rltuner.errors import InputError
from rltuner.formats.abc.names import CLEFS
from rltuner.formats.abc.text import plain_text
from rltuner.music.key import LETTER_PITCHES, MODES, Key, name_to_fifths, signature_alters
from rltuner.music.limits import check_bars
from rltuner.music.score import Clef, Signature, Tempo, Time, exact
from rltuner.notation.accidentals import alters_of

ALTERS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_PROPERTY = re.compile(
    r"(clef|middle|transpose|octave|stafflines|staffscale|subname|sname|name|sound|shift|score|instrument|stems?|cue"
    r'|(?<!\S)(?:s?nm|cl|[mto](?==)))\s?=\s?("[^"]*"|\S*)',
    re.IGNORECASE,
)
_SHORT_NAMES = {"t": "transpose", "o": "octave", "nm": "name", "cl": "clef", "shift": "sound", "m": "middle"}
_SHORT_NAMES |= {"snm": "subname", "sname": "subname", "stems": "stem"}
_CLEF = re.compile(r"(?i)(treble|bass|baritone|alto|tenor|perc(?:ussion)?)[1-5]?(?:[+-](?:8|15))?(?![a-z])")
_CLEF_OCTAVES = {"+8": 1, "-8": -1, "+15": 2, "-15": -2}
_KEY = re.compile(r"([A-Ga-g])([#b♯♭]?)\s*([A-Za-z]*)")
_PITCH = re.compile(r"(\^\^|__|[_^=]|)([A-Ga-g])([,']*)")
_MODES = {"m": "minor", "ion": "major", "aeo": "minor"} | {mode[:3]: mode for mode in MODES}


@lru_cache(maxsize=1024)
def note_length(text: str) -> Time:
    """The multiple of the unit that "3", "/", "//" or "3/2" stands for."""
    above, slash, below = text.partition("/")
    halvings = len(slash) + below.count("/")
    divisor = int(below.strip("/")) if below.strip("/") else 2**halvings
    return exact(int(above or 1), max(divisor, 1))


def unit_steps(text: str) -> Time:
    match = re.match(r"(\d{1,3})(?:\s*/\s*(\d{1,3}))?", text)
    if not match or not int(match[1]) or not int(match[2] or 1):
        raise InputError(f"the ABC field L:{text[:20]} is not a note length; write one such as 1/8")
    return exact(16 * int(match[1]), int(match[2] or 1))


def time_signature(text: str) -> str:
    """In the score's spelling. Of two metres side by side, which alternate, the first."""
    if text[:1] in ("C", "c"):
        return "C|" if "|" in text else "C"
    pairs = re.findall(r"(\d{1,3}(?: ?\+ ?\d{1,3})*)\)?\s*/\s*(\d{1,3})", text[:60])
    is_sum = re.search(r"/\s*\d+\s*\+", text[:60])
    return "+".join(f"{beats.replace(' ', '')}/{unit}" for beats, unit in (pairs if is_sum else pairs[:1])) or "none"


def tempo_of(text: str, unit: Time) -> Tempo:
    """The beat may be a sum of lengths, or so many units; a bare number counts quarters."""
    words = " ".join(plain_text(each).strip() for each in re.findall(r'"([^"]*)"', text[:200]))
    beat, _, count = re.sub(r'"[^"]*"', " ", text[:200]).rpartition("=")
    if not (number := re.match(r"\s*(?:ca?\.? ?)?(\d{1,4}(?:\.\d+)?)(?![\d/])", count)):
        return Tempo(0, words=words or plain_text(text[:200]))
    steps: Time = 4
    if lengths := re.findall(r"(\d{1,3})/([1-9]\d{0,2})", beat):
        steps = exact(sum(Fraction(16 * int(above), int(below)) for above, below in lengths))
    elif units := re.fullmatch(r"\s*[CL](\d?)\s*", beat):
        steps = int(units[1] or 1) * unit
    return Tempo(float(float(number[1]) * steps / 4), steps, number[1], words)


def split_properties(text: str) -> tuple[str, dict[str, str]]:
    """A K: or V: field without its clef and its name=value pairs, and those by their full names."""
    pairs = ((name.lower(), value.strip('"')) for name, value in _PROPERTY.findall(text))
    properties = {_SHORT_NAMES.get(name, name): value for name, value in pairs}
    rest = _PROPERTY.sub(" ", text)
    if clef := _CLEF.search(rest):
        properties.setdefault("clef", clef[0])
    return _CLEF.sub(" ", rest).strip(), properties


def clef_of(properties: dict[str, str]) -> Clef | None:
    if not (
        match := re.match(
            r"(?i)(treble|bass|baritone|alto|tenor|perc|none|[GFC])[a-z]*([1-5]?)", properties.get("clef", "")
        )
    ):
        return None
    sign, line = CLEFS[{"g": "treble", "f": "bass", "c": "alto"}.get(match[1].lower(), match[1].lower())]
    clef = Clef(sign, int(match[2] or line), shifts_of(properties)["clef"] // 12)
    if clef.octave or sign not in "GFC" or not (middle := _PITCH.fullmatch(properties.get("middle", ""))):
        return clef
    octaves, steps = divmod(
        7 * (octave_of(middle[2], middle[3]) - 1) + "CDEFGAB".index(middle[2].upper()) - middle_line(clef), 7
    )
    return clef._replace(octave=octaves, is_typed_high=True) if octaves and not steps and abs(octaves) < 4 else clef


def middle_line(clef: Clef) -> int:
    """The note on it, in letters above the C of octave 0."""
    return {"G": 32, "F": 24, "C": 28}[clef.sign] + 2 * (3 - clef.line)


def shifts_of(properties: dict[str, str]) -> dict[str, int]:
    """Semitones from typed to sounding pitch, by cause. Each holds until the same cause is named again."""
    shifts = {}
    if "clef" in properties:
        shifts["clef"] = 12 * next((by for end, by in _CLEF_OCTAVES.items() if properties["clef"].endswith(end)), 0)
    for name, semitones in (("octave", 12), ("transpose", 1)):
        if amount := re.match(r"[+-]?\d{1,2}", properties.get(name, "")):
            shifts[name] = semitones * int(amount[0])
    if len(interval := _PITCH.findall(properties.get("sound", ""))) == 2:
        written, sounding = (
            12 * octave_of(letter, marks) + LETTER_PITCHES[letter.upper()] + ALTERS.get(accidental, 0)
            for accidental, letter, marks in interval
        )
        shifts["transpose"] = sounding - written
    return shifts


def octave_of(letter: str, marks: str) -> int:
    """Counted as MIDI does: middle C is in octave 5."""
    return 5 + letter.islower() + marks.count("'") - marks.count(",")


def signature_of(text: str, current: Signature) -> Signature:
    """From a K: field without its properties. Accidentals after the key change its signature."""
    alters = alters_of(current)
    if text.lower().startswith("none"):
        current, alters, text = Signature(None), signature_alters(0), text[4:]
    elif text.startswith(("HP", "Hp")):
        current, alters, text = Signature(None), signature_alters(2), text[2:]
    elif key := _KEY.match(text):
        mode = _MODES.get(key[3].lower()[:3])
        fifths = name_to_fifths(key[1], key[2]) + Key.parse(f"C {mode or ''}").fifths
        current, alters = (
            Signature(fifths, mode or "major", bool(mode)),
            signature_alters(0 if "exp" in text.lower() else fifths),
        )
    alters |= {letter.upper(): ALTERS[sign] for sign, letter, _ in _PITCH.findall(text) if sign}
    usual = signature_alters(current.fifths or 0)
    return current._replace(extras=tuple(each for each in alters.items() if each[1] != usual[each[0]]))


def part_order(text: str) -> str:
    """A header's P: spelled out: "A(BC)2" is "ABCBC". Empty where it is a remark instead."""
    if not re.fullmatch(r"[A-Z\d(). ]{1,500}", text):
        return ""
    groups: list[list[str]] = [[]]
    length = 0  # added by the numbers
    for token in re.findall(r"[A-Z()]|\d{1,3}", text):
        if token == "(":
            groups.append([])
        elif token == ")" and len(groups) > 1:
            inner = "".join(groups.pop())
            groups[-1].append(inner)
        elif token.isdigit() and groups[-1]:
            check_bars(length := length + len(groups[-1][-1]) * (int(token) - 1))
            groups[-1][-1] *= int(token)
        elif token.isalpha():
            groups[-1].append(token)
    return "".join(part for group in groups for part in group)
