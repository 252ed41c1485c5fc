"""Sampling to order.

Each melody is a small population of drafts. A draft's weight is how likely the model found what it was made
to do, and light drafts are replaced by copies of heavy ones (sequential Monte Carlo). The survivor therefore
leads into kept notes and chord changes rather than jumping to them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rltuner.composing.drafts import Drafts
from rltuner.composing.limits import EVENTS, Reach
from rltuner.composing.palette import Palette
from rltuner.model.decoding import Decoder
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.sampling import at_temperature, draw, with_primers
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, NO_EVENT, REST

# What to add to the log-odds of each event, [38, drafts] or [38, 1]. A pitch's is against the other pitches, so it
# never turns notes into holds; that of HOLD and of REST is against striking a note at all.
Leaning = Callable[[Drafts], ByEventMelody]
# The event that each draft is to play if its limits allow, or NO_EVENT.
Wish = Callable[[Drafts], ByMelody]

_FEWEST_DRAFTS, _MOST_DRAFTS, _DRAFTED_STEPS = 8, 32, 4096
_TINY = 1e-30
_BORROWED_FROM = 1e-9  # what is left of a pitch that a palette has taken away, should it be asked for
_BROKEN_WISH = 1e-9


@dataclass(frozen=True)
class Guide:
    reach: Reach
    palettes: Sequence[Palette]  # one a step
    parting: int  # the step from which a melody has several drafts
    drafts: int
    leanings: Sequence[Leaning] = ()
    wishes: Sequence[Wish] = ()  # the first that names an event holds
    # Where the whole rhythm is imposed, the drafts that found it likeliest are those that only repeat themselves.
    weighs_timing: bool = True


def drafts_for(searched_steps: int) -> int:
    """For each melody; fewer for a long one, to keep its cost down."""
    return min(max(_DRAFTED_STEPS // searched_steps, _FEWEST_DRAFTS), _MOST_DRAFTS)


def sample_guided(
    model: NoteRNN, contexts: Contexts, rngs: Sequence[np.random.Generator], guide: Guide, temperature: float
) -> ByMelodyStep:
    """Each melody has a generator of its own, so it does not depend on the others."""
    decoder = Decoder(model, with_primers(model, contexts, rngs[0]), len(guide.palettes))
    return go_on_guided(decoder, np.zeros((len(contexts), 0), dtype=np.int64), rngs, guide, temperature)


def go_on_guided(
    decoder: Decoder, heard: ByMelodyStep, rngs: Sequence[np.random.Generator], guide: Guide, temperature: float
) -> ByMelodyStep:
    """Whole melodies that open with the events that `decoder` has `heard`, which stop no later than drafts part."""
    count, steps, behaviour = len(heard), len(guide.palettes), at_temperature(temperature)
    drafts = Drafts(guide.reach, count)
    for events in heard.T:
        drafts.play(events)
    # For each step and melody: a number for each draft, and one to redraw them by.
    uniform = np.stack([rng.random((steps, guide.drafts + 1), dtype=np.float32) for rng in rngs], axis=1)
    log_weight = np.zeros((count, 1))
    for step, palette in enumerate(guide.palettes[drafts.step :], drafts.step):
        if step == guide.parting:
            log_weight, copies = np.zeros((count, guide.drafts)), np.repeat(np.arange(count), guide.drafts)
            decoder.select(copies)
            drafts.select(copies)
        allowed, is_broken = _allowed(drafts, guide.wishes)
        policy = np.exp(decoder.outputs().log_policy.astype(np.float64)) + _TINY
        policy = palette.transfer @ policy + _BORROWED_FROM * policy
        leaning = sum((each(drafts) for each in guide.leanings), np.zeros((EVENT_COUNT, 1)))
        offered, timing_fit, pitch_fit = _offered(policy, np.exp(leaning), allowed)
        with np.errstate(divide="ignore"):
            weights = behaviour(np.log(offered / offered.max(axis=0))).astype(np.float32)
        events = draw(weights, uniform[step, :, : log_weight.shape[1]].ravel())
        decoder.hear(palette.heard_as[events])
        drafts.play(events)
        if step >= guide.parting:
            log_weight += np.log(np.where(is_broken, _BROKEN_WISH, timing_fit**guide.weighs_timing)).reshape(count, -1)
            log_weight += _against_rivals(pitch_fit.reshape(count, -1), events.reshape(count, -1) >= FIRST_PITCH)
            if (rows := _survivors(log_weight, uniform[step, :, -1:], always=step == steps - 1)) is not None:
                decoder.select(rows)
                drafts.select(rows)
    chosen = [melody * guide.drafts + rng.integers(guide.drafts) for melody, rng in enumerate(rngs)]
    return drafts.events[:, chosen].T.astype(np.int64)


def _allowed(drafts: Drafts, wishes: Sequence[Wish]) -> tuple[ByEventMelody, ByMelody]:
    """What each draft may play, and whether its limits rule out what was wished."""
    allowed, wished = drafts.allowed(), np.full(len(drafts), NO_EVENT)
    if not drafts.is_given:
        for wish in wishes:
            wished = np.where(wished == NO_EVENT, wish(drafts), wished)
    wished[(wished == REST) & drafts.is_silent] = HOLD
    granted = allowed & (EVENTS[:, None] == wished)
    is_granted = granted.any(axis=0)
    return np.where(is_granted, granted, allowed), (wished != NO_EVENT) & ~is_granted


def _offered(policy: Array, odds: Array, allowed: Array) -> tuple[ByEventMelody, ByMelody, ByMelody]:
    """Weights to draw by; the model's chance of a timing that is allowed; and how well its pitches suit."""
    offered, striking = policy * odds * allowed, policy[FIRST_PITCH:].sum(axis=0)
    pitch_fit = offered[FIRST_PITCH:].sum(axis=0) / striking
    offered[FIRST_PITCH:] /= np.where(pitch_fit > 0, pitch_fit, 1)
    timing_fit = offered.sum(axis=0) / (striking + (policy[:FIRST_PITCH] * odds[:FIRST_PITCH]).sum(axis=0))
    return offered, timing_fit, pitch_fit


def _against_rivals(pitch_fit: Array, struck: Array) -> Array:
    """Log weights [melodies, drafts] that average out over those that struck a note, or else the fewest notes win."""
    usual = (pitch_fit * struck).sum(axis=1, keepdims=True) / np.maximum(struck.sum(axis=1, keepdims=True), 1)
    return np.log(np.divide(pitch_fit, usual, out=np.ones_like(pitch_fit), where=struck))


def _survivors(log_weight: Array, uniform: Array, always: bool) -> Array | None:
    """Rows to go on with, redrawn for melodies whose weight has gathered on few drafts; resets those weights."""
    count, drafts = log_weight.shape
    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    weight /= weight.sum(axis=1, keepdims=True)
    uneven = always | (1 / (weight**2).sum(axis=1) < drafts / 2)
    if not uneven.any():
        return None
    marks = (uniform + np.arange(drafts)) / drafts
    picked = (np.cumsum(weight, axis=1)[:, None, :-1] <= marks[:, :, None]).sum(axis=2)
    log_weight[uneven] = 0
    return (np.where(uneven[:, None], picked, np.arange(drafts)) + drafts * np.arange(count)[:, None]).ravel()
