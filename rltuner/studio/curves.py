"""A series of figures, as few enough points to draw."""

import math

import numpy as np

from rltuner.music.arrays import Array

_MOST_POINTS = 120
# What shows best how a run does what it is taught, with the sign that makes it rise. The net reward leaves out a taste
# and examples, so it falls while those are learned.
TAUGHT = {"taste": 1, "unlikeness": -1, "net_reward": 1, "rewards": 1}


def thinned(steps: Array, values: Array) -> list[list[float]]:
    parts = np.array_split(np.arange(len(values)), min(len(values), _MOST_POINTS)) if len(values) else []
    means = [[float(steps[part].mean()), float(values[part].mean())] for part in parts]
    return [point for point in means if math.isfinite(point[1])]
