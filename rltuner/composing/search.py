"""Constrained sampling: how each event of a melody is chosen, where a request asks for more than a plain sample.

The solver masks every event that would lead to a dead end. Where notes are fixed further on, each melody is also a
small population of particles (sequential Monte Carlo). A particle's weight is how likely the model found what it was
made to do, and light ones are replaced by copies of heavy ones. The survivor therefore leads into kept notes rather
than jumping to them.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rltuner.composing.drafts import Drafts
from rltuner.composing.limits import EVENTS, Reach, side_by_side
from rltuner.composing.palette import Palette
from rltuner.model.decoding import Outputs
from rltuner.model.sampling import at_temperature, draw
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, ByMelodyStep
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
_NO_LEANING = np.zeros((EVENT_COUNT, 1))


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
    columns: ByMelody | None = None  # for each melody, where reaches stand side by side

    @property
    def only_masks(self) -> bool:
        is_bent = any(each.bends for each in self.palettes)
        return self.reach.is_simple and self.drafts == 1 and not (self.leanings or self.wishes or is_bent)


def joined(guides: Sequence[Guide], counts: Sequence[int]) -> Guide:
    """Guides that only mask, as one. Each step then costs the same for melodies of many lengths as for one."""
    longest = max(guides, key=lambda guide: len(guide.palettes))
    reach, columns = side_by_side([guide.reach for guide in guides]), np.repeat(np.arange(len(guides)), counts)
    return dataclasses.replace(longest, reach=reach, columns=columns)


def drafts_for(searched_steps: int) -> int:
    """For each melody; fewer for a long one, to keep its cost down."""
    return min(max(_DRAFTED_STEPS // searched_steps, _FEWEST_DRAFTS), _MOST_DRAFTS)


class Search:
    """The `Chooser` of melodies that share a guide. Each has a generator of its own, so none depends on the others."""

    def __init__(self, guide: Guide, rngs: Sequence[np.random.Generator], temperature: float) -> None:
        self._guide, self._rngs, self._behaviour = guide, rngs, at_temperature(temperature)
        self._drafts, self._steps = Drafts(guide.reach, len(rngs), guide.columns), len(guide.palettes)
        # For each step and melody: a number for each draft, and one to redraw them by.
        self._uniform = np.stack([rng.random((self._steps, guide.drafts + 1), np.float32) for rng in rngs], axis=1)
        self._log_weight = np.zeros((len(rngs), 1))

    def __len__(self) -> int:
        return len(self._drafts)

    def survivors(self) -> Array | None:
        step, guide, count, rows = self._drafts.step, self._guide, len(self._rngs), None
        if guide.drafts > 1 and step == guide.parting:
            self._log_weight, rows = np.zeros((count, guide.drafts)), np.repeat(np.arange(count), guide.drafts)
        elif guide.drafts > 1 and step > guide.parting:
            rows = _survivors(self._log_weight, self._uniform[step - 1, :, -1:], always=step == self._steps)
        if rows is not None:
            self._drafts.select(rows)
        return np.arange(0) if step == self._steps else rows

    def choose(self, outputs: Outputs) -> ByMelody:
        guide, drafts, step, shape = self._guide, self._drafts, self._drafts.step, self._log_weight.shape
        palette = guide.palettes[step]
        allowed, is_broken = _allowed(drafts, guide.wishes)
        policy = np.exp(outputs.log_policy, dtype=np.float64) + _TINY
        if palette.bends:
            policy = palette.transfer @ policy + _BORROWED_FROM * policy
        leaning = sum((each(drafts) for each in guide.leanings), _NO_LEANING)
        offered, timing_fit, pitch_fit = _offered(policy, np.exp(leaning), allowed)
        with np.errstate(divide="ignore"):
            weights = self._behaviour(np.log(offered / offered.max(axis=0))).astype(np.float32)
        events = draw(weights, self._uniform[step, :, : shape[1]].ravel())
        drafts.play(events)
        if shape[1] > 1:
            self._log_weight += np.log(np.where(is_broken, _BROKEN_WISH, timing_fit**guide.weighs_timing)).reshape(
                shape
            )
            self._log_weight += _against_rivals(pitch_fit.reshape(shape), events.reshape(shape) >= FIRST_PITCH)
        heard: ByMelody = palette.heard_as[events]
        return heard

    def melodies(self) -> ByMelodyStep:
        each = self._log_weight.shape[1]
        chosen = [melody * each + rng.integers(each) for melody, rng in enumerate(self._rngs)]
        return self._drafts.events[:, chosen].T.astype(np.int64)


def _allowed(drafts: Drafts, wishes: Sequence[Wish]) -> tuple[ByEventMelody, ByMelody]:
    """What each draft may play, and whether its limits rule out what was wished."""
    allowed, wished = drafts.allowed(), np.full(len(drafts), NO_EVENT)
    if not wishes:
        return allowed, wished != NO_EVENT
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
