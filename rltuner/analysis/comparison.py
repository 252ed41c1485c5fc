"""Several evaluations side by side."""

import math
from dataclasses import dataclass
from typing import Any

from rltuner.analysis.evaluation import Evaluation, figures_of
from rltuner.analysis.measuring import NOT_AVAILABLE, Figure
from rltuner.analysis.tables import Table, figure_label, in_order, shown
from rltuner.display import web
from rltuner.errors import optional_import

_CONDITIONS = ("preset", "c", "style", "key", "meter", "bars")


@dataclass(frozen=True, repr=False)
class Comparison:
    """Evaluations side by side. Of two, the `difference` is the second less the first."""

    evaluations: tuple[Evaluation, ...]

    @property
    def names(self) -> list[str]:
        """The evaluations' names, numbered where two are the same."""
        names = [each.name for each in self.evaluations]
        return names if len(set(names)) == len(names) else [f"{at}. {name}" for at, name in enumerate(names, 1)]

    @property
    def difference(self) -> dict[str, Figure]:
        """The last evaluation's figures less the first's, with 95% intervals that take the two as independent."""
        first, last = figures_of(self.evaluations[0]), figures_of(self.evaluations[-1])
        differences = {}
        for name in (name for name in first if name in last):
            one, other = first[name], last[name]
            value = other.value - one.value
            below = math.hypot(other.value - other.low, one.high - one.value)
            above = math.hypot(other.high - other.value, one.value - one.low)
            differences[name] = Figure(value, value - below, value + above)
        return differences

    @property
    def warnings(self) -> list[str]:
        """Where they were not measured alike."""
        differing = [name for name in _CONDITIONS if len({getattr(each, name) for each in self.evaluations}) > 1]
        return [f"they differ in {', '.join(differing)}, so not every figure compares"] * bool(differing)

    def to_dataframe(self) -> Any:
        """A row for each figure, and a column of values for each evaluation. Two also have their `difference`."""
        columns = {
            name: {key: each.value for key, each in figures.items()} for name, figures in self._columns().items()
        }
        if len(self.evaluations) == 2:
            for place, suffix in ((1, "low"), (2, "high")):
                columns[f"difference_{suffix}"] = {name: figure[place] for name, figure in self.difference.items()}
        return optional_import("pandas", "notebook").DataFrame(columns).rename_axis("figure")

    def _columns(self) -> dict[str, dict[str, Figure]]:
        columns = dict(zip(self.names, map(figures_of, self.evaluations)))
        return columns | ({"difference": self.difference} if len(self.evaluations) == 2 else {})

    def _table(self) -> Table:
        columns = self._columns()
        rows = [
            [figure_label(name), *(shown(name, each.get(name, NOT_AVAILABLE)) for each in columns.values())]
            for name in in_order(name for figures in columns.values() for name in figures)
        ]
        return Table(["95% intervals", *columns], rows)

    def __repr__(self) -> str:
        return "\n\n".join([self._table().text(), *(f"Warning: {text}" for text in self.warnings)])

    def _repr_html_(self) -> str:
        warnings = (web.tag("p", f"Warning: {text}", class_="warning") for text in self.warnings)
        return str(web.join(*warnings, web.table(*self._table())))
