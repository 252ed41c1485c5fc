"""Moving a tune in time."""

import dataclasses
from collections.abc import Iterable
from typing import TypeVar

from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.tune import Section, Tune

Timed = TypeVar("Timed", Note, ChordSpan, Section)


def moved(tune: Tune, steps: int) -> Tune:
    """The tune so many steps later. Below 0, its front is cut off."""
    if not steps:
        return tune

    def later(items: Iterable[Timed]) -> list[Timed]:
        spans = ((item, max(item.start_step + steps, 0), item.end_step + steps) for item in items)
        return [item._replace(start_step=start, length_steps=end - start) for item, start, end in spans if end > 0]

    turn = -((steps + tune.pickup_steps) // tune.meter.bar_steps) % max(len(tune.chords), 1)
    harmony = later(tune.harmony)
    return dataclasses.replace(
        tune,
        notes=later(tune.notes),
        pickup_steps=(tune.pickup_steps + steps) % tune.meter.bar_steps,
        length_steps=tune.length_steps + steps,
        chords=tune.chords[turn:] + tune.chords[:turn] if harmony else (),
        harmony=harmony,
        triplets=[start + steps for start in tune.triplets],
        form=later(tune.form),
        voices={name: later(notes) for name, notes in tune.voices.items()},
    )
