"""The default `rltuner train` against real Irish strains, beside its prior. It exits with 1 on a miss.

Only a third of the real strains end on the tonic, since most lead on into the next. A classifier that sees the last
note therefore scores at least 0.8 against melodies that end well, however real they are otherwise. So the plain AUC
is shown, and the bounds are checked on those that do not look at the last note's pitch alone.
"""

import argparse
import dataclasses
import functools
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import IRISH, kept, print_table, rltuner_command
from second_features import second_features

import rltuner
from rltuner.analysis.features import unrewarded_features
from rltuner.analysis.measuring import measure
from rltuner.analysis.realism import COPIED_NOTES, RealTunes, classifier_auc, longest_shared
from rltuner.api.model import rnn_of
from rltuner.api.rules import rule_set_of
from rltuner.corpus.collection import read_corpus
from rltuner.model.sampling import sample
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame
from rltuner.rewards.metric import Metric
from rltuner.rewards.rules.batch import plain_batch
from rltuner.rewards.rules.musical import cadence
from rltuner.rewards.traits import running_traits
from rltuner.settings.tuning import Settings

COUNT, FRAME = 1500, Frame(steps=128)
RUNS = {
    "default": [],
    "longer": ["--steps", 5 * rule_set_of(Settings.preset).settings[Settings.algorithm]["steps"]],
    "harder": ["--c", Settings.c / 3],
}
TEMPERATURES = (0.95, 0.9, 0.8, 0.7, 0.5)
LABELS = {
    "plain": "AUC, as `evaluate --against`",
    "seven_bars": "The same, on the first seven bars",
    "ending_alike": "The same, of those that end on the tonic",
    "second": "AUC by the second features, all eight bars",
    "closing": "The same, of only the samples that close",
    "tonic": "End on the tonic",
    "few_bars": "Three or fewer different bars",
    "copied": f"Share {COPIED_NOTES} notes with a real tune",
    "net_reward": "Net reward",
    "kl": "KL divergence",
    "megabytes": "Peak MB",
}
BOUNDED_AUCS, SHARES = ("seven_bars", "ending_alike", "second", "closing"), ("tonic", "few_bars", "copied")
LIMITS = {"few_bars": 0.06, "copied": 0.01, "megabytes": 1000}
LEAST_TONIC = 0.95


@functools.cache
def real_tunes():
    return RealTunes.of(read_corpus([IRISH]).entries, FRAME)


def own_features(events, frame):
    traits = [values[:, -1] for values in running_traits(plain_batch(events, frame)).values()]
    return np.column_stack([*traits, *unrewarded_features(events, frame).values()])


def ends_on_tonic(events):
    return plain_batch(events, FRAME).degree[:, -1] == 0


def auc(describe, real, tunes, samples):
    frame = dataclasses.replace(FRAME, steps=real.shape[1])
    groups = np.concatenate([tunes, -1 - np.arange(len(samples))])
    return classifier_auc(np.vstack([describe(real, frame), describe(samples, frame)]), groups >= 0, groups)


def measured(model, temperature=1.0):
    metric = Metric(rule_set_of(Settings.preset), Settings.c, 1.0)
    return measure(rnn_of(model), FRAME, metric, COUNT, 1000, rates=(), temperature=temperature)


def closing_samples(model):
    """COUNT that end as the default reward asks: on the tonic, through the last beat."""
    kept, rng = [], np.random.default_rng(1001)
    while len(kept) < COUNT:
        batch = plain_batch(sample(rnn_of(model), Contexts.alike(FRAME, 512), rng).events, FRAME)
        kept += list(batch.events[cadence(batch).sum(axis=1) == 1])
    return np.array(kept[:COUNT])


def figures_of(model):
    found, real = measured(model), real_tunes()
    events, seven = found.events.astype(np.int64), 7 * FRAME.meter.bar_steps
    closed = ends_on_tonic(real.events)
    return {
        "plain": auc(own_features, real.events, real.tunes, events),
        "seven_bars": auc(own_features, real.events[:, :seven], real.tunes, events[:, :seven]),
        "ending_alike": auc(own_features, real.events[closed], real.tunes[closed], events[ends_on_tonic(events)]),
        "second": auc(second_features, real.events, real.tunes, events),
        "closing": auc(second_features, real.events, real.tunes, closing_samples(model)),
        "tonic": ends_on_tonic(events).mean(),
        "few_bars": np.mean([len(np.unique(row.reshape(FRAME.bars, -1), axis=0)) <= 3 for row in events]),
        "copied": np.mean(longest_shared(events, real.whole) >= COPIED_NOTES),
        "net_reward": found["net_reward"],
        "kl": found["kl"],
    }


def trained(folder, name, seed):
    """In a new process, and before this one has grown, since a child's peak memory starts from its parent's."""
    _, megabytes, _ = rltuner_command("train", "--dir", folder / f"{name}-{seed}", "--seed", seed, *RUNS[name])
    return {"megabytes": megabytes}


def cell(name, runs):
    values = [run[name] for run in runs if name in run]
    if not values:
        return ""
    form = ".1%" if name in SHARES else ".0f" if name == "megabytes" else ".2f"
    low, mean, high = (format(value, form) for value in (min(values), np.mean(values), max(values)))
    return mean if low == high else f"{mean} ({low} to {high})"


def misses(results, best_cooled):
    (prior,), (aim,) = results["folk"], results["folk-tuned"]
    for name in RUNS.keys() & results.keys():
        for key in BOUNDED_AUCS:
            bound = (prior[key] + aim[key]) / 2 if name == "default" else prior[key]
            if np.mean([run[key] for run in results[name]]) > bound:
                yield f"{name}: {LABELS[key]} is over {bound:.3f}"
    for run in results.get("default", ()):
        yield from (f"{LABELS[key]} is over {limit}" for key, limit in LIMITS.items() if run[key] > limit)
        if run["tonic"] < LEAST_TONIC:
            yield "too few end on the tonic"
        if run["net_reward"] <= best_cooled:
            yield "the cooled prior has as much net reward"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[201, 202, 203], help="only `default` uses them all")
    parser.add_argument("--keep", type=Path, help="a folder for the runs and their figures, which a later call reuses")
    arguments = parser.parse_args()
    wanted = [(name, seed) for name in arguments.runs for seed in arguments.seeds[: None if name == "default" else 1]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        costs = [kept(folder, "cost-{}-{}".format(*run), functools.partial(trained, folder, *run)) for run in wanted]
        results = {name: [kept(folder, name, functools.partial(figures_of, name))] for name in ("folk", "folk-tuned")}
        for (name, seed), cost in zip(wanted, costs):
            found = kept(
                folder, f"{name}-{seed}", functools.partial(figures_of, rltuner.load(folder / f"{name}-{seed}"))
            )
            results.setdefault(name, []).append(found | cost)
        cooled = kept(folder, "cooled", lambda: [measured("folk", each)["net_reward"] for each in TEMPERATURES])
    print_table(
        ["", *results], [[label, *(cell(key, runs) for runs in results.values())] for key, label in LABELS.items()]
    )
    print("\nThe prior's net reward:", ", ".join(f"{net:.2f} at {each}" for each, net in zip(TEMPERATURES, cooled)))
    if missed := list(misses(results, max(*cooled, results["folk"][0]["net_reward"]))):
        sys.exit("MISSED: " + "; ".join(missed))


if __name__ == "__main__":
    main()
