"""What every parser gives: all parts of a piece, timed in steps but not yet on the grid."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.errors import InputError
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# Far above real music: a long symphony has some 25,000 steps and 100,000 notes.
MAX_FILE_BYTES = 50_000_000  # packed or unpacked
MAX_MIDI_BYTES = 8_000_000
MAX_ABC_TUNE_CHARACTERS = 500_000
MAX_STEPS = 160_000
MAX_NOTES = 300_000
MAX_PLAYED_BARS = 200_000  # of all parts that keep their own repeats; bars may be very short
MAX_STAVES = 1_000


class Played(NamedTuple):
    start: float
    end: float
    pitch: int
    velocity: int = 0
    voice: int = 0  # which of the lines that share its staff, from 0; only notation says


class Symbol(NamedTuple):
    """A chord symbol as written. It lasts until the next one; "N.C." is no chord."""

    start: float
    text: str


class Section(NamedTuple):
    name: str
    start: float
    end: float


@dataclass
class Part:
    name: str
    notes: list[Played] = field(default_factory=list)
    place: str = ""  # where it is in the file, such as "track 2, channel 1"
    sung: float = 0.0  # the share of its notes with a syllable
    grace_notes: int = 0
    program: int = 0
    changes: list[str] = field(default_factory=list)  # what parsing altered in this part; told if it is chosen
    name_is_title: bool = False  # a MIDI file's first track is named for the piece, though some name it for the part


@dataclass
class Recording:
    """What a MIDI file says of its beat, besides its pitched notes."""

    drums: list[Played] = field(default_factory=list)  # pitches are General MIDI's drum sounds
    pedals: list[float] = field(default_factory=list)  # where the sustain pedal goes down
    tempos: list[tuple[float, float]] = field(default_factory=list)  # from each step, quarters a minute


@dataclass
class Arrangement:
    parts: list[Part] = field(default_factory=list)
    meters: list[tuple[float, Meter]] = field(default_factory=list)  # each starts a bar
    key: Key | None = None  # stated outright, tonic and mode
    signature: int | None = None  # sharps or flats, where the tonic is not stated
    likely_mode: str | None = None  # "major" or "minor", where that may be a default or stand for a church mode
    tempo_qpm: float | None = None
    title: str = ""
    has_drums: bool = False
    bars_are_written: bool = False  # notation; a MIDI file may start in mid-bar without saying so
    length_steps: float = 0.0
    harmony: list[Symbol] = field(default_factory=list)  # in order
    form: list[Section] = field(default_factory=list)  # in order, without overlap
    form_is_named: bool = True  # by the file; otherwise its names only tell the sections apart
    changes: list[str] = field(default_factory=list)  # what parsing altered or guessed in the whole piece
    recording: Recording | None = None
    # Stated outright, as in a Tune.
    triplets: list[float] = field(default_factory=list)
    swing: bool = False
    loop: bool = False
    accompaniment: str = "auto"
    keeps_opening_rests: bool = False
    remarks: str = ""  # of our own scores; see formats/remarks.py


def check_size(steps: float, notes: int) -> None:
    if not steps <= MAX_STEPS:
        raise InputError(
            f"too long, over {MAX_STEPS // 16:,} bars of 4/4; cut it, or delete a stray note far past the end"
        )
    if notes > MAX_NOTES:
        raise InputError(f"too many notes, over {MAX_NOTES:,}; export the melody's part alone")


def check_bars(played: int) -> None:
    if played > MAX_PLAYED_BARS:
        raise InputError(f"too long, over {MAX_PLAYED_BARS:,} bars with its repeats and jumps; cut it")


def check_staves(count: int) -> None:
    if count > MAX_STAVES:
        raise InputError(f"too many parts, over {MAX_STAVES:,}; export the melody's part alone")
