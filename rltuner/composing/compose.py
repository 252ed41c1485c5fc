"""From a request to melodies."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rltuner.composing.brief import Brief, brief_for
from rltuner.composing.moving import moved
from rltuner.composing.writer import Take, Writer
from rltuner.errors import InputError, warn
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.triplets import triplets_of
from rltuner.music.events import FIRST_PITCH, HOLD, STEPS_PER_QUARTER, decode, encode
from rltuner.music.tune import Tune
from rltuner.settings.composing import Request

_MOST_EVENTS = 50_000_000
_WILD_TEMPERATURE = 2.0


class Piece(NamedTuple):
    tune: Tune
    events: list[int]


class Composed(NamedTuple):
    pieces: list[Piece]
    seed: int


def compose(
    model: NoteRNN,
    asked: Request,
    primer: Tune | None = None,
    finishes: bool = False,
    check: Callable[[Tune, int], None] | None = None,
) -> Composed:
    """`finishes` is for one who wants a tune rather than a model's own samples: each then has a cadence.

    `check` may refuse the work before it begins. It gets a tune that lacks only its notes, and the count.
    """
    brief = brief_for(model, asked, primer)
    drawn = asked.count * asked.best_of
    if drawn * brief.frame.steps > _MOST_EVENTS:
        raise InputError(
            f"{drawn:,} melodies of {brief.frame.steps} steps are over {_MOST_EVENTS:,} events; ask for fewer"
        )
    if check:
        check(brief.blank, asked.count)
    if asked.temperature > _WILD_TEMPERATURE:
        warn(f"at temperature {asked.temperature:g} melodies are close to random; 1 is the policy as learned")
    seed = int(np.random.default_rng().integers(1_000_000_000)) if asked.seed is None else asked.seed

    writer = Writer(model, brief, finishes)
    takes = writer.takes(drawn, seed)
    if asked.best_of > 1:
        from rltuner.composing.choosing import best  # it loads the rules, which a plain melody need not wait for

        takes = best(writer, takes, asked.count)
    elif (writer.is_exercise or asked.reworks) and asked.vary != 0:
        from rltuner.composing.choosing import all_different

        takes = all_different(writer, takes, seed)
    pieces = [_piece(model, brief, take) for take in takes]
    if silent := sum(not piece.tune.notes for piece in pieces):
        warn(f"{silent} of {len(pieces)} melodies came out silent and have no file; try another seed or temperature")
    if asked.max_leap and any(
        len(each.notes) > 8 and len({note.pitch for note in each.notes}) == 1 for each, _ in pieces
    ):
        warn(f"--max-leap {asked.max_leap} reaches no second note of this scale and range; widen one of them")
    return Composed(pieces, seed)


def _piece(model: NoteRNN, brief: Brief, take: Take) -> Piece:
    notes = {note.start_step: note for note in (*decode(take.events, take.shift), *brief.given.notes)}
    form = take.context.sections()
    if brief.primer and brief.request.reworks and brief.request.form is None:
        form = brief.primer.form
    elif not brief.context.style and brief.request.form is None:
        form = []
    tune = dataclasses.replace(
        brief.blank,
        notes=list(notes.values()),
        triplets=_triplets(model, brief, take),
        form=form,
        changes=list(brief.blank.changes),
    )
    events = [HOLD] * brief.delay_steps + take.events[max(-brief.delay_steps, 0) :].tolist()
    return Piece(moved(tune, brief.delay_steps), events)


def _triplets(model: NoteRNN, brief: Brief, take: Take) -> list[int]:
    """A beat that has the primer's rhythm is played as it was there. A triplet's notes have none of `--lengths`."""
    starts = set() if brief.lengths else set(triplets_of(model, take.context, take.events))
    if brief.primer is None:
        return sorted(starts)
    original, _ = encode(brief.primer.notes, len(take.events), brief.shift)
    is_alike = (original >= FIRST_PITCH) == (take.events >= FIRST_PITCH)
    own = set(brief.primer.triplets)

    def is_as_before(start: int) -> bool:
        beat = slice(start, start + STEPS_PER_QUARTER)
        is_kept = not brief.given.is_free[beat].any()
        return is_kept or (brief.request.reworks and not brief.lengths and bool(is_alike[beat].all()))

    return sorted(start for start in starts | own if start in (own if is_as_before(start) else starts))
