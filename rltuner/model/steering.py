"""A small network that steers a frozen one, its base: it reads the last layer, and adds to the log-probabilities.

Weights. Each kernel's last row is its bias.
    embedding  [rows, width]; the input is the sum of one row for each feature, and for each of RECALLED
    notice     [width + the base's units + 1, units]
    tally      [width + units + 1, tallies]; these outputs are added up over the steps so far
    decide     [units + tallies + 1, units]
    head       [units + tallies + 1, outputs]: see `SteeringLayout.outputs`

Most rewards depend on how often something has happened. A running sum learns that quickly and never forgets, and
it needs no loop over the steps while learning.
"""

import dataclasses
import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltuner.model import inputs, note_inputs, voice_inputs
from rltuner.model.bonuses import by_interval, by_kind, by_pointer
from rltuner.model.embedding import Embedding
from rltuner.model.intervals import INTERVALS
from rltuner.model.marks import MARKS, STANDING, UNPACKED, Marks
from rltuner.model.prior import Prior
from rltuner.model.recall import FAMILIARITIES, RECALLED, Recall
from rltuner.model.running_inputs import RunningInputs
from rltuner.model.step_lstm import StepLSTM
from rltuner.model.weights import unflattened
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, FlatWeights, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT

_WIDTH, _UNITS, _TALLIES = 32, 128, 32
# The prior's last layer already says most of what its features do, and each one that is read again costs time.
_READ_BESIDE_THE_PRIOR = (
    *("last_pitch", "event", "bar_position", "bar_number", "piece_bars_left", "meter", "mode", "chord", "held_steps"),
    *("highest_pitch", "lowest_pitch", "echo", *(f"event_{bars}_bars_ago" for bars in (1, 2, 4, 8))),
    *("repertoire", "steps_left", "beat_strength", "part_bars_left", "part_ending", "part_role"),
    *("last_degree", "last_move", "room_below", "room_above", *note_inputs.FOR_STEERING),
)
BaseNetwork = Prior | StepLSTM
# Small factors on these make them learn more slowly than the layers below them.
HEAD_SCALE, TALLY_SCALE, SHARPENING_SCALE = 0.3, 0.125, 0.2
LEAST_LOG_PROBABILITY = -8.0  # sharpening treats all rarer events alike
HIDDEN_LEVELS = 127  # the base's outputs are within 1 of 0, and a replay keeps them as bytes


@dataclass(frozen=True)
class SteeringLayout:
    features: tuple[str, ...]
    pointers: tuple[str, ...]
    lstm_units: int
    width: int = _WIDTH
    units: int = _UNITS
    tallies: int = _TALLIES
    counts: bool = True  # if not, the tallies stay at zero
    span_steps: int = 0  # the tallies start afresh after so many, or in a longer piece they would pass all it has seen
    marks: bool = False  # it reads the marks of `model.marks`, which need the features that the prior has

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of all that is embedded, in the embedding's order."""
        return self.recalled + self.features

    @property
    def recalled(self) -> tuple[str, ...]:
        """What it keeps up itself."""
        return (*RECALLED, STANDING) if self.marks else RECALLED

    @cached_property
    def first_rows(self) -> list[int]:
        """Each name's first row in the embedding, and then its number of rows."""
        sizes = (EVENT_COUNT + 1 if name in self.recalled else inputs.SIZES[name] for name in self.names)
        return list(itertools.accumulate(sizes, initial=0))

    @cached_property
    def outputs(self) -> dict[str, int]:
        """How many of each. An event's logit gets a bonus for itself, its interval, its familiarity, each mark
        and each pointer to it, so that what is learned of one pitch carries over to the others."""
        return {
            "events": EVENT_COUNT,
            "intervals": INTERVALS,
            "familiarities": FAMILIARITIES,
            **({"marks": len(MARKS)} if self.marks else {}),
            "sharpening": 1,
            "value": 1,
            "pointers": len(self.pointers),
        }

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {
            "embedding": (self.first_rows[-1], self.width),
            "notice": (self.width + self.lstm_units + 1, self.units),
            "tally": (self.width + self.units + 1, self.tallies),
            "decide": (self.units + self.tallies + 1, self.units),
            "head": (self.units + self.tallies + 1, sum(self.outputs.values())),
        }

    @property
    def sizes(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes.values()]


@dataclass(frozen=True, eq=False)
class Steered:
    """Stands wherever its base does. Its `weights` are the steering's alone, so only those are trained."""

    base: BaseNetwork
    layout: SteeringLayout
    weights: NamedArrays

    @classmethod
    def on(cls, base: BaseNetwork, rng: np.random.Generator, counts: bool = True, span_steps: int = 0) -> "Steered":
        """With a silent head, so that it composes just as `base` does."""
        if isinstance(base, StepLSTM):
            features = _worth_reading(("last_pitch", *base.layout.features))
        else:
            features = voice_inputs.FOR_STEERING if "voice" in base.layout.features else _READ_BESIDE_THE_PRIOR
        layout = SteeringLayout(
            features,
            RECALLED + _pointing(features),
            base.layout.hidden_units,
            counts=counts,
            span_steps=span_steps,
            marks=features == _READ_BESIDE_THE_PRIOR,
        )
        gains = {"embedding": 0.5, "notice": 2.0, "tally": 1.0, "decide": 1.4, "head": 0.0}
        weights = {}
        for name, shape in layout.shapes.items():
            summed = len(layout.names) if name == "embedding" else shape[0]
            weights[name] = rng.normal(0, gains[name] / math.sqrt(summed), shape).astype(np.float32)
        return cls(base, layout, weights)

    def flat(self) -> FlatWeights:
        return np.concatenate([self.weights[name].ravel() for name in self.layout.shapes])

    def with_flat(self, flat: FlatWeights) -> "Steered":
        return dataclasses.replace(self, weights=unflattened(flat, self.layout.shapes))

    def without_values(self) -> "Steered":
        copy = self.with_flat(self.flat())
        copy.weights["head"][:, -1 - len(self.layout.pointers)] = 0
        return copy

    def with_features(self, wanted: tuple[str, ...], rng: np.random.Generator) -> "Steered":
        """The same function, with the missing features added at zero weight."""
        old = self.layout
        added = _worth_reading(tuple(name for name in wanted if name not in old.features))
        layout = dataclasses.replace(old, features=old.features + added, pointers=old.pointers + _pointing(added))
        weights = {
            name: np.pad(self.weights[name], [(0, new - old) for new, old in zip(shape, self.weights[name].shape)])
            for name, shape in layout.shapes.items()
        }
        return Steered(self.base, layout, weights)

    @cached_property
    def matrices(self) -> list[Array]:
        """The kernels as [outputs, inputs + 1], with their scales."""
        scales = {"notice": 1.0, "tally": TALLY_SCALE, "decide": 1.0, "head": HEAD_SCALE}
        return [np.ascontiguousarray(scale * self.weights[name].T) for name, scale in scales.items()]


