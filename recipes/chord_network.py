"""The chord finder's forward pass in TensorFlow, on windows of tunes. A test holds it equal to the one in NumPy."""

from rltuner.arranging.chord_network import FROM_EACH_ROOT, KINDS, NORM_EPSILON, REACHES, REPERTOIRES
from rltuner.arranging.slots import DEGREE_CHANNELS, SLOT_CHANNELS
from rltuner.backend.quiet import tf


def forward(weights, batch, slots, dropout):
    """Logits of chords [windows, slots, 12 * kinds], of changes [windows, slots], and of repertoires."""
    roots = 12 * len(KINDS) // weights["chords"].shape[1]
    is_used = tf.reshape(batch["is_used"], [-1, slots, 1, 1])

    def layer(name, *inputs):
        outputs, row = weights[name][-1], 0
        for each in inputs:
            rows, row = slice(row, row + each.shape[-1]), row + each.shape[-1]
            product = tf.reshape(each, [-1, each.shape[-1]]) @ weights[name][rows]
            outputs += tf.reshape(product, [-1, *each.shape[1:-1], product.shape[-1]])
        return outputs

    def normalised(values):
        return values * (tf.math.rsqrt(tf.reduce_mean(values**2, axis=-1, keepdims=True) + NORM_EPSILON) * is_used)

    def whole_tune(values):
        return tf.reduce_sum(values, axis=1, keepdims=True) / tf.reduce_sum(is_used, axis=1, keepdims=True)

    by_degree = tf.gather(
        tf.reshape(batch["by_degree"], [-1, slots, 12, DEGREE_CHANNELS]), FROM_EACH_ROOT[:roots], axis=2
    )
    hidden = layer(
        "input",
        tf.reshape(by_degree, [-1, slots, roots, 12 * DEGREE_CHANNELS]),
        tf.reshape(batch["by_slot"], [-1, slots, 1, SLOT_CHANNELS]),
        tf.reshape(batch["told"], [-1, 1, 1, len(REPERTOIRES)]),
    )
    for block, reach in enumerate(REACHES):
        seen = dropout(normalised(hidden), block, [tf.shape(hidden)[0], slots, 1, hidden.shape[-1]])
        padded = tf.pad(seen, [[0, 0], [reach, reach], [0, 0], [0, 0]])
        others = [tf.roll(seen, 5, 2), tf.roll(seen, 7, 2), tf.reduce_mean(seen, 2, keepdims=True)] if roots > 1 else []
        views = (seen, padded[:, :slots], padded[:, 2 * reach :], *others, whole_tune(seen))
        hidden += layer(f"scatter.{block}", tf.nn.relu(layer(f"gather.{block}", *views)))
    hidden = normalised(hidden)
    return (
        tf.reshape(layer("chords", hidden), [-1, slots, 12 * len(KINDS)]),
        layer("changes", tf.reduce_mean(hidden, axis=2), tf.reduce_max(hidden, axis=2))[..., 0],
        layer("repertoires", tf.reduce_mean(whole_tune(hidden), axis=2))[:, 0],
    )
