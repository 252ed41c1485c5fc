"""Measure a model beside its prior, or another system's pieces, and optionally against real tunes.

rltuner evaluate --dir checkpoints/first --html report.html
rltuner evaluate --model folk-tuned --against ~/my-tunes --meter 6/8
rltuner evaluate --files their-pieces --against real-tunes
"""

import argparse
from typing import Any

from rltuner.cli.common import Result, add_checkpoint, add_settings, given, lines
from rltuner.errors import InputError
from rltuner.settings.composing import DEFAULT_MODEL, EvaluationRequest


def declare(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--dir", metavar="RUN", help="a run, or several to compare", **several)
    parser.add_argument(
        "--model", metavar="NAME|PATH", help=f"a model, or several (default: {DEFAULT_MODEL})", **several
    )
    parser.add_argument("--files", metavar="PATH", help="pieces from anywhere: files, folders or archives", **several)
    add_checkpoint(parser)
    parser.add_argument("--preset", metavar="NAME|FILE", help="the rules to score by (default: the model's own)")
    parser.add_argument("--against", metavar="PATH", help="real tunes to compare with: a file, folder or archive")
    parser.add_argument("--html", metavar="FILE", help="also write a self-contained report")
    add_settings(parser, EvaluationRequest)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.analysis.report import report_page
    from rltuner.api.evaluating import subject_of
    from rltuner.files import as_path, refuse_existing, write_new
    from rltuner.runs.directory import existing_directory

    if arguments.checkpoint and not arguments.dir:
        raise InputError("--checkpoint is one of a run's; name the run with --dir")
    if arguments.html:
        refuse_existing(as_path(arguments.html))
    options = {
        "preset": arguments.preset,
        "against": arguments.against,
        "progress": True,
        **given(arguments, EvaluationRequest),
    }
    if arguments.files:
        return _of_files(arguments, options)
    sources = [*(existing_directory(as_path(run)) for run in arguments.dir), *arguments.model] or [DEFAULT_MODEL]
    subjects = [subject_of(source, arguments.checkpoint, **options) for source in sources]
    blocks = [f"{lines(str(source))}\n{subject.evaluation!r}" for source, subject in zip(sources, subjects)]
    if arguments.html:
        write_new(arguments.html, report_page(subjects))
        blocks.append(lines(f"Wrote {arguments.html}"))
    return Result("\n\n".join(blocks), {"evaluations": [subject.evaluation.to_json() for subject in subjects]})


def _of_files(arguments: argparse.Namespace, options: dict[str, Any]) -> Result:
    from rltuner.api.evaluating import evaluate
    from rltuner.display.web import Html, page
    from rltuner.files import write_new

    if arguments.dir or arguments.model:
        raise InputError("--files measures given pieces, and --dir or --model a model's own; use a command for each")
    evaluation = evaluate(files=arguments.files[0] if len(arguments.files) == 1 else arguments.files, **options)
    blocks = [repr(evaluation)]
    if arguments.html:
        write_new(arguments.html, page(f"rltuner: {evaluation.name}", Html(evaluation._repr_html_())))
        blocks.append(lines(f"Wrote {arguments.html}"))
    return Result("\n\n".join(blocks), {"evaluations": [evaluation.to_json()]})
