"""Each learning target, loss and optimizer step, on a case small enough to work on paper."""

import numpy as np
import pytest
from helpers import planned

from rltuner.backend import losses
from rltuner.backend.adam import Adam
from rltuner.backend.minibatch import Prediction
from rltuner.backend.quiet import tf
from rltuner.backend.soap import Soap
from rltuner.tuning.algorithm import Episodes
from rltuner.tuning.algorithms.ppo import advantages


def algorithm(name, **settings):
    return planned(algorithm=name, preset="musical", **settings)[0].algorithm()


def column(*values):
    """One melody's steps."""
    return np.float32(values)[:, None]


class Given(dict):
    """A minibatch whose networks' outputs are given."""

    def __init__(self, online, target, **stored):
        super().__init__(stored)
        self.online, self.target, self.report = lambda: online, lambda: target, lambda name, values: None


def test_q_values_a_state_by_its_best_event():
    log_policy, value = np.full((1, 1, 38), -9, np.float32), np.float32([[2]])
    log_policy[..., :2] = [-1, -3]
    target, online = Prediction(log_policy, None, value), Prediction(np.eye(38)[None, 1:2], None, None)
    for double_q, worth in ((False, 1), (True, -1)):
        assert float(algorithm("q", double_q=double_q).state_value(target, online)[0, 0]) == worth


@pytest.mark.parametrize(("name", "errors"), [("psi", (-1.5, -1.5)), ("g", (-1.25, 0.5))])
def test_psi_and_g_aim_at_the_reward_and_half_of_the_next_soft_value(name, errors):
    # The aims are 1 + 3 / 2 and 0.5. Psi is 1 and -1; G is that less the prior's log-probability.
    online, target = Prediction(None, column(-1, -2), column(2, 1)), Prediction(None, None, column(9, 3))
    batch = Given(online, target, reward=column(1, 0.5), log_prior=column(-0.25, -2))
    assert float(algorithm(name).loss(batch)) == pytest.approx(np.mean(np.square(errors)) / 2)


@pytest.mark.parametrize(("trace", "aims"), [(0, (2, 1, 4)), (0.5, (2.25, 2.5, 4)), (1, (4, 4, 4))])
def test_soft_q_aims_between_one_step_and_the_whole_melody(trace, aims):
    # The target network composes as the prior does, and values the states at 1, 2 and 1. Only the end pays.
    log_prior = column(-1, -1, -1)
    online, target = Prediction(None, log_prior, column(0, 0, 0)), Prediction(None, log_prior, column(1, 2, 1))
    batch = Given(online, target, reward=column(0, 0, 4), log_prior=log_prior)
    assert float(algorithm("soft_q", return_lambda=trace).loss(batch)) == pytest.approx(np.mean(np.square(aims)) / 2)


def test_soft_q_discounts_an_error_that_all_melodies_share():
    zero = np.zeros((1, 2), np.float32)
    silent = Prediction(None, zero, zero)
    shared, opposed = (
        float(algorithm("soft_q").loss(Given(silent, silent, reward=np.float32([reward]), log_prior=zero)))
        for reward in ([1, 1], [1, -1])
    )
    assert (shared, opposed) == pytest.approx((0.01, 0.5))


@pytest.mark.parametrize(
    ("name", "reward"), [("q", 2), ("psi", 2), ("pure_rl", 8), ("ddpg", 2), ("g", 14), ("soft_q", 14)]
)
def test_prior_weight_and_reward_scale_reach_the_stored_reward(name, reward):
    """Twice 4 + 0.5 * -6. G holds the prior's whole -6 already, so the other half is given back."""
    episodes = Episodes(None, np.array([[4.0]]), np.array([[-6.0]]), None, None)
    assert algorithm(name, prior_weight=0.5, reward_scale=2).experience(episodes)["reward"].tolist() == [[reward]]


