"""What a learning algorithm is. Each of ours is one file of `algorithms/`, and a user's is a file anywhere."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict, Unpack

import numpy as np

from rltuner.backend.minibatch import Minibatch
from rltuner.backend.quiet import Tensor
from rltuner.errors import unknown
from rltuner.model.note_rnn import NO_VALUES
from rltuner.music.arrays import ByEventMelody, ByMelodyStep
from rltuner.settings.declare import setting
from rltuner.settings.documenting import checked_call
from rltuner.settings.tuning import Settings

_TARGET_RATE = 0.1


class Limits(TypedDict, total=False):
    least: float
    above: float
    most: float
    choices: Collection[str]
    needs: tuple[str, Any]
    free: bool


@checked_call
def option(default: Any, help: str, **limits: Unpack[Limits]) -> Any:
    """Declare an algorithm's own setting, as a class attribute. Its type is that of `default`.

    A number must be at `least`, `above` or at `most` those limits, and text must be one of `choices`.
    """
    for name in sorted(limits.keys() - Limits.__annotations__.keys()):
        raise unknown("limit", name, Limits.__annotations__)
    return setting(default, help, **limits)


@dataclass(frozen=True)
class Episodes:
    """One round's melodies. Each array is [batch, steps]."""

    events: ByMelodyStep
    reward: ByMelodyStep  # in nats: theory / c and every other term, but nothing for the prior
    log_prior: ByMelodyStep  # of each event
    log_policy: ByMelodyStep
    value: ByMelodyStep  # the network's value head, before each event


class Algorithm:
    """Subclass it with `experience` and `loss`; the rest is optional. docs/own-algorithm.md has an example.

    An instance has the run's `settings`, and its options' values as attributes. Keep no other state in it, or a
    resumed run will differ from an unbroken one.
    """

    defaults: ClassVar[Mapping[str, Any]] = {}  # for the run's other settings; presets and users override them
    lesson_defaults: ClassVar[Mapping[str, Any]] = {}  # further ones for a run that starts from the shipped tuning
    like_defaults: ClassVar[Mapping[str, Any]] = {}  # on top of those, under `like`
    replay_steps: int = 0  # how many steps of melodies are kept to learn from; at least one round's are
    warmup_steps: int = 0  # how many are stored before learning begins
    networks: int = 1  # copies of the network that are trained; the first composes
    has_target: bool = False
    target_composes: bool = False  # the target network, an average of recent weights, is the one that composes
    adds_prior: bool = False  # the network starts silent, and its logits are added to the prior's
    steers: bool = False  # even a step LSTM stays as it is, and a small network that reads its state is trained
    values: str = NO_VALUES  # how `Model.q_values` follow from the outputs
    is_regularised: bool = True  # it aims at the net reward, so that chooses its best checkpoint

    def __init__(self, settings: Settings, options: Mapping[str, Any]) -> None:
        self.settings = settings
        vars(self).update(options)

    @classmethod
    def defaults_for_length(cls, steps: int) -> Mapping[str, Any]:
        """On top of `defaults`, for melodies of so many steps."""
        return {}

    @classmethod
    def lesson_defaults_for_length(cls, steps: int) -> Mapping[str, Any]:
        """In the place of `defaults_for_length`, for a run that starts from the shipped tuning."""
        return cls.defaults_for_length(steps)

    def exploration_rate(self, step: int) -> float:
        """A number for the logs, and for `explore`."""
        return 1.0

    def explore(self, rate: float, rng: np.random.Generator) -> Callable[[ByEventMelody], ByEventMelody]:
        """The function from the policy's log-probabilities, [38, batch], to the weights that events are drawn by."""
        return np.exp

    def experience(self, episodes: Episodes) -> Mapping[str, ByMelodyStep]:
        """What to store with the melodies, in NumPy: arrays by name, each [batch, steps, ...]."""
        raise NotImplementedError("an algorithm needs a method experience(self, episodes)")

    def loss(self, batch: Minibatch) -> Tensor:
        """The number to lower, in TensorFlow. It is traced once, so it must not branch on tensors' values."""
        raise NotImplementedError("an algorithm needs a method loss(self, batch)")

    def next_target(self, target: Tensor, weights: Tensor, updates: Tensor) -> Tensor:
        """With `has_target`: the target network's weights after an update."""
        return target + _TARGET_RATE * (weights - target)

    def loss_limit(self, largest_reward: float) -> float:
        """Training stops as run away when the loss passes this."""
        return math.inf
