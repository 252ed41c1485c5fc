"""From a request to melodies."""

import dataclasses
from typing import NamedTuple

import numpy as np

from rltuner.composing.brief import Brief, brief_for
from rltuner.composing.constraints import Constraints
from rltuner.composing.guided import drafts_for, sample_guided
from rltuner.errors import InputError, warn
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.sampling import at_temperature, in_chunks, sample
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts
from rltuner.music.events import FIRST_PITCH, NO_EVENT, Note, decode, encode
from rltuner.music.tune import Tune
from rltuner.rewards.statistics import ends_settled
from rltuner.rewards.yardstick import yardstick_of
from rltuner.settings.composing import Request

_MOST_EVENTS = 50_000_000
_NEAR_DUPLICATE = 0.6  # of the notes that two melodies were free to choose
_SPARSE = 0.8  # of the median number of notes among those drawn
_WILD_TEMPERATURE = 2.0


class Piece(NamedTuple):
    tune: Tune
    events: list[int]


class Composed(NamedTuple):
    pieces: list[Piece]
    seed: int


def compose(model: NoteRNN, asked: Request, primer: Tune | None = None) -> Composed:
    brief = brief_for(model, asked, primer)
    drawn = asked.count * asked.best_of
    if drawn * brief.frame.steps > _MOST_EVENTS:
        raise InputError(
            f"{drawn:,} melodies of {brief.frame.steps} steps are over {_MOST_EVENTS:,} events; ask for fewer"
        )
    if asked.temperature > _WILD_TEMPERATURE:
        warn(f"at temperature {asked.temperature:g} melodies are close to random; 1 is the policy as learned")
    seed = int(np.random.default_rng().integers(1_000_000_000)) if asked.seed is None else asked.seed

    def work(count: int, rng: np.random.Generator) -> Array:
        if brief.constraints:
            return sample_guided(model, brief.frame, count, rng, brief.constraints, asked.temperature)
        return sample(model, Contexts.alike(brief.frame, count), rng, at_temperature(asked.temperature)).events

    cost = brief.frame.steps * (drafts_for(brief.constraints) if brief.constraints else 1)
    events = np.concatenate(list(in_chunks(work, drawn, cost, seed)))
    if asked.best_of > 1:
        events = _best(model, brief, events, asked)
    pieces = [_piece(brief, row) for row in events]
    if silent := sum(not piece.tune.notes for piece in pieces):
        warn(f"{silent} of {len(pieces)} melodies came out silent and have no file; try another seed or temperature")
    return Composed(pieces, seed)


def _piece(brief: Brief, events: Array) -> Piece:
    opening, dropped = brief.opening_steps, brief.dropped_steps
    given = {note.start_step: note for note in brief.given}
    written = {
        note.start_step + opening: note._replace(start_step=note.start_step + opening)
        for note in decode(events, brief.shift)
    }
    notes = [
        Note(pitch, start - dropped, length)
        for _, (pitch, start, length) in sorted((written | given).items())
        if start >= dropped
    ]
    blank, bar = brief.blank, brief.blank.meter.bar_steps
    turn = -(-dropped // bar) % max(len(blank.chords), 1)
    if opening:
        events = np.concatenate([encode(brief.given, opening, brief.shift)[0], events])
    tune = dataclasses.replace(
        blank,
        notes=notes,
        pickup_steps=-dropped % bar,
        length_steps=blank.length_steps - dropped,
        chords=blank.chords[turn:] + blank.chords[:turn],
        changes=list(blank.changes),
    )
    return Piece(tune, events[dropped:].tolist())


def _best(model: NoteRNN, brief: Brief, events: Array, asked: Request) -> Array:
    yardstick, count = yardstick_of(model), asked.count
    for warning in yardstick.warnings:
        warn(warning)
    merit = []
    for chunk in np.array_split(events, -(-len(events) // 512)):
        contexts = Contexts.alike(brief.frame, len(chunk))
        _, theory = yardstick.rules.score(yardstick.rules.batch(chunk, contexts))
        merit.append(yardstick.objective(log_likelihood(model.prior, contexts, chunk), theory).sum(axis=1))
    notes = (events >= FIRST_PITCH) & _free_steps(brief.constraints)
    # Long silences are always likely, so the objective alone would choose them.
    is_sparse = notes.sum(axis=1) < _SPARSE * np.median(notes.sum(axis=1))
    is_open = ~ends_settled(brief.frame, events) & (asked.end_on_tonic is None)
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
