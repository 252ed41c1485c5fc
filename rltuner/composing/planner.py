"""The contexts that `compose` would write in, for plain samples. Training, evaluating and the gym draw theirs here."""

import dataclasses
from functools import cached_property
from typing import Any

import numpy as np

from rltuner.arranging.practice import EVALUATING, practice_contexts
from rltuner.composing.defaults import completed, styles_for
from rltuner.composing.outlines import drawn_outlines, outlined
from rltuner.composing.spec import spec_for
from rltuner.composing.writer import Writer
from rltuner.model.forms import style_forms
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import Outline
from rltuner.music.arrays import Array
from rltuner.music.context import Context, Contexts
from rltuner.music.frame import Frame
from rltuner.music.meter import Meter
from rltuner.settings.composing import Request

_SURVEYED = 104  # outlines


class Planner:
    def __init__(self, model: NoteRNN, **asked: Any) -> None:
        """`asked` are fields of a `Request`."""
        self.model, self.request = model, completed(model, Request(**asked))
        self.styles = styles_for(model, self.request)
        self._writers: dict[tuple[Request, Outline], Writer] = {}

    def __str__(self) -> str:
        frame, request = self.frame, self.request
        over = f" over {request.chords}" if request.chords else ""
        if not self.writes_pieces:
            return f"{frame.bars} bars of {frame.meter} in {frame.key}{over}"
        styles = f"{len(self.styles)} styles" if self.styles else frame.style and f"the style {frame.style}"
        asked = (request.bars and f"{frame.bars} bars", request.meter, (request.key or request.scale) and frame.key)
        return (
            ", ".join(
                map(
                    str,
                    filter(None, (f"whole pieces in {styles or request.form or 'the forms of your tunes'}", *asked)),
                )
            )
            + over
        )

    @cached_property
    def frame(self) -> Frame:
        """Its key, metre and chords at the usual length, for whatever needs one frame to stand for them all."""
        return self._writer(self.request, Outline()).spec.frame

    @property
    def writes_pieces(self) -> bool:
        """Whole ones with a form, as against plain lines."""
        return not self.frame.voice and bool(self.styles or self._writer(self.request, Outline()).has_form)

    @cached_property
    def usual_steps(self) -> int:
        """The mean length."""
        if not self.writes_pieces:
            return self.frame.steps
        drawn = self.outlines(_SURVEYED, np.random.default_rng(0))
        return round(np.mean([self.steps(*each) for each in drawn]))

    @cached_property
    def most_steps(self) -> int:
        """No melody is longer."""
        request, steps = self.request, self.frame.steps
        if not self.writes_pieces or request.bars or request.form or request.chords:
            return max(self.steps(*each) for each in self.outlines(_SURVEYED, np.random.default_rng(0)))
        styles = self.styles or ([self.frame.style] if self.frame.style else [])
        forms = [form for style in styles for form in style_forms(style)] or self.model.forms
        bar = Meter.parse(request.meter).bar_steps if request.meter else 0
        return max(steps, *(form.bars * (bar or form.meter.bar_steps) for form in forms))

    def steps(self, request: Request, outline: Outline) -> int:
        return self._writer(request, outline).spec.frame.steps

    def outlines(
        self, count: int, rng: np.random.Generator, shares: Array | None = None
    ) -> list[tuple[Request, Outline]]:
        """The styles take turns, or are drawn by their `shares`."""
        request, seed = dataclasses.replace(self.request, count=count), int(rng.integers(2**62))
        styles = self.styles if shares is None else rng.choice(self.styles, count, p=shares).tolist()
        drawn = drawn_outlines(self.model, request, False, styles, seed)
        return [(outlined(self.request, style, outline), outline) for style, outline in drawn]

    def context(self, request: Request, outline: Outline, rng: np.random.Generator) -> Context:
        """Without a Magenta network's first event, which the sampler draws."""
        return dataclasses.replace(self._writer(request, outline).context(rng), primer=None)

    def contexts(self, count: int, rng: np.random.Generator) -> Contexts:
        if self.frame.voice:
            return practice_contexts(self.frame, EVALUATING, count, rng)
        if not self.writes_pieces:
            return Contexts.alike(self.line, count)
        return Contexts.of([self.context(*each, rng) for each in self.outlines(count, rng)])

    @cached_property
    def line(self) -> Context:
        """The one context of plain lines."""
        return self.context(self.request, Outline(), np.random.default_rng(0))

    def _writer(self, request: Request, outline: Outline) -> Writer:
        if (request, outline) not in self._writers:
            self._writers[request, outline] = Writer(self.model, spec_for(self.model, request, None, outline))
        return self._writers[request, outline]
