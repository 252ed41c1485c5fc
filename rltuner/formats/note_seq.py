"""To and from note-seq's `NoteSequence` and `Melody`, which need the `magenta` extra."""

import warnings
from typing import Any

from rltuner.errors import optional_import
from rltuner.formats.arrangement import Arrangement, Part, Played
from rltuner.formats.midi_reader import KEY_TEXT, parse_midi
from rltuner.formats.midi_writer import pretty_midi_bytes, to_pretty_midi
from rltuner.formats.reader import to_tune
from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune, barred

_NO_EVENT, _NOTE_OFF = -2, -1


def _note_seq() -> Any:
    import pretty_midi.pretty_midi as limits

    tick_limit = limits.MAX_TICK
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns of ffmpeg, which we never use
        module = optional_import("note_seq", "magenta")
    limits.MAX_TICK = tick_limit  # importing it lifts this guard for the whole process
    return module


def to_note_sequence(tune: Tune) -> Any:
    sequence = _note_seq().midi_to_note_sequence(to_pretty_midi(tune))
    sequence.text_annotations.add(text=f"{KEY_TEXT}{tune.key}")
    return sequence


def to_note_seq_melody(tune: Tune) -> Any:
    notes, frame = barred(tune)
    events = [_NO_EVENT] * (frame.steps + 1)
    for note in notes:
        events[note.start_step], events[note.end_step] = note.pitch, _NOTE_OFF
    return _note_seq().Melody(events[:-1], steps_per_bar=tune.meter.bar_steps, steps_per_quarter=STEPS_PER_QUARTER)


def from_note_seq(music: Any, part: int | str | None) -> Tune:
    note_seq = _note_seq()
    if isinstance(music, note_seq.Melody):
        return _from_melody(music)
    arrangement = parse_midi(pretty_midi_bytes(note_seq.note_sequence_to_pretty_midi(music)))
    for annotation in music.text_annotations:
        if annotation.text.startswith(KEY_TEXT):
            arrangement.key, arrangement.bars_are_written = Key.parse(annotation.text.removeprefix(KEY_TEXT)), True
    return to_tune(arrangement, part)


def _from_melody(melody: Any) -> Tune:
    events, scale = list(melody), STEPS_PER_QUARTER / melody.steps_per_quarter
    changes = [step for step, event in enumerate(events) if event != _NO_EVENT]
    spans = zip(changes, [*changes[1:], len(events)])
    played = [Played(start * scale, end * scale, events[start]) for start, end in spans if events[start] != _NOTE_OFF]
    # A Melody knows only its bar's length.
    bar = round(melody.steps_per_bar * scale)
    meter = Meter.lasting(bar)
    silence = int(played[0].start // bar * bar) if played else 0
    tune = to_tune(
        Arrangement([Part("", played)], [(0, meter)], bars_are_written=True, length_steps=len(events) * scale)
    )
    tune.notes = [Note(pitch, start + silence, length) for pitch, start, length in tune.notes]
    tune.length_steps += silence
    return tune
