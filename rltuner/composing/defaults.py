"""What a request leaves to its model: what that was tuned for, and the styles that take turns."""

import dataclasses

from rltuner.composing.options import is_exercise
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.accompanied import VOICES
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import DANCES, SONGS, nearest_style
from rltuner.settings.arranging import parse_voices
from rltuner.settings.composing import Request

# Asking for one of these puts aside the others that a model was tuned for.
_DISPLACES = {
    "style": ("meter", "bars", "form"),
    "form": ("bars",),
    "key": ("scale", "chords"),
    "chords": ("key", "scale"),
}


def completed(model: NoteRNN, asked: Request, has_primer: bool = False) -> Request:
    """`asked`, with what the model was tuned for where it says nothing. A primer brings all of that itself."""
    own = {} if has_primer else dict(model.request)
    for name, displaced in _DISPLACES.items():
        if (value := getattr(asked, name)) is not None and not _is_own(model, name, value):
            own = {each: own[each] for each in own if each not in displaced}
    request = dataclasses.replace(asked, **{name: value for name, value in own.items() if getattr(asked, name) is None})
    is_open = styles_for(model, request, has_primer) or (request.has_words and request.style is None)
    if is_open and request.key is None and not request.chords and (request.scale or request.range):
        request = dataclasses.replace(request, key=str(Key()))  # their notes are named as if in C
    if not model.styles or request.style or has_primer:
        return request
    is_in_four_parts = len(parse_voices(request.voices)) == len(VOICES)
    if request.hymn_meter or (is_in_four_parts and (request.has_words or leaves_the_kind_open(request, has_primer))):
        return dataclasses.replace(request, style="hymn")
    return dataclasses.replace(request, style="song") if request.has_words else request


def _is_own(model: NoteRNN, name: str, value: str) -> bool:
    return bool(Key.parse(value) == model.frame.key if name == "key" else value == model.request.get(name))


def leaves_the_kind_open(request: Request, has_primer: bool) -> bool:
    """Whether nothing says what kind of melody is wanted."""
    shaping = (request.style, request.bars, request.meter, request.form, request.chords)
    return all(each is None for each in shaping) and not (has_primer or request.loop or is_exercise(request))


def styles_for(model: NoteRNN, request: Request, has_primer: bool = False) -> tuple[str, ...]:
    """Those that take turns."""
    return model.styles if leaves_the_kind_open(request, has_primer) else ()


def suited_repertoire(model: NoteRNN, request: Request, has_primer: bool) -> str | None:
    """What a model of every style hears where the request names none. A primer speaks for itself."""
    if model.repertoire or not model.styles or has_primer:
        return None
    if request.form or request.chords:
        return nearest_style(Meter.parse(request.meter or Meter()), bool(request.chords)).name
    return SONGS if is_exercise(request) else DANCES
