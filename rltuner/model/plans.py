"""From a style and a form to the context of each piece: where its parts lie, how they end and what they are like."""

import dataclasses
import itertools

import numpy as np

from rltuner.errors import InputError
from rltuner.music.context import Context, Contexts
from rltuner.music.form import ANY_ENDING, FULL_CADENCE, Part, parse_form
from rltuner.music.meter import Meter
from rltuner.music.styles import STYLES

_PLAIN_PART_BARS = 8  # with no style
_LEAST_USUAL_PART_BARS = 4


def _part_bars(style: str | None) -> int:
    return STYLES[style].part_bars if style else _PLAIN_PART_BARS


def usual_bars(style: str | None, form: str | None) -> int | None:
    """The length that a style or a form brings; None where there is neither."""
    if form is not None:
        return len(parse_form(form)) * _part_bars(style)
    return STYLES[style].bars if style else None


def usual_pickup(style: str | None, meter: Meter) -> int:
    """In steps: the style's own in its own metre, else a beat, or an eighth where beats are of three."""
    if style and STYLES[style].meter == meter:
        return STYLES[style].pickup_steps
    beat = meter.beat_lengths[-1]
    return min(beat // 3 if beat % 3 == 0 else min(beat, 4), meter.bar_steps // 2)


def usual_form(style: str | None, bars: int) -> tuple[str, ...]:
    """The style's form where it fits so many bars, and else one with as many parts as there is room for."""
    own, part_bars = STYLES[style].form if style else "AABA", _part_bars(style)
    if style and bars % (len(own) * _LEAST_USUAL_PART_BARS) == 0 and bars // len(own) <= 2 * part_bars:
        return tuple(own)
    count = max(1, bars // part_bars)
    if count < len(own):
        return tuple("ABA"[:count])
    if own == "AABB":
        return tuple(chr(ord("A") + index // 2 % 4) for index in range(count))
    return tuple(itertools.islice(itertools.cycle(own), count))


def _bars_of_parts(count: int, bars: int) -> list[int]:
    """Equal parts, of an even number of bars where they are long enough; the last ones take what is over."""
    if bars < count:
        raise InputError(f"a form of {count} parts does not fit in {bars} bars; ask for more bars, or fewer parts")
    unit = next(unit for unit in (4, 2, 1) if bars >= unit * count and (bars % unit == 0 or unit < 4))
    each, over = divmod(bars // unit, count)
    lengths = [unit * (each + (index >= count - over)) for index in range(count)]
    lengths[-1] += bars % unit
    return lengths


def plan_pieces(
    base: Context,
    count: int,
    rng: np.random.Generator,
    form: str | None = None,
    *,
    closes: bool = True,
    with_character: bool = True,
    density: str | None = None,
) -> Contexts:
    """`base` with a form for each of `count` pieces. Piece i is the same whatever the count.

    `closes` plans a full cadence at the end; a loop leads round instead. Turn `with_character` off where a primer or
    narrow limits decide how high and how busy the parts are. `density` is "sparse", "normal" or "busy".
    """
    bar = base.frame.meter.bar_steps
    bars = -(-(base.frame.steps - base.pickup_steps) // bar)
    names = usual_form(base.style, bars) if form is None else parse_form(form)
    parts, start = [], base.pickup_steps
    for index, (name, length) in enumerate(zip(names, _bars_of_parts(len(names), bars))):
        ending = FULL_CADENCE if index == len(names) - 1 and closes and not base.loop else ANY_ENDING
        copied = (length - 1) * bar * (name in names[:index])
        parts.append(Part(name, start, length * bar, ending, 0, copied))
        start += length * bar
    return Contexts.alike(dataclasses.replace(base, form=tuple(parts)), count)
