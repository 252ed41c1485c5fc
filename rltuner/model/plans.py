"""The plan of each piece: its length, its pickup, where its parts lie, how they end and what they repeat.

A plan is the form of a real tune of the style. Where none has the length or the letters asked for, one is laid out.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rltuner.errors import InputError
from rltuner.model.forms import Form, FormPart, style_forms
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.context import Context
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, MIDI_OFFSET, Note, centring_shift
from rltuner.music.form import (
    ANY_ENDING,
    FULL_CADENCE,
    HALF_CADENCE,
    NO_PART,
    SAME_PART,
    Part,
    earlier_playing,
    parse_form,
    what_follows,
)
from rltuner.music.meter import Meter
from rltuner.music.styles import SONGS, STYLES, Style, nearest_style, usual_part_bars

_LEAST_USUAL_PART_BARS = 4
_MOST_OWN_BARS = 2  # of a first or second ending


class Outline(NamedTuple):
    """A piece's length, pickup, metre and key, where they are not asked for. None leaves the usual."""

    bars: int | None = None
    pickup_steps: int | None = None
    meter: str | None = None
    key: str | None = None


def style_doubt(model: NoteRNN, style: Style) -> str | None:
    """A warning, where the model cannot be expected to know the style."""
    if "repertoire" in model.prior.network.base.layout.features:
        return None
    return (
        f"{model.name} is not from the prior that knows every style, so --style {style.name} is sure to set only "
        "the key, metre, tempo, form and instrument"
    )


def usual_bars(style: str | None, form: str | None) -> int | None:
    """The length that a style or a form brings; None where there is neither."""
    if form is not None:
        return len(parse_form(form)) * usual_part_bars(style)
    return STYLES[style].bars if style else None


