"""Drawing melodies for briefs: plain samples where one asks for nothing more, and constrained ones where it does."""

import dataclasses
import itertools
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rltuner.composing import endings, leanings
from rltuner.composing.brief import Brief
from rltuner.composing.demands import reach_of
from rltuner.composing.exercise_rhythm import ExerciseRhythm
from rltuner.composing.limits import Reach
from rltuner.composing.options import is_narrow
from rltuner.composing.palette import Palette, palette, scale_under
from rltuner.composing.register import comfortable_shift, fitting_shift
from rltuner.composing.repeats import Repeats, repeats_in
from rltuner.composing.search import Guide, Leaning, Search, Wish, drafts_for, joined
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

_CLOSING_BARS = 2  # drafts part this long before an ending
_PILOTS, _PILOT_STEPS = 24, 96
_PACE_NOTES = 8
_CHORD_HELP = 0.25  # for a model that hears chords, against one that does not

Seed = tuple[int, ...]


class Take(NamedTuple):
    """One melody as drawn."""

    events: ByStep
    context: Context
    shift: int


def write(orders: Sequence[tuple["Writer", Seed]]) -> list[Take]:
    """A melody for each writer and seed. The writers share a model, which runs on all their melodies at once."""
    size = chunk_size(max(writer.prepared_steps() for writer in {writer for writer, _ in orders}))
    by_length = sorted(range(len(orders)), key=lambda place: orders[place][0].brief.frame.steps)
    chunks = [[orders[place] for place in by_length[first : first + size]] for first in range(0, len(orders), size)]
    takes = dict(zip(by_length, itertools.chain.from_iterable(on_every_core(_write_together, chunks))))
    return [takes[place] for place in range(len(orders))]


def _write_together(orders: Sequence[tuple["Writer", Seed]]) -> list[Take]:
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
    steps = max(writer.brief.frame.steps for writer in places)
    if len(guides) > 1 and len(masks := [each for each in guides if each and each.only_masks]) == len(guides):
        guides, groups = [joined(masks, list(map(len, groups)))], [list(itertools.chain(*groups))]
    choosers = [
        _chooser(guide, [rngs[place] for place in own], steps, first.brief.request.temperature)
        for guide, own in zip(guides, groups)
    ]
    generate(Decoder(first.model, told, steps), choosers)
    drawn = {place: row for own, each in zip(groups, choosers) for place, row in zip(own, each.melodies())}
    return [writer.take(drawn[place], contexts[place]) for place, (writer, _) in enumerate(orders)]


def _chooser(guide: Guide | None, rngs: Sequence[np.random.Generator], steps: int, temperature: float) -> Chooser:
    if guide:
        return Search(guide, rngs, temperature)
    return Unconstrained(np.stack([rng.random(steps, np.float32) for rng in rngs], axis=1), at_temperature(temperature))


