"""A feature that follows from a few others."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from rltuner.music.arrays import Array

_LARGEST_TABLE = 500_000


class Derived(NamedTuple):
    size: int
    needs: tuple[str, ...]  # none of them derived
    value: Callable[..., Array]  # of their categories, element by element


@cache
def _table(value: Callable[..., Array], sizes: tuple[int, ...]) -> Array:
    return np.broadcast_to(value(*np.indices(sizes, np.int8, sparse=True)), sizes).astype(np.int8).ravel()


class Lookup:
    """Works out many features in one table lookup. For a small batch, NumPy's time goes by the number of calls."""

    def __init__(self, features: Mapping[str, Derived], rows: Mapping[str, int], sizes: Mapping[str, int]) -> None:
        """`rows` says where each feature is in an array of categories."""
        shapes = {name: tuple(sizes[need] for need in each.needs) for name, each in features.items()}
        small = [name for name in features if math.prod(shapes[name]) <= _LARGEST_TABLE]
        self._large = [
            (rows[name], each.value, np.array([rows[need] for need in each.needs]))
            for name, each in features.items()
            if name not in small
        ]
        keys = [(features[name].value, shapes[name]) for name in small]
        tables = {key: _table(*key) for key in keys}
        firsts = dict(zip(tables, np.cumsum([0, *map(len, tables.values())])))
        self._table = np.concatenate([np.zeros(0, np.int8), *tables.values()])
        self._firsts = np.array([firsts[key] for key in keys], dtype=np.intp)[:, None]
        self._rows = np.array([rows[name] for name in small], dtype=np.intp)
        most = max((len(shapes[name]) for name in small), default=0)
        self._needs, self._strides = np.zeros((2, most, len(small)), dtype=np.intp)
        for column, name in enumerate(small):
            for place, need in enumerate(features[name].needs):
                self._needs[place, column] = rows[need]
                self._strides[place, column] = math.prod(shapes[name][place + 1 :])

    def fill(self, categories: Array) -> None:
        """Writes their rows of `categories` [features, batch]."""
        for row, value, needs in self._large:
            categories[row] = value(*categories.take(needs, axis=0))
        if len(self._rows):
            cells = np.add.reduce(categories.take(self._needs, axis=0) * self._strides[..., None])
            categories[self._rows] = self._table.take(cells + self._firsts)
