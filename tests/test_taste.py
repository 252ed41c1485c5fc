import numpy as np
import pytest
from helpers import QUICK_FLAGS, planned, weights
from hypothesis import given, settings
from hypothesis import strategies as st

import rltuner
from rltuner.api.taste import opened_ratings
from rltuner.music.frame import Frame
from rltuner.rewards.qualities import running_qualities
from rltuner.rewards.rules.batch import plain_batch
from rltuner.rewards.taste.belief import believe
from rltuner.rewards.terms.taste import gain_of, pull


@pytest.fixture(scope="module")
def by_height():
    melodies = rltuner.compose("folk", count=24, bars=2, seed=0, end_on_tonic=False)
    return sorted(melodies, key=lambda melody: np.mean([note.pitch for note in melody.notes]))


def belief_of(rated, liked):
    return believe(rated - rated.mean(axis=0), 2.0 * (liked - liked.mean()), len(liked) - 1, np.ones(20))


def pull_after(count, listener, seed):
    rng = np.random.default_rng(seed)
    rated = rng.standard_normal((count, 20))
    belief = belief_of(rated, listener(rated, rng))
    return pull(np.linalg.norm(belief.weights), belief.certainty)


def test_few_random_or_contradictory_ratings_pull_little():
    def median(count, listener):
        return np.median([pull_after(count, listener, seed) for seed in range(9)])

    clear = median(40, lambda rated, rng: rated[:, 3] > 0)
    assert median(3, lambda rated, rng: rated[:, 3] > 0) < 0.6 * clear
    assert median(40, lambda rated, rng: rng.random(len(rated)) < 0.5) < 0.15 * clear
    twice = np.tile(np.random.default_rng(0).standard_normal((12, 20)), (2, 1))
    assert np.abs(belief_of(twice, np.arange(24) < 12).weights).max() < 1e-9


@pytest.mark.parametrize("liked", [1, 2, 4, 22])
def test_ratings_that_are_mostly_of_one_kind_are_no_pattern_in_themselves(liked):
    beliefs = [
        belief_of(np.random.default_rng(seed).standard_normal((24, 20)), np.arange(24) < liked) for seed in range(9)
    ]
    assert np.median([each.certainty for each in beliefs]) < 0.85  # the chance before any rating


def test_the_quality_that_decides_is_found_despite_wrong_ratings():
    rated = np.random.default_rng(1).standard_normal((40, 20))
    belief = belief_of(rated, (rated[:, 7] < 0) ^ (np.arange(40) % 10 == 0))
    assert belief.weights[7] / np.linalg.norm(belief.weights) < -0.9 and belief.certainty > 0.95


def test_a_caricature_earns_less_than_a_piece_that_clearly_has_what_is_liked():
    liked_and_other = np.array([[0, 0], [1, 0], [3, 0], [9, 0], [3, -9]], dtype=float)
    usual, some, clear, too_much, spoilt = gain_of(liked_and_other.T, np.array([1.0, 0.0]))
    assert usual == 0 < some < clear and max(too_much, spoilt) < clear


@settings(max_examples=20)
@given(st.lists(st.sampled_from([0, 0, 1, 2, 14, 16, 21, 37]), min_size=32, max_size=32), st.integers(1, 31))
def test_qualities_are_finite_and_causal(events, cut):
    frame = Frame(steps=32)
    whole, begun = (running_qualities(plain_batch(np.array([each]), frame)) for each in (events, events[:cut]))
    assert np.isfinite(whole).all()
    np.testing.assert_allclose(begun, whole[..., :cut], atol=1e-5)


def test_it_says_what_it_learned_and_how_sure_it_is(by_height):
    assert "a higher register (sure)" in rltuner.describe_taste(by_height[12:], by_height[:12])[0]
    assert "a lower register" in rltuner.describe_taste(less_like=by_height[-8:])[0]
    assert "No clear taste" in rltuner.describe_taste(by_height[:6], by_height[:6])[0]
    assert "No clear taste" in rltuner.describe_taste()[0]


def test_a_saved_melody_is_rated_in_the_octave_that_it_was_heard_in():
    melody = rltuner.Melody([(76 + step % 3, 4 * step, 4) for step in range(8)], key="C major")
    (from_file,), (given_so,) = (opened_ratings("more_like", each) for each in (melody.save("high.mid"), melody))
    assert from_file.events.tolist() == given_so.events.tolist() and given_so.events[0] == 30


def test_what_is_worth_rating_is_unlike_what_is_already_offered(by_height):
    chosen = rltuner.worth_rating([by_height[0]] * 5 + by_height[1:], count=6)
    assert len(set(chosen)) == 6 and sum(index < 5 for index in chosen) <= 1


def test_tuning_moves_the_melodies_toward_the_ratings(by_height):
    tuner = rltuner.RLTuner("run", more_like=by_height[12:], less_like=by_height[:12], bars=2, eval_melodies=64)
    tuner.train(40_000, progress=False)
    assert tuner.model.prior.name == "melody-tuned"
    before, after = (
        np.mean([note.pitch for melody in rltuner.compose(model, count=100, bars=2, seed=1) for note in melody.notes])
        for model in (tuner.model.prior, tuner.model)
    )
    assert after > before + 1 and tuner.history["eval_taste"][-1] > tuner.history["eval_taste"][0] + 0.3


def test_from_files_a_run_resumes_and_starts_another_without_them(command, prior, by_height):
    liked, disliked = (
        rltuner.Melodies(half).save(name) for name, half in (("yes", by_height[12:]), ("no", by_height[:12]))
    )
    flags = ["train", "--prior", prior, *QUICK_FLAGS, "--more-like", *liked, "--less-like", "no"]
    assert command.json(*flags, "--dir", "whole", "--steps", 512)["taste"]
    command(*flags, "--dir", "split", "--steps", 256)
    for file in (*liked, *disliked):
        file.unlink()
    command("train", "--dir", "split", "--resume", "--steps", 512)
    np.testing.assert_array_equal(weights(rltuner.load("split")), weights(rltuner.load("whole")))
    assert planned(start_from="split")[0].task.references["taste"]["ratings"] == 24
    assert "no such file" in command.refuses("train", "--more-like", "missing")
