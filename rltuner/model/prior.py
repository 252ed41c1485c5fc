"""The prior: a note-level RNN with attention, as weights and as a NumPy forward pass.

The *blocks* run once for each note or rest, on the step after it starts. A small *head* runs at every step, and turns
their latest output and that step's features into the logits of the 38 events. Every block is pre-norm and residual.

Weights. Each kernel's last row is its bias.
    embedding      [rows, width]; the input is the sum of one row for each feature
    N.lstm         [2 * width + 1, 4 * width]; gates in the order input, candidate, forget, output
    N.attention    [width + 1, (HEADS + 2) * HEAD_SIZE]: the queries, then one key and one value that they share
    N.mlp          [width + 1, 2 * inner]: a gated layer, relu(a) * b
    N.out          [the block's outputs + 1, width]
    summary        [width + 1, width]: what the blocks tell the head
    head.mlp, head.out   as a block's
    logits         [width + 1, 38 + INTERVALS + pointers]: a bonus for each event, its interval, and each pointer to it

Attention has rotary positions (Su et al., arXiv 2104.09864) that count bars, so "a bar ago" is one angle in any
metre. A note's key stands at the start of the note before it, so a query finds what came next at an earlier place.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltuner.model import inputs
from rltuner.model.bonuses import by_interval, by_pointer
from rltuner.model.embedding import Embedding
from rltuner.model.intervals import INTERVALS
from rltuner.model.running_inputs import RunningInputs
from rltuner.model.weights import unflattened
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, FlatWeights, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, HOLD
from rltuner.music.styles import REPERTOIRES

LSTM, ATTENTION, MLP = ("lstm", "attention", "mlp")
HEADS, HEAD_SIZE = 4, 32
WINDOW_NOTES = 256  # how far attention looks back
NORM_EPSILON = 1e-5
_PERIODS_BARS = (0.25, 0.5, 1, 1, 2, 2, 4, 4, 8, 8, 16, 32, 64, 128, math.inf, math.inf)
_HIDDEN_SCALE = 1 / 3  # a steering expects the last layer to lie within 1 of 0


def rotations(bars: Array) -> Array:
    """[..., HEAD_SIZE / 2] complex numbers of size 1, for times in bars."""
    turned: Array = np.exp(2j * np.pi * bars[..., None] / np.array(_PERIODS_BARS)).astype(np.complex64)
    return turned


@dataclass(frozen=True)
class PriorLayout:
    features: tuple[str, ...]
    pointers: tuple[str, ...]
    width: int
    blocks: tuple[str, ...]
    default_repertoire: str | None = None  # what it hears where a context names no style

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        width, inner = self.width, 3 * self.width // 2
        kernels = {
            LSTM: (2 * width, 4 * width, width),
            ATTENTION: (width, (HEADS + 2) * HEAD_SIZE, HEADS * HEAD_SIZE),
            MLP: (width, 2 * inner, inner),
        }
        shapes: dict[str, tuple[int, ...]] = {"embedding": (sum(inputs.SIZES[name] for name in self.features), width)}
        for name, kind in (*enumerate(self.blocks), ("head", MLP)):
            rows, columns, outputs = kernels[kind]
            shapes |= {f"{name}.{kind}": (rows + 1, columns), f"{name}.out": (outputs + 1, width)}
        return shapes | {
            "summary": (width + 1, width),
            "logits": (width + 1, EVENT_COUNT + INTERVALS + len(self.pointers)),
        }

    @property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes.values()]

    @property
    def hidden_units(self) -> int:
        return self.width

    def __str__(self) -> str:
        return f"{'+'.join(self.blocks)}, {self.width} wide"


@dataclass(frozen=True, eq=False)
class Prior:
    layout: PriorLayout
    weights: NamedArrays

    @classmethod
    def random(cls, layout: PriorLayout, rng: np.random.Generator) -> "Prior":
        weights = {}
        for name, shape in layout.shapes.items():
            gain = 0.1 if name == "logits" else 0.5 if name.endswith(".out") else 1.0
            summed = len(layout.features) if name == "embedding" else shape[0]
            weights[name] = rng.normal(0, gain / math.sqrt(summed), shape).astype(np.float32)
            if name.endswith(LSTM):
                weights[name][-1].reshape(4, -1)[2] = 1  # remember by default
        return cls(layout, weights)

    def flat(self) -> FlatWeights:
        return np.concatenate([self.weights[name].ravel() for name in self.layout.shapes])

    def with_flat(self, flat: FlatWeights) -> "Prior":
        return Prior(self.layout, unflattened(flat, self.layout.shapes))

    @property
    def base(self) -> "Prior":
        """Itself. For a steered network it is the one below the steering."""
        return self

    @cached_property
    def layers(self) -> dict[str, "_Layer"]:
        return {name: _Layer(kernel) for name, kernel in self.weights.items() if name != "embedding"}

    def start(self, contexts: Contexts, steps: int, heard: RunningInputs) -> "PriorState":
        return PriorState(self, contexts, steps, heard)


class _Layer:
    def __init__(self, kernel: Array) -> None:
        self._matrix, self._bias = np.ascontiguousarray(kernel[:-1].T), kernel[-1][:, None]

    def __call__(self, values: Array) -> Array:
        # BLAS copies the whole matrix before it multiplies two of them, which a few vectors do not repay.
        result: Array = self._matrix @ values if values.shape[1] > 3 else (self._matrix @ values.T[..., None])[..., 0].T
        result += self._bias
        return result


def _norm(values: Array) -> Array:
    normed: Array = values / np.sqrt(np.vecdot(values.T, values.T) / len(values) + NORM_EPSILON)
    return normed


def _gated(both: Array) -> Array:
    half = len(both) // 2
    gated: Array = np.maximum(both[:half], 0) * both[half:]
    return gated


class PriorState:
    """The prior's state over a batch. What it works out is [features, batch]; what it keeps is [batch, ...]."""

    def __init__(self, prior: Prior, contexts: Contexts, steps: int, heard: RunningInputs) -> None:
        self._layout, self._layers, self._heard, batch = prior.layout, prior.layers, heard, len(contexts)
        layout, offsets = prior.layout, inputs.offsets(prior.layout.features)
        tables = {name: prior.weights["embedding"][at : at + inputs.SIZES[name]] for name, at in offsets.items()}
        if layout.default_repertoire:
            default = tables["repertoire"][REPERTOIRES.index(layout.default_repertoire)]
            tables["repertoire"] = np.vstack([default, tables["repertoire"][1:]])
        self._embedding, self._pointers = Embedding(tables, contexts, steps, heard), heard.rows_of(layout.pointers)
        # [kinds, steps + 1, ...]: the rotation for the step before each.
        bars = np.array([kind.frame.meter.bar_steps for kind in contexts.kinds])
        lengths, self._clock_of_kind = np.unique(bars, return_inverse=True)
        self._clocks = rotations((np.arange(steps + 1) - 1) / lengths[:, None])
        memory = {LSTM: (2, layout.width), ATTENTION: (min(steps + 1, WINDOW_NOTES), 2 * HEAD_SIZE), MLP: (0,)}
        self._memories = [np.zeros((batch, *memory[kind]), dtype=np.float32) for kind in layout.blocks]
        self._notes = np.zeros(batch, dtype=np.int64)  # how often the blocks have run
        self._latest_step = np.zeros(batch, dtype=np.int64)  # and when they last did
        self._summary = np.zeros((batch, layout.width), dtype=np.float32)
        self._hidden = self._summary.T

    def _lstm(self, layer: _Layer, memory: Array, values: Array, rows: Array) -> Array:
        output, cell = memory.take(rows, axis=0).transpose(1, 2, 0)
        gates = layer(np.concatenate([values, output])).reshape(4, len(values), -1)
        admit, _, forget, emit = 1 + np.exp(-gates)  # each is 1 / sigmoid
        cell = cell / forget + np.tanh(gates[1]) / admit
        output = np.tanh(cell) / emit
        memory[rows, 0], memory[rows, 1] = output.T, cell.T
        return np.asarray(output)

    def _attend(self, layer: _Layer, cache: Array, values: Array, rows: Array) -> Array:
        notes, clock = self._notes[rows], self._clock_of_kind[self._heard.kind_of_row[rows]]
        found = np.ascontiguousarray(layer(values).T).reshape(len(rows), HEADS + 2, HEAD_SIZE)
        pairs = found.view(np.complex64)
        pairs[:, :HEADS] *= self._clocks[clock, self._heard.step, None] * np.float32(HEAD_SIZE**-0.5)
        pairs[:, HEADS] *= self._clocks[clock, self._latest_step[rows]]
        cache[rows, notes % WINDOW_NOTES] = found[:, HEADS:].reshape(len(rows), -1)
        kept = cache[rows, : notes.max() + 1]
        scores = found[:, :HEADS] @ kept[..., :HEAD_SIZE].swapaxes(1, 2)
        scores -= (np.arange(kept.shape[1]) > notes[:, None, None]) * np.float32(1e9)
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        attended: Array = shares @ kept[..., HEAD_SIZE:] / shares.sum(axis=2, keepdims=True)
        return attended.reshape(len(rows), -1).T

    def _run_blocks(self, embedded: Array, rows: Array) -> None:
        values, layers = np.ascontiguousarray(embedded.take(rows, axis=0).T), self._layers
        for index, (kind, memory) in enumerate(zip(self._layout.blocks, self._memories)):
            layer, normed = layers[f"{index}.{kind}"], _norm(values)
            if kind == MLP:
                found = _gated(layer(normed))
            else:
                found = (self._lstm if kind == LSTM else self._attend)(layer, memory, normed, rows)
            values += layers[f"{index}.out"](found)
        self._summary[rows] = layers["summary"](_norm(values)).T
        self._notes[rows] += 1
        self._latest_step[rows] = self._heard.step

    def _changed(self) -> Array:
        """The rows whose last event began a note or a rest."""
        return (self._heard.event != 1 + HOLD).nonzero()[0]

    def pass_over(self) -> None:
        """In the place of `outputs`, on a step where they are not wanted."""
        if len(rows := self._changed()):
            self._run_blocks(self._embedding.at(), rows)

    def outputs(self) -> tuple[ByEventMelody, ByMelody]:
        """Logits for the coming step, and values of 0. Call once a step, with overflow ignored."""
        embedded, layers, heard = self._embedding.at(), self._layers, self._heard
        if len(rows := self._changed()):
            self._run_blocks(embedded, rows)
        values = np.ascontiguousarray((embedded + self._summary).T)
        values += layers["head.out"](_gated(layers[f"head.{MLP}"](_norm(values))))
        self._hidden = _norm(values)
        bonuses = layers["logits"](self._hidden)
        logits = bonuses[:EVENT_COUNT] + by_interval(bonuses[EVENT_COUNT:], heard.last_pitch)
        logits += by_pointer(bonuses[EVENT_COUNT + INTERVALS :], heard.categories.take(self._pointers, axis=0))
        return logits, np.zeros(len(embedded), dtype=np.float32)

    @property
    def hidden(self) -> Array:
        """[width, batch]: the head's latest last layer, scaled to lie within 1 of 0."""
        return np.asarray(np.minimum(np.maximum(self._hidden * np.float32(_HIDDEN_SCALE), -1), 1))

    def select(self, rows: Array) -> None:
        self._memories = [memory[rows] for memory in self._memories]
        self._notes, self._latest_step, self._summary = self._notes[rows], self._latest_step[rows], self._summary[rows]
