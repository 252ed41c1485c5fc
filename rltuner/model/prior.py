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
from rltuner.model.embedding import Embedding
from rltuner.model.intervals import INTERVAL_KINDS, INTERVALS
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

    def start(self, contexts: Contexts, steps: int) -> "PriorState":
        return PriorState(self, contexts, steps)


def _norm(values: Array) -> Array:
    scale = np.einsum("ij,ij->i", values, values) * (1 / values.shape[1]) + NORM_EPSILON
    return np.asarray(values / np.sqrt(scale)[:, None])


class PriorState:
    """The prior's state over a batch. Arrays are [batch, ...], since the blocks run on some rows only."""

    def __init__(self, prior: Prior, contexts: Contexts, steps: int) -> None:
        self._layout, self._weights, batch = prior.layout, prior.weights, len(contexts)
        layout, offsets = prior.layout, inputs.offsets(prior.layout.features)
        tables = {name: prior.weights["embedding"][at : at + inputs.SIZES[name]] for name, at in offsets.items()}
        if layout.default_repertoire:
            default = tables["repertoire"][REPERTOIRES.index(layout.default_repertoire)]
            tables["repertoire"] = np.vstack([default, tables["repertoire"][1:]])
        self._embedding = Embedding(tables, contexts, steps)
        # [kinds, steps + 1, ...]: the rotation for the step before each.
        bars = np.array([kind.frame.meter.bar_steps for kind in contexts.kinds])
        lengths, self._clock_of_kind = np.unique(bars, return_inverse=True)
        self._clocks = rotations((np.arange(steps + 1) - 1) / lengths[:, None])
        memory = {LSTM: (2, layout.width), ATTENTION: (min(steps + 1, WINDOW_NOTES), 2 * HEAD_SIZE), MLP: (0,)}
        self._memories = [np.zeros((batch, *memory[kind]), dtype=np.float32) for kind in layout.blocks]
        self._notes = np.zeros(batch, dtype=np.int64)  # how often the blocks have run
        self._latest_step = np.zeros(batch, dtype=np.int64)  # and when they last did
        self._summary = np.zeros((batch, layout.width), dtype=np.float32)
        self._hidden = self._summary

    def _dense(self, name: str, values: Array) -> Array:
        kernel = self._weights[name]
        result: Array = values @ kernel[:-1]
        result += kernel[-1]
        return result

    def _gated(self, name: str, values: Array) -> Array:
        both = self._dense(name, values)
        half = both.shape[1] // 2
        return np.asarray(np.maximum(both[:, :half], 0) * both[:, half:])

    def _lstm(self, index: int, values: Array, rows: Array) -> Array:
        memory = self._memories[index]
        before = memory[rows]
        gates = self._dense(f"{index}.{LSTM}", np.concatenate([values, before[:, 0]], axis=1))
        gates = gates.reshape(len(rows), 4, -1)
        opened = 1 / (1 + np.exp(-gates))
        cell = opened[:, 2] * before[:, 1] + opened[:, 0] * np.tanh(gates[:, 1])
        output: Array = opened[:, 3] * np.tanh(cell)
        memory[rows, 0], memory[rows, 1] = output, cell
        return output

    def _attend(self, index: int, values: Array, rows: Array, now: Array, earlier: Array) -> Array:
        cache, notes = self._memories[index], self._notes[rows]
        found = self._dense(f"{index}.{ATTENTION}", values).reshape(len(rows), HEADS + 2, HEAD_SIZE)
        pairs = found.view(np.complex64)
        pairs[:, :HEADS] *= now[:, None] * np.float32(HEAD_SIZE**-0.5)
        pairs[:, HEADS] *= earlier
        cache[rows, notes % WINDOW_NOTES] = found[:, HEADS:].reshape(len(rows), -1)
        kept = cache[rows, : notes.max() + 1]
        scores = found[:, :HEADS] @ kept[..., :HEAD_SIZE].swapaxes(1, 2)
        scores -= (np.arange(kept.shape[1]) > notes[:, None, None]) * np.float32(1e9)
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        attended: Array = shares @ kept[..., HEAD_SIZE:] / shares.sum(axis=2, keepdims=True)
        return attended.reshape(len(rows), -1)

    def _run_blocks(self, values: Array, rows: Array, heard: inputs.RunningInputs) -> None:
        clock = self._clock_of_kind[heard.kind_of_row[rows]]
        now, earlier = self._clocks[clock, heard.step], self._clocks[clock, self._latest_step[rows]]
        for index, kind in enumerate(self._layout.blocks):
            if kind == LSTM:
                found = self._lstm(index, _norm(values), rows)
            elif kind == ATTENTION:
                found = self._attend(index, _norm(values), rows, now, earlier)
            else:
                found = self._gated(f"{index}.{MLP}", _norm(values))
            values += self._dense(f"{index}.out", found)
        self._summary[rows] = self._dense("summary", _norm(values))
        self._notes[rows] += 1
        self._latest_step[rows] = heard.step

    def pass_over(self, heard: inputs.RunningInputs) -> None:
        """In the place of `outputs`, on a step where they are not wanted."""
        if len(rows := np.flatnonzero(heard.now["event"] != 1 + HOLD)):
            self._run_blocks(self._embedding.at(heard, heard.now)[rows], rows, heard)

    def outputs(self, heard: inputs.RunningInputs) -> tuple[ByEventMelody, ByMelody]:
        """Logits for the coming step, and values of 0. Call once a step, with overflow ignored."""
        embedded = self._embedding.at(heard, heard.now)
        if len(rows := np.flatnonzero(heard.now["event"] != 1 + HOLD)):
            self._run_blocks(embedded[rows], rows, heard)
        values = embedded + self._summary
        self._hidden = _norm(values + self._dense("head.out", self._gated(f"head.{MLP}", _norm(values))))
        bonuses, batch = self._dense("logits", self._hidden), len(values)
        columns = np.arange(batch)
        logits = bonuses[:, :EVENT_COUNT].T + bonuses[columns, EVENT_COUNT + INTERVAL_KINDS[heard.now["last_pitch"]].T]
        cells = np.array([heard.now[name] for name in self._layout.pointers]) * batch + columns
        pointed = np.bincount(cells.ravel(), bonuses[:, EVENT_COUNT + INTERVALS :].T.ravel(), (EVENT_COUNT + 1) * batch)
        logits = logits + pointed.reshape(-1, batch)[1:].astype(np.float32)  # category 0 is "no such event"
        return np.ascontiguousarray(logits), np.zeros(batch, dtype=np.float32)

    @property
    def hidden(self) -> Array:
        """[width, batch]: the head's latest last layer, scaled to lie within 1 of 0."""
        return np.asarray(np.clip(self._hidden.T * np.float32(_HIDDEN_SCALE), -1, 1))

    def select(self, rows: Array) -> None:
        self._memories = [memory[rows] for memory in self._memories]
        self._notes, self._latest_step, self._summary = self._notes[rows], self._latest_step[rows], self._summary[rows]
