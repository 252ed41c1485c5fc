"""A chord's tones, and their two standard names: MusicXML's kind with degrees, and the usual suffix."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rltuner.music.key import MODES


class Tone(NamedTuple):
    """A degree above the root, and its semitones from the major scale's: the minor seventh is (7, -1)."""

    degree: int
    alter: int = 0

    @property
    def semitones(self) -> int:
        octaves, index = divmod(self.degree - 1, 7)
        return 12 * octaves + MODES["major"][index] + self.alter

    @property
    def fifths(self) -> int:
        """How far it lies from the root on the line of fifths, which gives its spelling."""
        return (0, 2, 4, -1, 1, 3, 5)[(self.degree - 1) % 7] + 7 * self.alter

    def __str__(self) -> str:
        return "#" * self.alter + "b" * -self.alter + str(self.degree)


class Degree(NamedTuple):
    """MusicXML's `<degree>`. An added tone's `alter` counts from a dominant chord's, any other from the kind's own."""

    value: int
    alter: int
    type: str  # add, alter or subtract


def _tones(text: str) -> frozenset[Tone]:
    return frozenset(Tone(int(word.lstrip("b#")), word.count("#") - word.count("b")) for word in text.split())


# Each kind's suffix and tones. Of two that are as near to a chord, the earlier names it.
_NAMED = {
    "suspended-fourth": ("sus4", "1 4 5"),
    "suspended-second": ("sus2", "1 2 5"),
    "dominant": ("7", "1 3 5 b7"),
    "major-seventh": ("maj7", "1 3 5 7"),
    "minor-seventh": ("m7", "1 b3 5 b7"),
    "half-diminished": ("m7b5", "1 b3 b5 b7"),
    "diminished-seventh": ("dim7", "1 b3 b5 bb7"),
    "augmented-seventh": ("aug7", "1 3 #5 b7"),
    "major-minor": ("mmaj7", "1 b3 5 7"),
    "major-sixth": ("6", "1 3 5 6"),
    "minor-sixth": ("m6", "1 b3 5 6"),
    "major": ("", "1 3 5"),
    "minor": ("m", "1 b3 5"),
    "diminished": ("dim", "1 b3 b5"),
    "augmented": ("aug", "1 3 #5"),
    "dominant-ninth": ("9", "1 3 5 b7 9"),
    "major-ninth": ("maj9", "1 3 5 7 9"),
    "minor-ninth": ("m9", "1 b3 5 b7 9"),
    "dominant-11th": ("11", "1 3 5 b7 9 11"),
    "major-11th": ("maj11", "1 3 5 7 9 11"),
    "minor-11th": ("m11", "1 b3 5 b7 9 11"),
    "dominant-13th": ("13", "1 3 5 b7 9 13"),
    "major-13th": ("maj13", "1 3 5 7 9 13"),
    "minor-13th": ("m13", "1 b3 5 b7 9 11 13"),
    "power": ("5", "1 5"),
}
# Read, but never written: classical names, and those of programs that stray from the standard.
_ALSO_READ = {
    "Neapolitan": "1 3 5",
    "Italian": "1 3 b7",
    "French": "1 3 b5 b7",
    "German": "1 3 5 b7",
    "Tristan": "1 b3 b5 b7",
    "pedal": "1",
    "dominant-seventh": "1 3 5 b7",
    "half-diminished-seventh": "1 b3 b5 b7",
    "minor-major": "1 b3 5 7",
    "minor-major-seventh": "1 b3 5 7",
    "augmented-ninth": "1 3 #5 b7 9",
    "augmented-major-seventh": "1 3 #5 7",
    "suspended-fourth-seventh": "1 4 5 b7",
}
KINDS = {kind: _tones(text) for kind, text in ({k: text for k, (_, text) in _NAMED.items()} | _ALSO_READ).items()}
_SUSPENDED = {_tones("b7"): "7", _tones("b7 9"): "9", _tones("b7 9 13"): "13", _tones("7"): "maj7", _tones("6"): "6"}


def quality_of(tones: frozenset[Tone]) -> str:
    if Tone(3) in tones:
        return "augmented" if Tone(5, 1) in tones and Tone(5) not in tones else "major"
    if Tone(3, -1) in tones:
        return "diminished" if Tone(5, -1) in tones and Tone(5) not in tones else "minor"
    return "suspended" if tones & {Tone(2), Tone(4)} else "power" if tones else "none"


