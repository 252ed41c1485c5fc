"""A melody as plain data."""

from dataclasses import KW_ONLY, dataclass, field

from rltuner.errors import InputError
from rltuner.music.chords import Chord, parse_chords
from rltuner.music.events import Array, Note, centring_shift, encode
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# A MIDI file stores at most 2**24 microseconds a quarter, which is 3.6 a minute.
MIN_TEMPO_QPM, MAX_TEMPO_QPM = 4, 1000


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
    chords: tuple[Chord, ...] = ()
    instrument: int = 0  # General MIDI program, from 0
    title: str = ""
    part: str = ""  # which part of its file this is, and why that one
    changes: list[str] = field(default_factory=list)  # what reading or composing had to alter
    # Later steps where the bar lines start afresh, with their metre.
    _sections: list[tuple[int, Meter]] = field(default_factory=list, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.key, self.meter = Key.parse(self.key), Meter.parse(self.meter)
        self.chords = parse_chords(self.chords) if self.chords else ()
        self.notes = [Note(*map(int, note)) for note in self.notes]
        end = 0
        for note in self.notes:
            if note.start_step < end or note.length_steps < 1 or not 0 <= note.pitch <= 127:
                raise InputError(
                    f"{tuple(note)} cannot be in a melody; notes are (pitch 0-127, start_step, length_steps), "
                    "in order and without overlap"
                )
            end = note.end_step
        self.length_steps = max(self.length_steps, end)
        check_tempo(self.tempo_qpm)


def check_tempo(tempo_qpm: float) -> None:
    if not MIN_TEMPO_QPM <= tempo_qpm <= MAX_TEMPO_QPM:
        raise InputError(
            f"tempo {tempo_qpm:g} cannot be played; give {MIN_TEMPO_QPM} to {MAX_TEMPO_QPM} quarters a minute"
        )


def lead_steps(tune: Tune) -> int:
    """The silence to put before a tune so that step 0 is a bar line."""
    return -tune.pickup_steps % tune.meter.bar_steps


def barred(tune: Tune) -> tuple[list[Note], Frame]:
    """A tune's notes counted from a bar line, and its frame in whole bars."""
    lead, bar = lead_steps(tune), tune.meter.bar_steps
    notes = [Note(pitch, start + lead, length) for pitch, start, length in tune.notes]
    bars = max(1, -(-(tune.length_steps + lead) // bar))
    return notes, Frame(tune.key, tune.meter, bars * bar, tune.chords)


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
