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
        for name, table in tables.items():
            if name in inputs.PLANNED:
                self._planned += table[np.stack([inputs.planned(name, steps, kind) for kind in contexts.kinds], axis=1)]

    def at(self, heard: inputs.RunningInputs, now: Mapping[str, ByMelody]) -> Array:
        """[batch, width], for the coming step, where the other features' categories are `now`."""
        embedded = self._planned[heard.step]
        if len(embedded) > 1:
            embedded = embedded[heard.kind_of_row]
        for name, table in self._heard.items():
            embedded = embedded + table.take(now[name], axis=0)
        return embedded
