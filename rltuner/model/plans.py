"""From a style and a form to the context of each piece: where its parts lie, how they end and what they are like."""

import dataclasses
import itertools

import numpy as np

from rltuner.errors import InputError, unknown
from rltuner.model.habits import DENSITIES, Habits, habits_of
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.context import Context, Contexts
from rltuner.music.form import (
    ANY_ENDING,
    FULL_CADENCE,
    HALF_CADENCE,
    NO_PART,
    SAME_PART,
    Character,
    Part,
    earlier_playing,
    parse_form,
    what_follows,
)
from rltuner.music.frame import Frame
from rltuner.music.meter import Meter
from rltuner.music.styles import SONG_MODEL, STYLE_MODELS, STYLES, Style, nearest_style

_PLAIN_PART_BARS = 8  # with no style
_LEAST_USUAL_PART_BARS = 4


def _part_bars(style: str | None) -> int:
    return STYLES[style].part_bars if style else _PLAIN_PART_BARS


def style_doubt(model: NoteRNN, style: Style) -> str | None:
    """A warning, where the model cannot be expected to know the style."""
    if "style" not in model.prior.network.lstm.layout.features:
        return f"{model.name} has learned no styles, so --style sets only the key, metre, tempo, form and instrument"
    if model.prior.name in STYLE_MODELS and model.prior.name != style.model:
        return f"{model.prior.name} has not learned the style {style.name}, and {style.model} has"
    return None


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
    if style and bars / len(own) in (_LEAST_USUAL_PART_BARS, part_bars, 2 * part_bars):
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


def _ending(base: Context, parts: tuple[Part, ...], index: int, habits: Habits, rng: np.random.Generator) -> int:
    """Of any part but a piece's last."""
    if base.harmony or base.frame.chords:
        return ANY_ENDING  # the chords say
    part, follows = parts[index], what_follows(parts, index, base.loop)
    earlier, is_first_letter = earlier_playing(parts, index), part.letter == parts[0].letter
    leads_round = index == len(parts) - 1
    is_heard_once = follows != SAME_PART and not earlier
    if leads_round or is_heard_once or (is_first_letter and base.style and STYLES[base.style].first_part_opens):
        return HALF_CADENCE
    if earlier:
        return habits.ending_after(earlier.ending, rng)
    return habits.first_ending(rng)


def _with_copy(
    base: Context, part: Part, earlier: Part, is_last: bool, habits: Habits, rng: np.random.Generator
) -> Part:
    """With the steps that it takes from its earlier playing. The rest is its own ending."""
    meter, shared = base.frame.meter, min(part.length_steps, earlier.length_steps)
    bar = meter.bar_steps
    ends_alike = part.ending == earlier.ending and part.length_steps == earlier.length_steps
    own = round(habits.own_bars(ends_alike, rng) * bar)
    if is_last:
        # The earlier playing's last beats led on. A cadence needs its last beat, and a note to come from.
        is_slow = base.style and STYLES[base.style].model == SONG_MODEL
        cadence = 2 * bar if is_slow else max(bar // 2, meter.beat_lengths[-1] + 1)
        own = max(own, cadence + part.end_step - base.frame.steps)
    if part.name != earlier.name:
        own = shared
    own = max(min(own, max(bar, shared // bar // 2 * bar)), base.pickup_steps)
    bars, steps = divmod(shared - own, bar)
    copied = bars * bar + max(beat for beat in meter.beat_starts if beat <= steps)
    return part._replace(copied_from=-base.pickup_steps, copied_to=copied)


def _planned(
    base: Context,
    blank: tuple[Part, ...],
    characters: dict[str, Character],
    closes: bool,
    habits: Habits,
    rng: np.random.Generator,
) -> Context:
    parts = blank
    for index, part in enumerate(blank):
        is_last = what_follows(parts, index, base.loop) == NO_PART
        ending = (FULL_CADENCE if closes else ANY_ENDING) if is_last else _ending(base, parts, index, habits, rng)
        part = part._replace(ending=ending, character=characters[part.letter])
        if earlier := earlier_playing(parts, index):
            part = _with_copy(base, part, earlier, is_last, habits, rng)
        parts = (*parts[:index], part, *parts[index + 1 :])
    return dataclasses.replace(base, form=parts)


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
    if density is not None and density not in DENSITIES:
        raise unknown("density", density, DENSITIES)
    bar = base.frame.meter.bar_steps
    bars = max(1, -(-(base.frame.steps - base.pickup_steps) // bar))
    names = usual_form(base.style, bars) if form is None else parse_form(form)
    lengths = [bar * each for each in _bars_of_parts(len(names), bars)]
    blank = tuple(map(Part, names, itertools.accumulate(lengths, initial=base.pickup_steps), lengths))
    letters = list(dict.fromkeys(part.letter for part in blank))
    style = base.style or nearest_style(base.frame.meter, bool(base.harmony or base.frame.chords)).name
    habits, rows = habits_of(style), []
    if with_character:
        base = dataclasses.replace(base, style=style)
    for own_rng in rng.spawn(count):
        characters = habits.characters(len(letters), own_rng, density)
        if not with_character:
            characters = [Character(density=each.density if density else 0) for each in characters]
        rows.append(_planned(base, blank, dict(zip(letters, characters)), closes, habits, own_rng))
    return Contexts.of(rows)


def usual_contexts(frame: Frame, count: int, rng: np.random.Generator) -> Contexts:
    """Those of a model's plain samples: whole pieces where its frame has a style, and else the frame alone."""
    if frame.style is None:
        return Contexts.alike(frame, count)
    return plan_pieces(Context(frame, style=frame.style), count, rng)
