"""What a further voice, a bass, an alto or a tenor, sings with."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltuner.music.arrays import Array, ByStep
from rltuner.music.events import LOWEST_MIDI, Note, decode
from rltuner.music.score import MELODY
from rltuner.music.tune import Tune, lead_steps

BASS, ALTO, TENOR = "bass", "alto", "tenor"
VOICES = (BASS, ALTO, TENOR)  # in the order in which they are written; each hears those before it
TOP_DOWN = (MELODY, ALTO, TENOR, BASS)
SATB = "satb"  # of a model or a run: it writes all three
SILENT = -1
# The lowest and highest MIDI pitch that each voice is asked to sing.
RANGES = {BASS: (40, 60), ALTO: (55, 74), TENOR: (48, 67)}
# The lowest event is the highest tonic at or under this pitch, so that the three octaves of events hold the range.
_LOWEST_TONIC = {BASS: 37, ALTO: 53, TENOR: 45}


class HeardLine(NamedTuple):
    """A line, with steps on the last axis."""

    pitch: Array  # the MIDI pitch that sounds; -1 in a rest
    is_note: Array  # whether a note is struck


@dataclass(frozen=True, eq=False)
class Accompanied:
    """The lines that are there already, counted from a bar line. They are known to their end."""

    tune: Tune
    lift: int  # semitones from the tune up to the pitches here
    shift: int  # semitones from the new voice's events up to those pitches
    melody: HeardLine
    # Each is silent where there is none yet, and for the voice that is being written.
    bass: HeardLine
    alto: HeardLine
    tenor: HeardLine

    def with_voice(self, voice: str, events: ByStep) -> Tune:
        """The tune, with these events as that voice."""
        lead, end = lead_steps(self.tune), self.tune.length_steps
        placed = ((pitch, start - lead, length) for pitch, start, length in decode(events, self.shift - self.lift))
        notes = [Note(pitch, start, min(length, end - start)) for pitch, start, length in placed if 0 <= start < end]
        return dataclasses.replace(self.tune, voices=self.tune.voices | {voice: notes})


def heard_line(notes: Iterable[Note], steps: int) -> HeardLine:
    pitch, is_note = np.full(steps, SILENT, dtype=np.int16), np.zeros(steps, dtype=bool)
    for note in notes:
        pitch[max(note.start_step, 0) : max(note.end_step, 0)] = note.pitch
        if note.end_step > 0 and note.start_step < steps:
            is_note[max(note.start_step, 0)] = True
    return HeardLine(pitch, is_note)


def is_above(line: str, other: str) -> bool:
    return TOP_DOWN.index(line) < TOP_DOWN.index(other)


def voice_shift(voice: str, tonic: int) -> int:
    """Semitones from a voice's events, which have their tonic on C, up to its notes."""
    return _LOWEST_TONIC[voice] - (_LOWEST_TONIC[voice] - tonic) % 12 - LOWEST_MIDI