def usual_pickup(meter: Meter) -> int:
    """In steps: a beat, or an eighth where beats are of three."""
    beat = meter.beat_lengths[-1]
    return min(beat // 3 if beat % 3 == 0 else min(beat, 4), meter.bar_steps // 2)


def usual_form(style: str | None, bars: int) -> tuple[str, ...]:
    """The style's form where it fits so many bars, and else one with as many parts as there is room for."""
    own, part_bars = STYLES[style].form if style else "AABA", usual_part_bars(style)
    if style and bars / len(own) in (_LEAST_USUAL_PART_BARS, part_bars, 2 * part_bars):
        return tuple(own)
    count = max(1, bars // part_bars)
    if count < len(own):
        return tuple("ABA"[:count])
    if own == "AABB":
        return tuple(chr(ord("A") + index // 2 % 4) for index in range(count))
    return tuple(itertools.islice(itertools.cycle(own), count))


def drawn_outline(
    forms: Sequence[Form], meter: Meter | None, bars: int | None, pickup: bool | None, rng: np.random.Generator
) -> Outline:
    """That of one of `forms`, as far as any is in the metre and has what is asked for."""
    fitting = [each for each in forms if meter in (None, each.meter) and pickup in (None, bool(each.pickup_steps))]
    fitting = [each for each in fitting if each.bars == bars] or fitting
    if not fitting:
        return Outline()
    drawn = fitting[rng.integers(len(fitting))]
    return Outline(bars or drawn.bars, drawn.pickup_steps, None if meter else str(drawn.meter), drawn.key or None)


def heard_span(span: tuple[int, int], shift: int) -> tuple[int, int] | None:
    """MIDI pitches as the events that a model is told of; None where they leave it all of its range, or none."""
    low, high = max(span[0] - shift - MIDI_OFFSET, FIRST_PITCH), min(span[1] - shift - MIDI_OFFSET, EVENT_COUNT - 1)
    return (low, high) if 0 <= high - low < EVENT_COUNT - 1 - FIRST_PITCH else None


def shift_into(span: tuple[int, int], tonic: int) -> int:
    """Semitones from a model's events up to notes in this range."""
    return centring_shift([Note(pitch, 0, 1) for pitch in span], tonic)


def _bars_of_parts(count: int, bars: int) -> list[int]:
    """Equal parts, of an even number of bars where they are long enough; the last ones take what is over."""
    if bars < count:
        raise InputError(f"a form of {count} parts does not fit in {bars} bars; ask for more bars, or fewer parts")
    unit = next(unit for unit in (4, 2, 1) if bars >= unit * count and (bars % unit == 0 or unit < 4))
    each, over = divmod(bars // unit, count)
    lengths = [unit * (each + (index >= count - over)) for index in range(count)]
    lengths[-1] += bars % unit
    return lengths


def _repeats_in(forms: tuple[Form, ...]) -> list[tuple[int, int, float]]:
    """Of each part that is played twice running: how the two playings end, and the bars that the second has anew."""
    return [
        (first.ending, second.ending, second.bars - second.copied_steps / form.meter.bar_steps)
        for form in forms
        for first, second in itertools.pairwise(form.parts)
        if (first.name, first.bars) == (second.name, second.bars)
    ] or [(HALF_CADENCE, FULL_CADENCE, 1.0)]


def _laid_out(
    names: tuple[str, ...], bars: int, base: Context, forms: tuple[Form, ...], rng: np.random.Generator
) -> list[FormPart]:
    """A part that comes back ends as real repeats do. One that is heard once leads on, by a half cadence."""
    lengths, bar, repeats = _bars_of_parts(len(names), bars), base.frame.meter.bar_steps, _repeats_in(forms)
    blank = tuple(Part(name, 0, length) for name, length in zip(names, lengths))
    drawn = {letter: repeats[rng.integers(len(repeats))] for letter in dict.fromkeys(part.letter for part in blank)}
    parts = []
    for index, part in enumerate(blank):
        first, second, own_bars = drawn[part.letter]
        if earlier := earlier_playing(blank, index):
            shared = min(part.length_steps, earlier.length_steps)
            own = min(own_bars, _MOST_OWN_BARS) if part.name == earlier.name else shared
            copied = round(bar * (shared - min(own, max(1, shared // 2))))
            parts.append(FormPart(part.name, part.length_steps, second, True, copied))
        else:
            ending = first if what_follows(blank, index, base.loop) == SAME_PART else HALF_CADENCE
            parts.append(FormPart(part.name, part.length_steps, ending, False, 0))
    return parts


def _placed(base: Context, drawn: Sequence[FormPart], closes: bool) -> Context:
    meter, pickup, has_chords = base.frame.meter, base.pickup_steps, bool(base.harmony or base.frame.chords)
    bar, is_slow = meter.bar_steps, bool(base.style and STYLES[base.style].family == SONGS)
    starts = itertools.accumulate((bar * each.bars for each in drawn), initial=pickup)
    parts = tuple(Part(each.name, start, bar * each.bars, each.ending) for each, start in zip(drawn, starts))
    for index, (part, source) in enumerate(zip(parts, drawn)):
        is_last = what_follows(parts, index, base.loop) == NO_PART
        if is_last:
            part = part._replace(ending=FULL_CADENCE if closes else ANY_ENDING)
        elif has_chords or index == len(parts) - 1:
            part = part._replace(ending=ANY_ENDING if has_chords else HALF_CADENCE)
        if earlier := earlier_playing(parts, index):
            shared, copied = min(part.length_steps, earlier.length_steps), source.copied_steps
            if earlier is parts[index - 1] and earlier.length_steps == part.length_steps and earlier.name == part.name:
                copied = max(copied, shared - _MOST_OWN_BARS * bar)  # so that a repeat sign can stand for it
            # A cadence of its own needs a few notes to come to.
            own = bar * (1 + is_slow) if part.ending != earlier.ending else bar * (1 + is_slow) // 2 * is_last
            bars, steps = divmod(
                min(copied, shared - min(max(own, pickup + bar * is_last), max(bar + pickup * is_last, shared // 2))),
                bar,
            )
            if (copied := bars * bar + max(beat for beat in meter.beat_starts if beat <= steps)) > 0:
                is_repeat = source.copies_pickup or earlier is parts[index - 1]
                part = part._replace(copied_from=-pickup * is_repeat, copied_to=copied)
        parts = (*parts[:index], part, *parts[index + 1 :])
    return dataclasses.replace(base, form=parts)


def plan_piece(
    base: Context,
    rng: np.random.Generator,
    form: str | None = None,
    closes: bool = True,
    forms: tuple[Form, ...] = (),
) -> Context:
    """`base` with a form. `closes` plans a full cadence at the end; a loop leads round instead.

    `forms` are those to draw from, if not the style's.
    """
    meter, has_chords = base.frame.meter, bool(base.harmony or base.frame.chords)
    bars = max(1, -(-(base.frame.steps - base.pickup_steps) // meter.bar_steps))
    is_free = form is None and bool(forms or base.style) and not (has_chords or base.loop)
    forms = forms or style_forms(base.style or nearest_style(meter, has_chords).name)
    real = [each for each in forms if each.meter == meter and each.bars == bars] if is_free else []
    if real := [each for each in real if each.pickup_steps == base.pickup_steps] or real:
        return _placed(base, real[rng.integers(len(real))].parts, closes)
    names = usual_form(base.style, bars) if form is None else parse_form(form)
    return _placed(base, _laid_out(names, bars, base, forms, rng), closes)
