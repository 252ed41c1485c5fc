"""The parts of losses, as pure functions. Tensors are [steps, batch] or [steps, batch, 38]."""

from rltuner.backend.quiet import Tensor, tf
from rltuner.music.events import EVENT_COUNT


def taken(per_event: Tensor, events: Tensor) -> Tensor:
    """[steps, batch]: each step's entry for the event that was played."""
    return tf.reduce_sum(per_event * tf.one_hot(tf.cast(events, tf.int32), EVENT_COUNT), axis=-1)


def after_step(values: Tensor) -> Tensor:
    """Each step's successor's value. Nothing follows a melody's last step, so nothing is bootstrapped there."""
    return tf.concat([values[1:], tf.zeros_like(values[:1])], axis=0)


def sums_ahead(values: Tensor, factor: float) -> Tensor:
    """Each step's value, plus `factor` times the next step's, plus its square times the one after, and so on."""
    steps = tf.shape(values)[0]

    # Each pass doubles how far the sums reach, so a long melody needs neither a loop over its steps nor a matrix.
    def doubled(reach: Tensor, weight: Tensor, sums: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        later = tf.ensure_shape(tf.pad(sums[reach:], [[0, reach], [0, 0]]), sums.shape)
        return 2 * reach, weight * weight, sums + weight * later

    start = (tf.constant(1), tf.constant(factor, tf.float32), tf.convert_to_tensor(values))
    return tf.while_loop(lambda reach, *_: reach < steps, doubled, start)[2]


def huber(error: Tensor, delta: float) -> Tensor:
    size = tf.abs(error)
    quadratic = tf.minimum(size, delta)
    return tf.reduce_mean(quadratic * (size - 0.5 * quadratic))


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
