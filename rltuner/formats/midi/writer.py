"""Tunes as MIDI, through mido: pretty_midi would write G flat major as six sharps."""

import io
import re
from typing import TYPE_CHECKING, Any

from rltuner.errors import InputError, unknown
from rltuner.formats.midi.reader import KEY_TEXT
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.performance import chord_spans, velocities
from rltuner.music.tune import Tune

if TYPE_CHECKING:
    import pretty_midi

_Timed = list[tuple[int, Any]]  # steps and mido's messages
_STEP_TICKS = 120
_STEP_CLOCKS = 6  # the standard counts 24 to a quarter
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


def midi_bytes(tune: Tune) -> bytes:
    import mido

    melody = [
        (pitch, start, start + length, loud) for (pitch, start, length), loud in zip(tune.notes, velocities(tune))
    ]
    chords = [
        (pitch, start, end, _CHORD_VELOCITY) for chord, start, end in chord_spans(tune) for pitch in chord.voicing
    ]
    tracks = [_conductor(tune), _part("Melody", 0, tune.instrument, melody)]
    tracks += [_part("Chords", 1, 0, chords)] if chords else []
    file, buffer = mido.MidiFile(ticks_per_beat=_STEP_TICKS * STEPS_PER_QUARTER), io.BytesIO()
    for timed in tracks:
        # A track lasts through the closing rests, so that it loops in time.
        timed.append((tune.length_steps, mido.MetaMessage("end_of_track")))
        track, now = file.add_track(), 0
        for step, message in sorted(timed, key=lambda each: each[0]):
            message.time, now = (step - now) * _STEP_TICKS, step
            track.append(message)
    file.save(file=buffer)
    return buffer.getvalue()


def _conductor(tune: Tune) -> _Timed:
    from mido import MetaMessage, bpm2tempo

    signature = f"{tune.key.tonic_name}m" if tune.key.mode == "minor" else Key(tune.key.fifths).tonic_name
    meters = [(0, tune.meter)]
    if tune.pickup_steps:  # as a short first bar, the way notation programs write it
        meters = [(0, Meter.lasting(tune.pickup_steps)), (tune.pickup_steps, tune.meter)]
    timed = [
        (0, MetaMessage("set_tempo", tempo=bpm2tempo(tune.tempo_qpm))),
        (0, MetaMessage("key_signature", key=signature)),
        (0, MetaMessage("text", text=f"{KEY_TEXT}{tune.key}")),
    ]
    for step, meter in meters:
        click = min(meter.beat_lengths[0] * _STEP_CLOCKS, 255)
        timed.append(
            (
                step,
                MetaMessage(
                    "time_signature", numerator=meter.numerator, denominator=meter.denominator, clocks_per_click=click
                ),
            )
        )
    return timed


def _part(name: str, channel: int, program: int, notes: list[tuple[int, int, int, int]]) -> _Timed:
    """`notes` are (pitch, start, end, velocity) in order, so each is let go before the next is struck."""
    from mido import Message, MetaMessage

    timed = [
        (0, MetaMessage("track_name", name=name)),
        (0, Message("program_change", channel=channel, program=program)),
    ]
    for pitch, start, end, velocity in notes:
        timed.append((start, Message("note_on", channel=channel, note=pitch, velocity=velocity)))
        timed.append((end, Message("note_off", channel=channel, note=pitch)))
    return timed


def to_pretty_midi(tune: Tune) -> "pretty_midi.PrettyMIDI":
    import pretty_midi

    return pretty_midi.PrettyMIDI(io.BytesIO(midi_bytes(tune)))


def pretty_midi_bytes(midi: "pretty_midi.PrettyMIDI") -> bytes:
    buffer = io.BytesIO()
    midi.write(buffer)
    return buffer.getvalue()
