"""The network that hears which chords a melody implies.

It comes in two kinds, whose answers are averaged. One looks at the melody from each of the twelve roots with the same
weights, so what it learns of one chord holds for all. The other looks from the tonic alone, and learns each degree's
habits. Each block lets a half bar see its neighbours and the whole tune, and a root see those a fifth away.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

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
_REACHES = (1, 2, 1, 4)  # of each block, in slots
_FROM_EACH_ROOT = (np.arange(12)[:, None] + np.arange(12)) % 12


class Logits(NamedTuple):
    chords: Any  # [slots, 12 roots, kinds]
    changes: Any  # [slots]: that the root differs from the slot before
    repertoires: Any


def shapes(width: int, from_each_root: bool) -> dict[str, tuple[int, int]]:
    """Of each layer's kernel, whose last row is its bias."""
    sizes = {"input": (12 * DEGREE_CHANNELS + SLOT_CHANNELS + len(REPERTOIRES), width)}
    views, chords = (7, len(KINDS)) if from_each_root else (4, 12 * len(KINDS))
    for block in range(len(_REACHES)):
        sizes |= {f"gather.{block}": (views * width, width), f"scatter.{block}": (width, width)}
    sizes |= {"chords": (width, chords), "changes": (2 * width, 1), "repertoires": (width, len(REPERTOIRES))}
    return {name: (rows + 1, columns) for name, (rows, columns) in sizes.items()}


def forward(
    weights: Mapping[str, Any],
    by_degree: Any,
    by_slot: Any,
    repertoire: Any,
    is_used: Any,
    xp: Any = np,
    dropped: Any = lambda values: values,
) -> Logits:
    """`repertoire` is one-hot, or zeros if unknown. Training passes its own array library, padding and dropout."""

    def layer(name: str, *inputs: Any) -> Any:
        """As if the inputs were joined, but one that slots or roots share is multiplied only once."""
        outputs, row = weights[name][-1], 0
        for each in inputs:
            rows, row = slice(row, row + each.shape[-1]), row + each.shape[-1]
            outputs = outputs + (each.reshape(-1, each.shape[-1]) @ weights[name][rows]).reshape(*each.shape[:-1], -1)
        return outputs

    def normalised(values: Any) -> Any:
        return values / xp.sqrt((values**2).mean(axis=-1, keepdims=True) + 1e-3) * is_used[:, None, None]

    def whole_tune(values: Any) -> Any:
        return values.sum(axis=0, keepdims=True) / is_used.sum()

    count, roots = len(by_slot), 12 * len(KINDS) // weights["chords"].shape[1]
    hidden = layer(
        "input", by_degree[:, _FROM_EACH_ROOT[:roots]].reshape(count, roots, -1), by_slot[:, None], repertoire
    )
    for block, reach in enumerate(_REACHES):
        seen = dropped(normalised(hidden))
        padded = xp.pad(seen, ((reach, reach), (0, 0), (0, 0)))
        others = [xp.roll(seen, 5, 1), xp.roll(seen, 7, 1), seen.mean(axis=1, keepdims=True)] if roots > 1 else []
        views = (seen, padded[:count], padded[2 * reach :], *others, whole_tune(seen))
        hidden = hidden + layer(f"scatter.{block}", xp.maximum(layer(f"gather.{block}", *views), 0))
    hidden = normalised(hidden)
    return Logits(
        layer("chords", hidden).reshape(count, 12, len(KINDS)),
        layer("changes", hidden.mean(axis=1), hidden.max(axis=1))[:, 0],
        layer("repertoires", whole_tune(hidden).mean(axis=1))[0],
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
        is_used = np.ones(len(by_slot), dtype=np.float32)
        outputs = [forward(weights, by_degree, by_slot, told, is_used) for weights in self.members[:members]]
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
