"""Tunes as note-seq's `NoteSequence` and `Melody`, which need the `magenta` extra."""

import warnings
from typing import Any

from rltuner.errors import InputError, optional_import
from rltuner.formats.arrangement import Arrangement, Symbol
from rltuner.formats.midi.reader import CHORD_TEXT, parse_midi
from rltuner.formats.midi.writer import pretty_midi_bytes, to_pretty_midi
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.tune import Tune, barred

NO_EVENT, NOTE_OFF = -2, -1
_DEFAULT_QPM, _DEFAULT_VELOCITY = 120, 80


def import_note_seq() -> Any:
    import pretty_midi.pretty_midi as limits

    tick_limit = limits.MAX_TICK
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns of ffmpeg, which we never use
        module = optional_import("note_seq", "magenta")
    limits.MAX_TICK = tick_limit  # importing it lifts this guard for the whole process
    return module


def to_note_sequence(tune: Tune) -> Any:
    """Chord symbols are note-seq's own; what else our MIDI says in text goes into plain annotations."""
    midi = to_pretty_midi(tune)
    sequence = import_note_seq().midi_to_note_sequence(midi)
    sequence.sequence_metadata.title = tune.title
    for event in midi.text_events:
        annotation = sequence.text_annotations.add(time=event.time, text=event.text.removeprefix(CHORD_TEXT))
        if event.text.startswith(CHORD_TEXT):
            annotation.annotation_type = annotation.CHORD_SYMBOL
    return sequence


def parse_note_sequence(given: Any) -> Arrangement:
    import pretty_midi

    sequence = type(given)()
    sequence.CopyFrom(given)
    _fill_in(sequence)
    midi = import_note_seq().note_sequence_to_pretty_midi(sequence)
    annotations = sorted(sequence.text_annotations, key=lambda annotation: annotation.time)
    plain = [each for each in annotations if each.annotation_type == each.UNKNOWN and each.text.isascii()]
    midi.text_events = [pretty_midi.Text(each.text, max(each.time, 0)) for each in plain]
    arrangement = parse_midi(pretty_midi_bytes(midi))
    arrangement.title = sequence.sequence_metadata.title
    arrangement.harmony = [
        Symbol(midi.time_to_tick(max(each.time, 0)) * STEPS_PER_QUARTER / midi.resolution, each.text)
        for each in annotations
        if each.annotation_type == each.CHORD_SYMBOL
    ]
    return arrangement


def _fill_in(sequence: Any) -> None:
    """Magenta's own examples leave out velocities, and give quantized steps in place of times."""
    for note in sequence.notes:
        note.velocity = note.velocity or _DEFAULT_VELOCITY
    if any(note.end_time for note in sequence.notes) or not any(note.quantized_end_step for note in sequence.notes):
        return
    qpm = (sequence.tempos[0].qpm if sequence.tempos else 0) or _DEFAULT_QPM
    grid = sequence.quantization_info
    steps_a_second = grid.steps_per_second or (grid.steps_per_quarter or STEPS_PER_QUARTER) * qpm / 60
    if not steps_a_second > 0:
        raise InputError("the NoteSequence's steps have no length; give it a tempo and steps_per_quarter above 0")
    del sequence.tempos[:]
    sequence.tempos.add(qpm=qpm)
    for note in sequence.notes:
        note.start_time = note.quantized_start_step / steps_a_second
        note.end_time = note.quantized_end_step / steps_a_second
    for annotation in sequence.text_annotations:
        annotation.time = annotation.time or annotation.quantized_step / steps_a_second


def to_note_seq_melody(tune: Tune) -> Any:
    notes, frame = barred(tune)
    events = [NO_EVENT] * (frame.steps + 1)
    for note in notes:
        events[note.start_step], events[note.end_step] = note.pitch, NOTE_OFF
    return import_note_seq().Melody(
        events[:-1], steps_per_bar=tune.meter.bar_steps, steps_per_quarter=STEPS_PER_QUARTER
    )
