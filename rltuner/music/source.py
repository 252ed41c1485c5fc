"""The file that a tune was read from. A tune is a reduction of it, and whatever is written is added to it.

*Played time* is in steps from the bar line at or before the file's first bar, with the repeats written out. It is the
tune's own time plus `Source.origin`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.score import Score, Time, nearest_step


class PlayedBar(NamedTuple):
    """One playing of a printed bar, or of the part of one that lies on one side of a repeat sign."""

    start: Time
    length: Time
    written: Time  # where it starts in the score; the same for all its playings
    number: int  # as printed
    meter: Meter
    key: Key
    phase: Time = 0  # how far into a whole bar it starts
    is_pickup: bool = False  # it leads into the next bar, and takes no place in a chart

    @property
    def start_step(self) -> int:
        return nearest_step(self.start)

    @property
    def end_step(self) -> int:
        return nearest_step(self.start + self.length)


class Played(NamedTuple):
    """A note as it sounds, in steps that need not be whole."""

    start: float
    end: float
    pitch: int
    velocity: int = 0
    voice: int = 0  # which layer of its staff; only notation says


@dataclass(frozen=True)
class Heard:
    """The tune as it was read, in played time. Only what differs from it is written anew."""

    notes: Sequence[Note]
    voices: Mapping[str, Sequence[Note]]
    harmony: Sequence[ChordSpan]
    lyrics: Sequence[tuple[str, int]]
    triplets: Sequence[int]
    first_bar_line: int
    end_step: int
    key: Key
    meter: Meter
    tempo_qpm: float
    swing: bool
    instrument: int
    title: str


@dataclass(frozen=True)
class Timeline:
    """How a MIDI file's ticks stand to played time: two lists of the same moments."""

    steps: Sequence[float]
    ticks: Sequence[float]
    lines: Mapping[str, tuple[int, Sequence[int]]]  # the track and the channels of the melody and of each voice
    # Whether the user has named another than the file's.
    restates_meter: bool = False
    restates_key: bool = False
    is_cut: bool = False  # the tune ends before the file does


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    format: str  # "abc", "musicxml" or "midi"
    file: bytes  # this piece alone
    make_score: Callable[[], Score]  # a MIDI file is transcribed only if a score is wanted
    bars: Sequence[PlayedBar]
    heard: Heard
    origin: int  # the played time of the tune's step 0
    others: Sequence[Played] = ()  # all that sounds beside the melody
    beneath: Sequence[Played] = ()  # those of them that share its staff or its channel
    opening: Sequence[ChordSpan] = ()  # the chords before `origin`, in played time
    grid_changes: Sequence[str] = ()  # those of the tune's `changes` that hold for the reduction alone
    timeline: Timeline | None = None  # of MIDI
    reading: Mapping[str, str] = field(default_factory=dict)  # the part and the metre that were asked for

    @cached_property
    def score(self) -> Score:
        return self.make_score()

    @cached_property
    def is_accompanied(self) -> bool:
        """Whether its other parts are full enough to spell the chords."""
        melody = sum(note.length_steps for note in self.heard.notes)
        return sum(note.end - note.start for note in self.others) >= 1.5 * melody
