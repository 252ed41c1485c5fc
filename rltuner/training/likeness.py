"""Tuning toward real tunes: matching the mean and the spread of each trait.

As with targets, each moment has a multiplier that follows its error. A trait is scored against real strains of
the same metre, mode and length; its multipliers are a part shared by all such groups and a part of the group's own.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.errors import InputError
from rltuner.formats.strains import Strain, by_frame, strains_of
from rltuner.music.events import Array
from rltuner.music.frame import Frame
from rltuner.rules.batch import Batch
from rltuner.rules.traits import running_traits

_LEAST_STRAINS, _ENOUGH_STRAINS = 4, 30
_LEAST_SPREAD = 0.5  # traits are counts, and one that never varies in a few tunes still may
_Z_LIMIT = 3.0  # beyond this a trait is charged linearly
_LENGTH_SHARES = {1.0: 1.0, 0.5: 0.15, 2.0: 0.3, 4.0: 0.08}  # multiples of the bars asked for
_DOUBT = 2.0  # a group of n strains lets an error of this / n stand for each unit of its own multiplier
_MOST_MULTIPLIER = 3.0


def _moments(z: Array) -> Array:
    """[2, ...]: what is matched of a standardised trait, its value and half its square."""
    inner = np.clip(z, -_Z_LIMIT, _Z_LIMIT)
    return np.stack([z, inner * (z - 0.5 * inner)])


def _stacked(batch: Batch) -> Array:
    return np.array(list(running_traits(batch).values()), dtype=np.float32)


@dataclass(frozen=True)
class Group:
    frame: Frame
    strains: int
    share: float
    mean: Array  # [traits]
    spread: Array
    square: Array  # the real strains' second moment


def measure_groups(passages: list[Strain], bars: int, other_lengths: bool) -> list[dict[str, Any]]:
    """What to match, as JSON. The first group is the largest of the length asked for."""
    longest = sorted((passage.bars for passage in passages), reverse=True)[:_LEAST_STRAINS]
    if other_lengths and len(strains_of(passages, bars)) < _LEAST_STRAINS:
        bars = min(longest[-1], bars)
    groups: list[dict[str, Any]] = []
    for multiple, share in _LENGTH_SHARES.items() if other_lengths else [(1.0, 1.0)]:
        found = sorted(
            by_frame(strains_of(passages, max(1, int(bars * multiple)))).items(), key=lambda item: -len(item[1])
        )
        if not groups and (not found or len(found[0][1]) < _LEAST_STRAINS):
            raise InputError(
                f"too few tunes to match: {_LEAST_STRAINS} strains of {bars} bars in one metre and mode are "
                "needed; give more, or fewer bars"
            )
        least = min(_ENOUGH_STRAINS, len(found[0][1]) // 2) if not groups else _ENOUGH_STRAINS
        usable = [(frame, events[:2000]) for frame, events in found if len(events) >= max(least, _LEAST_STRAINS)]
        for frame, events in usable:
            values = np.concatenate(
                [_stacked(Batch(part, frame))[..., -1] for part in np.array_split(events, 1 + len(events) // 128)],
                axis=1,
            )
            mean, spread = values.mean(axis=1), np.maximum(values.std(axis=1), _LEAST_SPREAD)
            square = _moments((values - mean[:, None]) / spread[:, None])[1].mean(axis=1)
            numbers = {"mean": mean.tolist(), "spread": spread.tolist(), "square": square.tolist()}
            weight = share * len(events) / sum(len(each) for _, each in usable)
            groups.append({"frame": frame.to_json(), "strains": len(events), "share": weight, **numbers})
    return groups


class Likeness:
    def __init__(self, stored: list[dict[str, Any]]) -> None:
        self._groups = [
            Group(
                Frame.from_json(group["frame"]),
                group["strains"],
                group["share"],
                *(np.array(group[name], np.float32) for name in ("mean", "spread", "square")),
            )
            for group in stored
        ]
        self._multipliers = np.zeros((1 + len(stored), 2, len(stored[0]["mean"])))  # the shared part last

    def draw_frame(self, rng: np.random.Generator) -> Frame:
        shares = np.array([group.share for group in self._groups])
        return self._groups[rng.choice(len(shares), p=shares / shares.sum())].frame

    def _group_of(self, frame: Frame) -> int:
        def distance(index: int) -> tuple[bool, ...]:
            own = self._groups[index].frame
            return own.steps != frame.steps, own.meter != frame.meter, own.key.mode != frame.key.mode

        return min(range(len(self._groups)), key=distance)

    def _errors(self, group: Group, final: Array) -> Array:
        """[2, traits]: the real moments less the samples'."""
        found = _moments((final - group.mean[:, None]) / group.spread[:, None]).mean(axis=2)
        return np.stack([-found[0], group.square - found[1]])

    def distance(self, batch: Batch) -> float:
        """The root mean square error of the moments, in the real tunes' standard deviations."""
        return float(
            np.sqrt(np.mean(self._errors(self._groups[self._group_of(batch._frame)], _stacked(batch)[..., -1]) ** 2))
        )

    def reward(self, batch: Batch, pace: float) -> Array:
        """[batch, steps]. Moves the multipliers at `pace`."""
        index = self._group_of(batch._frame)
        group, running, own, shared = (
            self._groups[index],
            _stacked(batch),
            self._multipliers[index],
            self._multipliers[-1],
        )
        error = np.clip(self._errors(group, running[..., -1]), -1, 1)
        own += pace * (error - own * _DOUBT / group.strains)
        shared += pace * (
            error * min(1.0, group.strains / (4 * _ENOUGH_STRAINS)) - shared * _DOUBT / self._groups[0].strains
        )
        np.clip(self._multipliers, -_MOST_MULTIPLIER, _MOST_MULTIPLIER, out=self._multipliers)
        # A trait is judged as it grows, against how the batch grows, so that each step answers for its own part.
        usual = running.mean(axis=1, keepdims=True)
        drift = (usual[..., -1:] - group.mean[:, None, None]) * np.linspace(
            0, 1, running.shape[2] + 1, dtype=np.float32
        )[1:]
        moments = _moments((running - usual + drift) / group.spread[:, None, None])
        return np.diff(np.tensordot((own + shared).astype(np.float32), moments, 2), axis=1, prepend=0)

    def state(self) -> dict[str, Array]:
        return {"likeness_multipliers": self._multipliers}

    def load_state(self, state: dict[str, Array]) -> None:
        self._multipliers = state["likeness_multipliers"].copy()
