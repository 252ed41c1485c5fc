"""A model beside its prior."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.analysis.measuring import Figure, Measured, collapse_warnings, measure, measure_given
from rltuner.analysis.realism import LEAST_TUNES, RealTunes
from rltuner.analysis.tables import Table, figure_label, in_order, realism_tables, shown
from rltuner.composing.planner import Planner
from rltuner.corpus.collection import Entry, Music, entries_of
from rltuner.corpus.heard_context import heard_piece
from rltuner.display import web
from rltuner.errors import InputError, optional_import
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.styles import parse_style
from rltuner.progress import Progress, printable
from rltuner.rewards.metric import Metric
from rltuner.rewards.targets import MOST_WEIGHT, Target
from rltuner.settings.composing import EvaluationRequest
from rltuner.settings.declare import checked

_CONDITIONS = ("seed", "preset", "c", "temperature", "style", "key", "meter", "bars")
_USUAL_COUNT, _USUAL_STEPS, _LEAST_COUNT = 2000, 128, 200
_MOST_EVENTS = 512_000_000
_CONFLICT_WEIGHT = MOST_WEIGHT / 2


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Figures of samples or given melodies, by name. Each has a `value`, and its 95% interval's `low` and `high`."""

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
    key: str | None  # these three are None where they differ from piece to piece
    meter: str | None
    bars: int | None
    temperature: float = 1.0
    style: str | None = None

    def to_dataframe(self) -> Any:
        """A row for each figure: its `value`, `low` and `high`, and those of the prior as `prior_value` and so on."""
        sides = {"": figures_of(self), "prior_": figures_of(self, "prior")}
        columns = {
            prefix + field: {name: figure[place] for name, figure in figures.items()}
            for prefix, figures in sides.items()
            for place, field in enumerate(Figure._fields)
            if figures
        }
        return optional_import("pandas", "notebook").DataFrame(columns).rename_axis("figure")

    def to_json(self) -> dict[str, Any]:
        """As `rltuner evaluate --json` gives it."""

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


def figures_of(evaluation: Evaluation, side: str = "model") -> dict[str, Figure]:
    """With the AUCs and the share of copies, where it was compared with real tunes. Those have no interval."""
    figures: dict[str, Figure] = getattr(evaluation, side)
    if not (found := (evaluation.against or {}).get(side)):
        return figures
    values = {"auc": found["auc"]["all"], "auc_unrewarded": found["auc"]["unrewarded"], "copied": found["copied_share"]}
    return figures | {name: Figure(value, math.nan, math.nan) for name, value in values.items()}


def evaluation_from_json(stored: dict[str, Any]) -> Evaluation:
    def figures(side: str) -> dict[str, Figure]:
        return {
            name: Figure(*(math.nan if x is None else x for x in each.values())) for name, each in stored[side].items()
        }

    sides: dict[str, Any] = {"model": figures("model"), "prior": figures("prior")}
    return Evaluation(**stored | sides)


def tables_of(evaluation: Evaluation) -> list[Table]:
    model, prior = evaluation.model, evaluation.prior
    columns = (
        {evaluation.name: model} if prior is model or not prior else {"Before (prior)": prior, "After (tuned)": model}
    )
    if evaluation.temperature != 1:
        columns = {"Prior": prior, f"{evaluation.name} at temperature {evaluation.temperature:g}": model}
    names = in_order(model)
    rows = [[figure_label(name), *(shown(name, column[name]) for column in columns.values())] for name in names]
    tables = [
        Table(
            [
                f"{evaluation.count:,} {'plain samples' if prior else 'melodies'}, c = {evaluation.c:g}, 95% intervals",
                *columns,
            ],
            rows,
        )
    ]
    if evaluation.targets:
        rows = [
            [row["name"], row["wanted"], row["shown"], f"{row['weight']:z.2f}", "met" if row["met"] else "MISSED"]
            for row in evaluation.targets
        ]
        tables.append(Table(["Target", "Wanted", "Measured", "Weight", ""], rows))
    return tables + (realism_tables(evaluation.against) if evaluation.against else [])


