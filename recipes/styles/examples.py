"""What the model learns from: pieces and excerpts under the plans heard in them, with some of each plan withheld."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recipes.styles.chords import recoloured, with_guessed_chords
from rltuner.corpus.pieces import Piece, excerpt, heard_form, held_to_the_end
from rltuner.corpus.strains import in_meter, in_mode, is_compound
from rltuner.model.character import RANKS
from rltuner.model.inputs import METERS, PIECE_FEATURES, whole_inputs
from rltuner.music.arrays import Array
from rltuner.music.cadences import arrival, inner_ending
from rltuner.music.context import Context, Contexts
from rltuner.music.events import FIRST_PITCH
from rltuner.music.form import ANY_ENDING, FULL_CADENCE, Character
from rltuner.music.styles import STYLES
from rltuner.pretraining.heard_plans import heard_plan

MOST_STEPS = 512
# How often a style's tunes are seen in one pass.
_PASSES = {"reel": 1.3, "jig": 1, "hornpipe": 1.6, "waltz": 1.6, "hymn": 1, "song": 0.3, "standard": 1.4, "baroque": 1}
_PASSES_OF_NO_STYLE = 1
_OTHER_MODES = ("minor", "minor", "dorian", "dorian", "mixolydian", "mixolydian", "phrygian", "lydian", "locrian")
_COPIED_WEIGHT, _CADENCE_WEIGHT = 0.05, 2.0


class Example(NamedTuple):
    categories: Array  # [steps, features]
    events: Array
    weights: Array


def _usual_bars(piece: Piece) -> int:
    return STYLES[piece.style].part_bars if piece.style else 8


def _windows(piece: Piece, part_bars: int, count: int, rng: np.random.Generator) -> Iterator[Piece]:
    """The whole piece where it is short. Else runs of its parts, which stop at a full cadence if they can."""
    meter, form = piece.strain.meter, heard_form(piece.strain, part_bars)
    bar, events = meter.bar_steps, piece.strain.events
    most = max(1, MOST_STEPS // bar)
    for _ in range(count):
        if piece.strain.bars <= most and rng.random() < 0.75:
            yield piece
            continue
        first = form[max(0, rng.integers(-1, max(1, len(form) - 1)))][1]
        ends = [start + bars for _, start, bars in form if first < start + bars <= first + most]
        ends = ends or [min(first + most, piece.strain.bars)]
        closing = [end for end in ends if inner_ending(events[first * bar : end * bar], meter) == FULL_CADENCE]
        ends = closing if closing and rng.random() < 0.6 else ends
        end = ends[-1] if rng.random() < 0.7 else rng.choice(ends)
        window = excerpt(piece, first, end - first)
        if (window.strain.events >= FIRST_PITCH).any():
            is_cut_short = end in closing and end < piece.strain.bars
            yield held_to_the_end(window, arrival(window.strain.events, meter)) if is_cut_short else window


def _varied(piece: Piece, rng: np.random.Generator) -> Piece:
    """With or without its pickup and chords, and at times in a mode or a metre that its style lacks."""
    piece, none = held_to_the_end(piece), piece.pickup[:0]
    luck, strain = rng.random(), piece.strain
    if luck < 0.06:
        strain = in_mode(strain, rng.choice(_OTHER_MODES).item())
    elif luck < 0.14:
        alike = [meter for meter in METERS if is_compound(meter) == is_compound(strain.meter)]
        meter = alike[int(len(alike) * rng.random() ** 2)]
        strain = in_meter(strain.cut(0, min(strain.bars, MOST_STEPS // meter.bar_steps)), meter)
    if strain is not piece.strain:
        piece = dataclasses.replace(piece, strain=strain, pickup=none, harmony=())
    if rng.random() < 0.45:
        piece = dataclasses.replace(piece, pickup=none)
    if piece.harmony and rng.random() < 0.45:
        return dataclasses.replace(piece, harmony=())
    if piece.harmony:
        return recoloured(piece, rng) if rng.random() < 0.3 else piece
    return recoloured(with_guessed_chords(piece, rng), rng) if rng.random() < 0.2 else piece


def _withheld(context: Context, rng: np.random.Generator) -> Context:
    """So that each input may be left out, and so that a character, being blurred, does not name its tune."""
    most, dropped = np.array(list(RANKS.values())), rng.choice([0.0, 0.15, 0.7, 1.0], p=[0.55, 0.2, 0.1, 0.15])
    kept, blur = rng.random(len(most)) >= dropped, rng.choice([-1, 0, 1], len(most), p=[0.08, 0.84, 0.08])
    parts = []
    for part in context.form:
        ranks = np.array(part.character)
        part = part._replace(character=Character(*(np.clip(ranks + blur, 1, most) * kept * (ranks > 0)).tolist()))
        if rng.random() < (0.1 if part.end_step >= context.frame.steps else 0.25):
            part = part._replace(ending=ANY_ENDING)
        if rng.random() < 0.35:
            meter = context.frame.meter
            own = int(rng.choice([meter.bar_steps // 2, meter.bar_steps, 2 * meter.bar_steps]))
            part = part._replace(copied_to=max(0, min(part.copied_to, part.length_steps - own)))
        parts.append(part)
    style = None if rng.random() < 0.1 else context.style
    return dataclasses.replace(context, style=style, form=() if rng.random() < 0.07 else tuple(parts))


def _example(context: Context, events: Array) -> Example:
    weights = np.where(context.repeated_steps(len(events)) >= 0, _COPIED_WEIGHT, 1).astype(np.float16)
    if context.form and context.form[-1].ending == FULL_CADENCE:
        weights[-context.frame.meter.bar_steps :] *= _CADENCE_WEIGHT
    return Example(
        whole_inputs(PIECE_FEATURES, Contexts.alike(context, 1), events[None])[0], events.astype(np.int8), weights
    )


def one_pass(pieces: list[Piece], seed: int) -> list[Example]:
    rng, examples = np.random.default_rng(seed), []
    for piece in pieces:
        windows = max(1.0, len(piece.strain.events) / MOST_STEPS) ** 0.8
        if count := int(_PASSES.get(piece.style or "", _PASSES_OF_NO_STYLE) * windows + rng.random()):
            usual = _usual_bars(piece)
            part_bars = int(rng.choice([usual, 12 - usual, 2, 6, 12, 16], p=[0.68, 0.2, 0.03, 0.03, 0.03, 0.03]))
            for window in _windows(piece, part_bars, count, rng):
                context, events = heard_plan(_varied(window, rng), part_bars)
                examples.append(_example(_withheld(context, rng), events))
    return examples


def opening(piece: Piece, rng: np.random.Generator) -> Example:
    """One of a piece's first parts, as the start of a piece that goes on."""
    bars = _usual_bars(piece)
    first = bars * int(rng.integers(min(3, max(1, piece.strain.bars // bars - 1))))
    window = dataclasses.replace(excerpt(piece, first, min(2 * bars, piece.strain.bars - first)), harmony=())
    context, events = heard_plan(dataclasses.replace(window, pickup=piece.pickup[:0]), bars)
    return _example(dataclasses.replace(_withheld(context, rng), style=piece.style), events)


def as_they_are(pieces: list[Piece]) -> list[Example]:
    """For held-out losses: each piece's opening, with only the steps that are not copied."""
    examples = []
    for piece in pieces:
        opening = excerpt(piece, 0, min(piece.strain.bars, MOST_STEPS // piece.strain.meter.bar_steps))
        categories, events, weights = _example(*heard_plan(opening, _usual_bars(piece)))
        examples.append(Example(categories, events, (weights >= 1).astype(np.float16)))
    return examples


def batches_of(examples: list[Example], rows: int) -> list[Example]:
    """Examples of like length together, as [steps, batch, ...]."""
    ordered = sorted(examples, key=lambda example: len(example.events) // 16)
    return [Example(*map(_padded, zip(*ordered[start : start + rows]))) for start in range(0, len(ordered), rows)]


def _padded(arrays: tuple[Array, ...]) -> Array:
    result = np.zeros((max(map(len, arrays)), len(arrays), *arrays[0].shape[1:]), arrays[0].dtype)
    for column, array in enumerate(arrays):
        result[: len(array), column] = array
    return result
