"""From a request to melodies."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rltuner.composing.brief import Brief, brief_for
from rltuner.composing.given import opening_steps
from rltuner.composing.options import check_options
from rltuner.composing.original import Original
from rltuner.composing.outlines import drawn_outlines
from rltuner.composing.writer import Take, Writer, write
from rltuner.errors import InputError, warn
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import Outline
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
    style: str | None = None


class Composed(NamedTuple):
    pieces: list[Piece]
    seed: int


def compose(
    model: NoteRNN,
    asked: Request,
    primer: Tune | None = None,
    finishes: bool = False,
    check: Callable[[Tune, int], None] | None = None,
    styles: Sequence[str] = (),
) -> Composed:
    """`finishes` is for one who wants a tune rather than a model's own samples: each then has a cadence.

    `check` may refuse the work before it begins. It gets a tune that lacks only its notes, and the count.
    `styles` are those to draw each piece's from, where the request names none.
    """
    check_options(asked, primer is not None)
    original = Original(primer, asked) if primer else None
    request = original.request if original else asked
    seed = int(np.random.default_rng().integers(1_000_000_000)) if asked.seed is None else asked.seed
    places: dict[tuple[str | None, Outline], list[int]] = {}
    for place, drawn in enumerate(drawn_outlines(model, request, original is not None, styles, seed)):
        places.setdefault(drawn, []).append(place)
    writers = [
        Writer(model, brief_for(model, dataclasses.replace(request, style=style), original, outline), finishes)
        for style, outline in places
    ]
    longest = max((writer.brief for writer in writers), key=lambda brief: brief.frame.steps)
    if (count := asked.count * asked.best_of) * longest.frame.steps > _MOST_EVENTS:
        raise InputError(
            f"{count:,} melodies of {longest.frame.steps} steps are over {_MOST_EVENTS:,} events; ask for fewer"
        )
    if check:
        check(longest.blank, asked.count)
    if asked.temperature > _WILD_TEMPERATURE:
        warn(f"at temperature {asked.temperature:g} melodies are close to random; 1 is the policy as learned")

    groups = list(zip(writers, places.values()))
    takes = iter(
        write(
            [(writer, (seed, place, each)) for writer, own in groups for place in own for each in range(asked.best_of)]
        )
    )
    placed = {
        place: _piece(model, writer, take)
        for writer, own in groups
        for place, take in zip(own, _kept(writer, list(itertools.islice(takes, len(own) * asked.best_of)), seed))
    }
    pieces = [placed[place] for place in sorted(placed)]
    if silent := sum(not piece.tune.notes for piece in pieces):
        warn(f"{silent} of {len(pieces)} melodies came out silent and have no file; try another seed or temperature")
    if asked.max_leap and any(
        len(each.notes) > 8 and len({note.pitch for note in each.notes}) == 1 for each, *_ in pieces
    ):
        warn(f"--max-leap {asked.max_leap} reaches no second note of this scale and range; widen one of them")
    return Composed(pieces, seed)


def _kept(writer: Writer, takes: list[Take], seed: int) -> list[Take]:
    request = writer.brief.request
    if request.best_of > 1:
        from rltuner.composing.choosing import best  # it loads the rules, which a plain melody need not wait for

        return best(writer, takes, len(takes) // request.best_of)
    if (writer.is_exercise or request.reworks) and request.vary != 0:
        from rltuner.composing.choosing import all_different

        return all_different(writer, takes, (seed, 0))
    return takes


def _piece(model: NoteRNN, writer: Writer, take: Take) -> Piece:
    brief = writer.brief
    notes = {note.start_step: note for note in (*decode(take.events, take.shift), *brief.given.notes)}
    form = take.context.sections()
    if brief.primer and brief.request.reworks and brief.request.form is None:
        form = brief.primer.form
    elif not writer.has_form:
        form = []
    tune = dataclasses.replace(
        brief.blank,
        notes=list(notes.values()),
        triplets=_triplets(model, brief, take),
        form=form,
        changes=list(brief.blank.changes),
    )
    if (original := brief.original) is None:
        return Piece(tune, take.events.tolist(), style=brief.request.style)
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
