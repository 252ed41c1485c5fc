"""Tunes from note-seq's `NoteSequence` and `Melody`."""

from typing import Any

from rltuner.errors import InputError, a_kind
from rltuner.formats.arrangement import Arrangement, Part
from rltuner.formats.note_seq import NO_EVENT, NOTE_OFF, import_note_seq, parse_note_sequence
from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.meter import Meter
from rltuner.music.source import Played
from rltuner.music.tune import Tune
from rltuner.reading.extraction import to_tune


def from_note_seq(music: Any, part: int | str | None) -> Tune:
    note_seq = import_note_seq()
    if isinstance(music, note_seq.Melody):
        return _from_melody(music)
    if not isinstance(music, note_seq.NoteSequence):
        raise InputError(f"{a_kind(music)} is neither of note-seq's types; open a file with rltuner.read(path)")
    return to_tune(parse_note_sequence(music), part)


def _from_melody(melody: Any) -> Tune:
    events, scale = list(melody), STEPS_PER_QUARTER / melody.steps_per_quarter
    changes = [step for step, event in enumerate(events) if event != NO_EVENT]
    spans = zip(changes, [*changes[1:], len(events)])
    played = [Played(start * scale, end * scale, events[start]) for start, end in spans if events[start] != NOTE_OFF]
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
