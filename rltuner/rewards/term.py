"""What a reward term is. Each lives in one file of `terms/`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from rltuner.music.arrays import ByMelody, ByMelodyStep, NamedArrays
from rltuner.music.frame import Frame
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.rules.batch import Batch
from rltuner.settings.tuning import Settings

SHORTFALL = "shortfall"  # of an evaluation: how far from what the terms want. The best checkpoint has the least.


@dataclass(frozen=True)
class Task:
    """What a run was asked for."""

    settings: Settings
    options: Mapping[str, Any]  # the settings that algorithms and terms declare
    rules: RuleSet
    frame: Frame  # where pieces differ, one that stands for them all
    references: Mapping[str, Any] = field(default_factory=dict)  # JSON measured beforehand, by its term's name
    writes_pieces: bool = False  # whole ones with a form, as against plain lines in `frame`


@dataclass(frozen=True)
class Played:
    """Whole melodies of one frame, and how likely each event was."""

    batch: Batch
    log_policy: ByMelodyStep
    log_prior: ByMelodyStep
    share: float  # of their round
    wished: ByMelody  # what the earlier terms paid for the user's own wishes


class RewardTerm(ABC):
    """For each frame of a round, a term gets `update` and then `reward`, with the same melodies.

    Settings of its own are class attributes made by `setting`; they become flags, and arrive in `task.options`.
    """

    place: ClassVar[int] = 100  # terms are added up in this order, and then by name

    def __init__(self, task: Task) -> None:
        self.task = task

    @classmethod
    @abstractmethod
    def is_wanted(cls, task: Task) -> bool: ...

    @abstractmethod
    def reward(self, played: Played) -> ByMelodyStep:
        """In nats, the unit of the prior's log-probability."""

    def wished(self, played: Played, reward: ByMelodyStep) -> ByMelody:
        """Of its `reward`, each melody's total for what the user asked for. Staying real gives way to that."""
        return np.asarray(reward.sum(axis=1))

    def update(self, played: Played, pace: float) -> None:  # noqa: B027
        """Learn from these melodies, at a pace that slows as the policy's does."""

    def figures(self) -> dict[str, float]:
        """For the logs, as of the latest melodies."""
        return {}

    def evaluate(self, batches: Sequence[Batch], rates: Mapping[str, float]) -> dict[str, float]:
        """For the history, from an evaluation's plain samples and their figures."""
        return {}

    def state(self) -> NamedArrays:
        """All that an exact resume needs, under names that no other term has."""
        return {}

    def load_state(self, state: NamedArrays) -> None:  # noqa: B027
        """From every term's state."""
