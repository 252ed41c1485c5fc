"""Tunes as note-seq's `NoteSequence` and `Melody`, which need the `magenta` extra."""

import warnings
from typing import Any

from rltuner.errors import optional_import
from rltuner.formats.midi.reader import KEY_TEXT
from rltuner.formats.midi.writer import to_pretty_midi
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.tune import Tune, barred

NO_EVENT, NOTE_OFF = -2, -1


def import_note_seq() -> Any:
    import pretty_midi.pretty_midi as limits

    tick_limit = limits.MAX_TICK
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns of ffmpeg, which we never use
        module = optional_import("note_seq", "magenta")
    limits.MAX_TICK = tick_limit  # importing it lifts this guard for the whole process
    return module


def to_note_sequence(tune: Tune) -> Any:
    sequence = import_note_seq().midi_to_note_sequence(to_pretty_midi(tune))
    sequence.text_annotations.add(text=f"{KEY_TEXT}{tune.key}")
    return sequence


def to_note_seq_melody(tune: Tune) -> Any:
    notes, frame = barred(tune)
    events = [NO_EVENT] * (frame.steps + 1)
    for note in notes:
        events[note.start_step], events[note.end_step] = note.pitch, NOTE_OFF
    return import_note_seq().Melody(
        events[:-1], steps_per_bar=tune.meter.bar_steps, steps_per_quarter=STEPS_PER_QUARTER
    )
