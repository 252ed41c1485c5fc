"""Group-relative policy optimisation (Shao et al., arXiv 2402.03300), as an algorithm of your own.

    rltuner train --algorithm grpo.py:GRPO

A round's melodies are the group. There is no critic: each event is credited with the reward that follows it, against
what the rest of the group got from the same step on.
"""

from typing import ClassVar

import numpy as np
import tensorflow as tf

import rltuner


class GRPO(rltuner.Algorithm):
    defaults: ClassVar = {"learning_rate": 0.0005, "round_melodies": 64, "update_melodies": 32}

    clip: float = rltuner.option(0.2, "how far a probability ratio may pay", above=0)

    def experience(self, episodes: rltuner.Episodes) -> dict[str, np.ndarray]:
        """NumPy arrays of [melodies, steps]."""
        # The KL divergence is charged in the reward, so that the optimum is the net reward's.
        net = episodes.reward + self.settings.prior_weight * episodes.log_prior - episodes.log_policy
        to_come = np.cumsum(net[:, ::-1], axis=1)[:, ::-1]
        advantage = to_come - to_come.mean(axis=0)
        return {"advantage": advantage / (advantage.std() + 1e-3), "log_before": episodes.log_policy}

    def loss(self, batch: rltuner.Minibatch) -> tf.Tensor:
        """What `experience` stored, as tensors of [steps, melodies]."""
        ratio = tf.exp(batch.online().log_probability - batch["log_before"])
        clipped = tf.clip_by_value(ratio, 1 - self.clip, 1 + self.clip)
        batch.report("clipped_share", ratio != clipped)
        return -tf.reduce_mean(tf.minimum(ratio * batch["advantage"], clipped * batch["advantage"]))