def test_ppo_is_paid_the_weighted_prior_less_its_own_log_probability():
    reward, log_prior, log_policy = np.array([[[4.0], [0]], [[-6], [-2]], [[-1], [-2]]])
    ppo = algorithm("ppo", prior_weight=0.5, reward_scale=2)
    stored = ppo.experience(Episodes(None, reward, log_prior, log_policy, np.zeros((2, 1))))
    assert stored["return"].tolist() == [[1], [-1]]  # 4 and 2, less their mean
    assert advantages(np.array([[1.0, 2.0]]), np.array([[0.5, 1.0]]), 0.5, 0.5).tolist() == [[1.25, 1.0]]


def test_small_parts():
    assert np.ravel(losses.after_step(column(1, 2, 3))).tolist() == [2, 3, 0]
    assert float(losses.huber(np.float32([0.5, -3]), 1.0)) == (0.125 + 2.5) / 2
    assert np.ravel(losses.sums_ahead(column(1, 0, 0, 0, 16), 0.5)).tolist() == [2, 2, 4, 8, 16]


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss", "slope"),
    [
        (1.1, 2, -2.2, -2.2),
        (1.5, 2, -2.4, 0),
        (0.5, 2, -1, -1),
        (0.5, -2, 1.6, 0),
        (1.5, -2, 3, 3),
        (99, -1, np.e**2, 0),
    ],
)
def test_the_surrogate_stops_paying_past_the_clip_but_goes_on_charging(ratio, advantage, loss, slope):
    log_ratio = tf.Variable(np.log(np.float32([ratio])))
    with tf.GradientTape() as tape:
        found = losses.clipped_surrogate(log_ratio, np.float32([advantage]), 0.2)
    assert [float(found), float(tape.gradient(found, log_ratio)[0])] == pytest.approx([loss, slope], abs=1e-5)


def test_a_relaxed_action_is_a_one_hot_sample_with_a_gradient():
    logits = tf.Variable(np.log(np.float32([0.2, 0.5, 0.3])))
    with tf.GradientTape() as tape:
        actions = losses.relaxed_action(tf.tile(logits[None], [20_000, 1]), [1, 2])
        first = tf.reduce_mean(actions[:, 0])
    np.testing.assert_allclose(actions, np.eye(3)[np.argmax(actions, axis=1)], atol=1e-6)
    np.testing.assert_allclose(np.mean(actions, axis=0), [0.2, 0.5, 0.3], atol=0.015)
    slopes = tape.gradient(first, logits).numpy()
    assert np.sign(slopes).tolist() == [1, -1, -1] and slopes.sum() == pytest.approx(0, abs=1e-4)


def test_adam_clips_and_corrects_for_its_start():
    adam = Adam(np.float32([1, 1]), beta1=0.5, beta2=0.5)
    adam.apply(tf.constant([30.0, -40.0]), 0.1, clip_norm=5.0)  # clipped to 3 and -4
    np.testing.assert_allclose(adam.weights, [0.9, 1.1], atol=1e-6)
    adam.apply(tf.constant([3.0, 0.0]), 0.1, clip_norm=5.0)  # means 3 and -4/3; mean squares 9 and 16/3
    np.testing.assert_allclose(adam.weights, [0.8, 1.1 + 0.1 / np.sqrt(3)], atol=1e-6)


def test_soap_steps_by_signs_at_first_and_along_the_gradient_once_it_has_turned():
    gradient, soap = np.outer([3, -4, 1], [2, 1]).ravel() / 10, Soap(np.zeros(6, "f"), {"kernel": (3, 2)}, 0.9, 0.9)
    soap.apply(tf.constant(gradient, tf.float32), 24.0, clip_norm=5.0)  # a 24th of the rate, in the warm-up
    np.testing.assert_allclose(soap.weights, -np.sign(gradient), atol=1e-5)
    soap.turn_if_due(0)
    soap.apply(tf.constant(gradient, tf.float32), 24.0, clip_norm=5.0)
    step = -np.sign(gradient) - soap.weights.numpy()
    np.testing.assert_allclose(step / np.linalg.norm(step), gradient / np.linalg.norm(gradient), atol=1e-4)
