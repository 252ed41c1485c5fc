"""A model: a network, how its outputs become a policy, and the frame that it composes to."""

import dataclasses
import hashlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rltuner.errors import InputError
from rltuner.files import PathLike, write_new
from rltuner.model.inputs import Listener
from rltuner.model.network import Network, Stepper, log_softmax
from rltuner.music.events import EVENT_COUNT, Array, checked_events
from rltuner.music.frame import Frame

# How Q-values follow from the outputs.
NO_VALUES = "none"
POLICY_PLUS_VALUE = "policy_plus_value"  # Q or Psi: log policy + V
RATIO_PLUS_VALUE = "ratio_plus_value"  # G: log policy - log prior + V
RAW_LOGITS = "raw_logits"  # Magenta's runs
VALUE_KINDS = (NO_VALUES, POLICY_PLUS_VALUE, RATIO_PLUS_VALUE, RAW_LOGITS)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A prior or a tuned network. Get one from `rltuner.load`."""

    name: str
    _network: Network
    _frame: Frame
    _prior: Network | None = None
    _adds_prior: bool = False  # the policy is proportional to prior * exp(logits)
    _values: str = NO_VALUES
    _primed: bool = False  # starts from one random event, as Magenta's networks do
    _info: dict[str, Any] = field(default_factory=dict)

    @property
    def prior(self) -> "Model":
        """The model that this one was tuned from; a prior's is itself."""
        if self._prior is None:
            return self
        return Model(self._info.get("prior", "prior"), self._prior, self._frame, _primed=self._primed)

    def next_probabilities(self, events: ArrayLike) -> Array:
        """[len(events), 38]: row i is the policy after `events[: i + 1]`, in the model's own key, metre and length."""
        probabilities = np.exp(self._after(events).log_policy.astype(np.float64))
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def q_values(self, events: ArrayLike) -> Array:
        """[len(events), 38]: Q, Psi or G after `events[: i + 1]`, whichever the model learned."""
        if self._values == NO_VALUES:
            raise InputError(f"{self.name} has no Q-values; they come from tuning with q, psi, g or pure_rl")
        outputs = self._after(events)
        if self._values == RAW_LOGITS:
            return outputs.logits
        q_values = outputs.log_policy + outputs.value[:, None]
        return q_values - outputs.log_prior if self._values == RATIO_PLUS_VALUE else q_values

    def save(self, path: PathLike) -> None:
        """Write a self-contained model file. An existing file is never replaced."""
        from rltuner.model.file import model_bytes

        write_new(path, model_bytes(self))

    def _after(self, events: ArrayLike) -> "Outputs":
        played = checked_events(events, ("steps",))
        following = np.append(played, 0)[None]
        if self._primed:
            outputs = replay(self, self._frame, following[:, 1:], following[:, 0])
        else:
            outputs = replay(self, self._frame, following)
        return Outputs(*(array[0, -len(played) :] for array in outputs))

    def __repr__(self) -> str:
        frame, layers = self._frame, "+".join(map(str, self._network.layout.layers))
        return f"<Model {self.name}: LSTM {layers}, {frame.bars} bars of {frame.meter} in {frame.key}>"


def changed(model: Model, **fields: Any) -> Model:
    return dataclasses.replace(model, **fields)


def weights_digest(model: Model) -> str:
    return hashlib.sha256(model._network.flat().tobytes()).hexdigest()


class Outputs(NamedTuple):
    log_policy: Array
    log_prior: Array  # the policy's own where the prior was not asked for
    logits: Array
    value: Array


class Player:
    """A model working through a batch of melodies: `outputs`, then `hear`, once a step."""

    def __init__(
        self, model: Model, frame: Frame, batch: int, steps: int, primer: Array | None, with_prior: bool
    ) -> None:
        networks = [model._network]
        if model._prior is not None and (with_prior or model._adds_prior):
            networks.append(model._prior)
        self._adds_prior = model._adds_prior
        self._steppers = [Stepper(network, frame, batch, steps) for network in networks]
        features = tuple(name for network in networks for name in network.layout.features)
        self._listener = Listener(features, frame, batch, steps, primer)
        self.hear = self._listener.hear

    def outputs(self) -> Outputs:
        """Each [38, batch], but the value [batch]."""
        with np.errstate(over="ignore"):  # a gate shut tight is 1 / inf
            (logits, value), *prior = [stepper.outputs(self._listener) for stepper in self._steppers]
        if not prior:
            log_policy = log_softmax(logits)
            return Outputs(log_policy, log_policy, logits, value)
        log_prior = log_softmax(prior[0][0])
        return Outputs(log_softmax(logits + log_prior if self._adds_prior else logits), log_prior, logits, value)

    def select(self, rows: Array) -> None:
        """Go on with copies of these melodies only."""
        self._listener.select(rows)
        for stepper in self._steppers:
            stepper.select(rows)


def replay(model: Model, frame: Frame, events: Array, primer: Array | None = None, with_prior: bool = True) -> Outputs:
    """The outputs before each of `events` [batch, steps], as [batch, steps, 38] and [batch, steps]."""
    player = Player(model, frame, len(events), events.shape[1], primer, with_prior)
    steps = []
    for column in events.T:
        steps.append(player.outputs())
        player.hear(column)
    return Outputs(*(np.moveaxis(np.stack(arrays), -1, 0) for arrays in zip(*steps)))


def log_likelihood(model: Model, frame: Frame, events: Array, primer: Array | None = None) -> Array:
    """[batch, steps]: the log-probability of each event under the model's policy."""
    player = Player(model, frame, len(events), events.shape[1], primer, with_prior=False)
    result, rows = np.empty(events.shape, dtype=np.float32), np.arange(len(events))
    for step, column in enumerate(events.T):
        result[:, step] = player.outputs().log_policy[column, rows]
        player.hear(column)
    return result


def draw_primer(model: Model, batch: int, rng: np.random.Generator) -> Array | None:
    return rng.integers(EVENT_COUNT, size=batch) if model._primed else None
