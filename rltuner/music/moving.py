"""Moving a tune in time."""

import dataclasses
from collections.abc import Iterable
from typing import TypeVar

from rltuner.music.events import Note
from rltuner.music.expression import Marking
from rltuner.music.harmony import ChordSpan
from rltuner.music.meter import Meter
from rltuner.music.tune import Section, Tune, first_bar_line

Timed = TypeVar("Timed", Note, ChordSpan, Section, Marking)


def shifted(items: Iterable[Timed], steps: int) -> list[Timed]:
    return [item._replace(start_step=item.start_step + steps) for item in items]


def within(items: Iterable[Timed], first_step: int, end_step: int) -> list[Timed]:
    """What lies between two steps, cut to fit."""
    spans = ((item, max(item.start_step, first_step), min(item.end_step, end_step)) for item in items)
    return [item._replace(start_step=start, length_steps=end - start) for item, start, end in spans if end > start]


def moved(tune: Tune, steps: int) -> Tune:
    """The tune so many steps later. Below 0, its front is cut off."""
    if not steps:
        return tune

    def later(items: Iterable[Timed]) -> list[Timed]:
        return within(shifted(items, steps), 0, tune.length_steps + steps)

    return dataclasses.replace(
        tune,
        notes=later(tune.notes),
        pickup_steps=(tune.pickup_steps + steps) % tune.meter.bar_steps,
        length_steps=tune.length_steps + steps,
        harmony=later(tune.harmony),
        triplets=[start + steps for start in tune.triplets],
        form=later(tune.form),
        markings=later(tune.markings),
        voices={name: later(notes) for name, notes in tune.voices.items()},
        lyrics=[(text, step + steps) for text, step in tune.lyrics],
        verses=[[(text, step + steps) for text, step in verse] for verse in tune.verses],
        source=tune.source and dataclasses.replace(tune.source, origin=tune.source.origin - steps),
    )


def in_meter(tune: Tune, meter: Meter) -> Tune:
    """The tune in bars of another metre, from its first downbeat, so that a pickup stays one."""
    if meter == tune.meter:
        return tune
    return dataclasses.replace(tune, meter=meter, pickup_steps=first_bar_line(tune) % meter.bar_steps)
