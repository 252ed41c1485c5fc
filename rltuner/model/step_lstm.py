"""A stacked LSTM that runs at every step: the paper's network, and models of formats 1 and 2.

Weights:
    embedding      [rows, width]; the input is the sum of one row for each feature
    lstm.N.kernel  [inputs + units, 4 * units]; gates in the order input, candidate, forget, output
    lstm.N.bias    [4 * units]; nothing further is added to the forget gate
    head.kernel    [units, 38 + pointers + 1]: logits, each pointer's bonus, and the state's value
    head.bias      [38 + pointers + 1]
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltuner.model import inputs, voice_inputs
from rltuner.model.bonuses import by_pointer
from rltuner.model.embedding import Embedding
from rltuner.model.running_inputs import RunningInputs
from rltuner.model.weights import unflattened
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, FlatWeights, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT

# Values are larger than logits; scaling their output lets one learning rate suit both.
VALUE_SCALE = 4.0
_ADDED_WIDTH = 48


@dataclass(frozen=True)
class LSTMLayout:
    features: tuple[str, ...]
    pointers: tuple[str, ...]
    width: int
    layers: tuple[int, ...]

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {
            "embedding": (sum(inputs.SIZES[name] for name in self.features), self.width)
        }
        for index, (below, units) in enumerate(zip((self.width, *self.layers), self.layers)):
            shapes[f"lstm.{index}.kernel"] = (below + units, 4 * units)
            shapes[f"lstm.{index}.bias"] = (4 * units,)
        outputs = EVENT_COUNT + len(self.pointers) + 1
        return shapes | {"head.kernel": (self.layers[-1], outputs), "head.bias": (outputs,)}

    @property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes.values()]

    @property
    def hidden_units(self) -> int:
        return self.layers[-1]

    def __str__(self) -> str:
        return f"LSTM {'+'.join(map(str, self.layers))}"


@dataclass(frozen=True, eq=False)
class StepLSTM:
    layout: LSTMLayout
    weights: NamedArrays

    @classmethod
    def random(cls, layout: LSTMLayout, rng: np.random.Generator) -> "StepLSTM":
        weights = {}
        for name, shape in layout.shapes.items():
            scale = 1 / math.sqrt(len(layout.features) if name == "embedding" else 2 * shape[0])
            weights[name] = rng.normal(0, scale * (len(shape) == 2), shape).astype(np.float32)
            if name.startswith("lstm") and len(shape) == 1:
                weights[name].reshape(4, -1)[2] = 1  # remember by default
        weights["head.kernel"][:, -1] = 0
        return cls(layout, weights)

    @classmethod
    def from_flat(cls, layout: LSTMLayout, flat: FlatWeights) -> "StepLSTM":
        return cls(layout, unflattened(flat, layout.shapes))

    def flat(self) -> FlatWeights:
        return np.concatenate([self.weights[name].ravel() for name in self.layout.shapes])

    def with_flat(self, flat: FlatWeights) -> "StepLSTM":
        return StepLSTM.from_flat(self.layout, flat)

    @property
    def base(self) -> "StepLSTM":
        """Itself. For a steered network it is the one below the steering."""
        return self

    def start(self, contexts: Contexts, steps: int, heard: RunningInputs) -> "LSTMState":
        return LSTMState(self, contexts, steps, heard)

    def without_values(self) -> "StepLSTM":
        return self.silenced(slice(-1, None))

    def silenced(self, columns: slice = slice(None)) -> "StepLSTM":
        """A copy whose head gives zero in `columns`."""
        copy = StepLSTM.from_flat(self.layout, self.flat())
        copy.weights["head.kernel"][:, columns] = 0
        copy.weights["head.bias"][columns] = 0
        return copy

    def with_features(self, wanted: tuple[str, ...], rng: np.random.Generator) -> "StepLSTM":
        """The same function, with the missing features added at zero weight."""
        old = self.layout
        added = tuple(name for name in wanted if name not in old.features)
        pointers = tuple(name for name in added if name in (*inputs.POINTING, *voice_inputs.POINTING))
        width = max(old.width, _ADDED_WIDTH) if added else old.width
        layout = LSTMLayout(old.features + added, old.pointers + pointers, width, old.layers)
        weights = dict(self.weights)
        rows = layout.shapes["embedding"][0] - old.shapes["embedding"][0]
        weights["embedding"] = np.pad(weights["embedding"], ((0, rows), (0, width - old.width)))
        # New columns of the embedding are zero, so these may be random; were both zero, neither would learn.
        spare = rng.normal(0, 0.2, (width - old.width, 4 * old.layers[0]))
        weights["lstm.0.kernel"] = np.insert(weights["lstm.0.kernel"], old.width, spare, axis=0)
        for name in ("head.kernel", "head.bias"):
            weights[name] = np.insert(weights[name], [-1] * len(pointers), 0, axis=-1) if pointers else weights[name]
        return StepLSTM(layout, weights)

    @cached_property
    def matrices(self) -> list[Array]:
        """Each layer and the head as [outputs, inputs + 1], the bias last.

        Gates are scaled so that one exp gives them all: sigmoid(z) = 1 / (1 + exp(-z)), tanh(z) = 2 sigmoid(2z) - 1.
        NumPy's exp is twice as fast as its tanh.
        """
        matrices = []
        for name in [*(f"lstm.{index}" for index in range(len(self.layout.layers))), "head"]:
            matrix = np.vstack([self.weights[f"{name}.kernel"], self.weights[f"{name}.bias"]]).T
            if name != "head":
                matrix = matrix * np.repeat([-1, -2, -1, -1], len(matrix) // 4)[:, None]
            matrices.append(np.ascontiguousarray(matrix, dtype=np.float32))
        return matrices


class LSTMState:
    """One network's state over a batch. Arrays are [features, batch], which keeps each gate contiguous."""

    def __init__(self, network: StepLSTM, contexts: Contexts, steps: int, heard: RunningInputs) -> None:
        layout, batch = network.layout, len(contexts)
        self._layout, self._matrices = layout, network.matrices
        embedding, offsets = network.weights["embedding"], inputs.offsets(layout.features)
        tables = {name: embedding[start : start + inputs.SIZES[name]] for name, start in offsets.items()}
        self._embedding = Embedding(tables, contexts, steps, heard)
        self._heard, self._pointers = heard, heard.rows_of(layout.pointers)
        # Each buffer stacks a matrix's inputs: the layer below, the layer's own output, and a 1 for the bias.
        self._buffers = [np.zeros((matrix.shape[1], batch), dtype=np.float32) for matrix in self._matrices]
        for buffer in self._buffers:
            buffer[-1] = 1
        self._cells = [np.zeros((units, batch), dtype=np.float32) for units in layout.layers]

    def pass_over(self) -> None:
        """It has to run at every step."""
        self.outputs()

    def outputs(self) -> tuple[ByEventMelody, ByMelody]:
        """Logits and values for the coming step. Call once a step, with overflow ignored."""
        self._buffers[0][: self._layout.width] = self._embedding.at().T
        for matrix, buffer, above, cell in zip(self._matrices, self._buffers, self._buffers[1:], self._cells):
            units = len(cell)
            gates = matrix @ buffer
            np.exp(gates, out=gates)
            gates += 1
            admit, candidate, forget, emit = gates.reshape(4, units, -1)  # each is 1 / sigmoid
            np.divide(2, candidate, out=candidate)
            candidate -= 1
            candidate /= admit
            cell /= forget
            cell += candidate
            hidden = np.multiply(cell, -2, out=above[:units])
            np.exp(hidden, out=hidden)
            hidden += 1
            np.divide(2, hidden, out=hidden)
            hidden -= 1
            hidden /= emit
            buffer[-1 - units : -1] = hidden
        head = self._matrices[-1] @ self._buffers[-1]
        if self._layout.pointers:
            head[:EVENT_COUNT] += by_pointer(head[EVENT_COUNT:-1], self._heard.categories.take(self._pointers, axis=0))
        return head[:EVENT_COUNT], head[-1] * VALUE_SCALE

    @property
    def hidden(self) -> Array:
        """[units, batch]: the last layer's latest outputs."""
        return self._buffers[-1][:-1]

    def select(self, rows: Array) -> None:
        self._buffers = [buffer.take(rows, axis=1) for buffer in self._buffers]
        self._cells = [cell.take(rows, axis=1) for cell in self._cells]
