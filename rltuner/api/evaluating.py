"""`evaluate`, `compare` and `write_report`."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from rltuner.analysis.comparison import Comparison
from rltuner.analysis.curves import History
from rltuner.analysis.evaluation import Evaluation, evaluation_of, evaluation_of_given
from rltuner.analysis.report import Subject, report_page
from rltuner.api.model import Model, rnn_of
from rltuner.api.rules import Rules, rule_set_of
from rltuner.api.tuner import RLTuner
from rltuner.corpus.collection import Music, entries_of
from rltuner.errors import InputError, warn
from rltuner.files import PathLike, as_path, base_name, named_path, refuse_existing, write_new
from rltuner.loading import restore
from rltuner.model.shipped import shipped_model
from rltuner.music.tune import Tune
from rltuner.rewards.metric import Metric, metric_of
from rltuner.settings.composing import DEFAULT_MODEL, EvaluationRequest
from rltuner.settings.declare import listed
from rltuner.settings.documenting import with_options
from rltuner.settings.options import EvaluateOptions
from rltuner.settings.tuning import Settings

Evaluated = Model | RLTuner | PathLike | Music


@with_options(EvaluationRequest)
def evaluate(
    model: Evaluated | None = None,
    *,
    files: Music | None = None,
    preset: Rules | PathLike | None = None,
    against: Music | None = None,
    progress: bool = False,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Measure a model, a run or a tuner beside its prior; or give melodies from anywhere the same measures.

    Melodies are a list in the place of `model`, or `files`: paths of files, folders and archives. `against` is real
    tunes to compare with, given in either way.
    """
    if files is not None and model is not None:
        raise InputError("both a model and files were named; evaluate each alone, and then compare them")
    rules = None if preset is None else rule_set_of(preset)
    if isinstance(model, Tune | Iterable) and not isinstance(model, str):
        files = model
    if files is not None:
        metric = Metric.of(rules or rule_set_of(Settings.preset), {})
        name = base_name(files) if isinstance(files, str | os.PathLike) else "melodies"
        entries = entries_of(files, keeps_duplicates=True)
        return evaluation_of_given(name, entries, shipped_model(Settings.prior), metric, against, **options)
    if isinstance(model, RLTuner) and rules is None:
        return model.evaluate(against=against, progress=progress, **options)
    rnn = rnn_of(DEFAULT_MODEL if model is None else model)  # type: ignore[arg-type]
    metric = metric_of(rnn, rules)
    for warning in metric.warnings:
        warn(warning)
    return evaluation_of(rnn, metric, against, progress, **options)


@with_options(EvaluationRequest)
def compare(
    *subjects: Evaluation | Evaluated,
    preset: Rules | PathLike | None = None,
    against: Music | None = None,
    progress: bool = False,
    **options: Unpack[EvaluateOptions],
) -> Comparison:
    """Evaluations side by side. Anything else that `evaluate` takes is evaluated first, with its `options`."""
    if len(subjects) < 2:
        raise InputError("there is nothing to compare with; give two or more, as in compare(first, second)")
    evaluated = partial(evaluate, preset=preset, against=against, progress=progress, **options)
    return Comparison(tuple(each if isinstance(each, Evaluation) else evaluated(each) for each in subjects))


def subject_of(source: Model | PathLike, checkpoint: str | None = None, **options: Any) -> Subject:
    source = source.model if isinstance(source, RLTuner) else source
    if isinstance(source, Model) or not named_path(source, "the model").is_dir():
        if checkpoint is not None:
            warn(f"the checkpoint {checkpoint} (--checkpoint) is ignored for {source}, which is no run")
        rnn = rnn_of(source)
        return Subject(rnn.name, rnn, None, evaluate(Model(rnn), **options))
    restored, name = restore(source, checkpoint), as_path(source).resolve().name
    return Subject(name, restored.model, History(restored.series), evaluate(Model(restored.model), **options))


@with_options(EvaluationRequest)
def write_report(
    sources: Model | PathLike | Sequence[Model | PathLike],
    file: PathLike,
    *,
    checkpoint: str | None = None,
    preset: Rules | PathLike | None = None,
    against: Music | None = None,
    progress: bool = False,
    **options: Unpack[EvaluateOptions],
) -> Path:
    """Evaluate runs or models, as `evaluate` does, and write a page that works offline."""
    refuse_existing(as_path(file))
    subject = partial(subject_of, checkpoint=checkpoint, preset=preset, against=against, progress=progress, **options)
    return write_new(file, report_page([subject(source) for source in listed(sources)]))
