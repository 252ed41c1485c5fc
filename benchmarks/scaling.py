"""What ten times the work costs, and what a second worker gains in a sweep. It needs an idle machine.

Each size runs in a new process. It exits with 1 if one takes over 11 times as long, or if the sweeps differ.
"""

import json
import sys
import tempfile
from pathlib import Path

from support.running import print_table, rltuner_command, timed

MOST_GROWTH = 11
# Time is taken inside the process, after imports and tracing, which would otherwise hide any growth.
TRAIN = """
import json, sys, rltuner
settings, updates = json.loads(sys.argv[2]), []
def note(update):
    updates[3:] = [(update.step, update.seconds)]
rltuner.RLTuner(sys.argv[1], **settings).train(callbacks=[note], progress=False)
(first, began), (last, ended) = updates[2:]
print((ended - began) * last / (last - first))
"""
COMPOSE = """
import json, sys, time, rltuner
rltuner.compose(seed=0).save(sys.argv[1])
began = time.perf_counter()
rltuner.compose(seed=0, **json.loads(sys.argv[2])).save(sys.argv[1])
print(time.perf_counter() - began)
"""
PRETRAIN = """
import json, os, sys, time
import numpy as np
import rltuner
from rltuner.backend.quiet import tensorflow
folder, count, rng = sys.argv[1], json.loads(sys.argv[2])["files"], np.random.default_rng(0)
os.environ["RLTUNER_CACHE"] = folder + "/cache"
scale = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72, 74, 76])
for _ in range(count // 100):
    walks = scale[np.abs(np.cumsum(rng.integers(-2, 3, (100, 128)), axis=1)) % len(scale)]
    tunes = (rltuner.Melody([(pitch, 2 * k, 2) for k, pitch in enumerate(walk)]) for walk in walks)
    rltuner.Melodies(tunes).save(folder + "/tunes")
tensorflow()
began = time.perf_counter()
rltuner.pretrain(folder + "/tunes", folder + "/model.safetensors", epochs=1, layers=1, units=32, progress=False)
print(time.perf_counter() - began)
"""
# A command, on a walk of so many bars.
COMMAND = """
import contextlib, json, os, sys, time
import numpy as np
import rltuner
from rltuner.cli import main
asked, rng = json.loads(sys.argv[2]), np.random.default_rng(0)
os.makedirs(sys.argv[1]), os.chdir(sys.argv[1])
os.environ["RLTUNER_CACHE"] = "cache"
scale = np.array([60, 62, 64, 65, 67, 69, 71, 72, 71, 69, 67, 65, 64, 62])
def seconds(bars=4, count=2, line=""):
    walk = scale[np.cumsum(rng.integers(-2, 3, 4 * bars)) % len(scale)]
    rltuner.Melody([(pitch, 4 * k, 4) for k, pitch in enumerate(walk)], "C major").save(f"{bars}-{count}.mid")
    began = time.perf_counter()
    with contextlib.redirect_stdout(sys.stderr):
        assert main(line.format(bars=bars, count=count).split()) == 0
    return time.perf_counter() - began
seconds(line=asked["line"])
print(seconds(**asked))
"""
RATINGS = """
import json, sys, time, rltuner
count = json.loads(sys.argv[2])["ratings"]
pieces = sorted(rltuner.compose(style="jig", count=count, seed=0), key=lambda piece: len(piece.notes))
rltuner.describe_taste(pieces[:3], pieces[-3:])
began = time.perf_counter()
rltuner.describe_taste(pieces[: count // 2], pieces[count // 2 :])
print(time.perf_counter() - began)
"""
STUDY = """
seeds = [0, 1, 2, 3]
count = 200

[settings]
bars = 2
steps = 30_000

[grid]
algorithm = ["soft_q", "q"]
c = [0.3, 1.2]
"""
SHORT = {"bars": 2, "preset": "magenta", "steps": 100_000, "update_melodies": 16, "round_updates": 2}
CASES = {
    "Training steps": (TRAIN, SHORT, {"steps": 1_000_000}),
    "Melody length, in training": (
        TRAIN,
        {"bars": 4, "steps": 20_000, "round_melodies": 32},
        {"bars": 40, "steps": 200_000},
    ),
    "Replay size, when full": (TRAIN, SHORT | {"steps": 400_000, "replay_steps": 40_000}, {"replay_steps": 400_000}),
    "Pieces composed and written": (COMPOSE, {"count": 50}, {"count": 500}),
    "Melody length, in composing": (COMPOSE, {"count": 20, "bars": 32}, {"bars": 320}),
    "Reels on one page": (
        COMMAND,
        {"count": 8, "line": "compose --style reel --count {count} --format html"},
        {"count": 80},
    ),
    "Length of a piece with a form": (
        COMMAND,
        {"bars": 32, "line": "compose --style waltz --bars {bars}"},
        {"bars": 320},
    ),
    "Length of a variation": (
        COMMAND,
        {"bars": 16, "line": "compose --primer {bars}-{count}.mid --vary 0.3"},
        {"bars": 160},
    ),
    "Length arranged, with both voices": (
        COMMAND,
        {"bars": 32, "line": "arrange {bars}-{count}.mid --voices bass,alto --style hymn"},
        {"bars": 320},
    ),
    "Files pretrained on": (PRETRAIN, {"files": 200}, {"files": 2000}),
    "Ratings learned from": (RATINGS, {"ratings": 200}, {"ratings": 2000}),
}


def growth():
    rows, missed = [], []
    for name, (program, small, change) in CASES.items():
        results = []
        for settings in (small, small | change):
            with tempfile.TemporaryDirectory() as folder:
                _, megabytes, said = timed(sys.executable, "-c", program, Path(folder, "work"), json.dumps(settings))
            results.append((float(said), megabytes))
        (quick, little), (slow, much) = results
        missed += [name] * (slow / quick > MOST_GROWTH)
        varied = next(iter(change))
        sizes = f"{small[varied]:,} to {change[varied]:,} {varied.replace('_', ' ')}"
        rows.append([name, sizes, f"{quick:.1f} to {slow:.1f} ({slow / quick:.1f}×)", f"{little:.0f} to {much:.0f}"])
    print_table(["Ten times the", "From and to", "Seconds", "Peak MB"], rows)
    return missed


def workers():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY)
        (one, _, first), (two, _, second) = (
            rltuner_command("sweep", "study.toml", "--dir", f"on{workers}", "--workers", workers, cwd=folder)
            for workers in (1, 2)
        )
    is_same = first["ranking"] == second["ranking"]
    row = [len(first["trials"]), f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}×", is_same]
    print_table(["Trials", "One worker", "Two", "Ratio", "Identical results"], [row])
    return [] if is_same else ["the two sweeps differ"]


if __name__ == "__main__":
    sys.exit("; ".join(f"Missed: {name}" for name in growth() + workers()) or 0)
