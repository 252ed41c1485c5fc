"""Targets and `--like`, whose weights move during a run: which learner suits them, and whether old rewards matter.

A replay keeps each reward as it was paid. One of a single round has no outdated weights, so it is the metric.
"""

import argparse
import functools
import tempfile
import warnings

from common import IRISH, kept, print_table

import rltuner

LEARNERS = {
    "soft_q": {"algorithm": "soft_q"},
    "soft_q-one-round": {"algorithm": "soft_q", "replay_steps": 1},
    "q": {"algorithm": "q"},
    "q-one-round": {"algorithm": "q", "replay_steps": 1, "warmup_steps": 0},
    "ppo": {"algorithm": "ppo"},
}
TARGETS = (
    rltuner.Rules()
    .with_target("ends_on_tonic", at_least=0.9, margin=0.04)
    .with_target("unique_highest", at_least=0.8, margin=0.04)
    .with_target("rests_and_holds", at_least=0.6, margin=0.01)
)
CASES = {
    "targets": {"preset": TARGETS, "bars": 2, "steps": 400_000, "decay_steps": 400_000},
    "like-irish": {"like": IRISH, "prior": "folk", "steps": 1_200_000, "decay_steps": 1_200_000},
}


def one_run(case, learner, seed):
    settings = CASES[case]
    with tempfile.TemporaryDirectory() as folder:
        tuner = rltuner.RLTuner(folder, seed=seed, **settings, **LEARNERS[learner])
        tuner.train(progress=False)
        found = rltuner.evaluate(tuner.model, against=settings.get("like"), count=1000, seed=1000)
    if "like" in settings:
        result = f"AUC {found.against['model']['auc']['all']:.2f}"
    else:
        result = ", ".join(
            f"{found.model[name].value:.0%}" for name in ("ends_on_tonic", "unique_highest", "rests_and_holds")
        )
    return f"{result} at a KL of {found.model['kl'].value:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--learners", nargs="+", default=list(LEARNERS), choices=list(LEARNERS))
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--keep", help="a folder for each run's figures, which a later call reuses")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)

    def cell(case, learner):
        work = functools.partial(one_run, case, learner, arguments.seed)
        return kept(arguments.keep, f"{case}-{learner}-{arguments.seed}", work)

    rows = [[learner, *(cell(case, learner) for case in arguments.cases)] for learner in arguments.learners]
    print_table(["Learner", *arguments.cases], rows)


if __name__ == "__main__":
    main()
