"""`compose`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from rltuner import loading
from rltuner.api.melody import Melodies, melody_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.outputs import output_formats
from rltuner.composing import compose as composing
from rltuner.composing.brief import meter_of
from rltuner.composing.options import parse_range
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.accompanied import ALTO
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import nearest_style, parse_style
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
    arranging = ArrangingRequest(AUTO if is_auto(asked.chords) else None, asked.voices, asked.style)
    is_arranged = bool(arranging.chords or parse_voices(asked.voices) or agent)
    asked = dataclasses.replace(asked, chords=None) if arranging.chords else asked
    rnn = named or _suited_model(asked)
    opening = None if primer is None else open_primer(primer, asked.part, meter_of(rnn, asked))
    pieces, seed = composing.compose(rnn, asked, opening, finishes=named is None, check=check)
    melodies = [melody_of(piece.tune, events=piece.events) for piece in pieces]
    if is_arranged:
        from rltuner.api.arranging import Arranger
        from rltuner.arranging.voice_limits import VoiceLimits

        arranger = Arranger(dataclasses.replace(arranging, seed=seed), [Model(agent)] if agent else [])
        is_duet = (parse_voices(asked.voices) or (agent and (agent.frame.voice,))) == (ALTO,)
        span = parse_range(asked.range) if asked.range and is_duet else None
        limits = VoiceLimits(asked.max_leap, bool(asked.scale or melodies[0].key.custom_scale), span)
        melodies = [
            arranger.arranged(each, piece.kept, limits) if each.notes else each for each, piece in zip(melodies, pieces)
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


def _suited_model(asked: Request) -> NoteRNN:
    if asked.style is not None:
        return loading.load(parse_style(asked.style).model)
    if asked.form or asked.chords or asked.pickup or asked.loop:
        # It stands in for the default model, and brings no key, length or instrument of its own.
        nearest = nearest_style(Meter.parse(asked.meter or Meter()), bool(asked.chords))
        return dataclasses.replace(loading.load(nearest.model), frame=Frame())
    return loading.load(DEFAULT_MODEL)
