"""What a tune is picked from: all parts of a piece as they sound, timed in steps but not yet on the grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.score import Score, Syllable
from rltuner.music.source import Played
from rltuner.notation.form import Section
from rltuner.notation.timeline import Course


class Symbol(NamedTuple):
    """A chord symbol. It lasts until the next one; "N.C." is no chord."""

    start: float
    text: str


class StatedKey(NamedTuple):
    """What a file says of its key, from one time on."""

    start: float
    signature: int  # sharps, or flats if negative
    key: Key | None = None  # where it names the tonic and the mode outright
    likely_mode: str | None = None  # "major" or "minor", where that may be a default or stand for a church mode


@dataclass
class Part:
    name: str
    notes: list[Played] = field(default_factory=list)
    place: str = ""  # where it is in the file, such as "track 2, channel 1"
    sung: float = 0.0  # the share of its notes with a syllable
    words: list[tuple[float, Syllable]] = field(default_factory=list)  # the first verse
    grace_notes: int = 0
    program: int = 0
    changes: list[str] = field(default_factory=list)  # which of its notes are not played; told if it is chosen
    name_is_title: bool = False  # a MIDI file's first track is named for the piece, though some name it for the part
    typed_above: int = 0  # semitones by which ABC's `middle=` has it typed over its staff
    is_filler: bool = False  # a voice that is unseen for most of the piece, and only lends notes to another's staff
    prints_all_rests: bool = False  # each of its voices does, so one that has no note is silent and not in unison
    is_accompaniment: bool = False  # our own playing of the chord symbols
    index: int = 0  # of its staff in the score, or of its track
    channels: Sequence[int] = ()


@dataclass
class Recording:
    """What a MIDI file says of its beat, besides its pitched notes."""

    drums: list[Played] = field(default_factory=list)  # pitches are General MIDI's drum sounds
    pedals: list[float] = field(default_factory=list)  # where the sustain pedal goes down
    tempos: list[tuple[float, float]] = field(default_factory=list)  # from each step, quarters a minute
    # The same moments as steps and as the file's ticks. Between and beyond them, time runs evenly.
    steps: Sequence[float] = ()
    ticks: Sequence[float] = ()


@dataclass
class Arrangement:
    parts: list[Part] = field(default_factory=list)
    meters: list[tuple[float, Meter]] = field(default_factory=list)  # each starts a bar
    keys: list[StatedKey] = field(default_factory=list)
    tempo_qpm: float | None = None
    title: str = ""
    rights: str = ""
    has_drums: bool = False
    bars_are_written: bool = False  # notation; a MIDI file may start in mid-bar without saying so
    length_steps: float = 0.0
    harmony: list[Symbol] = field(default_factory=list)  # in order
    form: list[Section] = field(default_factory=list)  # in order, without overlap
    form_is_named: bool = True  # by the file; otherwise its names only tell the sections apart
    changes: list[str] = field(default_factory=list)  # what reading altered or guessed in the whole piece
    recording: Recording | None = None
    # Stated outright, as in a Tune.
    triplets: list[float] = field(default_factory=list)
    swings: list[tuple[float, bool]] = field(default_factory=list)  # from each time on
    loop: bool = False
    accompaniment: str = "auto"
    keeps_opening_rests: bool = False
    # What it was read from.
    file: bytes = b""
    score: Score | None = None
    courses: Sequence[Course] = ()  # of the score's staves
