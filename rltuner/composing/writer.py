"""Drawing melodies for a brief: plain samples where it asks for nothing more, and guided ones where it does."""

import dataclasses
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rltuner.composing import endings, leanings
from rltuner.composing.brief import Brief
from rltuner.composing.demands import reach_of
from rltuner.composing.exercise_rhythm import ExerciseRhythm
from rltuner.composing.faithfulness import most_faithful, repeated
from rltuner.composing.guided import Guide, Leaning, Wish, drafts_for, go_on_guided, sample_guided
from rltuner.composing.limits import Reach
from rltuner.composing.palette import Palette, palette, scale_under
from rltuner.composing.register import comfortable_shift, fitting_shift
from rltuner.composing.repeats import Repeats, repeats_in
from rltuner.composing.variation import Variation
from rltuner.model.decoding import Decoder
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import plan_pieces
from rltuner.model.sampling import at_temperature, in_chunks, sample
from rltuner.music import cadences
from rltuner.music.arrays import ByMelody, ByMelodyStep, ByStep
from rltuner.music.chords import Chord
from rltuner.music.context import Context, Contexts
from rltuner.music.events import FIRST_PITCH, HOLD, encode
from rltuner.music.key import MODES
from rltuner.music.styles import STYLES

_CLOSING_BARS = 2  # drafts part this long before an ending
_MENDING_DRAFTS, _MENDINGS = 12, 3
_TRIES = 3  # at each plan
_PILOTS, _PILOT_STEPS = 24, 96
_PACE_NOTES = 8
_NARROW_SEMITONES = 14
_CHORD_HELP = 0.25  # for a model that hears chords, against one that does not


class Take(NamedTuple):
    """One melody as drawn."""

    events: ByStep
    context: Context
    shift: int


