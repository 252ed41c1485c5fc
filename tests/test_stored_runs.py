"""Every kind of run that each release stored opens whole, and goes on as it would have there."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from stored import store_runs

import rltuner

RELEASES = sorted(Path(__file__).parent.glob("stored/runs-*"))
RUNS = [run for release in RELEASES for run in sorted(release.iterdir()) if (run / "run.json").exists()]
pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def assert_same(tuner, expected, tolerance):
    found = store_runs.outcome(tuner)
    np.testing.assert_allclose(found["probabilities"], expected["probabilities"], atol=tolerance)
    np.testing.assert_allclose(found["eval_rewards"], expected["eval_rewards"], rtol=tolerance)
    assert found["series"] == expected["series"] and found["melody"] == expected["melody"]


@pytest.mark.parametrize("stored", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_a_run_opens_and_resumes(stored):
    expected = json.loads((stored.parent / "expected.json").read_text())[stored.name]
    own_rules = {"preset": store_runs.kinds()[stored.name]["preset"]} if stored.name == "own-rule" else {}
    tuner = rltuner.RLTuner(shutil.copytree(stored, "run"), **own_rules)
    tuner.restore_from_directory()
    assert_same(tuner, expected["stored"], 1e-6)
    tuner.train(store_runs.RESUMED_STEPS, progress=False)
    assert_same(tuner, expected["resumed"], 1e-3)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_sweep_finds_its_trials_and_trains_nothing(release, monkeypatch):
    monkeypatch.setattr("rltuner.sweeps.run.connected", None)
    shutil.copy(store_runs.PRIOR, "prior.safetensors")
    ranking = rltuner.sweep(store_runs.STUDY, shutil.copytree(release / "sweep", "sweep"), progress=False).ranking
    for found, expected in zip(ranking, json.loads((release / "expected.json").read_text())["sweep"], strict=True):
        assert found["trials"] == expected["trials"]
        assert {name: found["figures"][name] for name in expected["figures"]} == expected["figures"]
