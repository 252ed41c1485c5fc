"""A primer as people give it: a tune, a file, or typed notes."""

import dataclasses
import os
import re

from rltuner.errors import InputError
from rltuner.files import PathLike, as_path
from rltuner.music.events import Note
from rltuner.music.key import NOTE_NAME, name_to_semitones, parse_pitch
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune
from rltuner.reading.key_finder import find_key
from rltuner.reading.reader import MUSIC_SUFFIXES, read_tune

_TYPED = re.compile(rf"(?:(r|R|z|rest)|(\d{{2,3}})|{NOTE_NAME}(-?\d)?)(?::(\d{{1,3}}))?")
_TYPED_HELP = (
    'write notes such as "E4 D4:2 C4:2 r G4:8", with lengths in sixteenths, or name a MIDI, ABC or MusicXML file'
)
_TYPED_LENGTH = 4


def open_primer(primer: PathLike | Tune, part: int | str | None, meter: Meter) -> Tune:
    """`meter` is for typed notes, which have none of their own."""
    if isinstance(primer, Tune):
        if not primer.notes:
            raise InputError("the primer has no notes; give one that has, or none")
        return dataclasses.replace(primer, changes=[])
    looks_like_a_path = str(primer).lower().endswith(MUSIC_SUFFIXES) or re.search(r"[/\\]", str(primer))
    if not isinstance(primer, str) or looks_like_a_path or (primer and os.path.exists(as_path(primer))):
        return read_tune(primer, part)
    return parse_typed(primer, meter)


def parse_typed(text: str, meter: Meter) -> Tune:
    """A note with no octave is the nearest to the one before; one with no length is a quarter."""
    notes: list[Note] = []
    step = 0
    for word in re.findall(r"[^\s,;|\[\]]+", text):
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
    if not notes:
        raise InputError(f"the primer is empty; {_TYPED_HELP}")
    return Tune(notes, find_key(notes, meter), meter, length_steps=step)
