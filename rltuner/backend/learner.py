"""The weights being trained, and the updates that move them down an algorithm's loss."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from rltuner.backend.adam import Adam
from rltuner.backend.minibatch import Minibatch
from rltuner.backend.quiet import Tensor, tf
from rltuner.backend.soap import Soap
from rltuner.model.steering import Steered, Tunable
from rltuner.music.arrays import NamedArrays
from rltuner.settings.tuning import Settings

_MOST_FIGURES = 16


class UpdateRule(Protocol):
    """The part of an algorithm that runs in TensorFlow."""

    networks: int
    has_target: bool
    target_composes: bool

    def loss(self, batch: Minibatch) -> Tensor: ...

    def next_target(self, target: Tensor, weights: Tensor, updates: Tensor) -> Tensor: ...


class Learned(NamedTuple):
    network: Tunable
    figures: dict[str, float]  # `loss`, and what the loss reported: means over the updates


class Learner:
    """The prior is not here at all: it reaches an update only as numbers in the replay, so it cannot move."""

    def __init__(self, network: Tunable, rule: UpdateRule, settings: Settings) -> None:
        self._first, self._layout, self._rule, self._settings = network, network.layout, rule, settings
        self._size = sum(network.layout.sizes)
        flat = np.tile(network.flat(), rule.networks)  # one after another in one vector
        self._optimizer: Adam | Soap
        if isinstance(network, Steered):
            shapes = network.layout.shapes
            every = {f"{number}.{name}": shapes[name] for number in range(rule.networks) for name in shapes}
            self._optimizer = Soap(flat, every, settings.adam_beta1, settings.adam_beta2)
        else:
            self._optimizer = Adam(flat, settings.adam_beta1, settings.adam_beta2)
        self._target = tf.Variable(flat) if rule.has_target else None
        self._traced: dict[frozenset[str], Any] = {}  # by what is stored
        self._figure_names: list[str] = []

    @property
    def has_learned(self) -> bool:
        return bool(self._optimizer.updates.numpy())

    def update(self, batches: NamedArrays, learning_rate: float) -> Learned:
        """One update for each of `batches`, whose arrays are [updates, steps, melodies, ...]."""
        if (names := frozenset(batches)) not in self._traced:
            shapes = {name: tf.TensorSpec([len(x), None, *x.shape[2:]], x.dtype) for name, x in batches.items()}
            function = tf.function(self._updates, autograph=False)
            self._traced[names] = function.get_concrete_function(shapes, tf.TensorSpec([]))
        tensors = {name: tf.constant(array) for name, array in batches.items()}
        earlier_updates = self._optimizer.updates.numpy()
        figures, weights = self._traced[names](tensors, tf.constant(learning_rate, tf.float32))
        if isinstance(self._optimizer, Soap):
            self._optimizer.turn_if_due(earlier_updates)
        named = dict(zip(self._figure_names, figures.numpy().tolist()))
        return Learned(self._first.with_flat(weights.numpy()), named)

    def state(self) -> NamedArrays:
        return self._optimizer.state() | ({} if self._target is None else {"target": self._target.numpy()})

    def load_state(self, state: NamedArrays) -> None:
        self._optimizer.load_state(state)
        if self._target is not None:
            self._target.assign(state["target"])

    def _updates(self, batches: dict[str, Tensor], learning_rate: Tensor) -> tuple[Tensor, Tensor]:
        """The loop is TensorFlow's, since each return to Python would wait for the composing thread's lock."""
        count = batches["events"].shape[0]

        def step(index: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
            return index + 1, total + self._update({name: x[index] for name, x in batches.items()}, learning_rate)

        start = (0, tf.zeros(_MOST_FIGURES))
        _, total = tf.while_loop(lambda index, _: index < count, step, start, parallel_iterations=1)
        composer = self._target if self._target is not None and self._rule.target_composes else self._optimizer.weights
        return total / count, composer[: self._size]

    def _update(self, stored: dict[str, Tensor], learning_rate: Tensor) -> Tensor:
        weights, updates = self._optimizer.weights, self._optimizer.updates
        seed = tf.stack([tf.constant(self._settings.seed % 2**62, tf.int64), tf.cast(updates, tf.int64)])
        reported: dict[str, Tensor] = {}
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(weights)
            targets = [] if self._target is None else self._each_network(self._target)
            batch = Minibatch(stored, self._layout, self._each_network(weights), targets, seed, reported)
            loss = self._rule.loss(batch)
        if not tf.is_tensor(loss) or loss.shape.rank != 0 or (gradient := tape.gradient(loss, weights)) is None:
            raise ValueError("the loss must be one number that depends on batch.online()")
        self._optimizer.apply(gradient, learning_rate, self._settings.clip_norm)
        if self._target is not None:
            self._target.assign(self._rule.next_target(self._target, weights, updates))
        figures = list(({"loss": tf.cast(loss, tf.float32)} | reported).items())[:_MOST_FIGURES]
        self._figure_names = [name for name, _ in figures]
        return tf.pad(tf.stack([value for _, value in figures]), [[0, _MOST_FIGURES - len(figures)]])

    def _each_network(self, flat: Tensor) -> list[Tensor]:
        return tf.split(flat, self._rule.networks) if self._rule.networks > 1 else [flat]
