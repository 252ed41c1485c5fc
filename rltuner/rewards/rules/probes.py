"""Trying a user's rule on made-up melodies: whether it is sound, and what it does."""

import dataclasses
import hashlib

import numpy as np

from rltuner.errors import InputError
from rltuner.music.arrays import ByMelodyStep
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDDLE_C, REST
from rltuner.music.frame import Frame
from rltuner.rewards.rules.batch import plain_batch
from rltuner.rewards.rules.judge import Judge
from rltuner.rewards.rules.rule import Rule

_WILD_MELODIES, _PLAIN_MELODIES, _JUDGED_MELODIES = 24, 96, 24


def _wild_melodies(steps: int, rng: np.random.Generator) -> ByMelodyStep:
    """From leaping at random to walking in a narrow range, and from no holds to nearly all."""
    shape = (_WILD_MELODIES, steps)
    walks = np.cumsum(rng.integers(-2, 3, shape) * rng.integers(1, 6, (shape[0], 1)), axis=1)
    pitches = (walks + 12) % (EVENT_COUNT - FIRST_PITCH) + FIRST_PITCH
    gaps = np.where(rng.random(shape) < 0.85, HOLD, REST)
    return np.where(rng.random(shape) < rng.random((shape[0], 1)), gaps, pitches)


def _plain_melodies(frame: Frame, count: int, rng: np.random.Generator) -> ByMelodyStep:
    """Walks in the key, mostly on eighths. A third repeat their first bar, and the last notes cover the scale."""
    ladder = np.array([MIDDLE_C + octave + degree for octave in (-12, 0, 12) for degree in frame.key.scale])
    shape, step = (count, frame.steps), np.arange(frame.steps)
    walks = len(ladder) // 3 + np.cumsum(rng.integers(-2, 3, shape), axis=1)
    struck = (rng.random(shape) < np.where(step % 2, 0.1, 0.9) * rng.uniform(0.3, 1.1, (count, 1))) | (step == 0)
    events = np.where(struck, ladder[walks % len(ladder)], np.where(rng.random(shape) < 0.03, REST, HOLD))
    events[::3] = events[::3, step % frame.meter.bar_steps]
    events[:, -min(frame.steps, 4) :] = HOLD
    events[:, -min(frame.steps, 4)] = ladder[(len(ladder) // 3 + np.arange(count)) % len(ladder)]
    return events


def check(rule: Rule, frame: Frame) -> None:
    """Raise unless the rule gives finite [batch, steps] values that depend on no later step and no other melody."""
    rng = np.random.default_rng(0)
    events = _wild_melodies(frame.steps, rng)
    events[0], events[1] = HOLD, MIDDLE_C  # silence and one pitch are where rules divide by zero
    values = rule.measure(plain_batch(events, frame))
    if not np.allclose(rule.measure(plain_batch(events[2:7], frame)), values[2:7]):
        raise InputError(
            f"rule {rule.name!r} changes with the other melodies in the batch, or from call to call; "
            "score each row alone"
        )
    for cut in sorted({*rng.integers(1, frame.steps + 1, 12).tolist(), 1, max(1, frame.steps - 1)}):
        other = np.concatenate([events[:, :cut], _wild_melodies(frame.steps, rng)[:, cut:]], axis=1)
        moved = ~np.isclose(rule.measure(plain_batch(other, frame)), values)[:, :cut]
        if moved.any():
            raise InputError(
                f"rule {rule.name!r} is not causal: "
                f"its value at step {np.argwhere(moved)[0, 1]} changed with events from "
                f"step {cut} on; pay on the step where the outcome is known"
            )


def with_behaviour(rule: Rule, frame: Frame) -> Rule:
    """With a hash of its values on fixed melodies. Runs store it, so these melodies must never change."""
    if not rule.is_own or rule.version or rule.behaviour or (isinstance(rule, Judge) and rule.learns):
        return rule
    rng = np.random.default_rng(1)
    if isinstance(rule, Judge):
        twice = np.tile(_plain_melodies(frame, _JUDGED_MELODIES, rng), (2, 1))
        values, again = np.split(rule.measure(plain_batch(twice, frame)), 2)
        if not np.allclose(values, again):  # a judge may be noisy, and then only its code tells it apart
            return rule
    else:
        events = np.vstack([_wild_melodies(frame.steps, rng), _plain_melodies(frame, _PLAIN_MELODIES, rng)])
        values = rule.measure(plain_batch(events, frame))
    # Twelve bits of each value, so that another machine's rounding is no difference.
    fraction, exponent = np.frexp(np.where(np.abs(values) < 1e-9, 0, values) * 1.0001)
    coarse = np.stack([np.round(4096 * fraction), exponent]).astype("<i4")
    return dataclasses.replace(rule, behaviour=hashlib.sha256(coarse.tobytes()).hexdigest()[:32])
