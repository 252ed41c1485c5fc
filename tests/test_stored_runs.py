"""Every kind of run that each release stored opens whole, and goes on as it would have there."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from stored import store_runs

import rltuner
from rltuner.model.sampling import in_chunks, sample
from rltuner.music.context import Contexts

RELEASES = sorted(Path(__file__).parent.glob("stored/runs-*"))
RUNS = [run for release in RELEASES for run in sorted(release.iterdir()) if (run / "run.json").exists()]
pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def assert_same(tuner, expected, tolerance, is_plain):
    found = store_runs.outcome(tuner)
    np.testing.assert_allclose(found["probabilities"], expected["probabilities"], atol=tolerance)
    np.testing.assert_allclose(found["eval_rewards"], expected["eval_rewards"], rtol=tolerance)
    assert found["series"] == expected["series"]
    assert len(found["melody"]) == len(expected["melody"])
    if (model := tuner.model._rnn).frame.style is None and is_plain:  # a style's plans are today's
        draw = lambda count, rng: sample(model, Contexts.alike(model.frame, count), rng)  # noqa: E731
        assert next(in_chunks(draw, 1, model.frame.steps, seed=0)).events[0].tolist() == expected["melody"]


@pytest.mark.parametrize("stored", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_a_run_opens_and_resumes(stored):
    expected = json.loads((stored.parent / "expected.json").read_text())[stored.name]
    own_rules = {"preset": store_runs.kinds()[stored.name]["preset"]} if stored.name == "own-rule" else {}
    tuner = rltuner.RLTuner(shutil.copytree(stored, "run"), **own_rules)
    tuner.restore_from_directory()
    is_plain = stored.parent.name.startswith("runs-1.")  # then `compose` gave a run's plain samples
    assert_same(tuner, expected["stored"], 1e-6, is_plain)
    tuner.train(store_runs.RESUMED_STEPS, progress=False)
    if stored.name in ("style", "soft_q"):  # they go on under today's plans, and today's traits of real tunes
        assert tuner.step == store_runs.RESUMED_STEPS and store_runs.outcome(tuner) != expected["stored"]
    else:
        assert_same(tuner, expected["resumed"], 1e-3, is_plain)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_sweep_finds_its_trials_and_trains_nothing(release, monkeypatch):
    monkeypatch.setattr("rltuner.sweeps.run.connected", None)
    shutil.copy(store_runs.PRIOR, "prior.safetensors")
    ranking = rltuner.sweep(store_runs.STUDY, shutil.copytree(release / "sweep", "sweep"), progress=False).ranking
    for found, expected in zip(ranking, json.loads((release / "expected.json").read_text())["sweep"], strict=True):
        assert found["trials"] == expected["trials"]
        assert {name: found["figures"][name] for name in expected["figures"]} == expected["figures"]


def test_an_earlier_releases_trial_is_not_taken_for_another_point(monkeypatch):
    monkeypatch.setattr("rltuner.sweeps.run.connected", lambda *_: pytest.fail("a new trial is trained"))
    shutil.copy(store_runs.PRIOR, "prior.safetensors")
    sweep = shutil.copytree(RELEASES[1] / "sweep", "sweep")
    first = rltuner.sweep(store_runs.STUDY, sweep, progress=False)
    assert rltuner.sweep(store_runs.STUDY, sweep, progress=False).trials == first.trials
    fewer = {name: value for name, value in store_runs.STUDY["settings"].items() if name != "round_melodies"}
    for changed in ({"grid": {"c": [0.7]}}, {"settings": fewer}):
        with pytest.raises(pytest.fail.Exception, match="a new trial"):
            rltuner.sweep(store_runs.STUDY | changed, sweep, progress=False)


def test_a_voices_run_hears_as_it_did_goes_on_and_sings_in_four_parts():
    stored = Path(__file__).parent / "stored/voice-1.1"
    expected = json.loads((stored / "expected.json").read_text())
    tuner = rltuner.RLTuner(shutil.copytree(stored / "run", "run"))
    tuner.restore_from_directory()
    notes = [(67 + degree, 4 * place, 4) for place, degree in enumerate([0, 2, 4, 5, 4, 2, -1, 0])]
    voices = {"bass": [(43, 0, 16), (50, 16, 16)], "alto": [(62, 0, 16), (57, 16, 16)]}
    tune = rltuner.Melody(notes, key="G", chords="G D", voices=voices)
    surprises = [mark[::2] for mark in rltuner.score(tune, prior=tuner.model).surprises]
    np.testing.assert_allclose(surprises, expected["surprises"], atol=1e-4)
    tuner.train(1024, progress=False)
    assert tuner.step == 1152 and tuner.history["eval_rewards"][:2].tolist() == expected["eval_rewards"]
    assert len(rltuner.arrange(tune, voices="satb", dir="run", seed=0)[0].voices) == 3
