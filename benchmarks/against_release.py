"""Whether this checkout gives an earlier commit's weights and melodies bit for bit, and how their speeds compare.

    python benchmarks/against_release.py fd136fb

Each side runs in a process of its own, in turns. Times are CPU seconds of training, without the import.
"""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STEPS, TURNS = 20_000, 2
COMMON = {"preset": "musical", "prior": "folk", "eval_melodies": 16, "eval_every": STEPS, "bars": 4}
RUNS = {
    **{name: {"algorithm": name} for name in ("q", "psi", "g", "pure_rl", "ddpg", "ppo")},
    "targets": {"algorithm": "ppo", "preset": "magenta-targets", "round_melodies": 32},
    "like": {"algorithm": "ppo", "like": "tunes"},
}


def one_side():
    import safetensors.numpy

    import rltuner

    warnings.simplefilter("ignore")
    tunes = rltuner.compose("folk", count=40, seed=0)
    tunes.save("tunes", "abc")
    found = {"melodies": [melody.events for melody in tunes], "weights": {}, "seconds": 0.0}
    rltuner.RLTuner("warm-up", **COMMON, algorithm="ppo").train(5000, progress=False)
    for name, settings in RUNS.items():
        tuner, began = rltuner.RLTuner(name, **COMMON | settings), time.process_time()
        tuner.train(STEPS, progress=False)
        found["seconds"] += time.process_time() - began
        tensors = safetensors.numpy.load_file(max(Path(name).glob("*.safetensors")))
        # The networks alone: a file may also carry what its prior had beside them, such as a triplet head.
        tensors = {key: tensors[key] for key in tensors if key.startswith(("policy/", "prior/"))}
        found["weights"][name] = hashlib.sha256(b"".join(tensors[key].tobytes() for key in sorted(tensors))).hexdigest()
        found["melodies"] += [melody.events for melody in rltuner.compose(tuner.model, count=4, seed=1)]
    print(json.dumps(found))


def run_side(source):
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": str(source), "RLTUNER_CACHE": f"{scratch}/cache"}
        command = [sys.executable, Path(__file__).resolve(), "--side"]
        return json.loads(subprocess.check_output(command, cwd=scratch, env=environment))


def main(commit):
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", commit, "rltuner"], cwd=ROOT)
        tarfile.open(fileobj=io.BytesIO(archive)).extractall(released, filter="data")  # noqa: SIM115
        old, new = zip(*((run_side(released), run_side(ROOT)) for _ in range(TURNS)))
    same = {name: digest == new[0]["weights"][name] for name, digest in old[0]["weights"].items()}
    same["melodies"] = old[0]["melodies"] == new[0]["melodies"]
    for name, is_same in same.items():
        print(f"{name}: {'the same' if is_same else 'DIFFERENT'}")
    before, after = (min(turn["seconds"] for turn in side) for side in (old, new))
    print(f"training takes {after / before:.2f} of {commit}'s time ({after:.1f} s against {before:.1f} s)")
    return 0 if all(same.values()) else 1


if __name__ == "__main__":
    sys.exit(one_side() if sys.argv[1] == "--side" else main(sys.argv[1]))
