"""Targets, whose weights move during a run: which learner suits them, and whether old rewards matter.

A replay keeps each reward as it was paid. One of a single round has no outdated weights, so it is the control.
"""

import argparse
import functools
import tempfile
import warnings

from support.running import chosen, kept, print_table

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
SETTINGS = {"preset": TARGETS, "bars": 2, "steps": 400_000, "decay_steps": 400_000}


def one_run(learner, seed):
    with tempfile.TemporaryDirectory() as folder:
        tuner = rltuner.RLTuner(folder, seed=seed, **SETTINGS, **LEARNERS[learner])
        tuner.train(progress=False)
        found = tuner.evaluate(count=1000, seed=1000).model
    rates = (f"{found[name].value:.0%}" for name in ("ends_on_tonic", "unique_highest", "rests_and_holds"))
    return [", ".join(rates), f"{found['kl'].value:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", help=", ".join(LEARNERS))
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--keep", help="a folder for each run's figures, which a later call reuses")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    rows = [
        [learner, *kept(asked.keep, f"{learner}-{asked.seed}", functools.partial(one_run, learner, asked.seed))]
        for learner in chosen(asked.learners, LEARNERS)
    ]
    print_table(["Learner", "The three rates", "KL divergence"], rows)


if __name__ == "__main__":
    main()
