"""From a request to melodies."""

from typing import Any

import numpy as np

from rltuner.api.melody import Melodies, Melody
from rltuner.composing.constraints import Constraints
from rltuner.composing.guided import drafts_for, sample_guided
from rltuner.composing.objective import objective_of
from rltuner.composing.order import Order, place_order
from rltuner.composing.sampling import at_temperature, in_chunks, sample
from rltuner.errors import InputError, warn
from rltuner.files import PathLike
from rltuner.loading import load
from rltuner.model.model import Model, log_likelihood
from rltuner.music.events import FIRST_PITCH, NO_EVENT, Array, Note, decode, encode
from rltuner.music.tune import Tune
from rltuner.rules.statistics import ends_settled
from rltuner.settings.composing import DEFAULT_MODEL, Request
from rltuner.settings.declare import checked

_MOST_EVENTS = 50_000_000
_NEAR_DUPLICATE = 0.6  # of the notes that two melodies were free to choose
_SPARSE = 0.8  # of the median number of notes among those drawn
_WILD_TEMPERATURE = 2.0


def compose(
    model: Model | PathLike = DEFAULT_MODEL, *, primer: PathLike | Tune | None = None, **request: Any
) -> Melodies:
    """Melodies from a model. The options are those of `rltuner compose`, with underscores; nothing is written."""
    asked, loaded = Request(**checked(Request, request)), load(model)
    order = place_order(loaded, asked, primer)
    drawn = asked.count * asked.best_of
    if drawn * order.frame.steps > _MOST_EVENTS:
        raise InputError(
            f"{drawn:,} melodies of {order.frame.steps} steps are over {_MOST_EVENTS:,} events; ask for fewer"
        )
    if asked.temperature > _WILD_TEMPERATURE:
        warn(f"at temperature {asked.temperature:g} melodies are close to random; 1 is the policy as learned")
    seed = int(np.random.default_rng().integers(1_000_000_000)) if asked.seed is None else asked.seed

    def work(count: int, rng: np.random.Generator) -> Array:
        if order.constraints:
            return sample_guided(loaded, order.frame, count, rng, order.constraints, asked.temperature)
        return sample(loaded, order.frame, count, rng, at_temperature(asked.temperature)).events

    cost = order.frame.steps * (drafts_for(order.constraints) if order.constraints else 1)
    events = np.concatenate(list(in_chunks(work, drawn, cost, seed)))
    if asked.best_of > 1:
        events = _best(loaded, order, events, asked)
    melodies = Melodies((melody_of(order, row) for row in events), seed=seed)
    if silent := sum(not melody.notes for melody in melodies):
        warn(f"{silent} of {len(melodies)} melodies came out silent and have no file; try another seed or temperature")
    return melodies


def melody_of(order: Order, events: Array) -> Melody:
    opening, dropped = order.opening_steps, order.dropped_steps
    given = {note.start_step: note for note in order.given}
    written = {
        note.start_step + opening: note._replace(start_step=note.start_step + opening)
        for note in decode(events, order.shift)
    }
    notes = [
        Note(pitch, start - dropped, length)
        for _, (pitch, start, length) in sorted((written | given).items())
        if start >= dropped
    ]
    blank, bar = order.blank, order.blank.meter.bar_steps
    turn = -(-dropped // bar) % max(len(blank.chords), 1)
    if opening:
        events = np.concatenate([encode(order.given, opening, order.shift)[0], events])
    return Melody._of(
        blank,
        notes=notes,
        pickup_steps=-dropped % bar,
        length_steps=blank.length_steps - dropped,
        chords=blank.chords[turn:] + blank.chords[:turn],
        changes=list(blank.changes),
        _events=events[dropped:].tolist(),
    )


def _best(model: Model, order: Order, events: Array, asked: Request) -> Array:
    objective, count = objective_of(model), asked.count
    merit = []
    for chunk in np.array_split(events, -(-len(events) // 512)):
        _, theory = objective.rule_rewards(objective.rules._batch(chunk, order.frame))
        merit.append(objective.total(log_likelihood(model.prior, order.frame, chunk), theory).sum(axis=1))
    notes = (events >= FIRST_PITCH) & _free_steps(order.constraints)
    # Long silences are always likely, so the objective alone would choose them.
    is_sparse = notes.sum(axis=1) < _SPARSE * np.median(notes.sum(axis=1))
    is_open = ~ends_settled(order.frame, events) & (asked.end_on_tonic is None)
    kept: list[int] = []
    for index in np.lexsort((-np.concatenate(merit), is_open, is_sparse)):
        shared = ((events[kept] == events[index]) & notes[index]).sum(axis=1)
        if (
            notes[index].any()
            and (shared < _NEAR_DUPLICATE * np.minimum(notes[kept].sum(axis=1), notes[index].sum())).all()
        ):
            kept.append(index)
        if len(kept) == count:
            break
    if len(kept) < count:
        warn(
            f"only {len(kept)} of the {len(events)} melodies drawn differ enough to keep; "
            "raise the temperature or best_of"
        )
    return events[kept or [0]]


def _free_steps(constraints: Constraints | None) -> Array:
    return np.array(True) if constraints is None else constraints.forced == NO_EVENT
