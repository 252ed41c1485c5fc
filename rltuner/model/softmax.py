"""Log-probabilities from logits. SciPy has this too, but takes longer to import than a melody takes to compose."""

import numpy as np

from rltuner.music.arrays import Array


def log_softmax(logits: Array, axis: int = 0) -> Array:
    shifted = logits - np.maximum.reduce(logits, axis, keepdims=True)
    shifted -= np.log(np.add.reduce(np.exp(shifted), axis, keepdims=True))
    return shifted