class Writer:
    """`finishes` gives a cadence to plain samples that lack one, and has several tries at a piece with a plan."""

    def __init__(self, model: NoteRNN, brief: Brief, finishes: bool) -> None:
        self.model, self.brief = model, brief
        request, key = brief.request, brief.blank.key
        self._hears_form = "part_ending" in model.network.lstm.layout.features
        self._is_planned = self._hears_form or bool(brief.context.style) or request.form is not None
        self._is_narrow = bool(request.range and brief.span and brief.span[1] - brief.span[0] <= _NARROW_SEMITONES)
        self.is_exercise = brief.lengths is not None or request.max_leap is not None
        self._is_confined = self.is_exercise or self._is_narrow
        is_steered = bool(
            brief.primer
            or brief.context.harmony
            or request.range
            or request.scale
            or key.custom_scale not in (None, model.frame.key.custom_scale)
            or self.is_exercise
            or request.density not in (None, "normal")
        )
        self.is_guided = is_steered or bool(request.end_on_tonic or request.pickup or brief.blank.loop)
        self._has_character = not (brief.primer or self._is_confined)
        self._tries = _TRIES if finishes and self._hears_form and self._has_character else 1
        style = brief.context.style
        self._temperature = request.temperature * (STYLES[style].temperature if style and finishes else 1)
        should_close = self.is_guided or self._is_planned or finishes
        has_own_ending = brief.blank.loop or brief.keeps_ending
        self._closes = should_close and not has_own_ending if request.end_on_tonic is None else request.end_on_tonic

    def takes(self, count: int, seed: int | list[int]) -> list[Take]:
        steps = self.brief.frame.steps
        if self.is_guided:
            _ = self._reach, self._leanings  # once, and not in every thread
            work = steps + (steps - self._parting) * self._drafts // 2
            chunks = in_chunks(self._guided_takes, count, self._tries * work, seed)
        else:
            chunks = in_chunks(self._plain_takes, count, self._tries * steps, seed)
        return [take for chunk in chunks for take in chunk]

    def as_heard(self, events: ByMelodyStep) -> ByMelodyStep:
        """The events that the model took these for."""
        if not self.is_guided:
            return events
        return np.array([each.heard_as for each in self._palettes])[np.arange(events.shape[1]), events]

    @cached_property
    def original(self) -> ByStep | None:
        """The events of a tune that is being reworked."""
        brief = self.brief
        is_reworked = brief.primer and brief.request.reworks
        return encode(brief.primer.notes, brief.frame.steps, brief.shift)[0] if brief.primer and is_reworked else None

    def _plain_takes(self, count: int, rng: np.random.Generator) -> list[Take]:
        """A sample that lacks a wanted cadence gets a new last bar or so. One out of range is written afresh."""
        brief, frame, contexts = self.brief, self.brief.frame, repeated(self._contexts(count, rng), self._tries)
        temperature, span = self._temperature, brief.span or (0, 127)
        half_bars = 5 if self._hears_form else 3  # a whole piece may end on a note of two bars
        parting, paused = max(frame.steps - frame.meter.bar_steps * half_bars // 2, 0), list[Decoder]()

        def pause(step: int, decoder: Decoder) -> None:
            if step == parting and self._closes:
                paused.append(decoder.forked(np.arange(count * self._tries)))

        def are_open() -> ByMelody:
            return np.array([self._closes and not cadences.closes(row, frame.meter) for row in events])

        tried = sample(self.model, contexts, rng, at_temperature(temperature), before_step=pause).events
        kept = most_faithful(tried, contexts, self._tries)
        events, contexts = tried[kept], contexts.select(kept)
        is_open, shifts = are_open(), [fitting_shift(row, [brief.shift], span) for row in events]
        # A new ending keeps to the span in one octave only, so the rest must fit there too.
        is_unfit = np.array([each is None or (opens and each != brief.shift) for each, opens in zip(shifts, is_open)])
        if (is_open | is_unfit).any():
            guide = Guide(self._reach, self._palettes, parting, _MENDING_DRAFTS, self._leanings)
            rngs = np.array(rng.spawn(count))
            for _ in range(_MENDINGS):
                if len(rows := np.flatnonzero(are_open() & ~is_unfit)):
                    decoder = paused[0].forked(kept[rows])
                    events[rows] = go_on_guided(decoder, events[rows, :parting], list(rngs[rows]), guide, temperature)
            if len(rows := np.flatnonzero(is_unfit)):
                events[rows] = sample_guided(self.model, contexts.select(rows), list(rngs[rows]), guide, temperature)
        return [self._take(events[row], contexts[row]) for row in range(count)]

    def _take(self, events: ByStep, context: Context) -> Take:
        """In the octave that suits it. A model's plain sample stays in its key's own, if the instrument allows."""
        brief, span = self.brief, self.brief.span or (0, 127)
        if brief.primer or brief.request.range:
            return Take(events, context, brief.shift)
        if self._closes and context.form and not brief.lengths and (events >= FIRST_PITCH).any():
            events[np.flatnonzero(events >= FIRST_PITCH)[-1] + 1 :] = HOLD  # a repeat may have copied a rest there
        if self.is_guided or self._is_planned:
            return Take(events, context, comfortable_shift(events, brief.shift, span))
        shift = fitting_shift(events, (brief.frame.key.shift, brief.shift), span)
        return Take(events, context, brief.shift if shift is None else shift)

    def _guided_takes(self, count: int, rng: np.random.Generator) -> list[Take]:
        brief, contexts = self.brief, repeated(self._contexts(count, rng), self._tries)
        rngs = rng.spawn(len(contexts))
        steps, leaning, wishes = brief.frame.steps, list(self._leanings), list[Wish]()
        sources = contexts.per_row(lambda context: context.repeated_steps(steps))
        if self.original is not None and brief.request.form is None:
            sources = np.tile(repeats_in(self.original, brief), (len(contexts), 1))
        if (sources >= 0).any():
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
        guide = Guide(self._reach, self._palettes, self._parting, self._drafts, leaning, wishes, is_timing_free)
        events = sample_guided(self.model, self._as_told(contexts), rngs, guide, self._temperature)
        return [self._take(events[row], contexts[row]) for row in most_faithful(events, contexts, self._tries)]

    def _contexts(self, count: int, rng: np.random.Generator) -> Contexts:
        brief, request = self.brief, self.brief.request
        if not self._is_planned:
            return Contexts.alike(brief.context, count)
        planned = plan_pieces(
            brief.context,
            count,
            rng.spawn(1)[0],
            request.form,
            closes=self._closes and endings.finals(brief)[0] == brief.blank.key.tonic,
            with_character=self._has_character,
            density=request.density or (None if brief.context.style or brief.primer else "normal"),
        )
        if self.original is None or request.form is not None:
            return planned
        # A reworked tune has repeats of its own.
        forms = (tuple(part._replace(copied_from=0, copied_to=0) for part in kind.form) for kind in planned.kinds)
        kinds = tuple(dataclasses.replace(kind, form=form) for kind, form in zip(planned.kinds, forms))
        return dataclasses.replace(planned, kinds=kinds)

    def _as_told(self, contexts: Contexts) -> Contexts:
        """A model that knows no loops is told that the piece is twice as long, so it leads on to play it again."""
        if self._hears_form or not self.brief.blank.loop:
            return contexts
        frame = dataclasses.replace(self.brief.frame, steps=2 * self.brief.frame.steps)
        return dataclasses.replace(
            contexts, kinds=tuple(dataclasses.replace(each, frame=frame) for each in contexts.kinds)
        )

    @cached_property
    def _reach(self) -> Reach:
        return reach_of(self.brief, self._closes, holds_last_note=not (self._hears_form and self.brief.context.style))

    @cached_property
    def _parting(self) -> int:
        brief = self.brief
        has_seams = brief.request.max_leap is not None and (brief.context.style or brief.request.form)
        is_searched = has_seams or brief.request.reworks or (brief.context.harmony and not self._hears_form)
        closing = brief.frame.steps - _CLOSING_BARS * brief.frame.meter.bar_steps
        return max(int(brief.given.is_free.argmax()), 0 if is_searched else closing)

    @property
    def _drafts(self) -> int:
        return drafts_for(self._tries**2 * (self.brief.frame.steps - self._parting))

    @cached_property
    def _leanings(self) -> list[Leaning]:
        brief, chosen = self.brief, list[Leaning]()
        if brief.context.harmony:
            chosen.append(leanings.ChordFit(brief, _CHORD_HELP if self._hears_form else 1.0))
        if brief.context.harmony or self._is_confined or brief.request.keep_rhythm:
            chosen.append(leanings.KeepMoving(brief, against_copies=self._is_confined or brief.request.keep_rhythm))
        if self._is_narrow:
            chosen.append(leanings.use_every_note)
        if self.is_exercise:
            chosen.append(leanings.Singable(brief))
        if (rate := self._primer_rate()) or brief.request.density in ("sparse", "busy"):
            chosen.append(leanings.Density(brief, brief.request.density or "normal", rate or self._usual_rate()))
        if self._closes:
            chosen.append(endings.Cadence(brief))
        elif brief.blank.loop:
            chosen.append(endings.LeadingRound(brief))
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
        contexts = plan_pieces(context, _PILOTS, rng) if self._hears_form else Contexts.alike(context, _PILOTS)
        return float((sample(self.model, contexts, rng).events >= FIRST_PITCH).mean())

    @cached_property
    def _palettes(self) -> list[Palette]:
        brief, key = self.brief, self.brief.blank.key
        tonic, mode = brief.frame.key.tonic, MODES[brief.frame.key.mode]
        is_new_scale = key.custom_scale not in (None, self.model.frame.key.custom_scale)
        scale = [(degree + key.tonic - tonic) % 12 for degree in key.scale] if is_new_scale else mode

        @lru_cache
        def under(chord: Chord | None) -> Palette:
            if is_new_scale or chord is None or not brief.context.harmony:
                return palette(mode, scale)
            tones = {(tone - tonic) % 12 for tone in chord.pitch_classes}
            return palette(mode, scale_under(scale, tones), is_disguised=not self._hears_form)

        chords, which = brief.context.chords_by_step(brief.frame.steps)
        return [under(chords[index]) for index in which]
