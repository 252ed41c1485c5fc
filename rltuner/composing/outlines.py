"""What each piece draws for itself before its first note: a style, a length and a pickup, where none is asked for."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from rltuner.composing.options import is_exercise
from rltuner.model.forms import style_forms
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import Outline, drawn_outline, usual_bars
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style
from rltuner.settings.composing import Request

_STYLES, _OUTLINES = 1, 2  # random streams


def outlined(request: Request, style: str | None, outline: Outline) -> Request:
    """One piece's own request."""
    key = request.key or (None if request.chords else outline.key)
    return dataclasses.replace(request, style=style, key=key, meter=request.meter or outline.meter)


def drawn_outlines(
    model: NoteRNN, request: Request, has_primer: bool, styles: Sequence[str], seed: int
) -> Iterator[tuple[str | None, Outline]]:
    """For each piece, whatever the count. `styles` take turns, in an order that the seed decides."""
    turns = [styles[index] for index in np.random.default_rng([_STYLES, seed]).permutation(len(styles))]
    # A chart, a loop and an exercise keep the usual length, and have no pickup unless it is asked for.
    is_plain = bool(request.chords or request.loop or is_exercise(request))
    pickup = False if is_plain and request.pickup is None else request.pickup
    rng = np.random.default_rng([_OUTLINES, seed])
    for place in range(request.count):
        name = turns[place % len(turns)] if turns else request.style
        style = None if name is None else parse_style(name)
        if has_primer or not (forms := style_forms(style.name) if style else model.forms):
            yield style.name if style else None, Outline()
            continue
        # A user's own tunes bring their metres, unless a chart was written for one.
        meter = request.meter or (style.meter if style else model.frame.meter if request.chords else None)
        bars = request.bars or (usual_bars(style.name if style else None, request.form) if request.form else None)
        outline = drawn_outline(forms, Meter.parse(meter) if meter else None, bars, pickup, rng)
        yield style.name if style else None, outline._replace(bars=None) if is_plain else outline
