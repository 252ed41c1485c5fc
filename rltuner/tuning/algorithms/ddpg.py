"""DDPG (Lillicrap et al., arXiv 1509.02971), on a relaxed one-hot event."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from rltuner.backend import losses
from rltuner.backend.minibatch import Minibatch, Prediction
from rltuner.backend.quiet import Tensor, tf
from rltuner.model.note_rnn import NO_VALUES
from rltuner.model.sampling import Behaviour, at_temperature
from rltuner.music.arrays import ByEventMelody
from rltuner.tuning.algorithm import option
from rltuner.tuning.value_learning import ValueLearning, mixed_with_random

_ACTOR, _CRITIC = 0, 1
_LOGIT_PULL = 1e-3


class DDPG(ValueLearning):
    defaults: ClassVar[Mapping[str, Any]] = {"exploration": "epsilon", "reward_scale": 0.2}
    networks = 2
    values = NO_VALUES
    is_regularised = False

    action_noise: float = option(0.3, "the deviation of Gaussian noise on the actor's logits", least=0)
    entropy_bonus: float = option(0.2, "the weight of the actor's entropy in its loss", least=0)

    def explore(self, rate: float, rng: np.random.Generator) -> Behaviour:
        # The relaxed action is itself a sample, so it stands where Q-learning is greedy.
        temperature, epsilon = (rate, 0.0) if self.exploration == "boltzmann" else (1.0, rate)

        def noisy(log_policy: ByEventMelody) -> ByEventMelody:
            noise = self.action_noise * rng.standard_normal(log_policy.shape, dtype=np.float32)
            return at_temperature(temperature)(log_policy + noise)

        return mixed_with_random(noisy, epsilon)

    def _action_values(self, critic: Prediction) -> Tensor:
        return self.settings.reward_scale * (critic.log_policy + critic.value[..., None])

    def loss(self, batch: Minibatch) -> Tensor:
        """The critic is linear in the relaxed action, Q(s, a) = a . q(s), so q(s) is its gradient."""
        next_action = tf.exp(batch.target(_ACTOR).log_policy)
        next_value = losses.after_step(tf.reduce_sum(next_action * self._action_values(batch.target(_CRITIC)), axis=-1))
        batch.report("next_value", next_value)
        q = self._action_values(batch.online(_CRITIC))
        error = losses.taken(q, batch["events"]) - tf.stop_gradient(batch["reward"] + self.discount * next_value)

        log_policy = batch.online(_ACTOR).log_policy
        gain = tf.reduce_sum(losses.relaxed_action(log_policy, batch.seed) * tf.stop_gradient(q), axis=-1)
        entropy = -tf.reduce_sum(tf.exp(log_policy) * log_policy, axis=-1)
        actor_loss = -tf.reduce_mean(gain + self.entropy_bonus * entropy)
        # As in MADDPG, a slight pull on the logits keeps the softmax from saturating on an early favourite.
        actor_loss += _LOGIT_PULL * tf.reduce_mean(tf.math.reduce_variance(log_policy, axis=-1))
        # The actor's term steers the gradient but is no error, so only the critic's is reported.
        return losses.huber(error, self.huber_delta) + actor_loss - tf.stop_gradient(actor_loss)
