"""Restore a run: say where it stands, plot its reward history, and compose from it.

rltuner restore --dir checkpoints/first
rltuner restore --dir checkpoints/first --checkpoint best --count 8
"""

import argparse

from rltuner.cli.common import Result, add_checkpoint, add_out, lines, melody_data, melody_lines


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
    from rltuner.api.composing import compose
    from rltuner.api.model import Model
    from rltuner.files import as_path, free_stems, write_new
    from rltuner.loading import restore
    from rltuner.runs.series import MAGENTA_SERIES

    restored = restore(arguments.dir, arguments.checkpoint, arguments.reward_file)
    origin, history = restored.model.provenance, History(restored.series)
    melodies = compose(Model(restored.model), count=arguments.count, seed=arguments.seed)
    melodies.save(arguments.out)
    said = [f"Restored {restored.checkpoint} from {arguments.dir}: step {restored.step:,}"]
    if origin.tuning:
        settings = origin.tuning.settings
        said[0] += (
            f" of {settings['steps']:,}, {settings['algorithm']} on {settings['like'] or settings['preset']}, "
            f"from {origin.prior}"
        )
    plot, rewards = None, history["eval_rewards"]
    if len(rewards):
        plot = str(
            write_new(next(free_stems(as_path(arguments.out), "rewards")).with_suffix(".png"), overview_png(history))
        )
        unit = "Reward at a melody's last step, as Magenta kept it" if is_magentas(history) else "Reward a melody"
        if "eval_net_reward" in history:
            unit, rewards = "Net reward a melody", history["eval_net_reward"]
        said += [
            f"{unit}: {rewards[0]:.1f} at first, {rewards[-1]:.1f} now, over {len(rewards)} evaluations",
            f"{plot}  the reward history",
        ]
    series = {
        name: [value if value - value == 0 else None for value in history[name].tolist()] for name in MAGENTA_SERIES
    }
    data = {
        "dir": arguments.dir,
        "checkpoint": restored.checkpoint,
        "step": restored.step,
        "plot": plot,
        "history": series,
    }
    return Result(lines(said, melody_lines(melodies)), data | melody_data(melodies))
