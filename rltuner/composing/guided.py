"""Sampling under constraints.

Each melody is a small population of drafts. A draft's weight is how likely the model found what it was made
to do, and light drafts are replaced by copies of heavy ones (sequential Monte Carlo). The survivor therefore
leads into kept notes and chord changes rather than jumping to them.
"""

import numpy as np

from rltuner.composing.constraints import IS_PITCH, Constraints, allowed_events
from rltuner.model.decoding import Decoder
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.sampling import at_temperature, draw, with_primers
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts
from rltuner.music.events import FIRST_PITCH, HOLD, NO_EVENT, REST
from rltuner.music.frame import Frame

_DRAFTS = 32
_LEAD_BARS = 2  # drafts part this long before anything is asked of them
_TINY = 1e-30


def drafts_for(constraints: Constraints) -> int:
    return 1 if constraints.first_demand is None else _DRAFTS


def sample_guided(
    model: NoteRNN, frame: Frame, count: int, rng: np.random.Generator, constraints: Constraints, temperature: float
) -> Array:
    """Events [count, steps]."""
    drafts, behaviour, demand = 1, at_temperature(temperature), constraints.first_demand
    parting = None if demand is None else max(0, demand - _LEAD_BARS * constraints.bar_steps)
    decoder = Decoder(model, with_primers(model, Contexts.alike(frame, count), rng), frame.steps)
    events, sounding = np.zeros((frame.steps, count), dtype=np.int64), np.full(count, REST)
    log_weight = np.zeros((count, _DRAFTS))
    for step in range(frame.steps):
        if step == parting:
            drafts, copies = _DRAFTS, np.repeat(np.arange(count), _DRAFTS)
            decoder.select(copies)
            events, sounding = events[:, copies], sounding[copies]
        palette = constraints.palette_at(step)
        policy = np.exp(decoder.outputs().log_policy.astype(np.float64)) + _TINY
        allowed = allowed_events(constraints, step, sounding)
        if constraints.forced[step] == NO_EVENT:
            offered = _same_rhythm(palette.transfer @ policy, policy)
            likelihood = (offered * allowed).sum(axis=0)
            with np.errstate(divide="ignore"):
                weights = behaviour(np.log(_same_rhythm(offered * allowed, policy))).astype(np.float32)
            events[step] = draw(weights / weights.max(axis=0), rng.random(len(sounding), dtype=np.float32))
        else:
            events[step] = constraints.forced[step]
            likelihood = policy[palette.heard_as[constraints.forced[step]]]
        decoder.hear(palette.heard_as[events[step]])
        sounding = np.where(events[step] == HOLD, sounding, events[step])
        if drafts > 1:
            log_weight += np.log(likelihood + _TINY).reshape(count, drafts)
            if (rows := _survivors(log_weight, rng, always=step == frame.steps - 1)) is not None:
                decoder.select(rows)
                events[: step + 1], sounding = events[: step + 1, rows], sounding[rows]
    return events[:, np.arange(count) * drafts + rng.integers(drafts, size=count)].T


def _same_rhythm(weights: Array, policy: Array) -> Array:
    """`weights` with the policy's total on pitches, so that ruling some out does not turn notes into holds."""
    scale = policy[FIRST_PITCH:].sum(axis=0) / np.maximum(weights[FIRST_PITCH:].sum(axis=0), _TINY**2)
    return weights * np.where(IS_PITCH[:, None], scale, 1)


def _survivors(log_weight: Array, rng: np.random.Generator, always: bool) -> Array | None:
    """Rows to go on with, redrawn for melodies whose weight has gathered on few drafts; resets those weights."""
    count, drafts = log_weight.shape
    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    weight /= weight.sum(axis=1, keepdims=True)
    uneven = always | (1 / (weight**2).sum(axis=1) < drafts / 2)
    if not uneven.any():
        return None
    marks = (rng.random((count, 1)) + np.arange(drafts)) / drafts
    picked = (np.cumsum(weight, axis=1)[:, None, :-1] <= marks[:, :, None]).sum(axis=2)
    log_weight[uneven] = 0
    return (np.where(uneven[:, None], picked, np.arange(drafts)) + drafts * np.arange(count)[:, None]).ravel()
