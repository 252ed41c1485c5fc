"""Tunes as the moments of their traits: a group for each style, or for each metre of a user's tunes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.context import Context, Written, batched
from rltuner.music.frame import Frame
from rltuner.rewards.rules.batch import Batch, batch_of, contexts_of, plain_batch, remembered
from rltuner.rewards.traits import FORMAT_1_TRAITS, INTERVALS, finer_traits, running_traits

ENOUGH_TUNES = 30
_COUNTED_STEPS = 128  # counts are scaled to so many, so that pieces of any length compare
_MOST_TUNES, _MOST_BATCH_STEPS = 1000, 30_000
_LEAST_SPREAD = 0.5  # traits are counts, and one that never varies in a few tunes still may
_Z_LIMIT = 3.0
# Each unit of a multiplier lets an error of _SLACK + _DOUBT / tunes stand. A few tunes are not to be trusted, and
# pushing on and on at what the network cannot learn only spoils the rest.
_SLACK, _DOUBT = 0.02, 2.0
# Runs of format 2 counted these over all bars, or the last alone, and every other trait over all bars but the last.
_COUNTED_OTHERWISE = ("last_bar_", "prior_log_prob", "degree_", "gaps_of_", "falling_", "root_of_", *INTERVALS)


def moments_of(z: Array) -> Array:
    """[3, ...]: what is matched of a standardised trait: up to a limit, its value and half its square; then its excess.

    An excess is only ever charged. Were it paid, a wish for a few more octaves could end in nothing but octaves.
    """
    inner = np.clip(z, -_Z_LIMIT, _Z_LIMIT)
    return np.stack([inner, 0.5 * inner**2, np.log1p(np.abs(z - inner))])


def weighted_moments(z: Array, weights: Array) -> Array:
    """`weights` [3, traits] times `moments_of(z)`, added up, without building them all. `z` is used up."""
    inner, shape = np.clip(z, -_Z_LIMIT, _Z_LIMIT).reshape(len(z), -1), z.shape[1:]
    excess = np.abs(np.subtract(z.reshape(inner.shape), inner, out=z.reshape(inner.shape)), out=z.reshape(inner.shape))
    traits, cells = np.divmod(np.flatnonzero(excess), inner.shape[1])
    total = np.bincount(cells, weights[2, traits] * np.log1p(excess[traits, cells]), inner.shape[1])
    total = total + weights[0] @ inner
    return (total + 0.5 * weights[1] @ np.square(inner, out=inner)).reshape(shape)


def step_shares(batch: Batch) -> ByMelodyStep:
    """Each step's share of a melody's traits.

    A form's repeats have none, since they are no choice. Nor has the last bar: ours close, and many real ones lead on.
    """

    def of_kind(kind: Context) -> Array:
        last_bar = batch.bar[-1] if batch.bar[-1] >= 2 else batch.length
        counts = (kind.repeated_steps(batch.length) < 0) & (batch.bar >= 0) & (batch.bar < last_bar)
        return np.asarray(counts / max(counts.sum(), 1), dtype=np.float32)

    return contexts_of(batch).per_row(of_kind)


def stacked_traits(batch: Batch, names: Sequence[str], steps: int = _COUNTED_STEPS) -> Array:
    """[traits, batch, steps], with counts as for a melody of so many `steps`."""

    def work() -> Array:
        weights = steps * step_shares(batch)
        running = running_traits(batch, weights)
        if set(names) - running.keys():
            running |= finer_traits(batch, running, weights)
        return np.array([running[name] for name in names], dtype=np.float32)

    return remembered(batch, ("traits", steps, *names), work)


def whole_figures(melodies: Sequence[Written], running: Callable[[Batch], Array]) -> Array:
    """[figures, melodies]: the last step of a `running` [figures, batch, steps]."""
    contexts, events = batched(melodies)
    found: dict[int, Array] = {}
    for group, alike in contexts.by_frame():
        places = np.arange(len(melodies))[group]
        for rows in np.array_split(np.arange(len(places)), 1 + len(places) * alike.steps // _MOST_BATCH_STEPS):
            if len(rows):
                batch = batch_of(events[places[rows]], alike.select(rows))
                found |= dict(zip(places[rows].tolist(), running(batch)[..., -1].T.copy()))
    return np.array([found[place] for place in range(len(melodies))]).T


@dataclass(frozen=True)
class Group:
    frame: Frame  # its counts are for that many steps
    tunes: int
    traits: tuple[str, ...]
    mean: Array  # [traits]
    spread: Array
    real: Array  # [3, traits]: the tunes' moments

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Group":
        traits, frame = stored.get("traits", FORMAT_1_TRAITS), Frame.from_json(stored["frame"])
        kept = list(range(len(traits)))
        if "last_bar_notes" in traits:
            kept = [place for place in kept if not traits[place].startswith(_COUNTED_OTHERWISE)]
            frame = replace(frame, steps=frame.steps - frame.meter.bar_steps)
        numbers = (np.array(stored[name], np.float32)[..., kept] for name in ("mean", "spread", "real"))
        return cls(frame, stored["strains"], tuple(traits[place] for place in kept), *numbers)

    @property
    def tolerance(self) -> float:
        return _SLACK + _DOUBT / self.tunes

    def moments(self, traits: Array) -> Array:
        """[3, traits, batch], from whole melodies' [traits, batch]."""
        return moments_of((traits - self.mean[:, None]) / self.spread[:, None])

    def errors(self, moments: Array) -> Array:
        """[3, traits]: the real moments less the samples'."""
        return self.real - moments.mean(axis=2)


@cache
def trait_names() -> tuple[str, ...]:
    batch = plain_batch(np.zeros((1, 1), dtype=np.int64), Frame())
    running = running_traits(batch)
    return (*running, *finer_traits(batch, running))


def measure_group(frame: Frame, melodies: Sequence[Written]) -> dict[str, Any]:
    """As JSON. `frame` says which melodies are to be matched to these."""
    values = whole_figures(melodies[:_MOST_TUNES], lambda batch: stacked_traits(batch, trait_names()))
    mean, spread = values.mean(axis=1), np.maximum(values.std(axis=1), _LEAST_SPREAD)
    real = moments_of((values - mean[:, None]) / spread[:, None]).mean(axis=2)
    numbers = {"mean": mean.tolist(), "spread": spread.tolist(), "real": real.tolist()}
    counted = replace(frame, steps=_COUNTED_STEPS)
    return {"frame": counted.to_json(), "strains": len(melodies), "traits": list(trait_names()), **numbers}
