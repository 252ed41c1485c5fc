"""Tuning toward real tunes: matching the mean and the spread of each trait.

As with targets, each moment has a multiplier that follows its error. A trait is scored against real strains of
the same metre, mode and length; its multipliers are a part shared by all such groups and a part of the group's own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.corpus.strains import Strain, by_frame, strains_of
from rltuner.errors import InputError
from rltuner.music.events import Array
from rltuner.music.frame import Frame
from rltuner.music.key import MODES
from rltuner.rules.batch import Batch, increments
from rltuner.rules.traits import running_traits
from rltuner.training.examples import in_mode

_LEAST_STRAINS, _ENOUGH_STRAINS, _LARGE_STRAINS, _MOST_STRAINS = 4, 30, 300, 2000
_LEAST_SPREAD = 0.5  # traits are counts, and one that never varies in a few tunes still may
_Z_LIMIT = 3.0
# Rounds spent on these, for each on the length asked for.
_OTHER_LENGTHS = {0.5: 0.15, 2.0: 0.2, 4.0: 0.05}  # by multiples of that length
_LACKING_MODE_SHARE = 0.04
_OWN_FRAME_SHARE = 0.35  # of the rounds, beyond its share by size
# Each unit of a multiplier lets an error of _SLACK + _DOUBT / strains stand. A few strains are not to be trusted, and
# pushing on and on at what the network cannot learn only spoils the rest.
_SLACK, _DOUBT = 0.02, 2.0
_MOST_MULTIPLIER = 3.0
_CEILINGS = np.array([[1.0], [1.0], [0.0]])  # by moment: nothing pushes an excess up
_COVARIANCE_RATE = 0.05
_RIDGE = 0.3
_FAR = 0.45  # a root mean square error, of the run's own frame
_FAR_STEP = 0.3


def _moments(z: Array) -> Array:
    """[3, ...]: what is matched of a standardised trait: up to a limit, its value and half its square; then its excess.

    An excess is only ever charged. Were it paid, a wish for a few more octaves could end in nothing but octaves.
    """
    inner = np.clip(z, -_Z_LIMIT, _Z_LIMIT)
    return np.stack([inner, 0.5 * inner**2, np.log1p(np.abs(z - inner))])


def _root_mean_square(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _stacked(batch: Batch) -> Array:
    return np.array(list(running_traits(batch).values()), dtype=np.float32)


@dataclass(frozen=True)
class Group:
    frame: Frame
    strains: int
    share: float
    mean: Array  # [traits]
    spread: Array
    real: Array  # [3, traits]: the real strains' moments

    @property
    def tolerance(self) -> float:
        return _SLACK + _DOUBT / self.strains

    def moments(self, traits: Array) -> Array:
        """[3, traits, batch], from whole melodies' [traits, batch]."""
        return _moments((traits - self.mean[:, None]) / self.spread[:, None])

    def errors(self, moments: Array) -> Array:
        """[3, traits]: the real moments less the samples'."""
        return self.real - moments.mean(axis=2)


