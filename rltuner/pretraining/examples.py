"""What a prior learns from: real pieces, whole and in excerpts, each with some of its context withheld.

So every input may be absent when it composes. Some are recast in modes and metres that few real tunes have.
"""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.heard_form import heard_form
from rltuner.corpus.pieces import Piece, excerpt, held_to_the_end
from rltuner.corpus.strains import Strain, in_meter, in_mode
from rltuner.model.inputs import METERS, whole_inputs
from rltuner.music.arrays import Array, ByStep
from rltuner.music.cadences import arrival, inner_ending
from rltuner.music.context import Context, Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, MIDDLE_C
from rltuner.music.form import ANY_ENDING, FULL_CADENCE
from rltuner.music.styles import STYLES, usual_part_bars
from rltuner.pretraining.chords import recoloured, with_guessed_chords

MOST_STEPS = 1200
_MOST_NOTES = 400
_EXCERPT_BARS = {2: 0.04, 4: 0.18, 8: 0.5, 12: 0.06, 16: 0.16, 0: 0.06}  # 0: any length up to 16
_OTHER_MODES = ("minor", "minor", "dorian", "dorian", "mixolydian", "mixolydian", "phrygian", "lydian", "locrian")
_COPIED_WEIGHT = 0.1  # a sampler copies those steps itself
# How often each of these is done.
_WHOLE, _OTHER_PART_LENGTH, _CUT_AT_CADENCE = 0.68, 0.15, 0.6
_OTHER_MODE, _OTHER_METER, _OTHER_MODE_TOO = 0.05, 0.04, 0.3
_OWN_CHORDS, _GUESSED_CHORDS, _RECOLOURED = 0.5, 0.16, 0.3
_WORDS, _FAMILY, _NO_STYLE = 0.5, 0.14, 0.08
_NO_FORM_WHOLE, _NO_FORM_EXCERPT, _ANY_ENDING, _OWN_ENDING = 0.08, 0.55, 0.15, 0.3
_TIGHT_SPAN, _LOOSE_SPAN = 0.12, 0.6


class Example(NamedTuple):
    categories: Array  # [steps, features]
    events: ByStep
    weights: ByStep
    bar_steps: int


def example(features: tuple[str, ...], context: Context, events: ByStep) -> Example:
    weights = np.where(context.repeated_steps(len(events)) >= 0, _COPIED_WEIGHT, 1).astype(np.float16)
    categories = whole_inputs(features, Contexts.alike(context, 1), events[None])[0]
    return Example(categories, events.astype(np.int8), weights, context.frame.meter.bar_steps)


def strain_example(features: tuple[str, ...], strain: Strain, style: str | None) -> Example:
    """With only its metre, mode and length, which every kind of model hears."""
    return example(features, Context(strain.frame, style=style), strain.events.astype(np.int64))


def varied_examples(
    features: tuple[str, ...],
    piece: Piece,
    rng: np.random.Generator,
    keeps_style: bool = False,
    stays_whole: bool = False,
) -> Iterator[Example]:
    """One pass over a piece. With `stays_whole` it is neither cut into excerpts nor given other parts."""
    part_bars = int(rng.choice([2, 4, 4, 6, 8, 8, 12, 16])) if rng.random() < _OTHER_PART_LENGTH else None
    part_bars, is_whole = (None, True) if stays_whole else (part_bars, rng.random() < _WHOLE)
    for stretch, has_form in _runs_of_parts(piece, rng) if is_whole else _excerpts(piece, rng):
        if stretch.strain.events.max() < FIRST_PITCH:
            continue
        recast = _with_chords(_recast(held_to_the_end(stretch) if has_form else stretch, rng), rng)
        placed, span = _in_a_span(recast, rng)
        context, events = heard_context(placed, part_bars)
        context = dataclasses.replace(context, span=span, form=context.form if has_form else ())
        yield example(features, _withheld(context, rng, keeps_style), events)


