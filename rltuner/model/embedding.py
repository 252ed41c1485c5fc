"""The sum of one row for each feature, a step at a time."""

from collections.abc import Mapping

import numpy as np

from rltuner.model import inputs
from rltuner.music.arrays import Array, ByMelody
from rltuner.music.context import Contexts


class Embedding:
    def __init__(self, tables: Mapping[str, Array], contexts: Contexts, steps: int) -> None:
        """`tables` has each feature's rows. Those that the context decides are added up at once."""
        self._heard = {name: table for name, table in tables.items() if name not in inputs.PLANNED}
        width = next(iter(tables.values())).shape[1]
        self._planned = np.zeros((steps, len(contexts.kinds), width), dtype=np.float32)
        planned = {name: table for name, table in tables.items() if name in inputs.PLANNED}
        for column, kind in enumerate(contexts.kinds):  # one at a time, so that the sum stays in the cache
            rows = (table.take(inputs.planned(name, steps, kind), axis=0) for name, table in planned.items())
            self._planned[:, column] = sum(rows)

    def at(self, heard: inputs.RunningInputs, now: Mapping[str, ByMelody]) -> Array:
        """[batch, width], for the coming step, where the other features' categories are `now`."""
        embedded = self._planned[heard.step]
        if len(embedded) > 1:
            embedded = embedded[heard.kind_of_row]
        for number, (name, table) in enumerate(self._heard.items()):
            rows = table.take(now[name], axis=0)
            embedded = np.add(embedded, rows, out=embedded if number else rows)
        return embedded
