"""Kill runs at random moments, resume them, and compare their weights and histories with unbroken runs'.

    python benchmarks kills [KILLS]

Each trainer is forked from one process that has already imported TensorFlow, and is killed at a random time after its
third round or, one time in five, after its start. Needs POSIX.
"""

import os
import signal
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import safetensors.numpy
from support.running import print_table

import rltuner

PRIOR = Path(__file__).resolve().parents[1] / "tests" / "stored" / "format-1" / "prior.safetensors"
SMALL = {"bars": 1, "round_melodies": 8, "update_melodies": 4, "eval_melodies": 8, "eval_every": 1024}
SMALL |= {"checkpoint_every": 256, "warmup_steps": 128, "decay_steps": 50_000}
LONGEST_LIFE_SECONDS, LAST_STEPS = 0.4, 1024
TRACED_ROUNDS = 3  # a kill before these would nearly always land in TensorFlow's tracing


def kinds():
    melodies = sorted(rltuner.compose("folk", count=12, bars=2, seed=0), key=lambda melody: len(melody.notes))
    targets = rltuner.Rules.preset("musical").with_target("ends_on_tonic", at_least=0.9)
    named = {name: {"algorithm": name} for name in ("q", "psi", "g", "pure_rl", "ddpg", "ppo")}
    named |= {
        "default": {},
        "targets": {"preset": targets},
        "taste": {"more_like": melodies[:6], "less_like": melodies[6:]},
    }
    return {name: {"prior": PRIOR} | settings for name, settings in named.items()} | {
        "bass": {"voice": "bass", "bars": 4},
        "whole pieces": {"bars": None, "eval_every": 8192},
    }


def train(folder, settings, steps, life=None, from_start=False):
    """In a process of its own, which is killed `life` seconds after its third round, or its start."""
    heard, tell = os.pipe()
    if not (child := os.fork()):
        try:
            tuner = rltuner.RLTuner(folder, **SMALL | settings)
            tuner.train(steps, resume=True, progress=False, callbacks=lambda update: not os.write(tell, b"."))
        except BaseException as error:
            print(f"{folder}: {error!r}", file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)
    os.close(tell)
    if life is not None:
        for _ in range(0 if from_start else TRACED_ROUNDS):
            os.read(heard, 1)
        time.sleep(life)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.close(heard)
    if status != (0 if life is None else -signal.SIGKILL):
        sys.exit(f"{folder}: the trainer ended with status {status}")


def ending(folder):
    file = max(Path(folder).glob("step-*.safetensors"))
    return int(file.stem.partition("-")[2]), safetensors.numpy.load_file(file) | dict(np.load(file.with_suffix(".npz")))


def main(kills):
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    import tensorflow  # noqa: F401  (once, for every fork; it starts its threads only when first used)

    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    rng, rows, named = np.random.default_rng(0), [], kinds()
    for name, settings in named.items():
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(count := -(-kills // len(named))):
                train(f"{folder}/killed", settings, 10**8, rng.uniform(0, LONGEST_LIFE_SECONDS), rng.random() < 0.2)
            steps = LAST_STEPS + (ending(f"{folder}/killed")[0] if any(Path(folder).glob("*/*.safetensors")) else 0)
            for run in ("killed", "whole"):
                train(f"{folder}/{run}", settings, steps)
            (_, killed), (_, whole) = ending(f"{folder}/killed"), ending(f"{folder}/whole")
        same = killed.keys() == whole.keys() and all(
            np.array_equal(killed[key], whole[key], equal_nan=True) for key in whole
        )
        rows.append([name, count, f"{steps:,}", "the same" if same else "DIFFERENT"])
    print_table(["Run", "Kills", "Steps", "Weights and history"], rows)
    return any(row[-1] != "the same" for row in rows)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
