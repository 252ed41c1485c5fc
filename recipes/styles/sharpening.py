"""Making a fitted network bolder.

Fitting for a few epochs leaves it half-hearted about its new inputs: a part that is planned high comes out only a
little higher, and one style can drift into another. So what it has learned of them is amplified.
"""

from typing import NamedTuple

import numpy as np

from rltuner.model.character import RANKS
from rltuner.model.habits import habits_of
from rltuner.model.inputs import offsets
from rltuner.model.network import Network
from rltuner.music.events import EVENT_COUNT
from rltuner.music.styles import STYLE_NUMBERS


class Sharpening(NamedTuple):
    logits: float  # a factor, which is one over a temperature
    styles: tuple[float, ...]  # for each, the share of its difference from the others that is added again
    character: float  # the same, of each trait's linear trend
    bonuses: dict[str, float]  # in nats, by pointer


def sharpened(network: Network, styles: tuple[str, ...], by: Sharpening) -> Network:
    result, rows = Network.from_flat(network.layout, network.flat()), offsets(network.layout.features)
    embedding = result.weights["embedding"]
    own = [rows["style"] + STYLE_NUMBERS[style] for style in styles]
    embedding[own] += np.array(by.styles)[:, None] * (embedding[own] - embedding[own].mean(axis=0))
    counts = np.sum([habits_of(style).rank_counts for style in styles], axis=0).reshape(2, len(RANKS), -1).sum(axis=0)
    for (trait, ranks), seen in zip(RANKS.items(), counts):
        table, weights = embedding[rows[f"part_{trait}"] + 1 :][:ranks], seen[1 : ranks + 1]
        centred = np.arange(ranks) - np.average(np.arange(ranks), weights=weights)
        table += by.character * np.outer(centred, (weights * centred) @ table / (weights @ centred**2))
    for pointer, bonus in by.bonuses.items():
        result.weights["head.bias"][EVENT_COUNT + network.layout.pointers.index(pointer)] += bonus
    for name in ("head.kernel", "head.bias"):
        result.weights[name] *= by.logits
    return result