def _runs_of_parts(piece: Piece, rng: np.random.Generator) -> Iterator[tuple[Piece, bool]]:
    """The whole piece, in as few stretches as are short enough."""
    strain, first = piece.strain, 0
    notes = int((strain.events >= FIRST_PITCH).sum())
    most = max(1, min(MOST_STEPS // strain.meter.bar_steps, _MOST_NOTES * strain.bars // notes))
    form = heard_form(strain, usual_part_bars(piece.style)) if strain.bars > most else [("", 0, strain.bars)]
    ends = [start + bars for _, start, bars in form]
    while first < strain.bars:
        end = max((end for end in ends if first < end <= first + most), default=min(first + most, strain.bars))
        yield excerpt(piece, first, end - first), rng.random() >= _NO_FORM_WHOLE
        first = end


def _excerpts(piece: Piece, rng: np.random.Generator) -> Iterator[tuple[Piece, bool]]:
    """The piece tiled with excerpts of one length, less the repeated ones. Those with a form may stop at a cadence."""
    strain, seen = piece.strain, set()
    wanted = int(rng.choice(list(_EXCERPT_BARS), p=list(_EXCERPT_BARS.values())) or rng.integers(1, 17))
    bars = min(wanted, strain.bars, max(1, MOST_STEPS // strain.meter.bar_steps))
    stride = bars if bars == 2 else -(-bars // 4) * 4  # phrases end every four bars, so excerpts of any length do
    ends = list(range(stride, strain.bars + 1, stride))
    for end in ends if ends and strain.bars - ends[-1] <= 1 else [*ends, strain.bars]:
        has_form = rng.random() >= _NO_FORM_EXCERPT
        cut = excerpt(piece, end - bars, bars, with_pickup=has_form and rng.random() < 0.6)
        events = cut.strain.events
        if events.tobytes() in seen:
            continue
        seen.add(events.tobytes())
        if has_form and inner_ending(events, strain.meter) == FULL_CADENCE and rng.random() < _CUT_AT_CADENCE:
            cut = held_to_the_end(cut, arrival(events, strain.meter))
        yield cut, has_form


def _recast(piece: Piece, rng: np.random.Generator) -> Piece:
    in_other_meter, strain = rng.random() < _OTHER_METER, piece.strain
    # Who asks for a rare metre often asks for a rare mode too.
    if rng.random() < (_OTHER_MODE_TOO if in_other_meter else _OTHER_MODE):
        mode = str(rng.choice(_OTHER_MODES))
        pickup = in_mode(dataclasses.replace(strain, events=piece.pickup), mode).events
        strain = in_mode(strain, mode)
        piece = dataclasses.replace(piece, strain=strain, pickup=pickup, harmony=())
    if in_other_meter:
        alike = [meter for meter in METERS if meter.is_compound == strain.meter.is_compound]
        meter = alike[int(len(alike) * rng.random() ** 2)]  # they run from common to rare, and so does the choice
        recast = in_meter(strain.cut(0, min(strain.bars, 32)), meter)
        if recast.events.max() >= FIRST_PITCH:
            return Piece(recast, piece.pickup[:0], piece.tonic, style=piece.style)
    return piece


def _with_chords(piece: Piece, rng: np.random.Generator) -> Piece:
    if not piece.harmony:
        return recoloured(with_guessed_chords(piece, rng), rng) if rng.random() < _GUESSED_CHORDS else piece
    if rng.random() >= _OWN_CHORDS:
        return dataclasses.replace(piece, harmony=())
    return recoloured(piece, rng) if rng.random() < _RECOLOURED else piece


def _in_a_span(piece: Piece, rng: np.random.Generator) -> tuple[Piece, tuple[int, int] | None]:
    """With a range that it fills; or in the octave that fits a range drawn without regard to it; or with none."""
    events, luck = piece.events, rng.random()
    pitches = events[events >= FIRST_PITCH]
    if luck < _TIGHT_SPAN:
        low, high = pitches.min() - rng.integers(2), pitches.max() + rng.integers(2)
        centred = -12 * round(((low + high) / 2 - MIDDLE_C - 6 + rng.uniform(-1, 1)) / 12)
        low, high = low + centred, high + centred
    elif luck < _TIGHT_SPAN + _LOOSE_SPAN:
        middle, half = MIDDLE_C + rng.uniform(-0.5, 12.5), rng.uniform(8, 16)
        low, high = round(middle - half), round(middle + half)
    else:
        return piece, None
    low, high = int(max(low, FIRST_PITCH)), int(min(high, EVENT_COUNT - 1))
    moves = [move for move in (-12, 0, 12) if low <= pitches.min() + move and pitches.max() + move <= high]
    if not moves:
        return piece, None
    move = min(moves, key=lambda move: abs(pitches.mean() + move - (low + high) / 2))
    return piece.with_events(events + move * (events >= FIRST_PITCH)), (low, high)


def _withheld(context: Context, rng: np.random.Generator, keeps_style: bool) -> Context:
    parts, bar = [], context.frame.meter.bar_steps
    for part in context.form:
        if rng.random() < _ANY_ENDING:
            part = part._replace(ending=ANY_ENDING)
        if rng.random() < _OWN_ENDING:  # so that an ending of its own may also turn out as before
            own = int(rng.choice([bar // 2, bar, 2 * bar]))
            part = part._replace(copied_to=max(0, min(part.copied_to, part.length_steps - own)))
        parts.append(part if part.copied_to else part._replace(copied_from=0))
    style, luck = context.style, 1.0 if keeps_style else rng.random()
    if luck < _NO_STYLE:
        style = None
    elif luck < _NO_STYLE + _FAMILY and style in STYLES:
        style = STYLES[style].family
    syllables = context.syllables if rng.random() < _WORDS else ()
    return dataclasses.replace(context, style=style, form=tuple(parts), syllables=syllables)
