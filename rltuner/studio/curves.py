"""A series of figures, as few enough points to draw."""

import math

import numpy as np

from rltuner.music.arrays import Array

_MOST_POINTS = 120


def thinned(steps: Array, values: Array) -> list[list[float]]:
    parts = np.array_split(np.arange(len(values)), min(len(values), _MOST_POINTS)) if len(values) else []
    means = [[float(steps[part].mean()), float(values[part].mean())] for part in parts]
    return [point for point in means if math.isfinite(point[1])]
