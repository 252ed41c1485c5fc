"""A primer as people give it: a tune, a file, or typed notes."""

import dataclasses
import operator
import os
import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from rltuner.errors import InputError, warn
from rltuner.files import PathLike, as_path
from rltuner.music.events import EVENT_COUNT, REST, Note, decode
from rltuner.music.key import NOTE_NAME, name_to_semitones, parse_pitch
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune
from rltuner.reading.key_finder import find_key

_TYPED = re.compile(rf"(?:(r|R|z|rest)|(\d{{2,3}})|{NOTE_NAME}(-?\d)?)(?::(\d{{1,3}}))?")
_TYPED_HELP = (
    'write notes such as "E4 D4:2 C4:2 r G4:8", with lengths in sixteenths, or name a MIDI, ABC or MusicXML file'
)
_TYPED_LENGTH = 4
_MAGENTA_HOLD, _MAGENTA_REST = -2, -1

# In a list: one tune; note names or MIDI numbers; (pitch, start_step, length_steps); or events, ours or Magenta's.
Primer = PathLike | Tune | Iterable[Any]


class TypedTune(Tune):
    """Notes alone: its metre, tempo and instrument are no choice of the user's."""


def open_primer(primer: Primer, part: int | str | None, meter: Meter) -> Tune | None:
    """`meter` is for typed notes, which have none of their own. An empty list is no primer, as in Magenta."""
    from rltuner.reading.reader import read_tune

    if isinstance(primer, os.PathLike) or (isinstance(primer, str) and _names_a_file(primer)):
        return read_tune(primer, part)
    tune = _in_memory(primer, meter)
    if tune and part is not None:
        warn("--part is ignored, since only a primer that is a file has parts")
    return tune


def _names_a_file(text: str) -> bool:
    from rltuner.reading.reader import MUSIC_SUFFIXES

    looks_like_a_path = text.lower().endswith(MUSIC_SUFFIXES) or re.search(r"[/\\]", text)
    return bool(looks_like_a_path or (text and os.path.exists(as_path(text))))


def _in_memory(primer: Primer, meter: Meter) -> Tune | None:
    if isinstance(primer, Tune):
        if not primer.notes:
            raise InputError("the primer has no notes; give one that has, or none")
        return dataclasses.replace(primer, changes=[])
    if isinstance(primer, str):
        return None if re.fullmatch(r"\s*\[\s*\]\s*", primer) else parse_typed(primer, meter)
    items: list[Any] = list(primer) if isinstance(primer, Iterable) else [primer]
    if not items:
        return None
    if all(isinstance(item, Tune) for item in items):
        if len(items) > 1:
            warn(f"the primer is {len(items)} melodies, and only the first is used; choose one by its index")
        return _in_memory(items[0], meter)
    if all(isinstance(item, Integral) and 0 <= int(item) < EVENT_COUNT for item in items) and min(items) <= REST:
        return _typed_tune(decode(np.array(items), 0), meter, len(items))
    if all(isinstance(item, str | Integral) for item in items):
        return parse_typed(" ".join(map(str, items)), meter)
    try:
        notes = [Note(*map(operator.index, item)) for item in items]
    except TypeError:
        raise InputError(
            "the primer's list is not of notes; list names, MIDI numbers, or (pitch, start_step, length_steps)"
        ) from None
    return _typed_tune(Tune(notes).notes, meter, 0)


def parse_typed(text: str, meter: Meter) -> Tune:
    """A note with no octave is the nearest to the one before; one with no length is a quarter.

    A bar line after less than a bar marks a pickup. Numbers among which is a -2 or a -1 are Magenta's events.
    """
    words = re.findall(r"\||[^\s,;|\[\]()'\"]+", text.replace("−", "-"))
    if {str(_MAGENTA_HOLD), str(_MAGENTA_REST)} & set(words):
        return _from_magenta(words, meter)
    notes: list[Note] = []
    step, bar_lines = 0, []
    for word in words:
        if word == "|":
            bar_lines += [step] * bool(step)
            continue
        match = _TYPED.fullmatch(word)
        if not match or not int(match[6] or 1):
            raise InputError(f"{word!r} in the primer is neither a note nor a file; {_TYPED_HELP}")
        length = int(match[6] or _TYPED_LENGTH)
        if match[2] or match[5]:
            notes.append(Note(parse_pitch(word.partition(":")[0]), step, length))
        elif match[3]:
            near = notes[-1].pitch if notes else 65
            notes.append(Note(near + (name_to_semitones(match[3], match[4]) - near + 5) % 12 - 5, step, length))
        step += length
    places = {line % meter.bar_steps for line in bar_lines}
    if len(places) > 1:
        warn(f"the primer's bar lines are ignored, since its bars are not of {meter}; check its lengths, or --meter")
    has_pickup = len(places) == 1 and bar_lines[0] < min(meter.bar_steps, step)
    return _typed_tune(notes, meter, step, bar_lines[0] if has_pickup else 0)


def _from_magenta(words: list[str], meter: Meter) -> Tune:
    """One event a step: a MIDI pitch, -2 to hold or -1 to rest."""
    if wrong := [word for word in words if not re.fullmatch(r"-[12]|[0-9]{1,3}", word) or int(word) > 127]:
        raise InputError(f"{wrong[0]!r} is not one of Magenta's events; give MIDI pitches, -2 to hold and -1 to rest")
    changes = [(step, int(word)) for step, word in enumerate(words) if int(word) != _MAGENTA_HOLD]
    ends = [*(step for step, _ in changes[1:]), len(words)]
    notes = [Note(pitch, start, end - start) for (start, pitch), end in zip(changes, ends) if pitch != _MAGENTA_REST]
    return _typed_tune(notes, meter, len(words))


def _typed_tune(notes: list[Note], meter: Meter, length_steps: int, pickup_steps: int = 0) -> Tune:
    if not notes:
        raise InputError(f"the primer is empty; {_TYPED_HELP}")
    lead = -pickup_steps % meter.bar_steps
    key = find_key([note._replace(start_step=note.start_step + lead) for note in notes], meter)
    return TypedTune(notes, key, meter, pickup_steps=pickup_steps, length_steps=length_steps)
