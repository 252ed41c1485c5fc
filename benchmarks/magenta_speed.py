"""Speed beside Magenta's RL Tuner, on the paper's prior and settings. It needs an idle machine.

    python benchmarks magenta_speed PYTHON

PYTHON is that of Magenta's environment, which docs/figures.md describes.
"""

import argparse
import compileall
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from support.data import PAPER_PRIOR
from support.running import cannot_run, print_table, rltuner_command, timed

import rltuner
from rltuner.api.model import rnn_of
from rltuner.parallel import cores

MAGENTAS_OBJECTIVE = 52.6  # after its million steps
TURNS = 3  # the two take turns, since a shared machine's speed drifts
SCORED_MELODIES = 30_000
PEER = Path(__file__).with_name("support") / "magenta_peer.py"
# Each side opens the paper's network in its own format.
CONVERT = "import sys, rltuner; rltuner.load(sys.argv[1]).save(sys.argv[2])"
# A new process that trains until an evaluation reaches the objective and a large fresh sample confirms it.
RACE = """
import json, sys, time, rltuner
folder, prior, seed, goal, launched = sys.argv[1:]
tuner = rltuner.RLTuner(folder, prior=prior, preset="magenta", seed=seed)
while tuner.step < 1_000_000:
    tuner.train(callbacks=[lambda update: update.figures.get("eval/reward", 0) >= float(goal)], progress=False)
    reached = time.time()
    if tuner.evaluate(4000, seed=1).model["objective"].value >= float(goal):
        print(json.dumps({"seconds": reached - float(launched), "step": tuner.step}))
        break
else:
    sys.exit("the objective was not reached")
"""


def training_rate(directory, steps=None, **settings):
    """Steps a second over a run, evaluations and checkpoints included, once the first update is traced."""
    updates, tuner = [], rltuner.RLTuner(directory, **settings)
    tuner.train(steps, callbacks=[updates.append], progress=False)
    return (updates[-1].step - updates[3].step) / (updates[-1].seconds - updates[3].seconds), tuner


def step_arithmetic(tuner):
    """Matrix FLOPs a step, and how often it is replayed. A replay is a target's pass, a forward and a backward one."""

    def forward(network):
        return 2 * sum(each.size for name, each in network.weights.items() if each.ndim == 2 and name != "embedding")

    rnn, settings = rnn_of(tuner.model), tuner.settings
    replays = settings["round_updates"] * settings["update_melodies"] / settings["round_melodies"]
    composing = sum(map(forward, {rnn.network, rnn.network.base, rnn.prior_network}))
    return composing + 4 * replays * forward(rnn.network), replays


def first_melodies(peer, folder, model):
    """The least seconds from launch to a MIDI file, Magenta's and ours, taking turns."""
    turns = []
    for _ in range(TURNS):
        theirs = timed(*peer, "compose", folder)[0]
        ours, _, said = rltuner_command("compose", "--model", model, "--seed", 1, cwd=folder)
        assert said["melodies"][0]["notes"], "this network is often silent, and then no file is written"
        turns.append((theirs, ours))
    return np.min(turns, axis=0)


def peak_arithmetic():
    matrix, times = np.ones((3000, 3000), np.float32), []
    for _ in range(4):
        began = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - began)
    return 2 * 3000**3 / min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", nargs="?")
    if not (python := parser.parse_args().peer_python):
        cannot_run("name the Python of Magenta's environment, which docs/figures.md describes")
    peer = (Path(python).absolute(), PEER)
    compileall.compile_dir(Path(rltuner.__file__).parent, quiet=1)  # as installing does, and did for Magenta
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed(sys.executable, "-c", CONVERT, PAPER_PRIOR, folder / "paper.safetensors")
        timed(*peer, "convert", folder, PAPER_PRIOR)
        their_first, our_first = first_melodies(peer, folder, "paper.safetensors")
        races = [
            json.loads(
                timed(
                    sys.executable,
                    "-c",
                    RACE,
                    folder / f"race{seed}",
                    PAPER_PRIOR,
                    seed,
                    MAGENTAS_OBJECTIVE,
                    time.time(),
                )[2]
            )
            for seed in range(3)
        ]
        turns = []
        for seed in range(TURNS):
            theirs = json.loads(timed(*peer, "rates", folder, 2500, 40)[2].splitlines()[-1])
            rate, tuner = training_rate(folder / f"rate{seed}", prior=PAPER_PRIOR, preset="magenta", seed=seed)
            began = time.perf_counter()
            tuner.evaluate_music_theory_metrics(SCORED_MELODIES)
            turns.append((theirs["steps_per_second"], rate, theirs["melodies_per_second"], time.perf_counter() - began))

    their_rate, rate, their_melodies, scoring = np.median(turns, axis=0)
    race = statistics.median(each["seconds"] for each in races)
    times = {
        "Launch to Magenta's objective, seconds": (1_000_000 / their_rate, race),
        "A new process to its first MIDI file, seconds": (their_first, our_first),
        f"Sampling and scoring {SCORED_MELODIES:,} melodies, seconds": (SCORED_MELODIES / their_melodies, scoring),
    }
    rows = [["Training, steps a second", f"{their_rate:,.0f}", f"{rate:,.0f}", f"{rate / their_rate:.0f}×"]]
    rows += [[work, f"{slow:,.1f}", f"{fast:.2f}", f"{slow / fast:.1f}×"] for work, (slow, fast) in times.items()]
    print_table([f"On {cores()} cores", "Magenta", "rltuner", "Ratio"], rows)
    print("\nThe three races:", ", ".join(f"{each['seconds']:.1f} s at step {each['step']:,}" for each in races))
    print(
        "Training in each turn:",
        ", ".join(f"{ours:,.0f} / {theirs:.0f} = {ours / theirs:.0f}×" for theirs, ours, *_ in turns),
    )
    flops, replays = step_arithmetic(tuner)
    share = flops * rate / peak_arithmetic()
    print(f"A step is replayed {replays:g} times. Its matrix products run at {share:.0%} of a large one's rate.")


if __name__ == "__main__":
    main()
