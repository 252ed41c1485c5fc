"""What each algorithm learns from, as pure functions of tensors. Arrays are [steps, batch] or [steps, batch, 38]."""

from rltuner.training.backend import taken
from rltuner.training.lstm import Tensor, tf


def after_step(values: Tensor) -> Tensor:
    """Each step's successor's value. Nothing follows a melody's last step, so nothing is bootstrapped there."""
    return tf.concat([values[1:], tf.zeros_like(values[:1])], axis=0)


def huber(error: Tensor, delta: float) -> Tensor:
    size = tf.abs(error)
    quadratic = tf.minimum(size, delta)
    return tf.reduce_mean(quadratic * (size - 0.5 * quadratic))


def state_value(
    algorithm: str, target_log_policy: Tensor, target_value: Tensor, chooser: Tensor | None = None
) -> Tensor:
    """A state's worth under the target network, whose Q is log policy + value.

    q, pure_rl: max Q, or for double Q the target's Q for the event that `chooser` likes best.
    psi: log sum exp Psi. g: log sum prior * exp G, with G = log policy - log prior + value. Both equal the value.
    """
    if algorithm in ("psi", "g"):
        return target_value
    if chooser is None:
        return target_value + tf.reduce_max(target_log_policy, axis=-1)
    return target_value + taken(target_log_policy, tf.argmax(chooser, axis=-1))


def relaxed_action(logits: Tensor, seed: Tensor) -> Tensor:
    """A sampled one-hot event whose gradient is the Gumbel-softmax's (Jang et al., arXiv 1611.01144)."""
    uniform = tf.random.stateless_uniform(tf.shape(logits), seed, 1e-9, 1 - 1e-6)
    soft = tf.nn.softmax(logits - tf.math.log(-tf.math.log(uniform)))
    return soft + tf.stop_gradient(tf.one_hot(tf.argmax(soft, axis=-1), logits.shape[-1]) - soft)


def clipped_surrogate(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO's loss (Schulman et al., arXiv 1707.06347).

    The ratio is capped, so one stale rare event cannot swamp a batch.
    """
    ratio = tf.exp(tf.minimum(log_ratio, 2.0))
    return -tf.reduce_mean(tf.minimum(ratio * advantage, tf.clip_by_value(ratio, 1 - clip, 1 + clip) * advantage))
