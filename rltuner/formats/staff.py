"""Music as it is written, before repeats are played: what the ABC and MusicXML parsers fill in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.formats.arrangement import Part, Symbol
from rltuner.formats.bars import Signs
from rltuner.music.chords import Chord, chord_from_kind
from rltuner.music.key import Key
from rltuner.music.meter import Meter

SLACK = 0.1  # of a step: programs round triplets to their own divisions, and some end notes a tick early


class Written(NamedTuple):
    start: float  # steps from the bar line
    end: float
    pitch: int
    voice: int = 0
    tied_on: bool = False
    tied_back: bool = False  # says so itself, so the tie may come from another voice
    line: int | None = None  # in ABC, its place on the staff
    has_accidental: bool = False  # without one, a note takes the pitch of a tie on its line


@dataclass
class Bar:
    """Offsets are in steps from the bar line; any past the bar's end stands for its end."""

    meter: Meter | None = None
    length: float = 0.0
    notes: list[Written] = field(default_factory=list)
    chords: list[Symbol] = field(default_factory=list)
    signs: list[tuple[float, Signs]] = field(default_factory=list)  # exactly there, even in mid-bar
    directions: list[tuple[float, Signs]] = field(default_factory=list)  # over a note; they mean a near bar line


@dataclass
class Staff:
    part: Part
    bars: list[Bar] = field(default_factory=list)

    @property
    def length(self) -> float:
        return sum(bar.length for bar in self.bars)


def sounding_fifths(fifths: int, semitones: int) -> int:
    """The signature that is heard where the written one sounds `semitones` higher."""
    return (fifths + 7 * semitones + 5) % 12 - 5 if semitones % 12 or abs(fifths) > 7 else fifths


def sounding_symbol(chord: Chord, fifths: int, semitones: int) -> str:
    """A chord symbol of a transposing part, whose written signature is `fifths`, as it is heard."""
    if not semitones % 12 or not chord.tones:
        return chord.symbol
    key = Key(sounding_fifths(fifths, semitones))
    bass = key.note_name(chord.bass + semitones) if chord.bass_name else ""
    moved = chord_from_kind(key.note_name(chord.root + semitones), chord.kind, chord.degrees, bass)
    return (moved or chord).symbol


def counted(count: int, noun: str, what: str) -> list[str]:
    """A line for `changes`, or none for a count of 0."""
    return [f"{count} {noun}{'s' * (count > 1)} {what}"] if count else []


def summed_meter(pairs: list[tuple[str, str]]) -> Meter | None:
    """The metre of (beats, unit) pairs that add up: ("2", "4") and ("2+1", "8") make 7/8."""
    if not pairs or not all(int(unit) > 0 for _, unit in pairs):
        return None
    finest = max(int(unit) for _, unit in pairs)
    beats = sum(sum(map(int, count.split("+"))) * finest // int(unit) for count, unit in pairs)
    return Meter.fitting(beats, finest)