def _group(frame: Frame, events: Array, share: float) -> dict[str, Any]:
    parts = np.array_split(events[:_MOST_STRAINS], 1 + events[:_MOST_STRAINS].size // 16_384)
    values = np.concatenate([_stacked(Batch(part, frame))[..., -1] for part in parts], axis=1)
    mean, spread = values.mean(axis=1), np.maximum(values.std(axis=1), _LEAST_SPREAD)
    real = _moments((values - mean[:, None]) / spread[:, None]).mean(axis=2)
    numbers = {"mean": mean.tolist(), "spread": spread.tolist(), "real": real.tolist()}
    return {"frame": frame.to_json(), "strains": len(events), "share": share, **numbers}


def _by_size(strains: Iterable[Strain]) -> list[tuple[Frame, Array]]:
    return sorted(by_frame(strains).items(), key=lambda item: -len(item[1]))


def measure_groups(passages: list[Strain], bars: int, broadly: bool) -> list[dict[str, Any]]:
    """What to match, as JSON. The first group is the largest of the length asked for.

    `broadly` adds other lengths, and for a large collection the modes that it lacks.
    """
    if broadly and len(strains_of(passages, bars)) < _LEAST_STRAINS:
        bars = min(bars, *sorted((passage.bars for passage in passages), reverse=True)[:_LEAST_STRAINS])
    strains = strains_of(passages, bars)
    found = _by_size(strains)
    if not found or len(found[0][1]) < _LEAST_STRAINS:
        raise InputError(
            f"too few tunes to match: {_LEAST_STRAINS} strains of {bars} bars in one metre and mode are needed; "
            "give more, or fewer bars"
        )
    largest, count = found[0][0], len(found[0][1])
    families = [
        (1.0, [item for item in found if len(item[1]) >= max(_LEAST_STRAINS, min(_ENOUGH_STRAINS, count // 2))])
    ]
    for multiple, share in _OTHER_LENGTHS.items() if broadly else ():
        others = _by_size(strains_of(passages, max(1, int(bars * multiple))))
        families.append((share, [item for item in others if len(item[1]) >= _ENOUGH_STRAINS]))
    if broadly and count >= _LARGE_STRAINS:
        lacking = [mode for mode in MODES if mode not in {frame.key.mode for frame, _ in families[0][1]}]
        typical = [strain for strain in strains if strain.frame == largest][:_LARGE_STRAINS]
        families += [(_LACKING_MODE_SHARE, _by_size(in_mode(strain, mode) for strain in typical)) for mode in lacking]
    return [
        _group(frame, events, share * len(events) / sum(len(each) for _, each in family))
        for share, family in families
        for frame, events in family
    ]


class Likeness:
    def __init__(self, stored: list[dict[str, Any]]) -> None:
        self._groups = [
            Group(
                Frame.from_json(group["frame"]),
                group["strains"],
                group["share"],
                *(np.array(group[name], np.float32) for name in ("mean", "spread", "real")),
            )
            for group in stored
        ]
        self._multipliers = np.zeros((1 + len(stored), *self._groups[0].real.shape))  # the shared part last
        self._covariance = np.eye(self._multipliers[0].size)  # of the samples' moments, lately
        self._is_far = False

    def draw_frame(self, rng: np.random.Generator) -> Frame:
        shares = np.array([group.share for group in self._groups])
        index = 0 if rng.random() < _OWN_FRAME_SHARE else rng.choice(len(shares), p=shares / shares.sum())
        return self._groups[index].frame

    def _group_of(self, frame: Frame) -> int:
        def distance(index: int) -> tuple[bool, ...]:
            own = self._groups[index].frame
            return own.steps != frame.steps, own.meter != frame.meter, own.key.mode != frame.key.mode

        return min(range(len(self._groups)), key=distance)

    def distance(self, batch: Batch) -> float:
        """The root mean square error of the moments, in the real tunes' standard deviations."""
        group = self._groups[self._group_of(batch._frame)]
        return _root_mean_square(group.errors(group.moments(_stacked(batch)[..., -1])))

    def reward(self, batch: Batch, pace: float) -> Array:
        """[batch, steps]. Moves the multipliers at `pace`."""
        index, running = self._group_of(batch._frame), _stacked(batch)
        group = self._groups[index]
        self._follow_errors(index, group.moments(running[..., -1]), pace)
        # A trait is judged as it grows, against how the batch grows, so that each step answers for its own part.
        usual, progress = running.mean(axis=1, keepdims=True), ((batch.step + 1) / batch.length).astype(np.float32)
        drift = (usual[..., -1:] - group.mean[:, None, None]) * progress
        moments = _moments((running - usual + drift) / group.spread[:, None, None])
        multipliers = (self._multipliers[index] + self._multipliers[-1]).astype(np.float32)
        return increments(np.tensordot(multipliers, moments, 2))

    def _follow_errors(self, index: int, moments: Array, pace: float) -> None:
        group, own, shared = self._groups[index], self._multipliers[index], self._multipliers[-1]
        self._covariance += _COVARIANCE_RATE * (np.cov(moments.reshape(own.size, -1)) - self._covariance)
        errors = group.errors(moments)
        if index == 0:
            self._is_far = _root_mean_square(errors) > _FAR
        error, say = np.clip(errors, -1, _CEILINGS), min(1.0, group.strains / (4 * _ENOUGH_STRAINS))
        own += pace * self._step(error - own * group.tolerance)
        shared += pace * self._step(say * error - shared * self._groups[0].tolerance)
        np.clip(self._multipliers, -_MOST_MULTIPLIER, _MOST_MULTIPLIER * _CEILINGS, out=self._multipliers)

    def _step(self, error: Array) -> Array:
        """Traits that move together share one push, and a fault in how they differ gets its own.

        Far from the tunes the samples' covariance says little about the way there, so each error pushes for itself.
        """
        if self._is_far:
            return _FAR_STEP * error
        return np.linalg.solve(self._covariance + _RIDGE * np.eye(error.size), error.ravel()).reshape(error.shape)

    def state(self) -> dict[str, Array]:
        return {
            "likeness_multipliers": self._multipliers,
            "likeness_covariance": self._covariance,
            "likeness_is_far": np.array(self._is_far),
        }

    def load_state(self, state: dict[str, Array]) -> None:
        self._multipliers = state["likeness_multipliers"].copy()
        self._covariance = state["likeness_covariance"].copy()
        self._is_far = bool(state["likeness_is_far"])
