"""The sum of one row for each feature, a step at a time."""

from collections.abc import Mapping

import numpy as np

from rltuner.model import inputs
from rltuner.music.arrays import Array, ByMelody
from rltuner.music.context import Contexts

_CACHED_NUMBERS = 100_000  # features are looked up together, as far as their rows stay in the processor's cache
_WINDOW_CELLS = 512  # steps times kinds of context, whose planned features are added up at once


class _Tables:
    def __init__(self, tables: Mapping[str, Array], width: int) -> None:
        self.names, self._table = list(tables), np.concatenate([np.zeros((0, width), np.float32), *tables.values()])
        self._first_rows = np.cumsum([0, *map(len, tables.values())])[:-1, None]

    def added_to(self, embedded: Array, categories: Array, is_hurried: bool = True) -> Array:
        """[cells, width], from [features, cells]. `embedded` may be one row for all.

        Unless it `is_hurried`, features are added one by one, so that the rounding does not depend on the cells.
        """
        rows = categories + self._first_rows
        together = max(1, _CACHED_NUMBERS // (rows.shape[1] * self._table.shape[1])) if is_hurried else 1
        for first in range(0, len(rows), together):
            found = self._table.take(rows[first : first + together], axis=0)
            found[0] += embedded
            embedded = found.sum(axis=0) if len(found) > 1 else found[0]
        return embedded


class Embedding:
    def __init__(self, tables: Mapping[str, Array], contexts: Contexts, steps: int) -> None:
        """`tables` has each feature's rows. Those that the context decides are added up for many steps at once."""
        self._width = width = next(iter(tables.values())).shape[1]
        self._heard = _Tables({name: table for name, table in tables.items() if name not in inputs.PLANNED}, width)
        self._planned = _Tables({name: table for name, table in tables.items() if name in inputs.PLANNED}, width)
        categories = [[inputs.planned(name, steps, kind) for kind in contexts.kinds] for name in self._planned.names]
        self._categories = np.reshape(categories, (len(categories), len(contexts.kinds), steps)).astype(np.int16)
        self._window_steps = range(0)

    def _move_window(self, heard: inputs.RunningInputs) -> None:
        kinds = np.unique(heard.kind_of_row)
        self._window_steps = range(heard.step, heard.step + max(8, _WINDOW_CELLS // len(kinds)))
        self._column_of_kind = np.searchsorted(kinds, np.arange(self._categories.shape[1]))
        categories = self._categories[:, kinds, heard.step : self._window_steps.stop].swapaxes(1, 2)
        _, steps, count = categories.shape
        nothing = np.zeros((steps * count, self._width), dtype=np.float32)
        added = self._planned.added_to(nothing, categories.reshape(len(categories), steps * count), is_hurried=False)
        self._window = added.reshape(steps, count, self._width)

    def at(self, heard: inputs.RunningInputs, now: Mapping[str, ByMelody]) -> Array:
        """[batch, width], for the coming step, where the other features' categories are `now`."""
        if heard.step not in self._window_steps:
            self._move_window(heard)
        embedded = self._window[heard.step - self._window_steps.start]
        if len(embedded) > 1:
            embedded = embedded[self._column_of_kind[heard.kind_of_row]]
        return self._heard.added_to(embedded, np.array([now[name] for name in self._heard.names]))
