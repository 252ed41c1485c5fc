"""The Viterbi algorithm."""

from collections.abc import Iterable, Sequence

import numpy as np

from rltuner.music.arrays import Array


def best_path(fits: Array | Sequence[Array], moves: Iterable[Array]) -> Array:
    """The states with the highest total, from `fits` [places, states] and a [from, to] for each place but the first."""
    total, origins = fits[0], []
    for fit, move in zip(fits[1:], moves):
        reached = total[:, None] + move
        origins.append(reached.argmax(axis=0))
        total = np.maximum.reduce(reached) + fit
    path = [total.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])
