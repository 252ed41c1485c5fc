"""Chord symbols: the one grammar that charts, readers and writers share.

A symbol is a root, a quality, an extension, any changes, and a bass: `F#`, `m`, `7`, `(b5)`, `/A`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rltuner.errors import InputError
from rltuner.music import chord_kinds
from rltuner.music.chord_kinds import Degree, Tone
from rltuner.music.events import Array
from rltuner.music.key import NOTE_NAME, name_to_semitones, plain_name

MAX_SYMBOL_CHARACTERS = 40
_NO_CHORD = re.compile(r"\(?(n\.? ?c\.?|no chord|tacet)\)?", re.IGNORECASE)
_SYMBOL = re.compile(rf"{NOTE_NAME}(.*?)(?:/{NOTE_NAME})?")
_SIGNS = str.maketrans("♭♯△∆^º˚Ø⌀−–＋", "b#ΔΔΔ°°øø--+")  # noqa: RUF001
# Only M and m differ by case.
_MAJOR = r"(?i:major|maj|ma(?!dd|lt|ug))|M(?![iI])|Δ|j"
_HEAD = re.compile(
    rf"(?:(?P<minor>(?i:minor|min|mi)|(?!{_MAJOR})m|-)|(?P<dim>(?i:dim)|°|o(?!mit))|(?P<half>ø)|(?P<aug>(?i:aug)|\+))?"
    rf"(?:[/(]?(?P<major>{_MAJOR})|(?i:dom))?(?P<number>6/?9|13|11|[245679])?"
)
_CHANGE = re.compile(
    rf"[(),/ ]+|(?P<major>{_MAJOR})(?P<top>7|9|11|13)|(?i:sus)(?P<sus>24|[24]|)|(?P<alt>(?i:alt)\.?)"
    r"|(?i:no|omit)(?P<omit>[1359]|11)(?:rd|th)?"
    r"|(?P<add>(?i:add) ?)?(?P<sign>bb|##|[b#+-]|)(?P<degree>13|11|[2-79])|(?P<aug>(?i:aug)|\+)"
)
_ALTERS = {"": 0, "b": -1, "-": -1, "#": 1, "+": 1, "bb": -2, "##": 2}
_ALTERED = {Tone(5, 1), Tone(7, -1), Tone(9, -1), Tone(9, 1)}


@dataclass(frozen=True)
class Chord:
    symbol: str  # as it was written
    root: int
    intervals: tuple[int, ...]  # semitones above the root, within the octave; none for N.C.
    bass: int
    tones: frozenset[Tone] = field(default=frozenset(), repr=False, compare=False)
    root_name: str = field(default="", repr=False, compare=False)
    bass_name: str = field(default="", repr=False, compare=False)  # only after a slash

    @property
    def pitch_classes(self) -> list[int]:
        return [(self.root + interval) % 12 for interval in self.intervals]

    @property
    def quality(self) -> str:
        """Its triad: major, minor, diminished, augmented, suspended, power or none."""
        return chord_kinds.quality_of(self.tones)

    @property
    def kind(self) -> str:
        """The nearest of MusicXML's kinds. `degrees` are what it has beyond that."""
        return chord_kinds.kind_and_degrees(self.tones)[0]

    @property
    def degrees(self) -> tuple[Degree, ...]:
        return chord_kinds.kind_and_degrees(self.tones)[1]

    @property
    def suffix(self) -> str:
        """The usual ASCII spelling of all between the root and the bass."""
        return chord_kinds.suffix_of(self.tones)

    @property
    def printed_suffix(self) -> str:
        """All between the root and the bass, as it was written."""
        match = _SYMBOL.fullmatch(self.symbol)
        return match[3].strip() if match and self.tones else ""

    @property
    def plain(self) -> str:
        """The usual ASCII spelling: `B♭Δ` is `Bbmaj7`."""
        return joined(self.root_name, self.suffix, self.bass_name) if self.tones else self.symbol

    def __str__(self) -> str:
        return self.symbol


NO_CHORD = Chord("N.C.", 0, (), 0)


@lru_cache(maxsize=4096)
def chord_or_none(symbol: str) -> Chord | None:
    """The chord that a symbol names, NO_CHORD for "N.C.", and None for any other text."""
    symbol = symbol.strip()
    if len(symbol) > MAX_SYMBOL_CHARACTERS:
        return None
    if _NO_CHORD.fullmatch(symbol):
        return NO_CHORD
    if symbol.startswith("(") and symbol.endswith(")"):  # an optional chord
        symbol = symbol[1:-1]
    match = _SYMBOL.fullmatch(symbol)
    if not match or not (tones := suffix_tones(match[3])):
        return None
    root_name = plain_name(match[1], match[2])
    root = name_to_semitones(match[1], match[2]) % 12
    bass, bass_name = root, ""
    if match[4]:
        bass, bass_name = name_to_semitones(match[4], match[5]) % 12, plain_name(match[4], match[5])
    intervals = tuple(sorted({tone.semitones % 12 for tone in tones}))
    return Chord(symbol[0].upper() + symbol[1:], root, intervals, bass, tones, root_name, bass_name)


def parse_chord(symbol: "str | Chord") -> Chord:
    if isinstance(symbol, Chord):
        return symbol
    if chord := chord_or_none(str(symbol)):
        return chord
    shown = str(symbol)[:MAX_SYMBOL_CHARACTERS]
    if match := _SYMBOL.fullmatch(shown):
        raise InputError(
            f"unknown kind of chord in {shown!r}: after the root write a quality, an extension and any changes, "
            f"such as {', '.join(match[1].upper() + match[2] + each for each in ('m', 'maj7', '7sus4', '7(b9)'))}"
        )
    raise InputError(f'{shown!r} is not a chord; start with a root from A to G, as in "Am F C G7"')


