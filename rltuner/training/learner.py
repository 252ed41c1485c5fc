"""The weights being trained, and one update for each algorithm."""

from typing import Any, NamedTuple

import numpy as np

from rltuner.model.network import Network
from rltuner.music.events import Array
from rltuner.settings.tuning import Settings
from rltuner.training import losses
from rltuner.training.backend import Adam, forward, taken
from rltuner.training.lstm import Tensor, tf
from rltuner.training.replay import Experience

_VALUE_LOSS_WEIGHT = 0.5
_LOGIT_PULL = 1e-3


class Learned(NamedTuple):
    network: Network
    loss: float  # the mean over the updates
    next_value: float  # the mean value of next states


class Learner:
    """The prior is not here at all: it reaches an update only as numbers in the replay, so it cannot move."""

    def __init__(self, network: Network, settings: Settings) -> None:
        self._layout, self._settings = network.layout, settings
        self._size = sum(network.layout.sizes)
        # ddpg's critic is a second network, after the actor in the same vector.
        flat = np.tile(network.flat(), 2 if settings.algorithm == "ddpg" else 1)
        self._optimizer = Adam(flat, settings.adam_beta1, settings.adam_beta2)
        self._target = None if settings.algorithm == "ppo" else tf.Variable(flat)
        self._loss = {"ppo": self._ppo_loss, "ddpg": self._ddpg_loss}.get(settings.algorithm, self._q_loss)
        self._traced: Any = None

    def update(self, batches: Experience, learning_rate: float) -> Learned:
        """One update for each of `batches`, whose arrays are [updates, steps, melodies, ...]."""
        if self._traced is None:
            shapes = {name: tf.TensorSpec([len(x), None, *x.shape[2:]], x.dtype) for name, x in batches.items()}
            self._traced = tf.function(self._updates, autograph=False).get_concrete_function(shapes, tf.TensorSpec([]))
        tensors = {name: tf.constant(array) for name, array in batches.items()}
        figures, weights = self._traced(tensors, tf.constant(learning_rate, tf.float32))
        return Learned(Network.from_flat(self._layout, weights.numpy()), *figures.numpy().tolist())

    def state(self) -> dict[str, Array]:
        return {name: variable.numpy() for name, variable in self._variables().items()}

    def load_state(self, state: dict[str, Array]) -> None:
        for name, variable in self._variables().items():
            variable.assign(state[name])

    def _variables(self) -> dict[str, Tensor]:
        return self._optimizer.variables() | ({} if self._target is None else {"target": self._target})

    def _updates(self, batches: dict[str, Tensor], learning_rate: Tensor) -> tuple[Tensor, Tensor]:
        """The loop is TensorFlow's, since each return to Python would wait for the composing thread's lock."""
        count = batches["events"].shape[0]

        def step(index: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
            return index + 1, total + self._update({name: x[index] for name, x in batches.items()}, learning_rate)

        _, total = tf.while_loop(lambda index, _: index < count, step, (0, tf.zeros(2)), parallel_iterations=1)
        return total / count, self._optimizer.weights[: self._size]

    def _update(self, batch: dict[str, Tensor], learning_rate: Tensor) -> Tensor:
        settings, weights = self._settings, self._optimizer.weights
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(weights)
            loss, next_value = self._loss(batch)
        self._optimizer.apply(tape.gradient(loss, weights), learning_rate, settings.clip_norm)
        if self._target is not None and settings.target_update == "soft":
            self._target.assign_add(settings.target_rate * (weights - self._target))
        elif self._target is not None:
            self._target.assign(tf.where(self._optimizer.updates % settings.target_every == 0, weights, self._target))
        return tf.stack([loss, tf.reduce_mean(next_value)])

    def _policy(self, weights: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        logits, value = forward(self._layout, weights, batch["categories"])
        return tf.nn.log_softmax(logits + batch["prior_table"] if "prior_table" in batch else logits), value

    def _q_loss(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        settings = self._settings
        log_policy, value = self._policy(self._optimizer.weights, batch)
        chooser = log_policy if settings.double_q else None
        next_value = losses.after_step(
            losses.state_value(settings.algorithm, *self._policy(self._target, batch), chooser)
        )
        q = taken(log_policy, batch["events"]) + value
        if settings.algorithm == "g":
            q -= batch["log_prior"]
        return losses.huber(
            q - tf.stop_gradient(batch["reward"] + settings.discount * next_value), settings.huber_delta
        ), next_value

    def _ddpg_loss(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The critic is linear in the relaxed action, Q(s, a) = a . q(s), so q(s) is its gradient."""
        settings = self._settings
        (actor, critic), (target_actor, target_critic) = tf.split(self._optimizer.weights, 2), tf.split(self._target, 2)

        def action_values(weights: Tensor) -> Tensor:
            log_policy, value = self._policy(weights, batch)
            return settings.reward_scale * (log_policy + value[..., None])

        next_action = tf.exp(self._policy(target_actor, batch)[0])
        next_value = losses.after_step(tf.reduce_sum(next_action * action_values(target_critic), axis=-1))
        q = action_values(critic)
        error = taken(q, batch["events"]) - tf.stop_gradient(batch["reward"] + settings.discount * next_value)
        log_policy, _ = self._policy(actor, batch)
        seed = tf.stack([tf.constant(settings.seed % 2**62, tf.int64), tf.cast(self._optimizer.updates, tf.int64)])
        gain = tf.reduce_sum(losses.relaxed_action(log_policy, seed) * tf.stop_gradient(q), axis=-1)
        entropy = -tf.reduce_sum(tf.exp(log_policy) * log_policy, axis=-1)
        actor_loss = -tf.reduce_mean(gain + settings.entropy_bonus * entropy)
        # As in MADDPG, a slight pull on the logits keeps the softmax from saturating on an early favourite.
        actor_loss += _LOGIT_PULL * tf.reduce_mean(tf.math.reduce_variance(log_policy, axis=-1))
        # The actor's term steers the gradient but is no error, so only the critic's is reported.
        return losses.huber(error, settings.huber_delta) + actor_loss - tf.stop_gradient(actor_loss), next_value

    def _ppo_loss(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        log_policy, value = self._policy(self._optimizer.weights, batch)
        log_ratio = taken(log_policy, batch["events"]) - batch["log_behaviour"]
        policy_loss = losses.clipped_surrogate(log_ratio, batch["advantage"], self._settings.ppo_clip)
        value_loss = losses.huber((value - batch["return"]) / batch["scale"], self._settings.huber_delta)
        return policy_loss + _VALUE_LOSS_WEIGHT * value_loss, losses.after_step(value)
