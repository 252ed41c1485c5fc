"""What an algorithm's loss is given."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rltuner.backend.layers import Dropout, unflattened
from rltuner.backend.losses import taken
from rltuner.backend.quiet import Tensor, tf
from rltuner.backend.steering import steer
from rltuner.backend.step_lstm import forward
from rltuner.model.sampling import NEVER
from rltuner.model.steering import SteeringLayout
from rltuner.model.step_lstm import LSTMLayout
from rltuner.music.events import EVENT_COUNT, HOLD


class Prediction(NamedTuple):
    """A network's outputs before each event of the melodies."""

    log_policy: Tensor  # [steps, batch, 38]
    log_probability: Tensor  # [steps, batch]: of the event that was played
    value: Tensor  # [steps, batch]


class Minibatch(Mapping[str, Tensor]):
    """The melodies of one update: their `events`, and whatever the algorithm stored, as [steps, batch, ...] tensors."""

    seed: Tensor  # [2], for tf.random's stateless functions; another at each update

    def __init__(
        self,
        stored: Mapping[str, Tensor],
        layout: LSTMLayout | SteeringLayout,
        networks: list[Tensor],
        targets: list[Tensor],
        seed: Tensor,
        figures: dict[str, Tensor],
    ) -> None:
        self._stored, self._layout, self._networks, self._targets = stored, layout, networks, targets
        self._figures, self.seed = figures, seed

    def __getitem__(self, name: str) -> Tensor:
        return self._stored[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def online(self, network: int = 0) -> Prediction:
        """Run a network that is being trained. The first is the one that composes."""
        return self._predict(self._networks[network])

    def target(self, network: int = 0) -> Prediction:
        """Run its target network, for an algorithm that has `has_target`."""
        return self._predict(self._targets[network])

    def report(self, name: str, values: Tensor) -> None:
        """Log the mean of `values` as learning/NAME. `next_value` also becomes the history's `target_val_list`."""
        self._figures[name] = tf.reduce_mean(tf.cast(values, tf.float32))

    def _predict(self, weights: Tensor) -> Prediction:
        if isinstance(self._layout, SteeringLayout):
            logits, value = steer(self._layout, weights, self._stored)
        else:
            logits, value = forward(
                self._layout, unflattened(self._layout.shapes, weights), self["categories"], Dropout()
            )
        if "prior_table" in self._stored:
            logits += self["prior_table"]
        elif "insisted" in self._stored:  # by a form; the prior's table already has it
            logits += tf.cast(self["insisted"], tf.float32)
        if "is_padding" in self._stored:  # past its end, a melody is sure to hold and is worth nothing
            logits = tf.where(self["is_padding"][..., None], tf.one_hot(HOLD, EVENT_COUNT, 0.0, NEVER), logits)
            value = tf.where(self["is_padding"], 0.0, value)
        log_policy = tf.nn.log_softmax(logits)
        return Prediction(log_policy, taken(log_policy, self["events"]), value)