def chord_from_kind(
    root: str, kind: str, degrees: Iterable[tuple[int, int, str]] = (), bass: str = "", text: str = ""
) -> Chord | None:
    """From MusicXML's `<harmony>`; None where it names no chord.

    `root` and `bass` are names such as "Bb", and `degrees` are (value, alter, type). `text`, the kind as printed,
    is kept as the spelling where it names the same tones, and decides them where the kind is "other" or unknown.
    """
    if kind == "none":
        return NO_CHORD
    printed = chord_or_none(joined(root, text, bass)) if text else None
    base = chord_kinds.KINDS.get(kind) or (printed.tones if printed else None) or suffix_tones(kind)
    if not base:
        return None
    tones = chord_kinds.changed(base, [Degree(*degree) for degree in degrees])
    if printed and printed.tones == tones:
        return printed
    return chord_or_none(joined(root, chord_kinds.suffix_of(tones), bass))


def joined(root: str, suffix: str, bass: str) -> str:
    # A flat or sharp straight after the root would be read as the root's own.
    return root + (f"({suffix})" if suffix.startswith(("b", "#")) else suffix) + (f"/{bass}" if bass else "")


def suffix_tones(suffix: str) -> frozenset[Tone] | None:
    """The tones that the text after a root asks for; None where it is no chord's."""
    text = suffix.translate(_SIGNS).strip()
    head = _HEAD.match(text)
    assert head  # every part of it is optional
    tones, place = _head_tones(head), head.end()
    while place < len(text):
        if not (change := _CHANGE.match(text, place)):
            return None
        _apply(change, tones)
        place = change.end()
    return None if text.endswith("/") else frozenset(tones)


def _head_tones(head: re.Match[str]) -> set[Tone]:
    number, lowered = head["number"] or "", bool(head["dim"] or head["half"])
    third = Tone(3, -1 if head["minor"] or lowered else 0)
    tones = {Tone(1), third, Tone(5, -1 if lowered else 1 if head["aug"] else 0)}
    if not number and (head["half"] or head["major"] == "Δ" or (head["major"] and head["minor"])):
        number = "7"
    if number in ("7", "9", "11", "13"):
        tones |= _stack(int(number), 0 if head["major"] else -2 if head["dim"] else -1, third.alter < 0)
    elif number.startswith("6"):
        tones |= {Tone(6), Tone(9)} if number.endswith("9") else {Tone(6)}
    elif number == "2" or (number == "4" and head["minor"]):
        tones.add(Tone(9 if number == "2" else 11))
    elif number == "4":
        tones = tones - {third} | {Tone(4)}
    elif number == "5" and head[0] == "5":
        tones.remove(third)
    return tones


def _stack(top: int, seventh: int, is_minor: bool) -> set[Tone]:
    """The thirds from the seventh up. Players leave the eleventh out of a thirteenth with a major third."""
    upper = [degree for degree in range(9, top + 1, 2) if degree != 11 or top == 11 or is_minor]
    return {Tone(7, seventh), *map(Tone, upper)}


def _apply(change: re.Match[str], tones: set[Tone]) -> None:
    def drop(degree: int) -> None:
        tones.difference_update([tone for tone in tones if tone.degree == degree])

    if change["major"]:
        drop(7)
        tones |= _stack(int(change["top"]), 0, Tone(3, -1) in tones)
    elif change["sus"] is not None:
        drop(3)
        tones |= {Tone(int(digit)) for digit in change["sus"] or "4"}
    elif change["alt"]:
        drop(5)
        drop(9)
        tones |= _ALTERED
    elif change["omit"]:
        drop(int(change["omit"]))
    elif change["aug"]:
        drop(5)
        tones.add(Tone(5, 1))
    elif change["degree"]:
        degree, alter = int(change["degree"]), _ALTERS[change["sign"]]
        if alter and not change["add"]:
            tones.discard(Tone(degree))
        if degree == 7:  # a bare seventh is the minor one
            alter = 0 if alter > 0 else alter or -1
        if degree == 9 and not change["add"] and not alter and change.string[: change.start()].startswith("sus"):
            tones.add(Tone(7, -1))  # sus9 is 9sus4
        tones.add(Tone(degree, alter))


def parse_chords(chords: str | Iterable[str | Chord]) -> tuple[Chord, ...]:
    """Read a list of chords, "Am F C G", also with bar lines, commas or dashes between them."""
    text = chords if isinstance(chords, str) else " ".join(str(chord).replace(" ", "") for chord in chords)
    words = re.findall(r"(?:\([^()|]{0,30}\)|[^\s|,;–—])+", re.sub(r"(?<!\S)-|-(?=[A-G])", " ", text))
    if not words:
        raise InputError('no chords were given; write one a bar, such as "Am F C G7"')
    return tuple(map(parse_chord, words))


def chord_tones(chords: tuple[Chord, ...], tonic: int, bar_steps: int, steps: int) -> Array:
    """[steps, 12]: whether each semitone above the tonic is in that step's chord. All of them fit N.C."""
    table = np.zeros((len(chords), 12), dtype=bool)
    for row, chord in zip(table, chords):
        row[[(tone - tonic) % 12 for tone in chord.pitch_classes or range(12)]] = True
    return table[np.arange(steps) // bar_steps % len(chords)]
