"""From a request to melodies."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rltuner.composing.brief import Brief, brief_for
from rltuner.composing.given import opening_steps
from rltuner.composing.options import check_options
from rltuner.composing.original import Original
from rltuner.composing.writer import Take, Writer
from rltuner.errors import InputError, warn
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.triplets import triplets_of
from rltuner.music.events import FIRST_PITCH, HOLD, STEPS_PER_QUARTER, decode, encode
from rltuner.music.moving import moved
from rltuner.music.tune import Tune
from rltuner.settings.composing import Request

_MOST_EVENTS = 50_000_000
_WILD_TEMPERATURE = 2.0


class Piece(NamedTuple):
    tune: Tune
    events: list[int] | None  # None where the model heard other steps or pitches than the tune has
    kept: Sequence[range] = ()  # the steps that are the primer's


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
    check_options(asked, primer is not None)
    original = Original(primer, asked) if primer else None
    brief = brief_for(model, original.request if original else asked, original)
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
        len(each.notes) > 8 and len({note.pitch for note in each.notes}) == 1 for each, *_ in pieces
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
    if (original := brief.original) is None:
        return Piece(tune, take.events.tolist())
    if brief.request.continuation_only and not brief.request.reworks:
        return Piece(moved(tune, -opening_steps(original.heard)), take.events[opening_steps(original.heard) :].tolist())
    whole, delay = original.with_melody(tune)
    events = [HOLD] * delay + take.events.tolist() if moved(tune, delay).notes == whole.notes else None
    edges = np.flatnonzero(np.diff(~brief.given.is_free, prepend=False, append=False)).reshape(-1, 2).tolist()
    return Piece(whole, events, [range(*(original.step_back(edge) + delay for edge in each)) for each in edges])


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
