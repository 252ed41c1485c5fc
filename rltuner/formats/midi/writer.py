"""Tunes as MIDI, through mido: pretty_midi would write G flat major as six sharps."""

import io
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rltuner.formats.midi.reader import ACCOMPANIMENT_TEXT, CHORD_TEXT, KEY_TEXT, LOOP_TEXT, SWING_TEXT, TRIPLET_TEXT
from rltuner.music.harmony import chord_changes
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.performance import CHORDS, MELODY, PlayedPart, perform
from rltuner.music.timing import QUARTER_TICKS, STEP_TICKS, Clock
from rltuner.music.tune import Tune
from rltuner.progress import printable

if TYPE_CHECKING:
    import pretty_midi

_Timed = list[tuple[int, Any]]  # our ticks and mido's messages
_FILE_QUARTER_TICKS = 480
_STEP_CLOCKS = 6  # the standard counts 24 to a quarter
# Fixed, since they are all that tells the parts of a one-track file apart.
_CHANNELS = {MELODY: 0, CHORDS: 1, "Bass": 2, "Alto": 3}
_FURTHER_CHANNELS = (4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)  # 9 is the drums'


def midi_bytes(tune: Tune, one_track: bool = False) -> bytes:
    import mido

    clock, further = Clock(tune), itertools.cycle(_FURTHER_CHANNELS)
    tracks = [(printable(tune.title), _conductor(tune, clock))]
    for part in perform(tune):
        channel = _CHANNELS[part.name] if part.name in _CHANNELS else next(further)
        tracks.append((printable(part.name), _messages(part, channel)))
    if one_track:
        tracks = [(tracks[0][0], [each for _, timed in tracks for each in timed])]
    file = mido.MidiFile(type=0 if one_track else 1, ticks_per_beat=_FILE_QUARTER_TICKS, charset="utf-8")
    for name, timed in tracks:
        track, now = file.add_track(name or None), 0
        # At one tick, notes are let go before any is struck.
        timed.sort(key=lambda each: (each[0], each[1].type == "note_on"))
        # A track lasts through the closing rests, so that it loops in time.
        for tick, message in (*timed, (clock.played(tune.length_steps), mido.MetaMessage("end_of_track"))):
            message.time, now = max(tick - now, 0) * _FILE_QUARTER_TICKS // QUARTER_TICKS, max(tick, now)
            track.append(message)
    file.save(file=(buffer := io.BytesIO()))
    return buffer.getvalue()


def _conductor(tune: Tune, clock: Clock) -> _Timed:
    from mido import MetaMessage, bpm2tempo

    signature = f"{tune.key.tonic_name}m" if tune.key.mode == "minor" else Key(tune.key.fifths).tonic_name
    meters = [(0, tune.meter)]
    if tune.pickup_steps:  # as a short first bar, the way notation programs write it
        meters = [(0, Meter.lasting(tune.pickup_steps)), (tune.pickup_steps, tune.meter)]
    timed = [
        (0, MetaMessage("set_tempo", tempo=bpm2tempo(tune.tempo_qpm))),
        (0, MetaMessage("key_signature", key=signature)),
    ]
    for step, meter in meters:
        click = min(meter.beat_lengths[0] * _STEP_CLOCKS, 255)
        fraction = {"numerator": meter.numerator, "denominator": meter.denominator}
        timed.append((step * STEP_TICKS, MetaMessage("time_signature", clocks_per_click=click, **fraction)))
    timed += [(tick, MetaMessage("text", text=text)) for tick, text in _texts(tune, clock)]
    return timed + [(tick, MetaMessage("marker", text=text)) for tick, text in _markers(tune, clock)]


def _texts(tune: Tune, clock: Clock) -> Iterator[tuple[int, str]]:
    """What the notes alone cannot say, by tick."""
    yield 0, f"{KEY_TEXT}{tune.key}"
    if tune.swing:
        yield 0, SWING_TEXT
    if tune.loop:
        yield 0, LOOP_TEXT
    if tune.accompaniment != "auto":
        yield 0, f"{ACCOMPANIMENT_TEXT}{tune.accompaniment}"
    for step in clock.triplets:
        yield clock.written(step), TRIPLET_TEXT
    for step, chord in chord_changes(tune.harmony, tune.length_steps).items():
        yield clock.written(step), f"{CHORD_TEXT}{chord}"


def _markers(tune: Tune, clock: Clock) -> Iterator[tuple[int, str]]:
    """Each section's name, and no name where one ends and none begins."""
    names = {section.end_step: "" for section in tune.form if section.end_step < tune.length_steps}
    names |= {section.start_step: printable(section.name) for section in tune.form}
    for step in sorted(names):
        yield clock.written(step), names[step]


def _messages(part: PlayedPart, channel: int) -> _Timed:
    from mido import Message

    timed = [(0, Message("program_change", channel=channel, program=part.program))]
    for pitch, start, end, velocity in part.sounds:
        # Mido's checks take longer than composing the note did, and only a pitch can be wrong.
        note = {"channel": channel, "note": pitch, "skip_checks": pitch in range(128)}
        timed += [(start, Message("note_on", velocity=velocity, **note)), (end, Message("note_off", **note))]
    return timed


def to_pretty_midi(tune: Tune) -> "pretty_midi.PrettyMIDI":
    import pretty_midi

    return pretty_midi.PrettyMIDI(io.BytesIO(midi_bytes(tune)), charset="utf-8")


def pretty_midi_bytes(midi: "pretty_midi.PrettyMIDI") -> bytes:
    buffer = io.BytesIO()
    midi.write(buffer)
    return buffer.getvalue()
