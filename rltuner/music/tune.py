"""A melody as plain data."""

import itertools
import numbers
import operator
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, NamedTuple

from rltuner.errors import InputError, unknown
from rltuner.music.chords import Chord
from rltuner.music.events import STEPS_PER_QUARTER, Array, Note, centring_shift, encode
from rltuner.music.expression import Marking, checked_markings
from rltuner.music.frame import Frame
from rltuner.music.harmony import ChordSpan, checked_harmony, downbeat_chords
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.players import checked_players
from rltuner.music.source import PlayedBar, Source

# A MIDI file stores at most 2**24 microseconds a quarter, which is 3.6 a minute.
MIN_TEMPO_QPM, MAX_TEMPO_QPM = 4, 1000
ACCOMPANIMENTS = ("auto", "none", "block", "oom-pah", "waltz", "jig", "swing")


class Section(NamedTuple):
    """One playing of a part of the form: AABB has four."""

    name: str
    start_step: int
    length_steps: int

    @property
    def end_step(self) -> int:
        return self.start_step + self.length_steps


@dataclass
class Tune:
    """Real MIDI pitches on the sixteenth-note grid, one at a time."""

    notes: list[Note]
    key: Key = field(default_factory=Key)
    meter: Meter = field(default_factory=Meter)
    tempo_qpm: float = 120.0
    _: KW_ONLY
    pickup_steps: int = 0  # steps before the first bar line; 0 where step 0 is on one
    length_steps: int = 0  # closing rests included
    harmony: list[ChordSpan] = field(default_factory=list)  # in order; a gap has no chord
    triplets: list[int] = field(default_factory=list)  # the first steps of the quarters that are played in three
    form: list[Section] = field(default_factory=list)
    voices: dict[str, list[Note]] = field(default_factory=dict)  # "bass", "tenor", "alto": on the same steps as `notes`
    # The first verse: each syllable and its step. One that ends in a hyphen goes on in the next.
    lyrics: list[tuple[str, int]] = field(default_factory=list)
    verses: list[list[tuple[str, int]]] = field(default_factory=list)  # later verses to the same notes, as `lyrics`
    markings: list[Marking] = field(default_factory=list)  # of a tune with no source; a file's own are in its score
    swing: bool = False  # pairs of eighths are written straight and played long-short
    loop: bool = False  # the end leads into the start
    accompaniment: str = "auto"  # how the harmony is played: one of ACCOMPANIMENTS
    players: dict[str, str] = field(default_factory=dict)  # who has a written part on the harmony, and in which feel
    instrument: int = 0  # General MIDI program, from 0
    # True prints every staff as it sounds, and False the melody as its instrument's player reads it. None does the
    # latter for a new score, and leaves a file's own staves as they are.
    concert_pitch: bool | None = None
    title: str = ""
    part: str = ""  # which part of its file this is, and why that one
    changes: list[str] = field(default_factory=list)  # what reading or composing had to alter
    source: Source | None = field(default=None, repr=False, compare=False)  # all else that its file holds

    def __post_init__(self) -> None:
        self.key, self.meter = Key.parse(self.key), Meter.parse(self.meter)
        self.notes = _checked_notes(self.notes, "a melody")
        if not isinstance(self.voices, Mapping):
            raise InputError('voices go by name; write voices={"bass": [(48, 0, 16)]}')
        self.voices = {str(name): _checked_notes(notes, f"the {name}") for name, notes in self.voices.items()}
        if not isinstance(self.pickup_steps, numbers.Real) or self.pickup_steps < 0:
            raise InputError(
                f"a pickup cannot last {self.pickup_steps!r} steps; give the steps before the first bar line"
            )
        ends = [notes[-1].end_step for notes in (self.notes, *self.voices.values()) if notes]
        self.length_steps = max([self.length_steps, *ends])
        self.triplets = _checked_triplets(self.triplets, self.length_steps)
        self.form = _checked_form(self.form, self.length_steps)
        self.lyrics = _checked_lyrics(self.lyrics, self.length_steps)
        self.verses = [_checked_lyrics(verse, self.length_steps) for verse in self.verses]
        self.players = checked_players(self.players)
        self.markings = checked_markings(self.markings, self.length_steps)
        self.harmony = checked_harmony(self.harmony, self.length_steps)
        self.title = str(self.title or "")
        check_tempo(self.tempo_qpm)
        self.instrument = checked_program(self.instrument)
        if self.accompaniment not in ACCOMPANIMENTS:
            raise unknown("accompaniment", self.accompaniment, ACCOMPANIMENTS)

    @property
    def chords(self) -> tuple[Chord, ...]:
        """The chord on each downbeat, from the first full bar."""
        return downbeat_chords(self.harmony, self.meter, self.pickup_steps, self.length_steps)


@dataclass(kw_only=True)
class ParsedTune(Tune):
    """A tune with what only its file knows."""

    # The steps where the bar lines start afresh, with their metre.
    meter_sections: list[tuple[int, Meter]] = field(default_factory=list, repr=False, compare=False)
    origin: int = field(default=0, repr=False, compare=False)  # the file's steps before its step 0


def _whole(number: float) -> int:
    if isinstance(number, numbers.Real) and number % 1:
        raise ValueError(number)
    return int(number)


def _is_checked(note: object) -> bool:
    """Such a note is kept as it is, since every change to a tune checks all its notes again."""
    return type(note) is Note and type(note[0]) is type(note[1]) is type(note[2]) is int


