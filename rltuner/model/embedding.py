"""The sum of one row for each feature, a step at a time."""

from collections.abc import Mapping

import numpy as np

from rltuner.model import inputs
from rltuner.music.arrays import Array, ByMelody
from rltuner.music.context import Contexts

_CACHED_NUMBERS = 100_000  # features are looked up together, as far as their rows stay in the processor's cache


class Embedding:
    def __init__(self, tables: Mapping[str, Array], contexts: Contexts, steps: int) -> None:
        """`tables` has each feature's rows. Those that the context decides are added up at once."""
        heard = {name: table for name, table in tables.items() if name not in inputs.PLANNED}
        self._names, self._table = list(heard), np.concatenate(list(heard.values()))
        self._first_rows = np.cumsum([0, *map(len, heard.values())])[:-1, None]
        self._planned = np.zeros((steps, len(contexts.kinds), self._table.shape[1]), dtype=np.float32)
        planned = {name: table for name, table in tables.items() if name in inputs.PLANNED}
        for column, kind in enumerate(contexts.kinds):
            rows = (table.take(inputs.planned(name, steps, kind), axis=0) for name, table in planned.items())
            self._planned[:, column] = sum(rows)

    def at(self, heard: inputs.RunningInputs, now: Mapping[str, ByMelody]) -> Array:
        """[batch, width], for the coming step, where the other features' categories are `now`."""
        embedded = self._planned[heard.step]
        if len(embedded) > 1:
            embedded = embedded[heard.kind_of_row]
        rows = np.array([now[name] for name in self._names]) + self._first_rows
        together = max(1, _CACHED_NUMBERS // (rows.shape[1] * self._table.shape[1]))
        for first in range(0, len(rows), together):
            found = self._table.take(rows[first : first + together], axis=0)
            found[0] += embedded
            embedded = found.sum(axis=0) if len(found) > 1 else found[0]
        return embedded
