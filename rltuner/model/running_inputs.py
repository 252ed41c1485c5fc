"""The features that depend on what was played, kept up one step at a time. They equal `inputs.whole_inputs`."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from rltuner.model import inputs, note_inputs, voice_inputs
from rltuner.model.derived import Lookup
from rltuner.music.arrays import Array, ByMelody
from rltuner.music.context import Context, Contexts
from rltuner.music.events import FIRST_PITCH

# The rows of these two come first, since other features look back to what they were.
_REMEMBERED = ("event", "last_pitch")


def _cells_looked_back_to(names: Sequence[str], steps: int, kinds: Sequence[Context]) -> Array:
    """[steps, names, kinds]: rows of `RunningInputs._past`; its last where there is no such step."""
    cells = np.empty((steps, len(names), len(kinds)), dtype=np.int32)
    for (row, name), (column, kind) in itertools.product(enumerate(names), enumerate(kinds)):
        sources = inputs.sources_of(name, steps, kind)
        # A step's event is known as `event` one step later.
        cells[:, row, column] = np.where(sources < 0, -1, 2 * sources + (1 if inputs.needs_of(name) else 2))
    return cells


class RunningInputs:
    """`categories` is [features, batch], for the coming `step`. Each event changes it in place."""

    def __init__(self, features: tuple[str, ...], contexts: Contexts, steps: int) -> None:
        self.step, self.kind_of_row, kinds = 0, contexts.kind_of_row, contexts.kinds
        wanted = inputs.with_needs(features)
        derived = {name: inputs.DERIVED[name] for name in wanted if name in inputs.DERIVED}
        planned = [name for name in inputs.with_needs(tuple(derived)) if name in inputs.PLANNED]
        counted = {name: each for name, each in note_inputs.AFTER_AN_EVENT.items() if name in wanted}
        counted |= {need: note_inputs.AFTER_AN_EVENT[need] for each in counted.values() for need in each.needs[1:]}
        heard = (name for name in wanted if name not in inputs.PLANNED)
        self.names = tuple(dict.fromkeys((*_REMEMBERED, *heard, *counted, *planned)))
        self.categories = np.zeros((len(self.names), len(contexts)), dtype=np.intp)
        rows = {name: row for row, name in enumerate(self.names)}
        self._counted, self._derived = (Lookup(each, rows, inputs.SIZES) for each in (counted, derived))

        echoes = {name: watched for name, watched in inputs.ECHOES.items() if name in wanted}
        self._echoes = [
            (rows[name], self.rows_of(watched), 2 ** np.arange(len(watched))) for name, watched in echoes.items()
        ]
        looking = [name for name in wanted if inputs.looks_back(name) and name != "event"]
        self._looking_rows = self.rows_of(looking)
        self._looked_back_to = _cells_looked_back_to(looking, steps + 1, kinds)
        self._past = np.zeros((2 * (steps + 2), len(contexts)), dtype=np.int8)  # _REMEMBERED, before each step

        self._planned_rows = self.rows_of(planned)
        self._planned = np.zeros((steps + 1, len(planned), len(kinds)), dtype=np.int8)
        for (row, name), (column, kind) in itertools.product(enumerate(planned), enumerate(kinds)):
            self._planned[:steps, row, column] = inputs.planned(name, steps, kind)
        relative = [name for name in wanted if name in voice_inputs.RELATIVE]
        self._relative_rows = self.rows_of(relative)
        self._relative = np.array([[voice_inputs.relative(name, kind) for kind in kinds] for name in relative])
        sung = [name for name in note_inputs.SYLLABLES if name in wanted and any(kind.syllables for kind in kinds)]
        self._sung_rows, self._notes = self.rows_of(sung), np.zeros(len(contexts), dtype=np.intp)
        self._sung = np.array([[note_inputs.syllable_table(kind, steps)[name] for kind in kinds] for name in sung])

        if contexts.primers is not None:
            self.categories[0] = contexts.primers + 1
        self._derive()

    def rows_of(self, names: Iterable[str]) -> Array:
        return np.array([self.names.index(name) for name in names], dtype=np.intp)

    @property
    def last_pitch(self) -> ByMelody:
        return self.categories[1]

    @property
    def event(self) -> ByMelody:
        return self.categories[0]

    def hear(self, events: ByMelody) -> None:
        categories, played = self.categories, events + 1
        for row, watched, bits in self._echoes:
            categories[row] = bits @ (categories.take(watched, axis=0) == played)
        categories[0] = played
        self._counted.fill(categories)
        self.step += 1
        if len(self._sung_rows):
            self._notes += events >= FIRST_PITCH
        if len(self._looking_rows):
            self._past[2 * self.step : 2 * self.step + 2] = categories[:2]
            cells = self._looked_back_to[self.step]
            if cells.shape[1] == 1:
                categories[self._looking_rows] = self._past.take(cells[:, 0], axis=0)
            else:
                categories[self._looking_rows] = self._past[
                    cells.take(self.kind_of_row, axis=1), np.arange(len(events))
                ]
        self._derive()

    def _derive(self) -> None:
        categories, kinds = self.categories, self.kind_of_row
        if len(self._sung_rows):
            categories[self._sung_rows] = self._sung[:, kinds, self._notes]
        if len(self._relative_rows):
            categories[self._relative_rows] = self._relative[:, kinds, self.step, self.last_pitch]
        if len(self._planned_rows):
            categories[self._planned_rows] = self._planned[self.step].take(kinds, axis=1)
        self._derived.fill(categories)

    def select(self, rows: Array) -> None:
        self.categories, self._past = self.categories.take(rows, axis=1), self._past.take(rows, axis=1)
        self.kind_of_row, self._notes = self.kind_of_row[rows], self._notes[rows]
