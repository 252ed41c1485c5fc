"""A network's weights as one vector, which is how they are trained, and by name."""

import math
from collections.abc import Mapping

import numpy as np

from rltuner.music.arrays import FlatWeights, NamedArrays


def unflattened(flat: FlatWeights, shapes: Mapping[str, tuple[int, ...]]) -> NamedArrays:
    pieces = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1])
    return {name: piece.reshape(shape) for (name, shape), piece in zip(shapes.items(), pieces)}