AnyNetwork = BaseNetwork | Steered
Tunable = StepLSTM | Steered  # the prior itself stays as it is


def _worth_reading(features: tuple[str, ...]) -> tuple[str, ...]:
    """Where a repeat would land is the base's business, and each feature costs time."""
    return tuple(name for name in dict.fromkeys(features) if name not in inputs.COMING)


def _pointing(features: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in features if name in (*inputs.POINTING, *voice_inputs.POINTING))


class SteeringState:
    """The steering's state over a batch. Arrays are [features, batch], as the LSTM's are."""

    def __init__(self, steered: Steered, contexts: Contexts, steps: int, heard: RunningInputs) -> None:
        self._layout, self._matrices, self._heard = steered.layout, steered.matrices, heard
        layout, batch = steered.layout, len(contexts)
        tables = dict(zip(layout.names, np.split(steered.weights["embedding"], layout.first_rows[1:-1])))
        self._embedding = Embedding(tables, contexts, steps, heard)
        self._pointers = heard.rows_of(layout.pointers[len(RECALLED) :])
        self._recall, self._marks = Recall(batch), Marks(contexts, steps, heard) if layout.marks else None
        # The inputs of `notice`, and those of `decide`, which end with the tallies. The last row is the bias's.
        self._read, self._known = (
            np.ones((layout.shapes[name][0], batch), np.float32) for name in ("notice", "decide")
        )
        self._known[:-1] = 0
        firsts = itertools.accumulate(layout.outputs.values(), initial=0)
        self._rows = dict(zip(layout.outputs, itertools.starmap(slice, itertools.pairwise(firsts))))
        self._seen: NamedArrays = {}

    @property
    def seen(self) -> NamedArrays:
        """At the latest step: what learning needs beside the features."""
        hidden = np.rint(self._read[self._layout.width : -1] * HIDDEN_LEVELS)
        return self._seen | {"lstm_hidden": hidden.astype(np.int8), "recalled": self._seen["recalled"].astype(np.int8)}

    def hear(self, events: ByMelody) -> None:
        self._recall.hear(events)
        if self._marks:
            self._marks.hear(events)

    def pass_over(self) -> None:
        """In the place of `outputs`, on a step where they are not wanted."""
        if self._marks:
            self._marks.move_on()

    def outputs(self, hidden: Array, log_lstm: ByEventMelody) -> tuple[ByEventMelody, ByMelody]:
        """Logits and values for the coming step, from the base's last layer and log-probabilities. Call once a step."""
        recalled, heard, rows = self._recall.categories, self._heard, self._rows
        pointing = np.concatenate([recalled, heard.categories.take(self._pointers, axis=0)])
        self._seen = seen = {"lstm_table": log_lstm, "familiarity": self._recall.familiarity(), "recalled": recalled}
        if self._marks:
            seen["marks"], standing = self._marks.at()
            seen["recalled"] = np.concatenate([recalled, standing[None]])
        outputs = self._run(self._embedding.at(seen["recalled"]).T, hidden)
        logits = np.maximum(log_lstm, LEAST_LOG_PROBABILITY) * (SHARPENING_SCALE * outputs[rows["sharpening"]])
        logits += log_lstm
        logits += outputs[:EVENT_COUNT]
        logits += by_interval(outputs[rows["intervals"]], heard.last_pitch)
        logits += by_kind(outputs[rows["familiarities"]], seen["familiarity"])
        logits += by_pointer(outputs[rows["pointers"]], pointing)
        if self._marks:
            logits += (UNPACKED.take(seen["marks"].T, axis=0) @ outputs[rows["marks"]].T[..., None])[..., 0].T
        return logits, outputs[rows["value"].start]

    def _run(self, embedded: Array, hidden: Array) -> Array:
        layout, (notice, tally, decide, head), read, known = self._layout, self._matrices, self._read, self._known
        read[: layout.width], read[layout.width : -1] = embedded, hidden
        noticed = np.maximum(notice @ read, 0, out=known[: layout.units])
        if layout.counts:
            if layout.span_steps and self._heard.step % layout.span_steps == 0:
                known[layout.units : -1] = 0
            known[layout.units : -1] += tally @ np.concatenate([embedded, noticed, known[-1:]])
        noticed += np.maximum(decide @ known, 0)
        return np.asarray(head @ known)

    def select(self, rows: Array) -> None:
        self._recall.select(rows)
        if self._marks:
            self._marks.select(rows)
        self._read, self._known = self._read.take(rows, axis=1), self._known.take(rows, axis=1)
