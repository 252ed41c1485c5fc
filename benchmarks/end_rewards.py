"""Rewards paid only at a melody's end, where the best that any learner can do is known.

If the prior earns r with chance q, no policy's net reward is above log(1 - q + q * exp(r / c)). A cell is the share
of the way from the prior's net reward, q * r / c, to that. It exits with 1 if the default learner misses a bound.
"""

import argparse
import functools
import sys
import tempfile
import time
import warnings

import numpy as np
from support.running import kept, print_table

import rltuner
from rltuner.api.model import rnn_of
from rltuner.composing.planner import Planner
from rltuner.model.sampling import in_chunks, sample
from rltuner.music.context import Contexts
from rltuner.music.events import MIDDLE_C
from rltuner.rewards.rules.batch import extremes, plain_batch

REWARD, C = 2.0, 0.6
DEFAULT = "soft_q"
LEAST_MEAN, LEAST_SHORT, SHORT_BARS = 0.75, 0.6, 4
PRIOR_SAMPLES, TUNED_SAMPLES = 10_000, 3000


def ends_on_the_third(batch):
    return batch.degree[:, -1] == 4


def keeps_within_a_seventh(batch):
    lowest, highest = extremes(batch)
    return (highest - lowest)[:, -1] <= 11


def ends_on_its_first_note(batch):
    return batch.events[np.arange(len(batch.events)), batch.is_note.argmax(axis=1)] == batch.last_pitch[:, -1]


def leaps_an_octave(batch):
    return (np.abs(batch.interval) == 12).any(axis=1)


def rises_in_its_second_half(batch):
    first, second = np.split(batch.last_pitch, 2, axis=1)
    return second.mean(axis=1) - first.mean(axis=1) > 2


def ends_on_middle_c(batch):
    return batch.last_pitch[:, -1] == MIDDLE_C


TASKS = {
    event.__name__: (event, bars)
    for event, bars in [
        (ends_on_the_third, 2),
        (keeps_within_a_seventh, 3),
        (ends_on_its_first_note, 4),
        (leaps_an_octave, 4),
        (rises_in_its_second_half, 6),
        (ends_on_middle_c, 8),
    ]
}


def paid_at_the_end(event):
    def rule(batch):
        reward = np.zeros(batch.events.shape)
        if batch.events.shape[1] == batch.length:
            reward[:, -1] = event(batch)
        return reward

    return rltuner.Rules().with_rule(rule, REWARD, name=event.__name__)


def chance_and_divergence(model, task, count):
    """Of plain samples. The divergence is taken on the events played, whose noise cancels most of the reward's."""
    event, bars = TASKS[task]
    rnn = rnn_of(model)
    line = Planner(rnn, bars=bars).line
    frame = line.frame

    def work(size, rng):
        drawn = sample(rnn, Contexts.alike(line, size), rng, with_prior=True)
        return [event(plain_batch(drawn.events, frame)), (drawn.log_policy - drawn.log_prior).sum(axis=1)]

    return np.hstack(list(in_chunks(work, count, frame.steps, 1000))).mean(axis=1).tolist()


def one_run(task, algorithm, seed):
    event, bars = TASKS[task]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"bars": bars, "c": C, "algorithm": algorithm, "seed": seed}
        tuner = rltuner.RLTuner(folder, preset=paid_at_the_end(event), **settings)
        began, worked = time.perf_counter(), time.process_time()
        tuner.train(progress=False)
        times = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - worked}
        chance, divergence = chance_and_divergence(tuner.model, task, TUNED_SAMPLES)
    run = {"net_reward": chance * REWARD / C - divergence, **times}
    print(task, algorithm, f"seed {seed}:", run, file=sys.stderr)
    return run


def share_of_the_way(net_reward, chance):
    start, optimum = chance * REWARD / C, np.log(1 - chance + chance * np.exp(REWARD / C))
    return (net_reward - start) / (optimum - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="*", default=[DEFAULT], help="any to compare, such as soft_q q ppo")
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=list(TASKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    parser.add_argument("--keep", help="a folder for each run's figures, which a later call reuses")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    rows, shares, runs = [], {name: {} for name in arguments.algorithms}, {name: [] for name in arguments.algorithms}
    for task in arguments.tasks:
        chance, _ = kept(arguments.keep, task, functools.partial(chance_and_divergence, "melody", task, PRIOR_SAMPLES))
        rows.append([task.replace("_", " ").capitalize(), TASKS[task][1], f"{chance:.2f}"])
        for name in arguments.algorithms:
            found = [
                kept(arguments.keep, f"{task}-{name}-{seed}", functools.partial(one_run, task, name, seed))
                for seed in arguments.seeds
            ]
            runs[name] += found
            each = shares[name][task] = share_of_the_way(np.array([run["net_reward"] for run in found]), chance)
            rows[-1].append(f"{each.mean():.0%}" + f" ({each.min():.0%} to {each.max():.0%})" * (len(each) > 1))
    rows.append(["Mean", "", "", *(f"{np.mean(list(each.values())):.0%}" for each in shares.values())])
    for label, key in (("Seconds a run", "seconds"), ("CPU seconds a run", "cpu_seconds")):
        rows.append([label, "", "", *(f"{np.median([run[key] for run in each]):.0f}" for each in runs.values())])
    print_table(["The melody", "Bars", "The prior's chance", *(f"`{name}`" for name in shares)], rows)

    if default := shares.get(DEFAULT):
        missed = [task for task, each in default.items() if TASKS[task][1] <= SHORT_BARS and each.mean() < LEAST_SHORT]
        missed += ["the mean"] * bool(np.mean(list(default.values())) < LEAST_MEAN)
        if missed:
            sys.exit(f"MISSED: {', '.join(missed)}")


if __name__ == "__main__":
    main()
