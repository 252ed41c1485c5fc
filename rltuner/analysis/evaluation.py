"""`evaluate`: a model beside its prior."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rltuner.analysis.measuring import LABELS, RULE_PREFIX, Figure, Measured, collapse_warnings, measure
from rltuner.analysis.realism import RealTunes
from rltuner.analysis.tables import Table, figure_label, realism_tables, shown
from rltuner.composing.objective import Objective, objective_of
from rltuner.composing.order import place_order
from rltuner.corpus.collection import read_corpus
from rltuner.display import web
from rltuner.files import PathLike
from rltuner.loading import load
from rltuner.model.model import Model
from rltuner.progress import Progress, printable
from rltuner.rules.ruleset import Rules
from rltuner.rules.targets import MOST_WEIGHT, Target
from rltuner.settings.composing import DEFAULT_MODEL, EvaluationRequest, Request
from rltuner.settings.declare import checked

_CONFLICT_WEIGHT = MOST_WEIGHT / 2


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Figures over plain samples, by name. Each has a `value`, and the `low` and `high` of its 95% interval."""

    name: str
    count: int
    model: dict[str, Figure]
    prior: dict[str, Figure]
    targets: list[dict[str, Any]]
    warnings: list[str]
    against: dict[str, Any] | None = None
    _context: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        def plain(figures: dict[str, Figure]) -> dict[str, Any]:
            return {
                name: {key: None if math.isnan(x) else x for key, x in figure._asdict().items()}
                for name, figure in figures.items()
            }

        parts = {name: getattr(self, name) for name in ("targets", "warnings", "against")}
        return {
            "name": self.name,
            "count": self.count,
            **self._context,
            "model": plain(self.model),
            "prior": plain(self.prior),
            **parts,
        }

    @classmethod
    def _from_json(cls, stored: dict[str, Any]) -> "Evaluation":
        def figures(side: str) -> dict[str, Figure]:
            return {
                name: Figure(*(math.nan if x is None else x for x in each.values()))
                for name, each in stored[side].items()
            }

        own = {name: stored[name] for name in ("name", "count", "targets", "warnings", "against")}
        context = {name: value for name, value in stored.items() if name not in (*own, "model", "prior")}
        return cls(**own, model=figures("model"), prior=figures("prior"), _context=context)

    def _tables(self) -> list[Table]:
        columns = (
            {"Before (prior)": self.prior, "After (tuned)": self.model}
            if self.prior is not self.model
            else {self.name: self.model}
        )
        names = [*LABELS, *(name for name in self.model if name.startswith(RULE_PREFIX))]
        rows = [[figure_label(name), *(shown(name, column[name]) for column in columns.values())] for name in names]
        tables = [Table([f"{self.count:,} plain samples, 95% intervals", *columns], rows)]
        if self.targets:
            rows = [
                [row["name"], row["wanted"], row["shown"], f"{row['weight']:z.2f}", "met" if row["met"] else "MISSED"]
                for row in self.targets
            ]
            tables.append(Table(["Target", "Wanted", "Measured", "Weight", ""], rows))
        return tables + (realism_tables(self.against) if self.against else [])

    def __repr__(self) -> str:
        return "\n\n".join(
            [*(table.text() for table in self._tables()), *(f"Warning: {printable(text)}" for text in self.warnings)]
        )

    def _repr_html_(self) -> str:
        warnings = (web.tag("p", f"Warning: {text}", class_="warning") for text in self.warnings)
        return str(web.join(*warnings, *(web.table(*table) for table in self._tables())))


def evaluate(
    model: Model | PathLike = DEFAULT_MODEL,
    *,
    preset: Rules | PathLike | None = None,
    against: PathLike | None = None,
    progress: bool = False,
    **request: Any,
) -> Evaluation:
    """Measure a model and its prior on plain samples. Options: `count`, `seed`, `key`, `meter`, `bars`."""
    loaded = load(model)
    return evaluation_of(loaded, objective_of(loaded, preset), against, progress, **request)


def evaluation_of(
    model: Model, objective: Objective, against: PathLike | None = None, progress: bool = False, **request: Any
) -> Evaluation:
    asked = EvaluationRequest(**checked(EvaluationRequest, request))
    frame = place_order(model, Request(key=asked.key, meter=asked.meter, bars=asked.bars), None).frame
    objective = objective.for_frame(frame)
    real = None if against is None else RealTunes.of(read_corpus([against]).entries, frame)
    subjects = {"model": model} | ({"prior": model.prior} if model._prior else {})
    found: dict[str, Measured] = {}
    with Progress("Evaluating", asked.count * len(subjects), progress) as bar:
        for role, subject in subjects.items():
            found[role] = measure(
                subject,
                frame,
                objective,
                asked.count,
                asked.seed,
                lambda done: bar.update(done + asked.count * len(found)),
            )
    after, before = found["model"].figures, found.get("prior", found["model"]).figures
    weights = model._info.get("target_weights", {})
    targets = [
        _target_row(target, after[name].value, weights.get(name, 0.0))
        for name, target in objective.rules._preset.targets.items()
    ]
    warnings = collapse_warnings(
        *({name: figure.value for name, figure in figures.items()} for figures in (before, after))
    )
    realism = real.compare({role: each.events for role, each in found.items()}) if real else None
    context = {
        "seed": asked.seed,
        "preset": objective.rules._preset.name,
        "c": objective.c,
        "key": str(frame.key),
        "meter": str(frame.meter),
        "bars": frame.bars,
    }
    return Evaluation(
        model.name, asked.count, after, before, targets, warnings + _target_warnings(targets), realism, context
    )


def _target_row(target: Target, rate: float, weight: float) -> dict[str, Any]:
    measured = {"value": None, "shown": "n/a"} if np.isnan(rate) else {"value": rate, "shown": target.shown(rate)}
    return {
        "name": target.name,
        **target.to_json(),
        "wanted": str(target),
        **measured,
        "met": target.met_by(rate),
        "weight": weight,
    }


def _target_warnings(targets: list[dict[str, Any]]) -> list[str]:
    missed = [row for row in targets if not row["met"]]
    if not missed:
        return []
    described = ", ".join(f"{row['name']} ({row['shown']}, wanted {row['wanted']})" for row in missed)
    # A weight grows for as long as its target is missed, so large ones mark the targets that pull against each other.
    pulling = [row["name"] for row in targets if abs(row["weight"]) >= _CONFLICT_WEIGHT]
    if not any(row["name"] in pulling for row in missed):
        return [f"targets missed: {described}; train longer, or give them a margin"]
    if len(pulling) == 1:
        return [
            f"targets missed: {described}; {pulling[0]} is out of reach or in conflict with the rules, so loosen it"
        ]
    return [
        f"targets missed: {described}; {' and '.join(pulling)} conflict, as their weights keep rising, so loosen one"
    ]
