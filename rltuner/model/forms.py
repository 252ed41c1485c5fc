"""The forms of real tunes: their pickups, parts, cadences and repeats, without a note of their melodies."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rltuner.music.context import Context
from rltuner.music.meter import Meter

FORMS_FILE = Path(__file__).parents[1] / "models" / "forms.json"
FORMS_FORMAT = 1


class FormPart(NamedTuple):
    name: str
    bars: int
    ending: int
    copies_pickup: bool
    copied_steps: int  # from its first bar line, of its letter's latest playing


class Form(NamedTuple):
    meter: Meter
    pickup_steps: int
    parts: tuple[FormPart, ...]
    key: str = ""  # of a user's own tune; a style has one key for all

    @property
    def bars(self) -> int:
        return sum(part.bars for part in self.parts)


def form_of(context: Context, with_key: bool = False) -> Form:
    meter = context.frame.meter
    parts = (
        FormPart(part.name, part.length_steps // meter.bar_steps, part.ending, part.copied_from < 0, part.copied_to)
        for part in context.form
    )
    return Form(meter, context.pickup_steps, tuple(parts), str(context.frame.key) * with_key)


def forms_to_json(forms: Iterable[Form]) -> list[Any]:
    """Each different one as [how many tunes have it, metre, pickup, parts], and then its key if it has one."""
    counted = sorted(Counter(forms).items())
    return [[count, str(meter), pickup, parts, *[key] * bool(key)] for (meter, pickup, parts, key), count in counted]


def forms_from_json(stored: list[Any]) -> tuple[Form, ...]:
    meters = {meter: Meter.parse(meter) for meter in {row[1] for row in stored}}
    return tuple(
        form
        for count, meter, pickup, parts, *key in stored
        for form in [Form(meters[meter], int(pickup), tuple(map(_part_from_json, parts)), *map(str, key))]
        * min(count, 1000)
    )


def _part_from_json(stored: list[Any]) -> FormPart:
    name, bars, ending, copies_pickup, copied_steps = stored
    if not (bars >= 1 and 0 <= ending <= 4 and copied_steps >= 0):
        raise ValueError("a form has a part that cannot be")
    return FormPart(str(name), int(bars), int(ending), bool(copies_pickup), int(copied_steps))


@cache
def _shipped() -> dict[str, list[Any]]:
    styles: dict[str, list[Any]] = json.loads(FORMS_FILE.read_bytes())["styles"]
    return styles


@cache
def style_forms(style: str) -> tuple[Form, ...]:
    return forms_from_json(_shipped()[style])