def _checked_notes(given: Iterable[Any], where: str) -> list[Note]:
    try:
        notes, end = [note if _is_checked(note) else Note(*map(_whole, note)) for note in given], 0
    except (TypeError, ValueError):
        raise InputError(
            f"the notes of {where} are (pitch, start_step, length_steps) in whole numbers, and a step is a sixteenth; "
            "write them as [(60, 0, 4), (62, 4, 4)]"
        ) from None
    for note in notes:
        if note.start_step < end or note.length_steps < 1 or not 0 <= note.pitch <= 127:
            raise InputError(
                f"{tuple(note)} cannot be in {where}; notes are (pitch 0-127, start_step, length_steps), "
                "in order and without overlap"
            )
        end = note.end_step
    return notes


def _checked_triplets(given: Iterable[int], length_steps: int) -> list[int]:
    starts = sorted({int(start) for start in given if 0 <= start < length_steps})
    for earlier, later in itertools.pairwise(starts):
        if later - earlier < STEPS_PER_QUARTER:
            raise InputError(
                f"triplets at steps {earlier} and {later} overlap; give the first step of each quarter-note beat"
            )
    return starts


def _checked_form(given: Iterable[tuple[str, int, int]], length_steps: int) -> list[Section]:
    try:
        form, end = [Section(str(name), int(start), int(length)) for name, start, length in given], 0
    except (TypeError, ValueError):
        raise InputError('sections are (name, start_step, length_steps), such as [("A", 0, 64)]') from None
    for section in form:
        if section.start_step < end or section.length_steps < 1:
            raise InputError(
                f"{tuple(section)} cannot be in a form; sections are (name, start_step, length_steps), "
                "in order and without overlap"
            )
        end = section.end_step
    return [
        Section(name, start, min(length, length_steps - start)) for name, start, length in form if start < length_steps
    ]


def _checked_lyrics(given: Iterable[tuple[str, int]], length_steps: int) -> list[tuple[str, int]]:
    try:
        lyrics = [(str(text), operator.index(step)) for text, step in given]
    except (TypeError, ValueError):
        raise InputError('lyrics are (syllable, start_step) pairs, such as [("ket-", 0), ("tle", 4)]') from None
    return sorted((each for each in lyrics if 0 <= each[1] < length_steps), key=lambda each: each[1])


def checked_program(program: int) -> int:
    if not (isinstance(program, numbers.Integral) and 0 <= program <= 127):
        raise InputError(f"instrument {program!r} is no General MIDI program; give a number from 0 to 127")
    return int(program)


def check_tempo(tempo_qpm: float) -> None:
    if not (isinstance(tempo_qpm, numbers.Real) and MIN_TEMPO_QPM <= float(tempo_qpm) <= MAX_TEMPO_QPM):
        raise InputError(
            f"tempo {tempo_qpm} cannot be played; give {MIN_TEMPO_QPM} to {MAX_TEMPO_QPM} quarters a minute"
        )


def as_whole(tune: Tune) -> Tune:
    """For a result that is written into its source, where what only the grid has lost is no change."""
    lost = tune.source.grid_changes if tune.source else ()
    return replace(tune, changes=[change for change in tune.changes if change not in lost]) if lost else tune


def lead_steps(tune: Tune) -> int:
    """The silence to put before a tune so that step 0 is a bar line."""
    return -tune.pickup_steps % tune.meter.bar_steps


def first_bar_line(tune: Tune) -> int:
    """The step at which the first whole bar starts.

    Where no score says, what follows half a bar of silence or more is a pickup too.
    """
    bar, source = tune.meter.bar_steps, tune.source
    if source and source.heard.meter == tune.meter:
        lines = (each.start_step - source.origin for each in source.bars if not each.phase)
        return next((start for start in lines if start >= 0), tune.pickup_steps)
    starts = [notes[0].start_step for notes in (tune.notes, *tune.voices.values()) if notes]
    starts += [span.start_step for span in tune.harmony[:1]]
    is_padded = not lead_steps(tune) and bar / 2 <= min(starts, default=0) < bar < tune.length_steps
    return bar if is_padded else tune.pickup_steps


def even_bars(tune: Tune) -> list[PlayedBar]:
    """Its bars where it has no score to say otherwise: one after another, in one metre and key."""
    bar, lead = tune.meter.bar_steps, lead_steps(tune)
    bars = []
    for number, line in enumerate(range(-lead, max(tune.length_steps, 1), bar), int(not lead)):
        start, end = max(line, 0), min(line + bar, max(tune.length_steps, 1))
        bars.append(PlayedBar(start, end - start, start, number, tune.meter, tune.key, start - line, line < 0))
    return bars


def barred(tune: Tune) -> tuple[list[Note], Frame]:
    """A tune's notes counted from a bar line, and its frame in whole bars."""
    lead, bar = lead_steps(tune), tune.meter.bar_steps
    notes = [Note(pitch, start + lead, length) for pitch, start, length in tune.notes]
    bars = max(1, -(-(tune.length_steps + lead) // bar))
    # A frame has a chord for every bar, so a pickup's bar gets the one that would lead round to the first.
    chords = tune.chords[-1:] * bool(lead) + tune.chords
    return notes, Frame(tune.key, tune.meter, bars * bar, chords)


@dataclass(frozen=True)
class Encoded:
    events: Array  # [steps], from a bar line
    frame: Frame
    shift: int  # semitones from the events up to the notes
    folded: int  # notes moved by octaves to fit


def encode_tune(tune: Tune) -> Encoded:
    notes, frame = barred(tune)
    shift = centring_shift(notes, tune.key.tonic)
    events, folded = encode(notes, frame.steps, shift)
    return Encoded(events, frame, shift, folded)