def changed(tones: frozenset[Tone], degrees: Iterable[Degree]) -> frozenset[Tone]:
    result = set(tones)
    for value, alter, how in degrees:
        if value not in (1, 2, 3, 4, 5, 6, 7, 9, 11, 13) or abs(alter) > 2:
            continue
        own = next((tone for tone in sorted(tones) if tone.degree == value), None)
        if how == "subtract":
            result.discard(own or Tone(value))
        elif how == "alter" and own:
            result.discard(own)
            # Some programs restate the flat fifth that a diminished kind already has.
            result.add(Tone(value, own.alter if value == 5 and own.alter == alter else own.alter + alter))
        else:
            # Programs disagree on whether the minor seventh is 0 or -1.
            result.add(Tone(value, max(alter - 1, -1) if value == 7 and alter > -2 else alter))
    return frozenset(result)


@lru_cache(maxsize=1024)
def classify(tones: frozenset[Tone]) -> tuple[str, tuple[Degree, ...]]:
    """The kind that needs the fewest degrees to become these tones, and those degrees."""
    if not tones:
        return "none", ()

    def cost(named: tuple[str, tuple[Degree, ...]]) -> float:
        # A sus chord is not named as a chord without its third, and 9#5 is not named as aug7 with a ninth.
        return sum(
            2.5 if how == "subtract" or value == 3 else 0.9 if (value, how) == (5, "alter") else 1
            for value, _, how in named[1]
        )

    return min(((kind, _degrees(KINDS[kind], tones)) for kind in _NAMED), key=cost)


def kind_and_degrees(tones: frozenset[Tone]) -> tuple[str, tuple[Degree, ...]]:
    """As `classify`, but with the seventh in the kind: programs disagree on what an added one is."""
    kind, degrees = classify(tones)
    for seventh in ("dominant", "major-seventh") if any(degree.value == 7 for degree in degrees) else ():
        if max(KINDS[seventh]) in tones:
            return seventh, _degrees(KINDS[seventh], tones)
    return kind, degrees


def _degrees(base: frozenset[Tone], tones: frozenset[Tone]) -> tuple[Degree, ...]:
    extra, degrees = sorted(tones - base), []
    for missing in sorted(base - tones):
        stand_in = next((tone for tone in extra if tone.degree == missing.degree), None)
        if stand_in and missing.degree not in (3, 7) and not missing.alter:
            extra.remove(stand_in)
            degrees.append(Degree(missing.degree, stand_in.alter, "alter"))
        else:
            degrees.append(Degree(missing.degree, 0, "subtract"))
    added = [Degree(degree, alter + (degree == 7 and alter > -2), "add") for degree, alter in extra]
    return (*degrees, *added)


def kind_suffix(kind: str) -> str:
    return _NAMED[kind][0]


def suffix_of(tones: frozenset[Tone]) -> str:
    if not tones:
        return ""
    kind = classify(tones)[0]
    name, base = _NAMED[kind][0], KINDS[kind]
    if kind.startswith("suspended"):
        stack = max((stack for stack in _SUSPENDED if stack <= tones), key=len, default=frozenset())
        name, base = _SUSPENDED.get(stack, "") + name, base | stack
    elif kind.endswith("sixth") and Tone(9) in tones:
        name, base = name + "9", base | {Tone(9)}
    elif kind == "augmented-seventh":
        name, base = "7", KINDS["dominant"]
    if tones == _tones("1 3 #5 b7 b9 #9"):
        return "7alt"
    altered = {tone.degree for tone in base - tones if not tone.alter} & {tone.degree for tone in tones - base} - {3, 7}
    words = [f"no{tone.degree}" for tone in sorted(base - tones) if tone.degree not in altered]
    for tone in sorted(tones - base):
        replaces_or_extends = tone.degree in altered or (tone.degree > 7 and Tone(tone.degree) not in tones)
        if tone.degree == 7:
            words.append({0: "add#7", -1: "add7"}.get(tone.alter, f"add{tone}"))
        elif tone.alter and replaces_or_extends and (name or words or tone.degree == 5):
            words.append(str(tone))
        else:
            words.append(f"add{tone}")
    return name + "".join(words)
