"""The paper's table: its prior untuned, q, psi and g under the `magenta` preset, and `magenta-targets`.

Each cell is the mean over the seeds, with their range. It then says which seeds miss a bound. It exits with 1 if any
seed of `magenta-targets` does, or the mean of `q`, whose preset is the paper's and aims at no bound. No preset was
adjusted on the default seeds.
"""

import argparse
import functools
import sys
import tempfile
import warnings

import numpy as np
from support.data import PAPER_PRIOR
from support.running import chosen, kept, print_table

import rltuner
from rltuner.analysis.measuring import LABELS, SHARES, measure
from rltuner.api.model import rnn_of
from rltuner.api.rules import rule_set_of
from rltuner.composing.planner import Planner
from rltuner.rewards.metric import metric_of

# Jaques et al., arXiv 1611.02796, table 1: Note RNN, Q, Psi, G.
PAPER = {
    "repeated": "63.3 / 0.0 / 0.02 / 0.03",
    "autocorrelation_1": "-.16 / -.11 / -.10 / .55",
    "autocorrelation_2": ".14 / .03 / -.01 / .31",
    "autocorrelation_3": "-.13 / .03 / .01 / .17",
    "not_in_key": "0.1 / 1.0 / 0.6 / 28.7",
    "starts_on_tonic": "0.9 / 28.8 / 28.7 / 0.0",
    "leaps_resolved": "77.2 / 91.1 / 90.0 / 52.2",
    "unique_highest": "64.7 / 56.4 / 59.4 / 37.1",
    "unique_lowest": "49.4 / 51.9 / 58.3 / 56.5",
    "in_motif": "5.9 / 75.7 / 73.8 / 69.3",
    "in_repeated_motif": "0.007 / 0.11 / 0.09 / 0.01",
    **dict.fromkeys(["distinct", "difference", "prior_log_prob", "entropy", "objective"], ""),
}
COLUMNS = {
    "untuned": None,
    **{name: {"preset": "magenta", "algorithm": name, "steps": 1_000_000} for name in ("q", "psi", "g")},
    "targets": {"preset": "magenta-targets"},
}
BOUNDS = {
    "q": rltuner.Rules()
    .with_target("repeated", at_most=0.001)
    .with_target("not_in_key", at_most=0.01)
    .with_target("starts_on_tonic", at_least=0.288)
    .with_target("in_motif", at_least=0.72),
    "targets": rltuner.Rules.preset("magenta-targets"),
}


def one_run(settings, seed, count):
    model, step = rltuner.load(PAPER_PRIOR), 0
    if settings:
        with tempfile.TemporaryDirectory() as folder:
            tuner = rltuner.RLTuner(folder, prior=PAPER_PRIOR, seed=seed, **settings)
            tuner.train(progress=False)
            model, step = tuner.model, tuner.step
    print(f"{settings}, seed {seed}: trained", file=sys.stderr)
    rnn = rnn_of(model)
    found = measure(rnn, Planner(rnn), metric_of(rnn, rule_set_of("magenta")), count, 1000 + seed)
    return {name: found[name] for name in PAPER} | {"steps": step}


def cell(name, runs):
    values = np.array([run[name] for run in runs]) * (100 if name in SHARES else 1)
    low, mean, high = (
        f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}" for value in (values.min(), values.mean(), values.max())
    )
    return mean if low == high else f"{mean} ({low} to {high})"


def misses(run, bounds):
    missed = [name for name, target in rule_set_of(bounds).targets.items() if not target.met_by(run[name])]
    return missed + ["distinct"] * bool(run["distinct"] < 0.99)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", nargs="*", help=", ".join(COLUMNS))
    parser.add_argument("--count", type=int, default=40_000)
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(301, 309)))
    parser.add_argument("--keep", help="a folder for each run's figures, which a later call reuses")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    results = {
        column: [
            kept(arguments.keep, f"{column}-{seed}", functools.partial(one_run, COLUMNS[column], seed, arguments.count))
            for seed in arguments.seeds
        ]
        for column in chosen(arguments.columns, COLUMNS)
    }
    labels = {name: LABELS[name] + ", %" * (name in SHARES) for name in PAPER} | {
        "steps": "Steps",
    }
    rows = [
        [label, PAPER.get(name, ""), *(cell(name, runs) for runs in results.values())] for name, label in labels.items()
    ]
    print_table(["", "Paper: RNN / Q / Psi / G", *results], rows)
    failed = []
    for column in sorted(BOUNDS.keys() & results.keys()):
        runs = {f"seed {seed}": run for seed, run in zip(arguments.seeds, results[column])}
        runs["the mean"] = {name: np.mean([run[name] for run in runs.values()]) for name in PAPER}
        for which, run in runs.items():
            missed = misses(run, BOUNDS[column])
            print(f"{column}, {which}: " + (f"missed {', '.join(missed)}" if missed else "every bound met"))
            failed += [f"{column}, {which}"] if missed and (column == "targets" or which == "the mean") else []
    sys.exit(f"Missed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
