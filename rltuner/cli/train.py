"""Tune a prior against rules, in a new or a resumed run. A preset may change the defaults shown.

rltuner train --dir checkpoints/first
rltuner train --key "D dorian" --meter 6/8 --like ~/my-tunes
rltuner train --dir checkpoints/first --resume --steps 2000000
"""

import argparse
import shlex

from rltuner.cli.common import Result, add_out, add_settings, given, lines, melody_data, melody_lines
from rltuner.settings.tuning import Settings

_MELODIES = 3
_LEAST_SAMPLES, _EVALUATED_STEPS = 100, 128_000


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", metavar="RUN", help="the run's directory (default: a new one under checkpoints/)")
    parser.add_argument("--resume", action="store_true", help="go on exactly from the run's newest checkpoint")
    parser.add_argument("--empty-replay", action="store_true", help="resume, but with an empty replay")
    parser.add_argument("--config", metavar="FILE", help="settings in a TOML or YAML file; flags override it")
    add_out(parser)
    add_settings(parser, Settings)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.api.melody import Melodies
    from rltuner.tuner import RLTuner

    tuner = RLTuner(arguments.dir, config=arguments.config, **given(arguments, Settings))
    tuner.train(resume=arguments.resume, empty_replay=arguments.empty_replay)
    data = {"dir": str(tuner.directory), "step": tuner.step}
    if not tuner._has_trained:
        standing = lines(f"{tuner.directory} is at step {tuner.step:,}")
        return Result(standing, data | {"evaluation": None} | melody_data(Melodies()))
    evaluation = tuner.evaluate(max(_LEAST_SAMPLES, _EVALUATED_STEPS // tuner.model._frame.steps))
    melodies = tuner.compose(_MELODIES, seed=tuner.settings["seed"])
    melodies.save(arguments.out)
    more = f"For more: rltuner compose --dir {shlex.quote(str(tuner.directory))} --count 8"
    return Result(
        f"{evaluation!r}\n\n{lines(melody_lines(melodies), more)}",
        data | {"evaluation": evaluation.to_json()} | melody_data(melodies),
    )
