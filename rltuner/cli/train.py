"""Tune a prior by rules, examples or ratings, in a new or a resumed run. A preset may change the defaults shown.

rltuner train --dir checkpoints/first
rltuner train --like ~/my-tunes
rltuner train --style waltz --key "E minor" --more-like liked --less-like disliked
rltuner train --dir checkpoints/first --resume --steps 2000000
"""

import argparse
import contextlib
import dataclasses
import statistics
import sys
from typing import TYPE_CHECKING, Any

from rltuner.cli.common import Result, add_out, add_settings, checkpoint_line, lines, melody_data, melody_lines
from rltuner.files import as_path, check_writable_folder
from rltuner.settings.declare import Setting, settings_of
from rltuner.settings.tuning import Settings
from rltuner.shell import quoted

if TYPE_CHECKING:
    from rltuner.api.melody import Melodies
    from rltuner.api.run import Run

_MELODIES = 4
_NO_SETTINGS = ("command", "json", "dir", "resume", "empty_replay", "config", "out")
_LEAST_SAMPLES, _EVALUATED_STEPS = 100, 128_000


def declare(parser: argparse.ArgumentParser) -> None:
    from rltuner.tuning.choices import shipped_algorithms, term_options

    parser.add_argument("--dir", metavar="RUN", help="the run's directory (default: a new one under checkpoints/)")
    parser.add_argument("--resume", action="store_true", help="go on exactly from the run's newest checkpoint")
    parser.add_argument("--empty-replay", action="store_true", help="resume, but with an empty replay")
    parser.add_argument("--config", metavar="FILE", help="settings in a TOML or YAML file; flags override it")
    add_out(parser)
    add_settings(parser, settings_of(Settings) | term_options())
    declared = {algorithm: settings_of(kind) for algorithm, kind in shipped_algorithms().items()}
    groups: dict[tuple[str, ...], dict[str, Setting]] = {}
    for name in dict.fromkeys(name for options in declared.values() for name in options):
        takers = {algorithm: options[name] for algorithm, options in declared.items() if name in options}
        groups.setdefault(tuple(takers), {})[name] = _with_each_default(takers)
    for takers_named, options in sorted(groups.items(), key=lambda group: -len(group[0])):
        add_settings(parser.add_argument_group(f"options of --algorithm {', '.join(takers_named)}"), options)


def _with_each_default(takers: dict[str, Setting]) -> Setting:
    """One flag for an option that several algorithms have."""
    usual = statistics.mode(each.default for each in takers.values())
    others = "".join(f"; {algorithm}: {each.default}" for algorithm, each in takers.items() if each.default != usual)
    return dataclasses.replace(next(iter(takers.values())), default=f"{usual}{others}")


def declare_more(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """The options of a user's own algorithm."""
    from rltuner.tuning.choices import known_settings, named_algorithm

    if arguments.algorithm:
        with contextlib.redirect_stdout(sys.stderr):
            known = known_settings(named_algorithm(arguments.algorithm))
        add_settings(parser, {name: each for name, each in known.items() if not hasattr(arguments, name)})


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.analysis.summary import summary_lines
    from rltuner.api.composing import compose
    from rltuner.api.melody import Melodies
    from rltuner.api.model import Model
    from rltuner.api.run import Run

    settings = {name: value for name, value in vars(arguments).items() if name not in _NO_SETTINGS}
    check_writable_folder(as_path(arguments.out))
    training = Run.asked(arguments.dir, arguments.config, settings)
    training.train(None, arguments.resume, arguments.empty_replay, (), progress=True)
    data: dict[str, Any] = {"dir": str(training.directory), "step": training.step}
    if not (training.has_trained and training.restored and (tuning := training.model().provenance.tuning)):
        standing = lines(f"{training.directory} is at step {training.step:,}")
        return Result(standing, data | {"evaluation": None} | melody_data(Melodies()))
    model, summary = training.model(), summary_lines(training.restored.series, tuning)
    melodies = compose(Model(model), count=_MELODIES, seed=tuning.settings["seed"])
    melodies.save(arguments.out)
    data["page"] = page = _save_page(training, summary, melodies, arguments.out)
    if arguments.json:
        steps = min(_EVALUATED_STEPS, training.step)  # a short run's table must not take longer than the run
        data["evaluation"] = training.evaluate(count=max(_LEAST_SAMPLES, steps // model.frame.steps)).to_json()
        data |= {"taste": taste["words"]} if (taste := model.provenance.references.get("taste")) else {}
    named = f"--dir {quoted(training.directory)}"
    more = f"rltuner arrange FILE {named}" if model.frame.voice else f"rltuner compose {named} --count 8"
    files = [*melody_lines(melodies), f"{page}  before beside after, to hear"]
    files.append(checkpoint_line(training.directory, training.restored))
    return Result(
        lines(summary, "", files, f"For more: {more}", f"For every figure: rltuner evaluate {named}"),
        data | melody_data(melodies),
    )


def _save_page(training: "Run", summary: list[str], after: "Melodies", out: str) -> str:
    from rltuner.analysis.report import listening_page
    from rltuner.api.composing import compose
    from rltuner.api.model import Model
    from rltuner.api.saving import save_contents
    from rltuner.files import base_name, free_stems

    before = compose(Model(training.model()), strength=0, count=len(after), seed=after.seed)
    titles = (f"{(melody.style or 'melody').capitalize()} {number}" for number, melody in enumerate(after, 1))
    content = listening_page(base_name(training.directory or ""), summary, list(zip(titles, before, after)))
    return str(save_contents({"html": content}, free_stems(as_path(out), "before-and-after"))[0])
