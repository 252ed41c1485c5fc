"""Store tiny runs of every kind with the rltuner that is installed, as a release's fixtures.

    python tests/stored/store_runs.py tests/stored/runs-1.0 [KIND...]

It uses public names only, so that it runs under any release. What it stored for a release never changes.
"""

import contextlib
import json
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import rltuner

PRIOR = Path(__file__).resolve().parent / "format-1" / "prior.safetensors"
EVENTS = [14, 0, 16, 1, 21, 0, 0, 19]
STORED_STEPS, RESUMED_STEPS = 384, 768
TINY = {
    "prior": "prior.safetensors",
    "preset": "musical",
    "bars": 1,
    "add_inputs": False,
    "round_melodies": 8,
    "update_melodies": 4,
    "warmup_steps": 128,
    "replay_steps": 256,
    "eval_melodies": 8,
    "eval_every": 384,
    "decay_steps": 2048,
    "keep_checkpoints": 1,
    "keep_samples": 0,
}
STUDY = {"count": 8, "settings": TINY | {"steps": STORED_STEPS}, "grid": {"c": [0.5, 2]}}


def rising(batch):
    return batch.interval > 0


def kinds():
    """Each kind of run's settings. Those with no algorithm have the release's default."""
    targets = rltuner.Rules.preset("musical").with_target("ends_on_tonic", at_least=0.9)
    liked, disliked = ([f"tunes/{number}.abc" for number in numbers] for numbers in ((0, 1, 2), (3, 4, 5)))
    since_1_1 = {
        "soft_q": {"preset": "natural"},
        "taste": {"algorithm": "ppo", "more_like": liked, "less_like": disliked},
        "style": {"algorithm": "ppo", "style": "jig"},
    }
    since_2_0 = {
        "pieces": {"algorithm": "ppo", "prior": "notes.safetensors", "preset": "natural", "form": "AB", "bars": 4},
        "voice": {"algorithm": "ppo", "prior": "voice.safetensors", "preset": "counterpoint", "voice": "alto"},
    }
    since = (since_1_1 if hasattr(rltuner, "arrange") else {}) | (since_2_0 if hasattr(rltuner, "compare") else {})
    return since | {
        **{name: {"algorithm": name} for name in ("q", "psi", "g", "pure_rl", "ddpg", "ppo")},
        "like": {"like": "tunes"},
        "targets": {"algorithm": "ppo", "preset": targets},
        "own-rule": {"algorithm": "q", "preset": rltuner.Rules.preset("musical").with_rule(rising)},
    }


def lay_out_inputs():
    """The prior, and made-up tunes that walk the scale, in the current folder."""
    shutil.copy(PRIOR, "prior.safetensors")
    shutil.copy(PRIOR.parents[1] / "model-3" / "prior.safetensors", "notes.safetensors")
    shutil.copy(next(PRIOR.parents[1].glob("voice-1.1/run/*.safetensors")), "voice.safetensors")
    rng, ladder = np.random.default_rng(0), np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72])
    for number in range(6):
        places = np.clip(3 + np.cumsum(rng.choice([-1, 1], 32)), 0, len(ladder) - 1)
        notes = [(pitch, 4 * index, 4) for index, pitch in enumerate(ladder[places])]
        rltuner.Melody(notes).save(f"tunes/{number}.abc")


def probabilities(tuner):
    """After EVENTS. For a voice, which needs a melody, how surprising its notes are under one."""
    if not tuner.settings.get("voice"):
        return tuner.model.next_probabilities(EVENTS)[-1].round(9).tolist()
    tune = rltuner.Melody([(67, 0, 8), (72, 8, 8)], chords="C", voices={"alto": [(64, 0, 8), (67, 8, 8)]})
    return [mark[2] for mark in rltuner.score(tune, prior=tuner.model).surprises]


def outcome(tuner):
    return {
        "probabilities": probabilities(tuner),
        "eval_rewards": tuner.history["eval_rewards"].tolist(),
        "series": sorted(tuner.history),
        "melody": rltuner.compose(tuner.model, seed=0)[0].events,
    }


def store(destination, names):
    expected = {}
    for name in names or kinds():
        tuner = rltuner.RLTuner(name, **TINY | kinds()[name])
        tuner.train(STORED_STEPS, progress=False)
        shutil.copytree(name, destination / name, ignore=shutil.ignore_patterns("logs", ".lock", "step-000000000.*"))
        expected[name] = {"stored": outcome(tuner)}
        tuner.train(RESUMED_STEPS, progress=False)
        expected[name]["resumed"] = outcome(tuner)
    expected["sweep"] = rltuner.sweep(STUDY, "sweep", workers=1, progress=False).to_json()["ranking"]
    unneeded = shutil.ignore_patterns("logs", ".lock", "step-000000000.*", "*.state", "*.replay", "*.html", "*.csv")
    shutil.copytree("sweep", destination / "sweep", ignore=unneeded)
    (destination / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        lay_out_inputs()
        store(folder, sys.argv[2:])
