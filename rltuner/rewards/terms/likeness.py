"""Tuning toward real tunes: matching the mean and the spread of each trait.

As with targets, each moment has a multiplier that follows its error. A trait is scored against real strains of
the same metre, mode and length; its multipliers are a part shared by all such groups and a part of the group's own.
"""

import dataclasses
from collections.abc import Mapping

import numpy as np

from rltuner.model.plans import usual_contexts
from rltuner.music.arrays import Array, ByMelodyStep, NamedArrays
from rltuner.music.context import Contexts
from rltuner.rewards.rules.batch import Batch, contexts_of, increments
from rltuner.rewards.term import SHORTFALL, Played, RewardTerm, Task
from rltuner.rewards.trait_groups import ENOUGH_STRAINS, Group, stacked_traits, weighted_moments
from rltuner.rewards.traits import TYPICALITY
from rltuner.settings.declare import setting

_OWN_FRAME_SHARE = 0.35  # of the rounds, beyond its share by size
_MOST_MULTIPLIER = 3.0
_CEILINGS = np.array([[1.0], [1.0], [0.0]])  # by moment: nothing pushes an excess up
_COVARIANCE_RATE = 0.05
_LATELY_RATE = 0.25
_RIDGE = 0.3
_FAR = 0.45  # a root mean square error, of the run's own frame
_FAR_STEP = 0.3


def _root_mean_square(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


class Likeness(RewardTerm):
    place = 20

    stay_real: bool | None = setting(
        None, "match the statistics of the tunes that folk or song learned from; the natural preset sets it"
    )
    damping: float | None = setting(
        None, "how much a recent error adds to the weights found for like and stay_real, so they swing less", least=0
    )

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._groups = [Group.from_json(group) for group in task.references["likeness"]]
        self._multipliers = np.zeros((1 + len(self._groups), *self._groups[0].real.shape))  # the shared part last
        self._covariance = np.eye(self._multipliers[0].size)  # of the samples' moments, lately
        self._is_far = False
        self._lately = np.zeros_like(self._multipliers[:-1])  # what `damping` adds to them

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return "likeness" in task.references

    def draw_contexts(self, count: int, rng: np.random.Generator) -> Contexts | None:
        settings = self.task.settings
        if settings.like is None and len(self._groups) > 1:  # one for each of a model's styles
            return usual_contexts(self._groups[rng.integers(len(self._groups))].frame, count, rng)
        if settings.like is None or settings.key or settings.scale or settings.chords:
            return None
        shares = np.array([group.share for group in self._groups])
        index = 0 if rng.random() < _OWN_FRAME_SHARE else rng.choice(len(shares), p=shares / shares.sum())
        return usual_contexts(dataclasses.replace(self._groups[index].frame, style=self.task.frame.style), count, rng)

    def _nearest_group(self, batch: Batch, log_prior: ByMelodyStep | None = None) -> tuple[int, Group, Array]:
        """Its index, the group, and the batch's running traits [traits, batch, steps]."""
        style = contexts_of(batch).kinds[0].frame.style

        def distance(index: int) -> tuple[bool, ...]:
            own = self._groups[index].frame
            return (
                own.style != style,
                own.steps != batch.length,
                own.meter != batch.meter,
                own.key.mode != batch.key.mode,
            )

        index = min(range(len(self._groups)), key=distance)
        group = self._groups[index]
        return index, group, stacked_traits(batch, group.traits, log_prior)

    def evaluate(self, batch: Batch, rates: Mapping[str, float]) -> dict[str, float]:
        """The root mean square error of the moments, in the real tunes' standard deviations."""
        _, group, running = self._nearest_group(batch)
        errors = group.errors(group.moments(running[..., -1]))
        return {SHORTFALL: _root_mean_square(errors[:, [name != TYPICALITY for name in group.traits]])}

    def reward(self, played: Played) -> ByMelodyStep:
        index, group, running = self._nearest_group(played.batch, played.log_prior)
        # A trait is judged as it grows, against how the batch grows, so that each step answers for its own part.
        usual, steps = running.mean(axis=1, keepdims=True), running.shape[2]
        progress = (np.arange(1, steps + 1) / steps).astype(np.float32)
        drift = (usual[..., -1:] - group.mean[:, None, None]) * progress
        z = running + (drift - usual)
        z /= group.spread[:, None, None]
        multipliers = (self._multipliers[index] + self._multipliers[-1] + self._lately[index]).astype(np.float32)
        return increments(weighted_moments(z, multipliers))

    def update(self, played: Played, pace: float) -> None:
        index, group, running = self._nearest_group(played.batch, played.log_prior)
        moments, own, shared = group.moments(running[..., -1]), self._multipliers[index], self._multipliers[-1]
        self._covariance += _COVARIANCE_RATE * (np.cov(moments.reshape(own.size, -1)) - self._covariance)
        errors = group.errors(moments)
        if index == 0:
            self._is_far = _root_mean_square(errors) > _FAR
        error, say = np.clip(errors, -1, _CEILINGS), min(1.0, group.strains / (4 * ENOUGH_STRAINS))
        step = self._step(error - own * group.tolerance)
        own += pace * step
        shared += pace * self._step(say * error - shared * self._groups[0].tolerance)
        if damping := self.task.options.get("damping"):
            lately = self._lately[index]
            lately += _LATELY_RATE * (damping * step - lately)
        np.clip(self._multipliers, -_MOST_MULTIPLIER, _MOST_MULTIPLIER * _CEILINGS, out=self._multipliers)

    def _step(self, error: Array) -> Array:
        """Traits that move together share one push, and a fault in how they differ gets its own.

        Far from the tunes the samples' covariance says little about the way there, so each error pushes for itself.
        """
        if self._is_far:
            return _FAR_STEP * error
        return np.linalg.solve(self._covariance + _RIDGE * np.eye(error.size), error.ravel()).reshape(error.shape)

    def state(self) -> NamedArrays:
        return {
            "likeness_multipliers": self._multipliers,
            "likeness_covariance": self._covariance,
            "likeness_lately": self._lately,
            "likeness_is_far": np.array(self._is_far),
        }

    def load_state(self, state: NamedArrays) -> None:
        self._multipliers = state["likeness_multipliers"].copy()
        self._covariance = state["likeness_covariance"].copy()
        self._lately = state.get("likeness_lately", self._lately).copy()
        self._is_far = bool(state["likeness_is_far"])
