"""Proximal policy optimisation (Schulman et al., arXiv 1707.06347) of the net reward."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from rltuner.backend import losses
from rltuner.backend.minibatch import Minibatch
from rltuner.backend.quiet import Tensor, tf
from rltuner.music.arrays import ByMelodyStep, NamedArrays
from rltuner.tuning.algorithm import Algorithm, Episodes, option
from rltuner.tuning.value_learning import RUNAWAY_FACTOR

_VALUE_LOSS_WEIGHT = 0.5


def advantages(reward: ByMelodyStep, value: ByMelodyStep, discount: float, trace: float) -> ByMelodyStep:
    """Generalised advantage estimates (Schulman et al., arXiv 1506.02438), with nothing after the last step."""
    result = reward - value
    result[:, :-1] += discount * value[:, 1:]
    for step in range(reward.shape[1] - 2, -1, -1):
        result[:, step] += discount * trace * result[:, step + 1]
    return result


class PPO(Algorithm):
    defaults: ClassVar[Mapping[str, Any]] = {"learning_rate": 0.0005}
    like_defaults: ClassVar[Mapping[str, Any]] = {
        "final_rate_share": 0.05,
        "round_melodies": 64,
        "update_melodies": 32,
        "gae_lambda": 0.8,
        "multiplier_rate": 0.05,
        "steps": 2_000_000,
        "decay_steps": 2_000_000,
        "eval_every": 200_000,
    }

    discount: float = option(1.0, "the discount a step", least=0, most=1)
    huber_delta: float = option(2.0, "errors beyond this count linearly", above=0)
    ppo_clip: float = option(0.2, "how far a probability ratio may pay", above=0)
    gae_lambda: float = option(0.9, "how far advantages look ahead", least=0, most=1)

    def experience(self, episodes: Episodes) -> NamedArrays:
        settings = self.settings
        regularised = episodes.reward + settings.prior_weight * episodes.log_prior - episodes.log_policy
        reward = settings.reward_scale * regularised
        # What all melodies get at a step favours none of them; without it the critic need not chase moving weights.
        advantage = advantages(reward - reward.mean(axis=0), episodes.value, self.discount, self.gae_lambda)
        centred = advantage - advantage.mean(axis=0)
        scale = centred.std() + 1e-3
        return {
            "advantage": centred / scale,
            "return": advantage + episodes.value,
            "scale": np.full(reward.shape, max(scale, 1.0)),
            "log_behaviour": episodes.log_policy,
        }

    def loss(self, batch: Minibatch) -> Tensor:
        online = batch.online()
        log_ratio = online.log_probability - batch["log_behaviour"]
        policy_loss = losses.clipped_surrogate(log_ratio, batch["advantage"], self.ppo_clip)
        scale = tf.maximum(batch["scale"], 1.0)  # it is 0 past a melody's end
        value_loss = losses.huber((online.value - batch["return"]) / scale, self.huber_delta)
        batch.report("next_value", losses.after_step(online.value))
        return policy_loss + _VALUE_LOSS_WEIGHT * value_loss

    def loss_limit(self, largest_reward: float) -> float:
        return RUNAWAY_FACTOR * self.huber_delta * (1 + largest_reward)
