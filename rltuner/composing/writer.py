"""Drawing melodies for specs: plain samples where one asks for nothing more, and constrained ones where it does."""

import dataclasses
import itertools
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rltuner.composing import biases, endings
from rltuner.composing.constraints import Solver
from rltuner.composing.demands import solver_of
from rltuner.composing.exercise_rhythm import ExerciseRhythm
from rltuner.composing.options import is_exercise, is_narrow
from rltuner.composing.register import comfortable_shift, fitting_shift
from rltuner.composing.repeats import Repeats, repeats_in
from rltuner.composing.scale_map import ScaleMap, scale_map, scale_under
from rltuner.composing.search import Forcing, Guide, LogitBias, Search, joined, particles_for
from rltuner.composing.song_shape import SongShape
from rltuner.composing.spec import Spec
from rltuner.composing.variation import Variation
from rltuner.model.decoding import Decoder
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import plan_piece
from rltuner.model.sampling import Chooser, Unconstrained, at_temperature, chunk_size, generate, on_every_core, sample
from rltuner.music.arrays import ByMelodyStep, ByStep
from rltuner.music.chords import Chord
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, encode
from rltuner.music.key import MODES

_CLOSING_BARS = 2  # particles part this long before an ending
_LEAST_TOGETHER = 32  # a step costs nearly as much for a few melodies as for this many
_PILOTS, _PILOT_STEPS = 24, 96
_CHORD_HELP = 0.25  # for a model that hears chords, against one that does not
# Hardly a real tune is in these modes, so no model can have learned which accidentals belong in them.
_RARE_MODES = ("phrygian", "lydian", "locrian")
_ACCIDENTAL_IN_A_RARE_MODE, _ACCIDENTAL_IN_AN_EXERCISE = 2.5, 12.0

Seed = tuple[int, ...]


class Candidate(NamedTuple):
    """One melody as drawn."""

    events: ByStep
    context: Context
    shift: int


def write(orders: Sequence[tuple["Writer", Seed]]) -> list[Candidate]:
    """A melody for each writer and seed. The writers share a model, which runs on all their melodies at once."""
    size = chunk_size(max(writer.prepared_steps() for writer in {writer for writer, _ in orders}))
    size = max(size, _LEAST_TOGETHER)
    by_length = sorted(range(len(orders)), key=lambda place: orders[place][0].spec.frame.steps)
    chunks = [[orders[place] for place in by_length[first : first + size]] for first in range(0, len(orders), size)]
    candidates = dict(zip(by_length, itertools.chain.from_iterable(on_every_core(_write_together, chunks))))
    return [candidates[place] for place in range(len(orders))]


def _write_together(orders: Sequence[tuple["Writer", Seed]]) -> list[Candidate]:
    places: dict[Writer, list[int]] = {}
    for place, (writer, _) in enumerate(orders):
        places.setdefault(writer, []).append(place)
    rngs = [np.random.default_rng(seed) for _, seed in orders]
    contexts = [writer.context(rng) for (writer, _), rng in zip(orders, rngs)]
    told = Contexts.of([writer.as_told(contexts[place]) for writer, own in places.items() for place in own])
    guides = [
        writer.guide([contexts[place] for place in own], [rngs[place] for place in own])
        for writer, own in places.items()
    ]
    groups, first = list(places.values()), orders[0][0]
    steps = max(writer.spec.frame.steps for writer in places)
    masks = [each for each in guides if each]
    if len(guides) == len(masks) > 1 and all(each.can_join(masks[0]) for each in masks):
        guides, groups = [joined(masks, list(map(len, groups)))], [list(itertools.chain(*groups))]
    temperature = first.spec.request.temperature
    choosers = [
        _chooser(guide, [rngs[place] for place in own], contexts[own[0]].frame.steps, temperature)
        for guide, own in zip(guides, groups)
    ]
    generate(Decoder(first.model, told, steps), choosers)
    drawn = {place: row for own, each in zip(groups, choosers) for place, row in zip(own, each.melodies())}
    return [writer.candidate(drawn[place], contexts[place]) for place, (writer, _) in enumerate(orders)]


def _chooser(guide: Guide | None, rngs: Sequence[np.random.Generator], steps: int, temperature: float) -> Chooser:
    if guide:
        return Search(guide, rngs, temperature)
    uniform = np.stack([rng.random(steps, np.float32) for rng in rngs], axis=1)
    return Unconstrained(uniform, np.full(len(rngs), steps), at_temperature(temperature))


