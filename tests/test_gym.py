import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import QUICK, planned

import rltuner
from rltuner.rewards.objective import Objective

NAME = "rltuner.gym:rltuner/Melody-v0"


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    environment = gymnasium.make(NAME)
    check_env(environment.unwrapped)
    assert environment.observation_space.shape == (128,)


@pytest.mark.parametrize(
    "settings", [{"preset": "musical", "bars": 4, "chords": "Am G"}, {"preset": "magenta", "bars": 2}]
)
def test_its_rewards_are_the_trainers(settings):
    from rltuner.tuning.trainer import Trainer

    stored, *_ = Trainer(*planned(**QUICK | settings, algorithm="q", reward_scale=1))._play()
    environment = gymnasium.make(NAME, **settings)
    for events, rewards in zip(stored["events"][:3], stored["reward"]):
        environment.reset()
        _, found, ended, *_ = zip(*(environment.step(int(event)) for event in events))
        np.testing.assert_allclose(found, rewards, atol=1e-3)
        assert ended == (False,) * (len(events) - 1) + (True,)
        assert environment.unwrapped.melody.events == events.tolist()


def played(environment, events):
    environment.reset(seed=0)
    return [environment.step(event)[1] for event in events]


def test_a_judge_is_paid_at_the_end_and_the_prior_can_be_left_out(prior):
    rules = rltuner.Rules().with_judge(lambda melodies: [len(melody.notes) for melody in melodies])
    environment = gymnasium.make(
        NAME, prior=prior, preset=rules, meter="1/4", bars=1, c=0.5, prior_weight=0, render_mode=None
    )
    assert played(environment, [14, 0, 16, 18]) == [0, 0, 0, 6]


def test_targets_are_paid_once_their_weights_have_moved(prior):
    rules = rltuner.Rules().with_target("ends_on_tonic", at_least=0.9)
    environment = gymnasium.make(NAME, prior=prior, preset=rules, meter="1/4", bars=1, prior_weight=0, round_melodies=4)
    returns = [sum(played(environment, [16, 0, last, 0])) for last in [14, 16] * 4]
    assert returns[0] == 0 and returns[-2] > 0 > returns[-1]


def test_the_vector_form_pays_as_the_single_one_and_resets_itself(prior):
    settings = {"prior": prior, "meter": "1/4", "bars": 2}
    many, one = gymnasium.make_vec(NAME, num_envs=3, **settings), gymnasium.make(NAME, **settings)
    events = np.random.default_rng(0).integers(38, size=(3, 8))
    many.reset(seed=0)
    observations, rewards, ended, _, info = zip(*(many.step(column) for column in events.T))
    np.testing.assert_allclose(np.transpose(rewards), [played(one, row) for row in events], atol=1e-5)
    assert np.array(ended).sum(axis=1).tolist() == [0] * 7 + [3] and observations[-1] in many.observation_space
    assert info[-1]["prior_probabilities"].shape == (3, 38)
    assert [melody.events for melody in many.unwrapped.melodies] == events.tolist()
    assert (many.step(events[:, 0])[0] == 38).all()


def test_it_pays_the_default_runs_likeness_and_a_users_taste():
    melodies = rltuner.compose("folk", count=16, bars=2, seed=0)
    by_notes = sorted(melodies, key=lambda melody: len(melody.notes))

    def steered(**settings):
        environment = gymnasium.make_vec(
            NAME, num_envs=16, bars=2, prior_weight=0, follow_weights=False, round_melodies=16, **settings
        )
        environment.reset(seed=0)
        return sum(environment.step(column)[1] for column in np.array([each.events for each in by_notes]).T)

    assert steered(preset="natural").std() > 0.01
    liking_few = steered(more_like=by_notes[:8], less_like=by_notes[8:])
    assert liking_few[:8].mean() > liking_few[8:].mean()


def test_whole_pieces_pay_the_trainers_objective():
    environment = gymnasium.make("rltuner.gym:rltuner/Piece-v0", style="polka", stay_real=False)
    (_, info), rng, paid, likelihood, ended = environment.reset(seed=4), np.random.default_rng(0), 0.0, 0.0, False
    while not ended:
        chances = info["prior_probabilities"] / info["prior_probabilities"].sum()
        likelihood += np.log(chances[event := int(rng.choice(38, p=chances))])
        _, reward, ended, _, info = environment.step(event)
        paid += reward
    task = environment.unwrapped._task
    events, nothing = task.events[:, : info["length"]], np.zeros((1, info["length"]))
    trainers, _ = Objective(planned(style="polka", stay_real=False)[0].task).pay(
        task._contexts, events, *[nothing] * 2, 0
    )
    assert environment.unwrapped.melody.form and paid == pytest.approx(likelihood + trainers.sum(), abs=0.01)


def test_a_vector_of_melodies_refuses_to_reset_only_some(prior):
    many = gymnasium.make_vec(NAME, num_envs=2, prior=prior, preset="musical")
    with pytest.raises(rltuner.RLTunerError, match="reset_mask"):
        many.reset(options={"reset_mask": np.array([True, False])})
