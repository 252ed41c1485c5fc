"""A bare `rltuner train` beside its prior and real tunes.

python benchmarks main_job [--seeds N...] [--longer]

All figures are of plain samples, with no mask, retry or forced ending. It exits with 1 on a miss.
"""

import argparse
import dataclasses
import sys
import tempfile
from pathlib import Path

import numpy as np
from styles import MOST_AUC, auc, real_pieces
from support.running import print_table, rltuner_command
from support.style_measures import line_of

from rltuner.composing.planner import Planner
from rltuner.corpus.heard_context import heard_context
from rltuner.loading import load
from rltuner.model.sampling import in_chunks, sample
from rltuner.music.styles import STYLES
from rltuner.rewards.presets import shipped_preset
from rltuner.rewards.rules.faults import FAULTS
from rltuner.rewards.trait_groups import whole_figures

COUNT, OTHERS_COUNT = 200, 80  # of each style that has an AUC, and of each other
MOST_SECONDS, MOST_MEGABYTES = 120, 1000


def plain_pieces(model, style):
    planner = Planner(model, style=style)

    def work(size, rng):
        drawn = sample(model, planner.contexts(size, rng), rng)
        return drawn.contexts.written(drawn.events)

    count = COUNT if style in MOST_AUC else OTHERS_COUNT
    return [piece for chunk in in_chunks(work, count, planner.usual_steps, 1000) for piece in chunk]


def faults_of(pieces):
    """[faults, pieces]: whether each has it."""
    return whole_figures(pieces, lambda batch: np.array([np.cumsum(fault(batch), axis=1) < 0 for fault in FAULTS]))


def fault_figures(by_style):
    """Each style counts alike."""
    shares = np.mean([found.mean(axis=1) for found in by_style], axis=0)
    faultless = np.mean([np.mean(~found.any(axis=0)) for found in by_style])
    return {"faults": shares.sum(), "faultless": faultless} | dict(zip((each.__name__ for each in FAULTS), shares))


def real_tunes(style):
    return [heard_context(dataclasses.replace(piece, harmony=())) for piece in real_pieces(style)]


def figures_of(name):
    pieces = {style: plain_pieces(load(name), style) for style in STYLES}
    aucs = {}
    for style in ("reel", *MOST_AUC):
        real = [line_of(tune, piece.strain.tune) for tune, piece in zip(real_tunes(style), real_pieces(style))]
        aucs[f"AUC, {style}"] = auc(real, [line_of(piece, -1 - row) for row, piece in enumerate(pieces[style])])
    return fault_figures(list(map(faults_of, pieces.values()))) | {"AUC": np.mean(list(aucs.values()))} | aucs


def misses(name, found, prior):
    bounds = {"faults": prior["faults"] / 3, "no_cadence": 0.05, "AUC": prior["AUC"] + 0.02}
    bounds |= {"seconds": MOST_SECONDS, "megabytes": MOST_MEGABYTES} if name.startswith("seed") else {}
    return [f"{name}: {key} is {found[key]:.3f}, over {most:.3f}" for key, most in bounds.items() if found[key] > most]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="*", type=int, default=[201, 202, 203])
    parser.add_argument("--longer", action="store_true", help="also one run of five times the steps")
    parser.add_argument("--models", nargs="*", default=["melody-tuned"], help="others to measure")
    asked = parser.parse_args()
    runs = {f"seed {seed}": ["--seed", seed] for seed in asked.seeds}
    if asked.longer:
        runs["5 × the steps"] = ["--seed", 204, "--steps", 5 * shipped_preset("natural").settings["soft_q"]["steps"]]
    with tempfile.TemporaryDirectory() as folder:
        costs = {
            name: rltuner_command("train", "--dir", Path(folder, name), "--out", folder, *flags)[:2]
            for name, flags in runs.items()
        }
        found = {name: figures_of(name) for name in ("melody", *asked.models)}
        for name, (seconds, megabytes) in costs.items():
            found[name] = figures_of(Path(folder, name)) | {"seconds": seconds, "megabytes": megabytes}
    real = [faults_of(real_tunes(style)) for style in STYLES]
    closing = [each[:, each[0] == 0] for each in real]
    columns = {"Real tunes": fault_figures(real), "Those that close": fault_figures(closing)} | found
    keys = dict.fromkeys(key for column in columns.values() for key in column)
    cells = ([key, *(f"{each[key]:.3g}" if key in each else "" for each in columns.values())] for key in keys)
    print_table(["", *columns], cells)
    missed = [miss for name in list(found)[1:] for miss in misses(name, found[name], found["melody"])]
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
