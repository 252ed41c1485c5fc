"""Deep Q-learning that sees the whole melody: regularised toward the prior, undiscounted, with multi-step returns."""

from collections.abc import Mapping
from typing import Any, ClassVar

from rltuner.backend import losses
from rltuner.backend.minibatch import Minibatch
from rltuner.backend.quiet import Tensor, tf
from rltuner.tuning.algorithm import option
from rltuner.tuning.algorithms.g import G

_LEVEL_WEIGHT = 0.02
_ROUND_STEPS, _ROUND_UPDATES = 32_768, 4
_LEAST_MELODIES, _MOST_MELODIES = 32, 128
_SHORT_STEPS = 128
_FOR_LONG_PIECES = {"return_lambda": 0.9, "learning_rate": 0.014}
_LONG_UPDATES, _LESSON_UPDATES = (5000, 2), (3300, 4)  # the steps in one, and how often each piece is learned from


def _sizes(steps: int, update_steps: int, replays: int) -> dict[str, Any]:
    melodies = min(max(_ROUND_STEPS // steps, _LEAST_MELODIES), _MOST_MELODIES)
    each = min(max(update_steps // steps, 2), melodies)
    return {"round_melodies": melodies, "update_melodies": each, "round_updates": replays * melodies // each}


class SoftQ(G):
    """G-learning's values, learned by a small network that steers the frozen prior."""

    adds_prior = False
    steers = True
    target_composes = True
    defaults: ClassVar[Mapping[str, Any]] = {
        "steps": 2_000_000,
        "decay_steps": 2_000_000,
        "discount": 1.0,
        "learning_rate": 0.008,
        "final_rate_share": 0.06,
        "adam_beta2": 0.99,
        "round_melodies": _MOST_MELODIES,
        "round_updates": _ROUND_UPDATES,
        "update_melodies": _MOST_MELODIES // _ROUND_UPDATES,
        "replay_steps": 40_000,
        "warmup_steps": 0,
        "huber_delta": 10.0,
        "target_rate": 0.2,
        "multiplier_rate": 0.025,
        "eval_every": 500_000,
        "checkpoint_every": 500_000,
    }
    # A lesson is short, so its found weights move faster, and large errors count a little less.
    lesson_defaults: ClassVar[Mapping[str, Any]] = {
        "steps": 600_000,
        "decay_steps": 600_000,
        "learning_rate": 0.012,
        "final_rate_share": 0.15,
        "huber_delta": 6.0,
        "return_lambda": 0.85,
        "replay_steps": 70_000,
        "multiplier_rate": 0.1,
    }
    like_defaults: ClassVar[Mapping[str, Any]] = {
        "steps": 300_000,
        "decay_steps": 300_000,
        "learning_rate": 0.012,
        "multiplier_rate": 0.05,
        "damping": 1,
    }

    return_lambda: float = option(0.75, "the weight of each later error in a step's aim", least=0, most=1)

    @classmethod
    def defaults_for_length(cls, steps: int) -> Mapping[str, Any]:
        """Long pieces come in fewer rounds, so each is learned from again. Their rewards lie further off, too."""
        return _sizes(steps, *_LONG_UPDATES) | _FOR_LONG_PIECES if steps > _SHORT_STEPS else {}

    @classmethod
    def lesson_defaults_for_length(cls, steps: int) -> Mapping[str, Any]:
        """At the usual rate some lessons on whole pieces end in a caricature of what is paid."""
        return _sizes(steps, *_LESSON_UPDATES) | {"learning_rate": 0.0075} if steps > _SHORT_STEPS else {}

    def loss(self, batch: Minibatch) -> Tensor:
        target = batch.target()
        next_value, expected = losses.after_step(target.value), self.action_value(target, batch)
        batch.report("next_value", next_value)
        surprises = batch["reward"] + self.discount * next_value - expected
        aim = tf.stop_gradient(expected) + losses.sums_ahead(
            tf.stop_gradient(surprises), self.discount * self.return_lambda
        )
        error = self.action_value(batch.online(), batch) - aim
        if error.shape[1] == 1:
            return losses.huber(error, self.huber_delta)
        # An error that all melodies share at a step favours no event, and only shakes the policy: it counts less.
        level = tf.reduce_mean(error, axis=1, keepdims=True)
        return losses.huber(error - level, self.huber_delta) + _LEVEL_WEIGHT * losses.huber(level, self.huber_delta)
