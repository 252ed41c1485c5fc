"""Models and runs of each format keep opening."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rltuner
from rltuner.model.decoding import outputs_along
from rltuner.music.context import Contexts

HERE = Path(__file__).parent


@pytest.mark.parametrize("stored", sorted(HERE.glob("stored/format-*")), ids=lambda path: path.name)
def test_stored_files_open_whole_and_go_on(stored):
    expected, copy = json.loads((stored / "expected.json").read_text()), Path(shutil.copytree(stored, "copy"))
    tuner = rltuner.RLTuner(copy / "run")
    tuner.restore_from_directory()
    assert {name: values.tolist() for name, values in tuner.history.items()} == expected["history"]
    np.testing.assert_allclose(tuner.model.q_values(expected["events"])[-1], expected["q_values"], atol=1e-5)
    for name, model in {"run": tuner.model, "prior": rltuner.load(copy / "prior.safetensors")}.items():
        np.testing.assert_allclose(model.next_probabilities(expected["events"])[-1], expected[name], atol=1e-6)
    tuner.train(2 * tuner.step, progress=False)
    np.testing.assert_allclose(tuner.model.next_probabilities(expected["events"])[-1], expected["resumed"], atol=1e-3)


def test_a_note_level_model_of_format_3_opens_whole():
    expected, model = (
        json.loads((HERE / "stored/model-3/expected.json").read_text()),
        rltuner.load(HERE / "stored/model-3/prior.safetensors"),
    )
    outputs = outputs_along(model._rnn, Contexts.alike(model._rnn.frame, 1), np.array([[*expected["events"], 0]]))
    np.testing.assert_allclose(np.exp(outputs.log_policy[0, -1]), expected["prior"], atol=1e-6)
    assert {melody.length_steps for melody in rltuner.compose(model, count=2, seed=0)} == {expected["length_steps"]}
