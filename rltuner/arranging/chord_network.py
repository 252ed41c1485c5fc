"""The network that hears which chords a melody implies.

It comes in two kinds, whose answers are averaged. One looks at the melody from each of the twelve roots with the same
weights, so what it learns of one chord holds for all. The other looks from the tonic alone, and learns each degree's
habits. Each block lets a half bar see its neighbours and the whole tune, and a root see those a fifth away.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from rltuner.arranging.slots import DEGREE_CHANNELS, SLOT_CHANNELS, heard
from rltuner.model.shipped import SHIPPED_DIRECTORY
from rltuner.model.softmax import log_softmax
from rltuner.model.tensors import read_tensors
from rltuner.music.arrays import Array, NamedArrays
from rltuner.music.tune import Tune

FILE = SHIPPED_DIRECTORY / "arranging" / "chords.safetensors"
FILE_KIND, FILE_FORMAT = "chord finder", 1
# The kinds of chord, by suffix, with their semitones above the root.
KINDS = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "6": (0, 4, 7, 9),
    "dim": (0, 3, 6),
    "m7b5": (0, 3, 6, 10),
}
REPERTOIRES = ("plain", "rich", "hymn", "dance")  # the first two are lead sheets, by their chords
REACHES = (1, 2, 1, 4)  # of each block, in slots
FROM_EACH_ROOT = (np.arange(12)[:, None] + np.arange(12)) % 12
NORM_EPSILON = 1e-3


class Logits(NamedTuple):
    chords: Array  # [slots, 12 roots, kinds]
    changes: Array  # [slots]: that the root differs from the slot before
    repertoires: Array


def shapes(width: int, from_each_root: bool) -> dict[str, tuple[int, int]]:
    """Of each layer's kernel, whose last row is its bias."""
    sizes = {"input": (12 * DEGREE_CHANNELS + SLOT_CHANNELS + len(REPERTOIRES), width)}
    views, chords = (7, len(KINDS)) if from_each_root else (4, 12 * len(KINDS))
    for block in range(len(REACHES)):
        sizes |= {f"gather.{block}": (views * width, width), f"scatter.{block}": (width, width)}
    sizes |= {"chords": (width, chords), "changes": (2 * width, 1), "repertoires": (width, len(REPERTOIRES))}
    return {name: (rows + 1, columns) for name, (rows, columns) in sizes.items()}


def forward(weights: NamedArrays, by_degree: Array, by_slot: Array, repertoire: Array) -> Logits:
    """`repertoire` is one-hot, or zeros if unknown."""

    def layer(name: str, *inputs: Array) -> Array:
        """As if the inputs were joined, but one that slots or roots share is multiplied only once."""
        outputs, row = weights[name][-1], 0
        for each in inputs:
            rows, row = slice(row, row + each.shape[-1]), row + each.shape[-1]
            outputs = outputs + (each.reshape(-1, each.shape[-1]) @ weights[name][rows]).reshape(*each.shape[:-1], -1)
        return outputs

    def normalised(values: Array) -> Array:
        return np.asarray(values / np.sqrt(np.vecdot(values, values)[..., None] / values.shape[-1] + NORM_EPSILON))

    count, roots = len(by_slot), 12 * len(KINDS) // weights["chords"].shape[1]
    hidden = layer(
        "input", by_degree[:, FROM_EACH_ROOT[:roots]].reshape(count, roots, -1), by_slot[:, None], repertoire
    )
    for block, reach in enumerate(REACHES):
        seen = normalised(hidden)
        padded = np.zeros((count + 2 * reach, *seen.shape[1:]), dtype=np.float32)
        padded[reach:-reach] = seen
        others = [seen.take(FROM_EACH_ROOT[-up], axis=1) for up in (5, 7) if roots > 1]
        others += [np.full((1, roots), 1 / roots, dtype=np.float32) @ seen] if roots > 1 else []
        views = (seen, padded[:count], padded[2 * reach :], *others, np.add.reduce(seen, keepdims=True) / count)
        hidden = hidden + layer(f"scatter.{block}", np.maximum(layer(f"gather.{block}", *views), 0))
    hidden = normalised(hidden)
    return Logits(
        layer("chords", hidden).reshape(count, 12, len(KINDS)),
        layer("changes", hidden.mean(axis=1), hidden.max(axis=1))[:, 0],
        layer("repertoires", hidden.mean(axis=(0, 1))),
    )


class Implied(NamedTuple):
    """Probabilities, in the shapes of `Logits`."""

    chords: Array
    changes: Array
    repertoires: Array


@dataclass(frozen=True, eq=False)
class ChordModel:
    members: list[NamedArrays]  # networks whose answers are averaged
    # [repertoires, major or minor, 12, 12]: where the root goes when it changes, in log-probabilities.
    root_moves: Array

    def implied(self, tune: Tune, repertoire: str | None, members: int | None = None) -> Implied:
        by_degree, by_slot = heard(tune)
        told = np.array([name == repertoire for name in REPERTOIRES], dtype=np.float32)
        outputs = [forward(weights, by_degree, by_slot, told) for weights in self.members[:members]]
        chords, changes, repertoires = (np.stack(each) for each in zip(*outputs))
        return Implied(
            np.exp(log_softmax(chords.reshape(*changes.shape, -1), -1)).mean(axis=0).reshape(chords.shape[1:]),
            0.5 + 0.5 * np.tanh(changes / 2).mean(axis=0),
            np.exp(log_softmax(repertoires, -1)).mean(axis=0),
        )


@cache
def shipped_chord_model() -> ChordModel:
    _, stored = read_tensors(FILE, FILE_KIND, FILE_FORMAT)
    return ChordModel(members_in(stored), stored["root_moves"])


def members_in(stored: NamedArrays) -> list[NamedArrays]:
    numbers = range(sum(name.endswith("/input") for name in stored))
    return [{name: stored[f"{number}/{name}"].astype(np.float32) for name in shapes(0, True)} for number in numbers]
