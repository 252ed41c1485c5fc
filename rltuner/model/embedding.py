"""The sum of one row for each feature, a step at a time."""

from collections.abc import Mapping

import numpy as np

from rltuner.model import inputs
from rltuner.model.running_inputs import RunningInputs
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts

_CACHED_NUMBERS = 130_000  # features are looked up together, as far as their rows stay in the processor's cache
_WINDOW_CELLS = 512  # steps times kinds of context, whose planned features are added up at once


class _Tables:
    def __init__(self, tables: Mapping[str, Array], width: int) -> None:
        self.names, self._table = list(tables), np.concatenate([np.zeros((0, width), np.float32), *tables.values()])
        self._first_rows = np.cumsum([0, *map(len, tables.values())])[:-1, None]
        self._ones = np.ones(len(tables), dtype=np.float32)

    def added_to(self, embedded: Array, categories: Array) -> Array:
        """[cells, width], from [features, cells]. `embedded` may be one row for all."""
        rows = categories + self._first_rows
        together = max(1, _CACHED_NUMBERS // (rows.shape[1] * self._table.shape[1]))
        for first in range(0, len(rows), together):
            found = self._table.take(rows[first : first + together], axis=0)
            # The sum over the features, left to BLAS.
            total = self._ones[: len(found)] @ found.reshape(len(found), -1) if len(found) > 1 else found
            embedded = embedded + total.reshape(found.shape[1:])
        return embedded


class Embedding:
    def __init__(self, tables: Mapping[str, Array], contexts: Contexts, steps: int, heard: RunningInputs) -> None:
        """`tables` has each feature's rows. Those that the context decides are added up for many steps at once.

        Any that are neither planned nor `heard` come first, and are given to `at`.
        """
        self._width = width = next(iter(tables.values())).shape[1]
        self._inputs, self._window_steps = heard, range(0)
        self._heard = _Tables({name: table for name, table in tables.items() if name not in inputs.PLANNED}, width)
        self._heard_rows = heard.rows_of(name for name in self._heard.names if name in heard.names)
        categories = {
            name: np.array([inputs.planned(name, steps, kind) for kind in contexts.kinds])
            for name in tables
            if name in inputs.PLANNED
        }
        # Many stay as they are from the first step to the last, such as the style, or the chords where there are none.
        changing = [name for name, each in categories.items() if (each != each[:, :1]).any()]
        self._of_kind = np.zeros((len(contexts.kinds), width), dtype=np.float32)
        for name in (name for name in categories if name not in changing):
            self._of_kind += tables[name][categories[name][:, 0]]
        self._planned = _Tables({name: tables[name] for name in changing}, width)
        self._categories = np.reshape(
            [categories[name] for name in changing], (len(changing), len(contexts.kinds), steps)
        )

    def _move_window(self) -> None:
        step, kinds = self._inputs.step, np.flatnonzero(np.bincount(self._inputs.kind_of_row))
        self._window_steps = range(step, step + max(8, _WINDOW_CELLS // len(kinds)))
        self._column_of_kind = np.searchsorted(kinds, np.arange(self._categories.shape[1]))
        categories = self._categories[:, kinds, step : self._window_steps.stop].swapaxes(1, 2)
        _, steps, count = categories.shape
        constant = np.tile(self._of_kind[kinds], (steps, 1))
        added = self._planned.added_to(constant, categories.reshape(len(categories), steps * count))
        self._window = added.reshape(steps, count, self._width)

    def at(self, own: Array | None = None) -> Array:
        """[batch, width], for the coming step. `own` is [features, batch]."""
        heard = self._inputs
        if heard.step not in self._window_steps:
            self._move_window()
        embedded = self._window[heard.step - self._window_steps.start]
        if len(embedded) > 1:
            embedded = embedded.take(self._column_of_kind[heard.kind_of_row], axis=0)
        categories = heard.categories.take(self._heard_rows, axis=0)
        return self._heard.added_to(embedded, categories if own is None else np.concatenate([own, categories]))
