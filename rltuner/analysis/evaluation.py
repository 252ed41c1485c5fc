"""A model beside its prior."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.analysis.measuring import LABELS, RULE_PREFIX, Figure, Measured, collapse_warnings, measure
from rltuner.analysis.realism import RealTunes
from rltuner.analysis.tables import Table, figure_label, realism_tables, shown
from rltuner.composing.spec import spec_for
from rltuner.corpus.collection import read_corpus
from rltuner.display import web
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.model.note_rnn import NoteRNN
from rltuner.progress import Progress, printable
from rltuner.rewards.metric import Metric
from rltuner.rewards.targets import MOST_WEIGHT, Target
from rltuner.settings.composing import EvaluationRequest, Request
from rltuner.settings.declare import checked

_CONDITIONS = ("seed", "preset", "c", "temperature", "key", "meter", "bars")
_MOST_EVENTS = 512_000_000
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
    against: dict[str, Any] | None
    seed: int
    preset: str
    c: float
    key: str
    meter: str
    bars: int
    temperature: float = 1.0

    def to_json(self) -> dict[str, Any]:
        def plain(figures: dict[str, Figure]) -> dict[str, Any]:
            return {
                name: {key: None if math.isnan(x) else x for key, x in figure._asdict().items()}
                for name, figure in figures.items()
            }

        conditions = {name: getattr(self, name) for name in ("name", "count", *_CONDITIONS)}
        findings = {name: getattr(self, name) for name in ("targets", "warnings", "against")}
        return conditions | {"model": plain(self.model), "prior": plain(self.prior)} | findings

    def __repr__(self) -> str:
        warnings = (f"Warning: {printable(text)}" for text in self.warnings)
        return "\n\n".join([*(table.text() for table in tables_of(self)), *warnings])

    def _repr_html_(self) -> str:
        warnings = (web.tag("p", f"Warning: {text}", class_="warning") for text in self.warnings)
        return str(web.join(*warnings, *(web.table(*table) for table in tables_of(self))))


def evaluation_from_json(stored: dict[str, Any]) -> Evaluation:
    def figures(side: str) -> dict[str, Figure]:
        return {
            name: Figure(*(math.nan if x is None else x for x in each.values())) for name, each in stored[side].items()
        }

    sides: dict[str, Any] = {"model": figures("model"), "prior": figures("prior")}
    return Evaluation(**stored | sides)


def tables_of(evaluation: Evaluation) -> list[Table]:
    model, prior = evaluation.model, evaluation.prior
    columns = {evaluation.name: model} if prior is model else {"Before (prior)": prior, "After (tuned)": model}
    if evaluation.temperature != 1:
        columns = {"Prior": prior, f"{evaluation.name} at temperature {evaluation.temperature:g}": model}
    names = [*(name for name in LABELS if name in model), *(name for name in model if name.startswith(RULE_PREFIX))]
    rows = [[figure_label(name), *(shown(name, column[name]) for column in columns.values())] for name in names]
    tables = [Table([f"{evaluation.count:,} plain samples, c = {evaluation.c:g}, 95% intervals", *columns], rows)]
    if evaluation.targets:
        rows = [
            [row["name"], row["wanted"], row["shown"], f"{row['weight']:z.2f}", "met" if row["met"] else "MISSED"]
            for row in evaluation.targets
        ]
        tables.append(Table(["Target", "Wanted", "Measured", "Weight", ""], rows))
    return tables + (realism_tables(evaluation.against) if evaluation.against else [])


def evaluation_of(
    model: NoteRNN, metric: Metric, against: PathLike | None = None, progress: bool = False, **request: Any
) -> Evaluation:
    asked = EvaluationRequest(**checked(EvaluationRequest, request))
    if model.frame.voice:
        frame = model.frame.changed(asked.key, asked.meter, asked.bars)
    else:
        frame = spec_for(model, Request(key=asked.key, meter=asked.meter, bars=asked.bars), None).frame
    if asked.count * frame.steps > _MOST_EVENTS:
        raise InputError(
            f"{asked.count:,} melodies of {frame.steps} steps are over {_MOST_EVENTS:,} events; ask for fewer"
        )
    metric = Metric(metric.rules.for_frame(frame), asked.c or metric.c, metric.prior_weight)
    if frame.voice and against is not None:
        raise InputError(f"--against compares melodies, and {model.name} writes the {frame.voice}; leave it out")
    real = None if against is None else RealTunes.of(read_corpus([against]).entries, frame)
    subjects = {"model": (model, asked.temperature)}
    if model.is_tuned or asked.temperature != 1:
        subjects["prior"] = (model.prior, 1.0)
    found: dict[str, Measured] = {}
    with Progress("Evaluating", asked.count * len(subjects), progress) as bar:

        def advance(done: int) -> None:
            bar.update(done + asked.count * len(found))

        for role, (subject, temperature) in subjects.items():
            found[role] = measure(subject, frame, metric, asked.count, asked.seed, advance, temperature=temperature)
    after, before = found["model"].figures, found.get("prior", found["model"]).figures
    weights = model.provenance.tuning.target_weights if model.provenance.tuning else {}
    targets = [
        _target_row(target, after[name].value, weights.get(name, 0.0)) for name, target in metric.rules.targets.items()
    ]
    values = ({name: figure.value for name, figure in figures.items()} for figures in (before, after))
    return Evaluation(
        name=model.name,
        count=asked.count,
        model=after,
        prior=before,
        targets=targets,
        warnings=metric.warnings + collapse_warnings(*values) + _target_warnings(targets),
        against=real.compare({role: each.events for role, each in found.items()}) if real else None,
        seed=asked.seed,
        preset=metric.rules.name,
        c=metric.c,
        key=str(frame.key),
        meter=str(frame.meter),
        bars=frame.bars,
        temperature=asked.temperature,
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