class Writer:
    """What a brief asks of the sampler. `finishes` asks for a cadence even of what would be a plain sample."""

    def __init__(self, model: NoteRNN, brief: Brief, finishes: bool) -> None:
        self.model, self.brief = model, brief
        request = brief.request
        self._hears_form = "part_ending" in model.network.base.layout.features
        self.has_form = bool(brief.context.style or request.form or (model.forms and not brief.primer))
        self.is_exercise = brief.lengths is not None or request.max_leap is not None
        self._is_confined = self.is_exercise or is_narrow(request.range)
        self._is_asked_more = bool(
            brief.primer
            or brief.context.harmony
            or request.range
            or request.scale
            or self._is_disguised
            or self.is_exercise
            or request.density not in (None, "normal")
            or request.end_on_tonic
            or request.pickup
            or brief.blank.loop
        )
        should_close = self._is_asked_more or self.has_form or finishes
        has_own_ending = brief.blank.loop or brief.keeps_ending
        self._closes = should_close and not has_own_ending if request.end_on_tonic is None else request.end_on_tonic
        self._is_plain = not (should_close or brief.context.span)

    def prepared_steps(self) -> int:
        """The work for one melody. It also solves the constraints, once and not in every thread."""
        steps = self.brief.frame.steps
        if self._is_plain:
            return steps
        _ = self._reach, self._leanings
        return steps + (steps - self._parting) * (self._drafts - 1) // 2

    def as_heard(self, events: ByMelodyStep) -> ByMelodyStep:
        """The events that the model took these for."""
        if self._is_plain:
            return events
        return np.array([each.heard_as for each in self._palettes])[np.arange(events.shape[1]), events]

    @cached_property
    def original(self) -> ByStep | None:
        """The events of a tune that is being reworked."""
        brief = self.brief
        is_reworked = brief.primer and brief.request.reworks
        return encode(brief.primer.notes, brief.frame.steps, brief.shift)[0] if brief.primer and is_reworked else None

    def context(self, rng: np.random.Generator) -> Context:
        """One melody's, with a plan of its own."""
        brief, request, context = self.brief, self.brief.request, self.brief.context
        if self.has_form or (self._hears_form and (self._closes or brief.blank.loop)):
            closes = self._closes and endings.finals(brief)[0] == brief.blank.key.tonic
            context = plan_piece(context, rng, request.form, closes, () if context.style else self.model.forms)
        if not self.has_form or (self.original is not None and request.form is None):
            # Nothing is repeated unasked, and a reworked tune has repeats of its own.
            form = tuple(part._replace(copied_from=0, copied_to=0) for part in context.form)
            context = dataclasses.replace(context, form=form)
        return dataclasses.replace(context, primer=int(rng.integers(EVENT_COUNT))) if self.model.primed else context

    def as_told(self, context: Context) -> Context:
        """A model that knows no loops is told that the piece is twice as long, so it leads on to play it again."""
        if self._hears_form or not self.brief.blank.loop:
            return context
        return dataclasses.replace(context, frame=dataclasses.replace(context.frame, steps=2 * context.frame.steps))

    def guide(self, contexts: Sequence[Context], rngs: Sequence[np.random.Generator]) -> Guide | None:
        """For these melodies; None where they are plain samples."""
        if self._is_plain:
            return None
        brief, steps = self.brief, self.brief.frame.steps
        leaning, wishes = list(self._leanings), list[Wish]()
        if self.original is not None and brief.request.form is None:
            sources = np.tile(repeats_in(self.original, brief), (len(contexts), 1))
        else:
            sources = np.array([context.repeated_steps(steps) for context in contexts])
        # The model itself keeps to a form's repeats, unless it is pulled away from them.
        if (sources >= 0).any() and (leaning or self.original is not None or self._drafts > 1 or self._is_disguised):
            repeats = Repeats(sources, brief)
            leaning.append(repeats.lean)
            wishes.append(repeats.wish)
        if self.original is not None:
            variation = Variation(brief, self.original, rngs)
            leaning.append(variation.lean)
            wishes.append(variation.wish)
        elif brief.lengths and not brief.context.style:
            leaning.append(ExerciseRhythm(brief, rngs, self._closes))
        is_timing_free = not (brief.lengths or brief.request.keep_rhythm)
        return Guide(self._reach, self._palettes, self._parting, self._drafts, leaning, wishes, is_timing_free)

    def take(self, events: ByStep, context: Context) -> Take:
        """In the octave that suits it. A model's plain sample stays in its key's own, if the instrument allows."""
        brief, span, events = self.brief, self.brief.span or (0, 127), events[: self.brief.frame.steps]
        if self._closes and self.has_form and not (brief.primer or brief.lengths):
            events[np.flatnonzero(events >= FIRST_PITCH)[-1] + 1 :] = HOLD  # a repeat may have copied a rest there
        if brief.primer or brief.request.range or brief.context.style:
            return Take(events, context, brief.shift)
        if self._is_asked_more or self.has_form:
            return Take(events, context, comfortable_shift(events, brief.shift, span))
        shift = fitting_shift(events, (brief.frame.key.shift, brief.shift), span)
        return Take(events, context, brief.shift if shift is None else shift)

    @cached_property
    def _reach(self) -> Reach:
        return reach_of(self.brief, self._closes, holds_last_note=not (self._hears_form and self.has_form))

    @cached_property
    def _parting(self) -> int:
        """The step from which a melody has several drafts; its last, where the model needs no search."""
        brief, steps = self.brief, self.brief.frame.steps
        has_seams = brief.request.max_leap is not None and self.has_form
        if has_seams or brief.request.reworks or (brief.context.harmony and not self._hears_form):
            return int(brief.given.is_free.argmax())
        if brief.blank.loop or self.is_exercise or (self._closes and not self._hears_form):
            return max(int(brief.given.is_free.argmax()), steps - _CLOSING_BARS * brief.frame.meter.bar_steps)
        return steps

    @property
    def _drafts(self) -> int:
        searched = self.brief.frame.steps - self._parting
        return drafts_for(searched) if searched else 1

    @property
    def _is_disguised(self) -> bool:
        return self.brief.blank.key.custom_scale not in (None, self.model.frame.key.custom_scale)

    @cached_property
    def _leanings(self) -> list[Leaning]:
        brief, chosen = self.brief, list[Leaning]()
        if brief.context.harmony:
            chosen.append(leanings.ChordFit(brief, _CHORD_HELP if self._hears_form else 1.0))
        if brief.context.harmony or self._is_confined or brief.request.keep_rhythm:
            chosen.append(leanings.KeepMoving(brief, against_copies=self._is_confined or brief.request.keep_rhythm))
        if is_narrow(brief.request.range):
            chosen.append(leanings.use_every_note)
        if self.is_exercise:
            chosen.append(leanings.Singable(brief))
        if (rate := self._primer_rate()) or brief.request.density in ("sparse", "busy"):
            chosen.append(leanings.Density(brief, brief.request.density or "normal", rate or self._usual_rate()))
        return chosen

    def _primer_rate(self) -> float | None:
        """The notes a step of an opening long enough to have a pace. Left alone, a model drifts back to its own."""
        notes, request = self.brief.given.notes, self.brief.request
        if (
            len(notes) < _PACE_NOTES
            or request.style
            or request.lengths
            or request.keep_rhythm
            or request.vary is not None
        ):
            return None
        return len(notes) / int((~self.brief.given.is_free[notes[0].start_step :]).sum())

    def _usual_rate(self) -> float:
        """The notes a step that the model writes when left alone."""
        context, rng = self.brief.context, np.random.default_rng(0)
        opening = dataclasses.replace(context.frame, steps=min(context.frame.steps, _PILOT_STEPS))
        context = dataclasses.replace(context, frame=opening)
        return float((sample(self.model, Contexts.alike(context, _PILOTS), rng).events >= FIRST_PITCH).mean())

    @cached_property
    def _palettes(self) -> list[Palette]:
        brief, key = self.brief, self.brief.blank.key
        tonic, mode = brief.frame.key.tonic, MODES[brief.frame.key.mode]
        is_new_scale = self._is_disguised
        scale = [(degree + key.tonic - tonic) % 12 for degree in key.scale] if is_new_scale else mode

        @lru_cache
        def under(chord: Chord | None) -> Palette:
            if is_new_scale or chord is None or not brief.context.harmony:
                return palette(mode, scale)
            tones = {(tone - tonic) % 12 for tone in chord.pitch_classes}
            return palette(mode, scale_under(scale, tones), is_disguised=not self._hears_form)

        chords, which = brief.context.chords_by_step(brief.frame.steps)
        return [under(chords[index]) for index in which]
