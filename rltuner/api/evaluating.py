"""`evaluate` and `write_report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rltuner.analysis.curves import History
from rltuner.analysis.evaluation import Evaluation, evaluation_of
from rltuner.analysis.report import Subject, report_page
from rltuner.api.model import Model, rnn_of
from rltuner.api.rules import Rules, rule_set_of
from rltuner.errors import warn
from rltuner.files import PathLike, as_path, named_path, refuse_existing, write_new
from rltuner.loading import restore
from rltuner.rewards.metric import metric_of
from rltuner.settings.composing import DEFAULT_MODEL


def evaluate(
    model: Model | PathLike = DEFAULT_MODEL,
    *,
    preset: Rules | PathLike | None = None,
    against: PathLike | None = None,
    progress: bool = False,
    **request: Any,
) -> Evaluation:
    """Measure a model and its prior. Options: `count`, `seed`, `key`, `meter`, `bars`, `c` and `temperature`."""
    rnn = rnn_of(model)
    metric = metric_of(rnn, None if preset is None else rule_set_of(preset))
    for warning in metric.warnings:
        warn(warning)
    return evaluation_of(rnn, metric, against, progress, **request)


def subject_of(source: Model | PathLike, checkpoint: str | None = None, **options: Any) -> Subject:
    if isinstance(source, Model) or not named_path(source, "the model").is_dir():
        if checkpoint is not None:
            warn(f"the checkpoint {checkpoint} (--checkpoint) is ignored for {source}, which is no run")
        rnn = rnn_of(source)
        return Subject(rnn.name, rnn, None, evaluate(Model(rnn), **options))
    restored, name = restore(source, checkpoint), as_path(source).resolve().name
    return Subject(name, restored.model, History(restored.series), evaluate(Model(restored.model), **options))


def write_report(sources: Model | PathLike | Sequence[Model | PathLike], file: PathLike, **options: Any) -> Path:
    """Evaluate runs or models, with the options of `evaluate`, and write a page that works offline."""
    refuse_existing(as_path(file))
    listed = sources if isinstance(sources, list | tuple) else [sources]
    return write_new(file, report_page([subject_of(source, **options) for source in listed]))  # type: ignore[arg-type]