class Writer:
    """What a spec asks of the sampler."""

    def __init__(self, model: NoteRNN, spec: Spec) -> None:
        self.model, self.spec = model, spec
        request = spec.request
        self._hears_form = model.hears_form
        self.has_form = bool(spec.context.style or request.form or spec.song or (model.forms and not spec.primer))
        self.is_exercise = spec.lengths is not None or request.max_leap is not None
        self._is_confined = is_exercise(request)
        self._is_asked_more = bool(
            spec.primer
            or spec.context.harmony
            or request.range
            or request.scale
            or self._is_disguised
            or self.is_exercise
            or request.density not in (None, "normal")
            or request.end_on_tonic
            or request.pickup
            or spec.blank.loop
        )
        should_close = self._is_asked_more or self.has_form or self._hears_form
        has_own_ending = spec.blank.loop or spec.keeps_ending
        self._closes = should_close and not has_own_ending if request.end_on_tonic is None else request.end_on_tonic
        # Such a model still hears that the piece closes, as it did while it learned.
        self._must_close = self._closes and bool(request.end_on_tonic or not model.has_own_endings)
        self._is_plain = not (should_close or spec.context.span)

    def prepared_steps(self) -> int:
        """The work for one melody. It also solves the constraints, once and not in every thread."""
        steps = self.spec.frame.steps
        if self._is_plain:
            return steps
        _ = self._solver, self._biases
        return steps + (steps - self._parting) * (self._particles - 1) // 2

    def as_heard(self, events: ByMelodyStep) -> ByMelodyStep:
        """The events that the model took these for."""
        if self._is_plain:
            return events
        return np.array([each.heard_as for each in self._scale_maps])[np.arange(events.shape[1]), events]

    @cached_property
    def original(self) -> ByStep | None:
        """The events of a tune that is being reworked."""
        spec = self.spec
        is_reworked = spec.primer and spec.request.reworks
        return encode(spec.primer.notes, spec.frame.steps, spec.shift)[0] if spec.primer and is_reworked else None

    def context(self, rng: np.random.Generator) -> Context:
        """One melody's, with a plan of its own."""
        spec, request, context = self.spec, self.spec.request, self.spec.context
        closes = self._closes and endings.finals(spec)[0] == spec.blank.key.tonic
        if spec.song:
            context = dataclasses.replace(context, form=spec.song.form(closes), syllables=spec.song.syllables)
        elif self.has_form or (self._hears_form and (self._closes or spec.blank.loop)):
            planning = rng if self.has_form else np.random.default_rng(0)  # plain lines all have one plan
            context = plan_piece(context, planning, request.form, closes, () if context.style else self.model.forms)
        if not self.has_form or (self.original is not None and request.form is None):
            # Nothing is repeated unasked, and a reworked tune has repeats of its own.
            form = tuple(part._replace(copied_from=0, copied_to=0) for part in context.form)
            context = dataclasses.replace(context, form=form)
        return dataclasses.replace(context, primer=int(rng.integers(EVENT_COUNT))) if self.model.primed else context

    def as_told(self, context: Context) -> Context:
        """A model that knows no loops is told that the piece is twice as long, so it leads on to play it again."""
        if self._hears_form or not self.spec.blank.loop:
            return context
        return dataclasses.replace(context, frame=dataclasses.replace(context.frame, steps=2 * context.frame.steps))

    def guide(self, contexts: Sequence[Context], rngs: Sequence[np.random.Generator]) -> Guide | None:
        """For these melodies; None where they are plain samples."""
        if self._is_plain:
            return None
        spec, steps = self.spec, self.spec.frame.steps
        bias, forcings = list(self._biases), list[Forcing]()
        if self.original is not None and spec.request.form is None:
            sources = np.tile(repeats_in(self.original, spec), (len(contexts), 1))
        elif spec.song:
            sources = np.tile([spec.song.echoed_steps.get(step, -1) for step in range(steps)], (len(contexts), 1))
        else:
            sources = np.array([context.repeated_steps(steps) for context in contexts])
        # The model itself keeps to a form's repeats, unless it is pulled away from them.
        if (sources >= 0).any() and (bias or self.original is not None or self._particles > 1 or self._is_disguised):
            repeats = Repeats(sources, spec)
            bias.append(repeats.bias)
            forcings.append(repeats.forcing)
        if self.original is not None:
            variation = Variation(spec, self.original, rngs)
            bias.append(variation.bias)
            forcings.append(variation.forcing)
        elif spec.lengths and not spec.context.style:
            bias.append(ExerciseRhythm(spec, rngs, self._closes))
        is_timing_free = not (spec.lengths or spec.request.keep_rhythm or spec.song)
        return Guide(self._solver, self._scale_maps, self._parting, self._particles, bias, forcings, is_timing_free)

    def candidate(self, events: ByStep, context: Context) -> Candidate:
        """In the octave that suits it. A model's plain sample stays in its key's own, if the instrument allows."""
        spec, span, events = self.spec, self.spec.span or (0, 127), events[: self.spec.frame.steps]
        if self._must_close and self.has_form and not (spec.primer or spec.lengths):
            events[np.flatnonzero(events >= FIRST_PITCH)[-1] + 1 :] = HOLD  # a repeat may have copied a rest there
        if spec.primer or spec.request.range or spec.context.style:
            return Candidate(events, context, spec.shift)
        if self._is_asked_more or self.has_form:
            return Candidate(events, context, comfortable_shift(events, spec.shift, span))
        shift = fitting_shift(events, (spec.frame.key.shift, spec.shift), span)
        return Candidate(events, context, spec.shift if shift is None else shift)

    @cached_property
    def _solver(self) -> Solver:
        return solver_of(self.spec, self._must_close, holds_last_note=not (self._hears_form and self.has_form))

    @cached_property
    def _parting(self) -> int:
        """The step from which a melody has several particles; its last, where the model needs no search."""
        spec, steps = self.spec, self.spec.frame.steps
        has_seams = spec.request.max_leap is not None and self.has_form
        if has_seams or spec.request.reworks or (spec.context.harmony and not self._hears_form):
            return int(spec.given.is_free.argmax())
        if spec.blank.loop or self.is_exercise or (self._closes and not self._hears_form):
            return max(int(spec.given.is_free.argmax()), steps - _CLOSING_BARS * spec.frame.meter.bar_steps)
        return steps

    @property
    def _particles(self) -> int:
        searched = self.spec.frame.steps - self._parting
        return particles_for(searched) if searched else 1

    @property
    def _is_disguised(self) -> bool:
        return self.spec.blank.key.custom_scale not in (None, self.model.frame.key.custom_scale)

    @cached_property
    def _biases(self) -> list[LogitBias]:
        spec, chosen = self.spec, list[LogitBias]()
        if spec.context.harmony:
            chosen.append(biases.ChordFit(spec, _CHORD_HELP if self._hears_form else 1.0))
        if spec.song:
            chosen.append(SongShape(spec, spec.song))
        if self._is_confined or spec.request.keep_rhythm:
            chosen.append(biases.KeepMoving(spec))
        if is_narrow(spec.request.range) or spec.request.grade:
            chosen.append(biases.use_every_note)
        if self.is_exercise:
            chosen += [biases.InKey(spec, _ACCIDENTAL_IN_AN_EXERCISE), biases.Singable(spec)]
        elif spec.blank.key.mode in _RARE_MODES and spec.blank.key.custom_scale is None:
            chosen.append(biases.InKey(spec, _ACCIDENTAL_IN_A_RARE_MODE))
        if spec.request.density in ("sparse", "busy"):
            chosen.append(biases.Density(spec, spec.request.density, self._usual_rate()))
        return chosen

    def _usual_rate(self) -> float:
        """The notes a step that the model writes when left alone."""
        context, rng = self.spec.context, np.random.default_rng(0)
        opening = dataclasses.replace(context.frame, steps=min(context.frame.steps, _PILOT_STEPS))
        context = dataclasses.replace(context, frame=opening)
        return float((sample(self.model, Contexts.alike(context, _PILOTS), rng).events >= FIRST_PITCH).mean())

    @cached_property
    def _scale_maps(self) -> list[ScaleMap]:
        spec, key = self.spec, self.spec.blank.key
        tonic, mode = spec.frame.key.tonic, MODES[spec.frame.key.mode]
        is_new_scale = self._is_disguised
        scale = [(degree + key.tonic - tonic) % 12 for degree in key.scale] if is_new_scale else mode

        @lru_cache
        def under(chord: Chord | None) -> ScaleMap:
            if is_new_scale or chord is None or not spec.context.harmony:
                return scale_map(mode, scale)
            tones = {(tone - tonic) % 12 for tone in chord.pitch_classes}
            return scale_map(mode, scale_under(scale, tones), is_disguised=not self._hears_form)

        chords, which = spec.context.chords_by_step(spec.frame.steps)
        return [under(chords[index]) for index in which]
