"""Tunes as MIDI, through pretty_midi."""

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltuner.errors import InputError, unknown
from rltuner.formats.midi_reader import KEY_TEXT
from rltuner.music.chords import Chord
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune, lead_steps

if TYPE_CHECKING:
    import pretty_midi

_QUARTER_TICKS = 480
_VELOCITIES = (76, 80, 86, 92, 100)  # by the strength of the step
_CHORD_VELOCITY = 54
_COMMON_NAMES = {
    "piano": 0,
    "guitar": 24,
    "harp": 46,
    "organ": 19,
    "bass": 32,
    "sax": 65,
    "saxophone": 65,
    "strings": 48,
}


def parse_instrument(text: str) -> int:
    """A General MIDI program, from its number or its name."""
    from pretty_midi.constants import INSTRUMENT_MAP

    def plain(name: str) -> str:
        return " ".join(re.findall("[a-z0-9]+", name.lower()))

    if re.fullmatch(r"-?\d{1,9}", text):
        if not 0 <= int(text) <= 127:
            raise InputError(f"instrument {text} is no General MIDI program; give 0 to 127, or a name such as flute")
        return int(text)
    programs = {plain(name): program for program, name in enumerate(INSTRUMENT_MAP)} | _COMMON_NAMES
    found = [name for name in programs if name == plain(text)] or [
        name for name in programs if f" {plain(text)} " in f" {name} "
    ]
    if not found:
        raise unknown("instrument", text, programs)
    return programs[found[0]]


def step_seconds(tune: Tune) -> float:
    return 60 / tune.tempo_qpm / STEPS_PER_QUARTER


def velocities(tune: Tune) -> list[int]:
    bar, lead = tune.meter.bar_steps, lead_steps(tune)
    strength = tune.meter.strength(bar).tolist()
    return [_VELOCITIES[strength[(note.start_step + lead) % bar]] for note in tune.notes]


def chord_spans(tune: Tune) -> Iterator[tuple[Chord, int, int]]:
    """Each bar's chord, with its first step and its end."""
    bar = tune.meter.bar_steps
    for number, start in enumerate(range(-lead_steps(tune), tune.length_steps, bar) if tune.chords else ()):
        yield tune.chords[number % len(tune.chords)], max(start, 0), min(start + bar, tune.length_steps)


def to_pretty_midi(tune: Tune) -> "pretty_midi.PrettyMIDI":
    import pretty_midi

    midi, seconds = pretty_midi.PrettyMIDI(resolution=_QUARTER_TICKS, initial_tempo=tune.tempo_qpm), step_seconds(tune)
    meters = [(0, tune.meter)]
    if tune.pickup_steps:  # as a short first bar, the way notation programs write it
        unit = next(unit for unit in (4, 2, 1) if tune.pickup_steps % unit == 0)
        meters = [(0, Meter(tune.pickup_steps // unit, 16 // unit)), (tune.pickup_steps, tune.meter)]
    midi.time_signature_changes = [
        pretty_midi.TimeSignature(m.numerator, m.denominator, step * seconds) for step, m in meters
    ]
    key_number = tune.key.tonic + 12 if tune.key.mode == "minor" else Key(tune.key.fifths).tonic
    midi.key_signature_changes = [pretty_midi.KeySignature(key_number, 0.0)]
    midi.text_events = [pretty_midi.Text(f"{KEY_TEXT}{tune.key}", 0.0)]
    melody = pretty_midi.Instrument(tune.instrument, name="Melody")
    for note, velocity in zip(tune.notes, velocities(tune)):
        melody.notes.append(pretty_midi.Note(velocity, note.pitch, note.start_step * seconds, note.end_step * seconds))
    midi.instruments = [melody]
    if tune.chords:
        midi.instruments.append(chords := pretty_midi.Instrument(0, name="Chords"))
        for chord, start, end in chord_spans(tune):
            chords.notes += [
                pretty_midi.Note(_CHORD_VELOCITY, pitch, start * seconds, end * seconds) for pitch in chord.voicing
            ]
    return midi


def pretty_midi_bytes(midi: "pretty_midi.PrettyMIDI") -> bytes:
    buffer = io.BytesIO()
    midi.write(buffer)
    return buffer.getvalue()


def midi_bytes(tune: Tune) -> bytes:
    return pretty_midi_bytes(to_pretty_midi(tune))
