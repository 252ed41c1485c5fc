"""How a tune is played: who plays each part, when, and how loud. MIDI, WAV and the page's player all play this."""

from collections.abc import Iterable
from typing import NamedTuple

from rltuner.music.accompaniment import accompany
from rltuner.music.events import Note
from rltuner.music.instruments import PIANO, family, partner
from rltuner.music.timing import Clock
from rltuner.music.tune import Tune, lead_steps

MELODY, CHORDS = "Melody", "Chords"
_VELOCITIES = (76, 80, 86, 92, 100)  # by the strength of the step
_VOICES_SOFTER_BY = 16


class Sound(NamedTuple):
    pitch: int
    start_tick: int
    end_tick: int
    velocity: int


class PlayedPart(NamedTuple):
    name: str
    program: int
    sounds: list[Sound]  # in order of their starts


class Line(NamedTuple):
    name: str
    program: int
    notes: list[Note]


def lines_of(tune: Tune) -> list[Line]:
    """The melody, then its voices from the top down."""
    voices = [(name, notes) for name, notes in tune.voices.items() if notes]
    voices.sort(key=lambda each: (each[0] == "bass", -sum(note.pitch for note in each[1]) / len(each[1])))
    further = [
        Line(name.capitalize(), partner(tune.instrument, [note.pitch for note in notes]), notes)
        for name, notes in voices
    ]
    return [Line(MELODY, tune.instrument, tune.notes), *further]


def perform(tune: Tune) -> list[PlayedPart]:
    """The lines, and last the accompaniment if there is one."""
    clock, bar, lead = Clock(tune), tune.meter.bar_steps, lead_steps(tune)
    accents = [_VELOCITIES[strength] for strength in tune.meter.strength(bar).tolist()]

    def timed(struck: Iterable[tuple[int, int, int, int]]) -> list[Sound]:
        sounds = (Sound(pitch, clock.played(start), clock.played(end), loud) for pitch, start, end, loud in struck)
        return [sound for sound in sounds if sound.end_tick > sound.start_tick]

    parts: list[PlayedPart] = []
    for name, program, notes in lines_of(tune):
        softer = _VOICES_SOFTER_BY if parts else 0
        struck = ((pitch, at, at + steps, accents[(at + lead) % bar] - softer) for pitch, at, steps in notes)
        parts.append(PlayedPart(name, program, timed(struck)))
    if chords := timed(accompany(tune)):
        plays_chords = family(tune.instrument) in ("piano", "organ", "guitar")
        parts.append(PlayedPart(CHORDS, tune.instrument if plays_chords else PIANO, chords))
    return parts


def duration_seconds(tune: Tune) -> float:
    clock = Clock(tune)
    return clock.played(tune.length_steps) * clock.tick_seconds
