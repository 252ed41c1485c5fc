"""What algorithms that learn values from a replay have in common: its size, a target network, and exploring."""

import itertools

import numpy as np

from rltuner.backend import losses
from rltuner.backend.minibatch import Minibatch, Prediction
from rltuner.backend.quiet import Tensor, tf
from rltuner.model.note_rnn import POLICY_PLUS_VALUE
from rltuner.model.sampling import Behaviour, at_temperature
from rltuner.music.arrays import ByEventMelody, NamedArrays
from rltuner.music.events import EVENT_COUNT
from rltuner.settings.tuning import scheduled
from rltuner.tuning.algorithm import Algorithm, Episodes, option

RUNAWAY_FACTOR = 100.0


def mixed_with_random(chosen: Behaviour, share: float) -> Behaviour:
    def weights(log_policy: ByEventMelody) -> ByEventMelody:
        own = chosen(log_policy)
        return (1 - share) * own / own.sum(axis=0) + share / EVENT_COUNT

    return weights


def starting_with(first: Behaviour, later: Behaviour) -> Behaviour:
    """For one round: `first` draws each melody's first event."""
    behaviours = itertools.chain([first], itertools.repeat(later))
    return lambda log_policy: next(behaviours)(log_policy)


class ValueLearning(Algorithm):
    """One-step Q-learning, where Q is the log-policy plus the value head. A subclass says what a state is worth."""

    has_target = True
    values = POLICY_PLUS_VALUE

    discount: float = option(0.5, "the discount a step", least=0, most=1)
    replay_steps: int = option(100_000, "steps that the replay holds", least=1, most=100_000_000)
    warmup_steps: int = option(4_000, "steps in the replay before learning starts", least=0)
    huber_delta: float = option(2.0, "errors beyond this count linearly", above=0)
    target_update: str = option("soft", "how the target network follows", choices=("soft", "hard"))
    target_rate: float = option(
        0.1, "soft: the share that it moves each update", above=0, most=1, needs=("target_update", "soft")
    )
    target_every: int = option(100, "hard: updates between copies", least=1, needs=("target_update", "hard"))
    exploration: str = option(
        "boltzmann", "sample, or be greedy but for a random share", choices=("boltzmann", "epsilon")
    )
    temperature_start: float = option(
        1.0, "boltzmann: the temperature at first", above=0, needs=("exploration", "boltzmann")
    )
    temperature_end: float = option(
        1.0, "boltzmann: the temperature after decay_steps", above=0, needs=("exploration", "boltzmann")
    )
    epsilon_start: float = option(
        0.1, "epsilon: the share of random events at first", least=0, most=1, needs=("exploration", "epsilon")
    )
    epsilon_end: float = option(
        0.01, "epsilon: the share after decay_steps", least=0, most=1, needs=("exploration", "epsilon")
    )
    opening_temperature: float | None = option(
        None, "explore each melody's first event at this temperature throughout; like the rest if not given", above=0
    )

    def exploration_rate(self, step: int) -> float:
        """The temperature, or epsilon."""
        if self.exploration == "epsilon":
            return scheduled(self.epsilon_start, self.epsilon_end, step, self.settings)
        return scheduled(self.temperature_start, self.temperature_end, step, self.settings)

    def explore(self, rate: float, rng: np.random.Generator) -> Behaviour:
        usual = at_temperature(rate) if self.exploration == "boltzmann" else mixed_with_random(at_temperature(0), rate)
        return starting_with(at_temperature(self.opening_temperature), usual) if self.opening_temperature else usual

    def experience(self, episodes: Episodes) -> NamedArrays:
        reward = episodes.reward + self.settings.prior_weight * episodes.log_prior
        return {"reward": self.settings.reward_scale * reward}

    def state_value(self, target: Prediction, online: Prediction) -> Tensor:
        """[steps, batch]: each state's worth under the target network."""
        raise NotImplementedError

    def action_value(self, online: Prediction, batch: Minibatch) -> Tensor:
        """[steps, batch]: Q of the event that was played."""
        return online.log_probability + online.value

    def loss(self, batch: Minibatch) -> Tensor:
        online = batch.online()
        next_value = losses.after_step(self.state_value(batch.target(), online))
        batch.report("next_value", next_value)
        aim = tf.stop_gradient(batch["reward"] + self.discount * next_value)
        return losses.huber(self.action_value(online, batch) - aim, self.huber_delta)

    def next_target(self, target: Tensor, weights: Tensor, updates: Tensor) -> Tensor:
        if self.target_update == "soft":
            return target + self.target_rate * (weights - target)
        return tf.where(updates % self.target_every == 0, weights, target)

    def loss_limit(self, largest_reward: float) -> float:
        return RUNAWAY_FACTOR * self.huber_delta * (1 + largest_reward)
