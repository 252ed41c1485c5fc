import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import QUICK, planned


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    environment = gymnasium.make("rltuner.gym:rltuner/Melody-v0")
    check_env(environment.unwrapped)
    assert environment.observation_space.shape == (128,)


@pytest.mark.parametrize(
    "settings", [{"preset": "musical", "bars": 4, "chords": "Am G"}, {"preset": "magenta", "bars": 2}]
)
def test_its_rewards_are_the_trainers(settings):
    from rltuner.tuning.trainer import Trainer

    stored, _ = Trainer(*planned(**QUICK | settings, algorithm="q"))._play()
    environment = gymnasium.make("rltuner.gym:rltuner/Melody-v0", **settings)
    for events, rewards in zip(stored["events"][:3], stored["reward"]):
        environment.reset()
        _, found, ended, *_ = zip(*(environment.step(int(event)) for event in events))
        np.testing.assert_allclose(found, rewards, atol=1e-3)
        assert ended == (False,) * (len(events) - 1) + (True,)
        assert environment.unwrapped.melody.events == events.tolist()
