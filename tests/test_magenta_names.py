"""Code that was written for Magenta's class."""

from pathlib import Path

import numpy as np
import pytest
from helpers import weights

import rltuner


def test_magentas_arguments_become_our_settings():
    tuner = rltuner.RLTuner(reward_scaler=4, reward_mode="key", exploration_mode="egreedy", num_notes_in_melody=64)
    assert tuner.settings == {"c": 0.25, "preset": "magenta/key", "exploration": "epsilon", "bars": 4}
    for settings, said in [({"midi_primer": "a.mid"}, r"compose\(primer"), ({"reward_scaler": 1, "c": 2}, "keep one")]:
        with pytest.raises(rltuner.RLTunerError, match=said):
            rltuner.RLTuner(**settings)


def test_a_saved_model_restores_by_its_name_with_its_history(run):
    tuner, later = rltuner.RLTuner(run), rltuner.RLTuner()
    tuner.restore_from_directory()
    tuner.save_model("mine")
    later.restore_from_directory(".", "mine")
    np.testing.assert_array_equal(weights(later.model), weights(tuner.model))
    assert (later.step, later.eval_avg_reward) == (1024, tuner.eval_avg_reward)


def test_plots_can_be_saved_twice_and_together(run):
    tuner = rltuner.RLTuner(run)
    tuner.restore_from_directory()
    for _ in range(2):
        tuner.plot_rewards(image_name="rewards.png")
    assert Path("rewards.png").read_bytes().startswith(b"\x89PNG")
    tuner.save_model_and_figs("all")
    assert sorted(file.suffix for file in Path("all").iterdir()) == [".npz", ".png", ".png", ".png", ".safetensors"]
