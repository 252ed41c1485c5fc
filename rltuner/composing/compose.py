"""From a request to melodies."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rltuner.composing.defaults import completed, styles_for
from rltuner.composing.given import opening_steps
from rltuner.composing.options import check_options, is_a_song
from rltuner.composing.original import Original
from rltuner.composing.outlines import drawn_outlines, outlined
from rltuner.composing.spec import Spec, spec_for
from rltuner.composing.writer import Candidate, Writer, write
from rltuner.errors import InputError, warn
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import Outline
from rltuner.model.triplets import triplets_of
from rltuner.music.context import Context
from rltuner.music.events import FIRST_PITCH, HOLD, STEPS_PER_QUARTER, decode, encode
from rltuner.music.key import Key
from rltuner.music.moving import moved
from rltuner.music.tune import Tune
from rltuner.settings.composing import Request

if TYPE_CHECKING:
    from rltuner.rewards.rule_set import RuleSet

_MOST_EVENTS = 50_000_000
_FEW_PIECES, _FEW_SONGS = 1000, 10
_WILD_TEMPERATURE = 2.0


class Piece(NamedTuple):
    tune: Tune
    events: list[int] | None  # None where the model heard other steps or pitches than the tune has
    kept: Sequence[range] = ()  # the steps that are the primer's
    style: str | None = None
    context: Context | None = None  # of the events, where they are all the model's own


class Composed(NamedTuple):
    pieces: list[Piece]
    seed: int


def compose(
    model: NoteRNN,
    asked: Request,
    primer: Tune | None = None,
    check: Callable[[Tune, int], None] | None = None,
    rules: "RuleSet | None" = None,
) -> Composed:
    """`check` may refuse the work before it begins. It gets a tune that lacks only its notes, and the count.

    `rules` choose among `best_of`, where they are not the model's own.
    """
    check_options(asked, primer is not None)
    asked = completed(model, asked, primer is not None)
    styles = styles_for(model, asked, primer is not None)
    if primer and asked.key:
        from rltuner.composing.modes import in_asked_key  # it loads the writers of scores

        primer = in_asked_key(primer, Key.parse(asked.key), asked.reworks)
    original = Original(primer, asked) if primer else None
    request = original.request if original else asked
    seed = int(np.random.default_rng().integers(1_000_000_000)) if asked.seed is None else asked.seed
    # Far too many are refused before they are all planned.
    if request.count > 10 * (few := _FEW_SONGS if is_a_song(request, original is not None) else _FEW_PIECES):
        _check_size(_planned(model, request, original, styles, seed, few)[0], asked, check)
    specs, shares = _planned(model, request, original, styles, seed, request.count)
    _check_size(specs, asked, check)
    if asked.temperature > _WILD_TEMPERATURE:
        warn(f"at temperature {asked.temperature:g} melodies are close to random; 1 is the policy as learned")

    groups = [(Writer(model, spec), own) for spec, own in zip(specs, shares)]
    candidates = iter(
        write(
            [(writer, (seed, place, each)) for writer, own in groups for place in own for each in range(asked.best_of)]
        )
    )
    placed = {
        place: _piece(model, writer, candidate)
        for writer, own in groups
        for place, candidate in zip(
            own, _kept(writer, list(itertools.islice(candidates, len(own) * asked.best_of)), seed, rules)
        )
    }
    pieces = [placed[place] for place in sorted(placed)]
    if silent := sum(not piece.tune.notes for piece in pieces):
        warn(f"{silent} of {len(pieces)} melodies came out silent and have no file; try another seed or temperature")
    if asked.max_leap and any(
        len(each.notes) > 8 and len({note.pitch for note in each.notes}) == 1 for each, *_ in pieces
    ):
        warn(f"--max-leap {asked.max_leap} reaches no second note of this scale and range; widen one of them")
    return Composed(pieces, seed)


def _planned(
    model: NoteRNN, request: Request, original: Original | None, styles: Sequence[str], seed: int, count: int
) -> tuple[list[Spec], list[list[int]]]:
    """The specs of the first so many pieces, and the places that share each."""
    places: dict[tuple[str | None, Outline], list[int]] = {}
    outlines = drawn_outlines(model, request, original is not None, styles, seed)
    for place, drawn in enumerate(itertools.islice(outlines, count)):
        places.setdefault(drawn, []).append(place)
    if is_a_song(request, original is not None):
        from rltuner.composing.song_specs import song_specs

        songs = song_specs(model, request, places, seed)
        return list(songs.values()), [[place] for place in songs]
    specs = [spec_for(model, outlined(request, style, each), original, each) for style, each in places]
    return specs, list(places.values())


def _check_size(specs: list[Spec], asked: Request, check: Callable[[Tune, int], None] | None) -> None:
    longest = max(specs, key=lambda spec: spec.frame.steps)
    if (drawn_in_all := asked.count * asked.best_of) * longest.frame.steps > _MOST_EVENTS:
        raise InputError(
            f"{drawn_in_all:,} melodies of {longest.frame.steps} steps are over {_MOST_EVENTS:,} events; ask for fewer"
        )
    if check:
        check(longest.blank, asked.count)


def _kept(writer: Writer, candidates: list[Candidate], seed: int, rules: "RuleSet | None") -> list[Candidate]:
    request = writer.spec.request
    if request.best_of > 1:
        from rltuner.composing.choosing import best  # it loads the rules, which a plain melody need not wait for

        return best(writer, candidates, len(candidates) // request.best_of, rules)
    if (writer.is_exercise or request.reworks) and request.vary != 0:
        from rltuner.composing.choosing import all_different

        return all_different(writer, candidates, (seed, 0))
    return candidates


def _piece(model: NoteRNN, writer: Writer, candidate: Candidate) -> Piece:
    spec = writer.spec
    notes = {note.start_step: note for note in (*decode(candidate.events, candidate.shift), *spec.given.notes)}
    form = candidate.context.sections()
    if spec.primer and spec.request.reworks and spec.request.form is None:
        form = spec.primer.form
    elif not writer.has_form:
        form = []
    tune = dataclasses.replace(
        spec.blank,
        notes=list(notes.values()),
        triplets=_triplets(model, spec, candidate),
        form=form,
        changes=list(spec.blank.changes),
    )
    if spec.song:
        return Piece(spec.song.written_out(tune), None, (), spec.request.style)
    if (original := spec.original) is None:
        return Piece(tune, candidate.events.tolist(), (), spec.request.style, candidate.context)
    if spec.request.continuation_only and not spec.request.reworks:
        opening = opening_steps(original.heard)
        return Piece(moved(tune, -opening), candidate.events[opening:].tolist(), style=spec.request.style)
    whole, delay = original.with_melody(tune)
    events = [HOLD] * delay + candidate.events.tolist() if moved(tune, delay).notes == whole.notes else None
    edges = np.flatnonzero(np.diff(~spec.given.is_free, prepend=False, append=False)).reshape(-1, 2).tolist()
    kept = [range(*(original.step_back(edge) + delay for edge in each)) for each in edges]
    return Piece(whole, events, kept, spec.request.style)


def _triplets(model: NoteRNN, spec: Spec, candidate: Candidate) -> list[int]:
    """A beat that has the primer's rhythm is played as it was there. A triplet's notes have none of `--lengths`."""
    starts = set() if spec.lengths else set(triplets_of(model, candidate.context, candidate.events))
    if spec.primer is None:
        return sorted(starts)
    original, _ = encode(spec.primer.notes, len(candidate.events), spec.shift)
    is_alike = (original >= FIRST_PITCH) == (candidate.events >= FIRST_PITCH)
    own = set(spec.primer.triplets)

    def is_as_before(start: int) -> bool:
        beat = slice(start, start + STEPS_PER_QUARTER)
        is_kept = not spec.given.is_free[beat].any()
        return is_kept or (spec.request.reworks and not spec.lengths and bool(is_alike[beat].all()))

    return sorted(start for start in starts | own if start in (own if is_as_before(start) else starts))
