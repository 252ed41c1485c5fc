"""A score: what is written, exactly. Readers fill one in, and writers print it.

Times are in steps, which are sixteenths, and are exact: a whole number or a `Fraction`. Inside a bar they count from
its bar line. Repeats are not written out. Where MusicXML has a name for something, that name is used.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from rltuner.music.meter import Meter
from rltuner.music.signs import Signs

Time = int | Fraction
MELODY = "melody"
# Every tuplet that a score may really hold divides this. Other fractions are rounded, or sums of them would grow.
_RESOLUTION = 2**8 * 3**3 * 5**2 * 7 * 11 * 13 * 17 * 19 * 23
_ROUNDED_TO = 192


def exact(numerator: Time, denominator: Time = 1) -> Time:
    """The quotient, as an `int` where it is whole, since those are far quicker."""
    time = Fraction(numerator, denominator)
    if _RESOLUTION % time.denominator:
        time = Fraction(round(time * _ROUNDED_TO) or (time > 0), _ROUNDED_TO)
    return time.numerator if time.denominator == 1 else time


def nearest_step(time: Time | float) -> int:
    return int((2 * time + 1) // 2)


class Head(NamedTuple):
    """One pitch of a note or a chord."""

    pitch: int  # as it sounds; for a drum, General MIDI's sound
    letter: str  # the letter, alteration and octave are as written
    alter: int
    octave: int
    tied_on: bool = False
    tied_back: bool = False
    accidental: bool = False  # printed even where it is not needed
    shape: str = ""


class Tuplet(NamedTuple):
    """`actual` notes take the time of `normal`."""

    actual: int
    normal: int
    starts: bool = False
    stops: bool = False
    is_shown: bool = True


class Syllable(NamedTuple):
    verse: int  # from 1
    text: str  # two syllables on one note have ELISION between them
    syllabic: str = "single"  # or its place in a word: begin, middle or end
    extends: bool = False  # a line shows that it is held over the following notes

    @property
    def goes_on(self) -> bool:
        return self.syllabic in ("begin", "middle")


ELISION = "\N{UNDERTIE}"


def syllabic(continues: bool, goes_on: bool) -> str:
    return ("middle" if goes_on else "end") if continues else "begin" if goes_on else "single"


@dataclass(slots=True)
class WrittenNote:
    """A note, a chord, or with no heads a rest."""

    start: Time
    length: Time  # 0 for a grace note
    value: Time  # as it looks, with its dots; 0 for a rest that fills its bar
    heads: tuple[Head, ...] = ()
    tuplet: Tuplet | None = None
    grace: str = ""  # "plain" or "slash"
    beamed_back: bool = False
    stem: str = ""  # "up", "down" or "none", where it was chosen
    slurs_on: tuple[int, ...] = ()  # each slur of a score has a number of its own
    slurs_off: tuple[int, ...] = ()
    decorations: tuple[str, ...] = ()  # articulations, ornaments and fermatas, by their names in ABC
    syllables: tuple[Syllable, ...] = ()
    kind: str = ""  # "cue", "slash" or "drum": none of these is part of a melody
    is_hidden: bool = False
    is_small: bool = False
    staff_shift: int = 0  # how many staves lower it is printed
    velocity: int = 0  # from MIDI; 0 leaves it to the dynamics
    markup: tuple[str, ...] = ()  # MusicXML's other notations, as they were read

    @property
    def end(self) -> Time:
        return self.start + self.length


class ChordSymbol(NamedTuple):
    start: Time
    symbol: str  # at written pitch
    typed: str = ""  # what stood between the quotes in ABC
    is_alternative: bool = False  # printed beside the one that is played
    markup: str = ""  # MusicXML's diagram for a guitar, as it was read


class Mark(NamedTuple):
    """Something over or under the staff.

    Kinds: "words", "label", "dynamics", "wedge" (its text is crescendo, diminuendo or stop), "segno", "coda",
    "decoration" (on a bar line), "sound" (only `signs`), "markup" (other MusicXML) and "directive" (ABC's).
    """

    start: Time
    kind: str
    text: str = ""
    place: str = ""  # "above" or "below"; ABC also has its own
    signs: Signs | None = None  # what it means for the order of the bars, at a bar line near it
    style: str = ""  # "italic", "bold" or both
    number: int = 0  # tells apart wedges that overlap


class Signature(NamedTuple):
    """A key signature, as written."""

    fifths: int | None  # None where the file says that there is none
    mode: str = ""
    is_stated: bool = False  # notation programs write "major" when nobody chose
    extras: tuple[tuple[str, int], ...] = ()  # letters with an alteration other than the fifths give


class Clef(NamedTuple):
    sign: str
    line: int = 0
    octave: int = 0  # how many octaves higher the notes sound than they look
    is_typed_high: bool = False  # ABC's `middle=`: the octaves are in the typing, and are not meant to be heard


class TimeSignature(NamedTuple):
    """How the bar's metre is printed."""

    text: str  # such as "3/4", "C", "C|", "2+3/8", "2/4+3/8" or "none"
    is_shown: bool = True


class Transposition(NamedTuple):
    semitones: int  # from written to sounding


class Tempo(NamedTuple):
    qpm: float  # 0 where there are only words
    beat: Time = 0  # the metronome mark's note, or 0 where none is printed
    per_minute: str = ""
    words: str = ""


class Swing(NamedTuple):
    steps: int  # the length of the notes that are played long-short; 0 for straight
    first: int = 2
    second: int = 1


class Markup(NamedTuple):
    """One of MusicXML's other attributes, as it was read."""

    text: str


Setting = Signature | Clef | TimeSignature | Transposition | Tempo | Swing | Markup
TREBLE, ALTO_CLEF, BASS_CLEF = Clef("G", 2), Clef("C", 3), Clef("F", 4)


@dataclass(slots=True)
class Bar:
    """One staff from a bar line to the next."""

    meter: Meter | None = None
    length: Time = 0
    layers: dict[int, list[WrittenNote]] = field(default_factory=dict)  # the voices that share the staff, from 0
    chords: list[ChordSymbol] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    settings: list[tuple[Time, Setting]] = field(default_factory=list)
    signs: list[tuple[Time, Signs]] = field(default_factory=list)  # repeats and endings: exactly there, even in mid-bar
    opening: str = ""  # the styles of its bar lines, apart from repeat signs
    closing: str = ""
    number: str = ""  # the file's own, if it has one
    is_counted: bool = True  # as the file says
    starts_line: bool = False

    def notes(self) -> Iterator[WrittenNote]:
        return itertools.chain.from_iterable(self.layers.values())


@dataclass
class Staff:
    """A staff of MusicXML, a voice of ABC, or a track of MIDI. Each has its own bars, as in ABC."""

    bars: list[Bar] = field(default_factory=list)
    name: str = ""
    short_name: str = ""
    program: int = 0
    join: str = ""  # to the one above: "shared" for the same five lines, "brace" for the same instrument
    group: int = 0  # staves with the same number, other than 0, are bracketed
    is_drums: bool = False
    has_own_repeats: bool = False
    shows_name: bool = True
    place: str = ""  # where it is in its file, such as "voice 2"
    # Which of the tune's lines it holds, "melody" or a voice, each with its layer if it keeps to one.
    lines: dict[str, int | None] = field(default_factory=dict)

    @property
    def length(self) -> Time:
        return sum(bar.length for bar in self.bars)

    def timed_bars(self) -> Iterator[tuple[Time, Bar]]:
        return zip(itertools.accumulate((bar.length for bar in self.bars), initial=0), self.bars)

    def notes(self) -> Iterator[WrittenNote]:
        return (note for bar in self.bars for note in bar.notes())


class Credit(NamedTuple):
    """A line of text about the piece."""

    role: str  # title, rights, source, transcriber, one of NOT_PEOPLE, or a person's, such as composer or lyricist
    text: str


# "words" are further verses, and "text" is anything else that is printed. The second row are fields of ABC.
NOT_PEOPLE = (
    *("subtitle", "work", "work number", "movement number", "words", "text"),
    *("origin", "area", "rhythm", "book", "discography", "file", "group", "history", "notes"),
)


@dataclass
class Score:
    staves: list[Staff] = field(default_factory=list)
    credits: list[Credit] = field(default_factory=list)
    format: str = ""  # that it was read from: "abc", "musicxml" or "midi"
    part_order: str = ""  # ABC's `P:AABA`, spelled out
    remarks: str = ""  # of our own scores; see formats/remarks.py
    changes: list[str] = field(default_factory=list)  # what of its file it does not hold
    # What only its own format can use.
    abc_unit: Time = 2
    abc_directives: list[str] = field(default_factory=list)
    page_markup: list[str] = field(default_factory=list)  # MusicXML's page size, and the text placed on the page

    @property
    def title(self) -> str:
        return next((text for wanted in ("title", "work") for role, text in self.credits if role == wanted), "")

    @property
    def melody_index(self) -> int:
        return next((index for index, staff in enumerate(self.staves) if MELODY in staff.lines), 0)
