"""`compose`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from rltuner import loading
from rltuner.api.melody import Melodies, melody_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.outputs import output_formats
from rltuner.composing import compose as composing
from rltuner.composing.options import parse_range
from rltuner.composing.outlines import is_exercise
from rltuner.composing.spec import meter_of
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import shipped_model, with_repertoire
from rltuner.music.accompanied import ALTO
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import DANCES, SONGS, STYLES, nearest_style, parse_style
from rltuner.music.tune import Tune
from rltuner.reading.primer import Primer, open_primer
from rltuner.settings.arranging import AUTO, ArrangingRequest, is_auto, parse_voices
from rltuner.settings.composing import DEFAULT_MODEL, Request
from rltuner.settings.declare import checked


def compose(
    model: Model | PathLike | None = None,
    *,
    dir: PathLike | None = None,
    checkpoint: str | int | None = None,
    primer: Primer | None = None,
    **request: Any,
) -> Melodies:
    """Melodies from a model. The options are those of `rltuner compose`, with underscores; nothing is written."""
    return compose_for((), model, dir, checkpoint, primer, request)


def compose_for(
    formats: Sequence[str],
    model: Model | PathLike | None,
    run: PathLike | None,
    checkpoint: str | int | None,
    primer: Primer | None,
    request: dict[str, Any],
) -> Melodies:
    """What one of the `formats` could not hold is refused first."""

    def check(blank: Tune, count: int) -> None:
        for name in formats:
            output_formats()[name].check(blank, count)

    asked = Request(**checked(Request, _with_bar_lines(request)))
    named = _named_model(model, run, checkpoint)
    agent = named if named and named.frame.voice else None
    if agent:
        named, asked = None, _for_voice(asked, agent.frame)
    has_auto_chords = is_auto(asked.chords)
    asked = dataclasses.replace(asked, chords=None) if has_auto_chords else asked
    styles = tuple(STYLES) if named is None and _leaves_the_style_open(asked, primer) else ()
    if styles and asked.key is None and (asked.scale or asked.range):
        asked = dataclasses.replace(asked, key=str(Key()))  # their notes are named as if in C
    arranging = ArrangingRequest(AUTO if has_auto_chords or styles else None, asked.voices, asked.style)
    is_arranged = bool(arranging.chords or parse_voices(asked.voices) or agent)
    rnn = named or _suited_model(asked, primer)
    opening = None if primer is None else open_primer(primer, asked.part, meter_of(rnn, asked))
    pieces, seed = composing.compose(rnn, asked, opening, named is None, check, styles)
    melodies = [melody_of(piece.tune, events=piece.events) for piece in pieces]
    if is_arranged:
        from rltuner.api.arranging import Arranger
        from rltuner.arranging.voice_limits import VoiceLimits

        arrangers = {
            style: Arranger(dataclasses.replace(arranging, seed=seed, style=style), [Model(agent)] if agent else [])
            for style in {piece.style or asked.style for piece in pieces}
        }
        is_duet = (parse_voices(asked.voices) or (agent and (agent.frame.voice,))) == (ALTO,)
        span = parse_range(asked.range) if asked.range and is_duet else None
        limits = VoiceLimits(asked.max_leap, bool(asked.scale or melodies[0].key.custom_scale), span)
        melodies = [
            arrangers[piece.style or asked.style].arranged(each, piece.kept, limits) if each.notes else each
            for each, piece in zip(melodies, pieces)
        ]
        if opening and opening.voices and asked.reworks and not (opening.harmony or arranging.chords or asked.chords):
            for melody in melodies:  # a part-song that had no chord symbols gets none unasked
                melody.harmony, melody.chords, melody.accompaniment = [], (), opening.accompaniment
    return Melodies(melodies, seed)


def _for_voice(asked: Request, frame: Frame) -> Request:
    """A further voice's model needs a melody to sing under: unless told otherwise, a hymn in the voice's frame."""
    if asked.style:
        return asked
    key = asked.key or (None if frame.key == Key() else str(frame.key))
    return dataclasses.replace(asked, style="hymn", key=key, meter=asked.meter or str(frame.meter))


def _with_bar_lines(request: dict[str, Any]) -> dict[str, Any]:
    """A list of chords has an item a bar, so ["C G", "Am"] is two."""
    chords = request.get("chords")
    if isinstance(chords, list | tuple) and len(chords) > 1 and not any("|" in str(item) for item in chords):
        return request | {"chords": " | ".join(map(str, chords))}
    return request


def _named_model(model: Model | PathLike | None, run: PathLike | None, checkpoint: str | int | None) -> NoteRNN | None:
    if run is None and checkpoint is not None:
        raise InputError("--checkpoint is one of a run's; name the run with --dir")
    if run is None:
        return None if model is None else rnn_of(model)
    if model is not None:
        raise InputError("both a model and a run (dir) were named; keep one")
    return loading.restore(run, checkpoint, with_history=False).model


def _leaves_the_style_open(asked: Request, primer: Primer | None) -> bool:
    """Whether nothing says what kind of melody is wanted, so that each is a whole piece in a style of its own."""
    shaping = (asked.style, asked.bars, asked.meter, asked.form, asked.chords, primer)
    return all(each is None for each in shaping) and not (asked.loop or is_exercise(asked))


def _suited_model(asked: Request, primer: Primer | None) -> NoteRNN:
    """The shipped model, hearing the repertoire that suits a request with no style. A primer speaks for itself."""
    is_dance = parse_style(asked.style).family == DANCES if asked.style else _leaves_the_style_open(asked, primer)
    if is_dance:  # the tuning brings dances nearer to real ones, and songs no nearer
        return shipped_model(DEFAULT_MODEL)
    repertoire: str | None = None if primer is not None else SONGS if is_exercise(asked) else DANCES
    if primer is None and (asked.form or asked.chords):
        repertoire = nearest_style(Meter.parse(asked.meter or Meter()), bool(asked.chords)).name
    return with_repertoire(shipped_model(DEFAULT_MODEL).prior, repertoire)