def evaluation_of(
    model: NoteRNN, metric: Metric, against: Music | None = None, progress: bool = False, **request: Any
) -> Evaluation:
    asked = EvaluationRequest(**checked(EvaluationRequest, request))
    planner = Planner(model, style=asked.style, key=asked.key, meter=asked.meter, bars=asked.bars)
    frame, steps = planner.frame, planner.usual_steps
    count = asked.count or max(_LEAST_COUNT, min(_USUAL_COUNT, _USUAL_COUNT * _USUAL_STEPS // steps))
    if count * steps > _MOST_EVENTS:
        raise InputError(f"{count:,} melodies of {steps} steps are over {_MOST_EVENTS:,} events; ask for fewer")
    metric = Metric(metric.rules.for_frame(frame), asked.c or metric.c, metric.prior_weight)
    if frame.voice and (against is not None or asked.style):
        flag = "--style" if asked.style else "--against"
        raise InputError(f"{flag} is for melodies, and {model.name} writes the {frame.voice}; leave it out")
    is_whole = planner.writes_pieces and not planner.request.bars
    real = None if against is None else RealTunes.of(entries_of(against), None if is_whole else frame)
    subjects = {"model": (model, asked.temperature)}
    if model.is_tuned or asked.temperature != 1:
        subjects["prior"] = (model.prior, 1.0)
    found: dict[str, Measured] = {}
    with Progress("Evaluating", count * len(subjects), progress) as bar:

        def advance(done: int) -> None:
            bar.update(done + count * len(found))

        for role, (subject, temperature) in subjects.items():
            found[role] = measure(subject, planner, metric, count, asked.seed, advance, temperature=temperature)
    after, before = found["model"].figures, found.get("prior", found["model"]).figures
    weights = model.provenance.tuning.target_weights if model.provenance.tuning else {}
    targets = [
        _target_row(target, after[name].value, weights.get(name, 0.0)) for name, target in metric.rules.targets.items()
    ]
    values = ({name: figure.value for name, figure in figures.items()} for figures in (before, after))
    is_mixed = planner.writes_pieces and not frame.style
    return Evaluation(
        name=model.name,
        count=count,
        model=after,
        prior=before,
        targets=targets,
        warnings=metric.warnings + collapse_warnings(*values) + _target_warnings(targets),
        against=real.compare({role: each.melodies for role, each in found.items()}) if real else None,
        seed=asked.seed,
        preset=metric.rules.name,
        c=metric.c,
        key=None if is_mixed and not planner.request.key else str(frame.key),
        meter=None if is_mixed and not planner.request.meter else str(frame.meter),
        bars=None if is_whole else frame.bars,
        temperature=asked.temperature,
        style=frame.style,
    )


def evaluation_of_given(
    name: str, entries: list[Entry], prior: NoteRNN, metric: Metric, against: Music | None, **request: Any
) -> Evaluation:
    """Of melodies from anywhere. Each is heard in its own key, metre and form, and in `style` if that is given."""
    asked = EvaluationRequest(**(given := checked(EvaluationRequest, request)))
    if idle := sorted(given.keys() - {"style", "c"}):
        raise InputError(
            f"{idle[0]} (--{idle[0]}) is for a model's samples, and these melodies are given; leave it out"
        )
    style = asked.style and parse_style(asked.style).name
    if not (melodies := [melody for entry in entries if (melody := heard_piece(entry, style))]):
        raise InputError(f"no melody of {name} has a whole bar of notes; give longer ones")
    real = None if against is None else RealTunes.of(entries_of(against), None)
    if real and len(melodies) < LEAST_TUNES:
        raise InputError(f"comparing needs {LEAST_TUNES} melodies, and {name} has {len(melodies)}; give more")
    metric = dataclasses.replace(metric, c=asked.c or metric.c)
    found, left_out = measure_given(melodies, prior, metric), len(entries) - len(melodies)
    return Evaluation(
        name=name,
        count=len(melodies),
        model=found.figures,
        prior={},
        targets=[_target_row(each, found[each.name], 0.0) for each in metric.rules.targets.values()],
        warnings=[f"{left_out} melodies have no whole bar of notes, and are left out"] * bool(left_out),
        against=real.compare({"model": found.melodies}) if real else None,
        seed=asked.seed,
        preset=metric.rules.name,
        c=metric.c,
        key=None,
        meter=None,
        bars=None,
        style=style,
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
