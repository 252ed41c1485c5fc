"""Restore a run: say where it stands, plot its reward history, and compose from it.

rltuner restore --dir checkpoints/first
rltuner restore --dir checkpoints/first --checkpoint best --count 8
"""

import argparse
from typing import TYPE_CHECKING

from rltuner.cli.common import Result, add_checkpoint, add_out, lines, melody_data, melody_lines
from rltuner.shell import quoted

if TYPE_CHECKING:
    from rltuner.model.provenance import Tuning


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", metavar="RUN", required=True, help="a run, ours or Magenta's; nothing is written into it"
    )
    add_checkpoint(parser)
    parser.add_argument("--reward-file", metavar="NAME", help="the .npz to load (default: the checkpoint's own)")
    parser.add_argument("--count", metavar="N", default=3, help="how many melodies (default: 3)")
    parser.add_argument("--seed", metavar="N", help="the same seed gives the same melodies; a fresh one if not given")
    add_out(parser)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.analysis.curves import History, is_magentas, overview_png
    from rltuner.analysis.summary import summary_lines
    from rltuner.api.composing import compose
    from rltuner.api.model import Model
    from rltuner.files import as_path, free_stems, write_new
    from rltuner.loading import restore
    from rltuner.runs.directory import RunDirectory
    from rltuner.runs.series import MAGENTA_SERIES

    restored = restore(arguments.dir, arguments.checkpoint, arguments.reward_file)
    origin, history = restored.model.provenance, History(restored.series)
    named = quoted(arguments.dir)
    melodies = compose(Model(restored.model), count=arguments.count, seed=arguments.seed)
    melodies.save(arguments.out)
    history_name = restored.history_file.name if restored.history_file else "no reward history"
    said = [f"Restored {restored.checkpoint} and {history_name} from {arguments.dir}: step {restored.step:,}"]
    plot, rewards, more = None, history["eval_rewards"], [f"To start a new run from it: rltuner train --from {named}"]
    if origin.tuning:
        settings = origin.tuning.settings
        said[0] += ", finished" if restored.step >= settings["steps"] else f" of {settings['steps']:,}"
        said[0] += f", {settings['algorithm']} on {settings['like'] or settings['preset']}, from {origin.prior}"
        said += summary_lines(restored.series, origin.tuning) if len(rewards) > 1 and "eval_kl" in history else []
        if RunDirectory(as_path(arguments.dir)).is_run:
            further = f" --steps {2 * restored.step}" * (restored.step >= settings["steps"] > 0)
            more = [f"To go on: rltuner train --dir {named} --resume{further}{_own_code(origin.tuning)}"]
    if len(rewards):
        plot = str(
            write_new(next(free_stems(as_path(arguments.out), "rewards")).with_suffix(".png"), overview_png(history))
        )
        if "eval_kl" not in history or not origin.tuning:
            unit = "Reward at a melody's last step, as Magenta kept it" if is_magentas(history) else "Reward a melody"
            said.append(f"{unit}: {rewards[0]:.1f} at first, {rewards[-1]:.1f} now, over {len(rewards)} evaluations")
        said.append(f"{plot}  the reward history")
    series = {
        name: [value if value - value == 0 else None for value in history[name].tolist()] for name in MAGENTA_SERIES
    }
    data = {
        "dir": arguments.dir,
        "checkpoint": restored.checkpoint,
        "step": restored.step,
        "reward_file": restored.history_file and str(restored.history_file),
        "plot": plot,
        "history": series,
    }
    return Result(lines(said, melody_lines(melodies), more), data | melody_data(melodies))


def _own_code(tuning: "Tuning") -> str:
    """A run never runs a user's code unless it is named again."""
    sources = [tuning.settings["algorithm"], *(rule["function"] for rule in tuning.rules["rules"].values())]
    if any(source.startswith("python:") for source in sources):
        return " (in Python, since it has code of your own: pass that again, and call train(resume=True))"
    flags = {
        "--algorithm": ":" in sources[0] and sources[0],
        "--preset": any(":" in each for each in sources[1:]) and tuning.settings["preset"],
    }
    return "".join(f" {flag} {quoted(value)}" for flag, value in flags.items() if value)
