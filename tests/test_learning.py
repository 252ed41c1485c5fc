import numpy as np
import pytest
from helpers import QUICK, planned, tiny_model, weights

import rltuner
from rltuner import Rules
from rltuner.model.decoding import log_likelihood, outputs_along
from rltuner.model.sampling import sample
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
EVENTS = np.arange(38)
ALGORITHMS = ("soft_q", "q", "psi", "g", "pure_rl", "ddpg", "ppo")


def bait_and_prize(batch):
    """Two steps. A multiple of 4 pays 1 at once; one more than that pays 3 later, if an even event follows."""
    first, second = batch.events.T
    return np.stack([1.0 * (first % 4 == 0), 3.0 * ((first % 4 == 1) & (second % 2 == 0))], axis=1)


def softmax(values):
    return np.exp(values - np.logaddexp.reduce(values, axis=-1, keepdims=True))


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [(name, {}) for name in ALGORITHMS]
    + [
        (
            "q",
            {
                "double_q": True,
                "target_update": "hard",
                "target_every": 20,
                "exploration": "epsilon",
                "epsilon_start": 1,
                "epsilon_end": 0.8,
            },
        )
    ],
)
def test_each_algorithm_finds_the_known_optimum(algorithm, options):
    tiny_model((32,), ("event",), width=32).save("prior.safetensors")
    settings = {
        "meter": "2/16",
        "bars": 1,
        "discount": 1.0,
        "c": 1,
        "round_melodies": 1024,
        "update_melodies": 256,
        "round_updates": 4,
        "target_rate": 0.1,
    }
    settings |= {
        "learning_rate": 0.02,
        "final_rate_share": 0.02,
        "decay_steps": 500_000,
        "add_inputs": False,
        "checkpoint_every": 10**6,
        "eval_every": 10**6,
    }
    settings |= {"entropy_bonus": 0.04, "epsilon_start": 0.5, "epsilon_end": 0.2} if algorithm == "ddpg" else options
    tuner = rltuner.RLTuner(
        "run", prior="prior.safetensors", preset=Rules().with_rule(bait_and_prize), algorithm=algorithm, **settings
    )
    tuner.train(500_000, progress=False)

    outputs = outputs_along(
        tuner.model._rnn, Contexts.alike(tuner.model._rnn.frame, 38), np.stack([EVENTS, EVENTS], axis=1)
    )
    log_p, policy = outputs.log_prior * (algorithm != "pure_rl"), np.exp(outputs.log_policy)
    second = log_p[:, 1] + 3.0 * np.outer(EVENTS % 4 == 1, EVENTS % 2 == 0)
    ahead = np.logaddexp.reduce(second, axis=1) if algorithm in ("soft_q", "psi", "g", "ppo") else second.max(axis=1)
    first = log_p[0, 0] + (EVENTS % 4 == 0) + ahead
    if algorithm == "ddpg":  # it heads for the best melody, not for a softmax over them
        earned = policy[0, 0] @ (first - ahead + (policy[:, 1] * second).sum(axis=1))
        assert earned > first.max() - 0.4
        return
    assert np.abs(policy[0, 0] - softmax(first)).sum() / 2 < 0.06
    assert softmax(first) @ np.abs(policy[:, 1] - softmax(second)).sum(axis=1) / 2 < 0.06
    if algorithm != "ppo":
        # Right values at the last step also show that nothing is bootstrapped past the end.
        learned = np.array([tuner.model.q_values([event])[0] for event in EVENTS]) + log_p[:, 1] * (
            algorithm in ("g", "soft_q")
        )
        assert softmax(first) @ (softmax(second) * np.abs(learned - second)).sum(axis=1) < 0.12


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_starts_as_the_prior_never_moves_it_and_resumes_exactly(train, prior, algorithm):
    events, original = [14, 0, 16, 1, 21], rltuner.load(prior)
    start = train("split", 0, algorithm=algorithm).model
    np.testing.assert_allclose(start.next_probabilities(events), start.prior.next_probabilities(events), atol=1e-6)
    if algorithm in ("g", "soft_q"):
        np.testing.assert_allclose(start.q_values(events), 0, atol=1e-5)

    train("split", 1024, resume=True, callbacks=[lambda update: update.step >= 640])
    split, whole = train("split", 1024, resume=True), train("whole", 1024, algorithm=algorithm)
    np.testing.assert_array_equal(weights(split.model), weights(whole.model))
    np.testing.assert_equal(dict(split.history), dict(whole.history))
    np.testing.assert_array_equal(weights(whole.model.prior), weights(original))
    assert not np.array_equal(weights(whole.model), weights(start))
    assert len(whole.compose(seed=0)[0].events) == 16


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.slow
def test_each_algorithm_improves_its_objective_on_the_folk_prior(algorithm):
    # G starts from zero, where the others start from the prior. At 60,000 steps, Q is still anywhere on its way.
    steps = 150_000 if algorithm in ("g", "q") else 60_000
    tuner = rltuner.RLTuner(
        "run",
        algorithm=algorithm,
        preset="classic",
        bars=2,
        eval_every=10**6,
        eval_melodies=8,
        decay_steps=steps,
        target_rate=0.1,
    )
    tuner.train(steps, progress=False)
    found, name = tuner.evaluate(600), "theory" if algorithm == "pure_rl" else "objective"
    assert found.model[name].low > found.prior[name].high


def test_the_seed_decides(train):
    first, again, other = (train(name, 512, seed=seed) for name, seed in [("a", 0), ("b", 0), ("c", 1)])
    assert not np.array_equal(weights(first.model), weights(other.model))
    for name in ("run.json", "step-000000512.safetensors", "step-000000512.npz"):
        assert (first.directory / name).read_bytes() == (again.directory / name).read_bytes()


@pytest.mark.parametrize("exploration", ["boltzmann", "epsilon"])
def test_the_event_stored_is_the_event_played_and_rewarded(prior, exploration):
    from rltuner.tuning.trainer import Trainer

    rules = Rules().with_rule(lambda batch: batch.events * 1.0, name="echo")
    plan, model = planned(
        **QUICK, prior=prior, preset=rules, algorithm="q", c=0.5, exploration=exploration, epsilon_start=0.5
    )
    stored, *_ = Trainer(plan, model)._play()
    events = stored["events"].astype(int)
    np.testing.assert_allclose(
        stored["reward"],
        log_likelihood(model.prior, Contexts.alike(plan.task.frame, 8), events) + events / 0.5,
        atol=1e-4,
    )
    heard = stored["categories"][:, 1:, model.network.layout.features.index("event")] - 1
    np.testing.assert_array_equal(heard, events[:, :-1])


def test_exploration_follows_its_schedule():
    q = planned(algorithm="q", exploration="epsilon", epsilon_start=0.5, epsilon_end=0.1, decay_steps=100)[
        0
    ].algorithm()
    assert [q.exploration_rate(step) for step in (0, 50, 100, 900)] == pytest.approx([0.5, 0.3, 0.1, 0.1])
    log_policy = np.log(softmax(np.arange(38.0)))[:, None]
    assert q.explore(0.38, None)(log_policy)[-2:, 0] == pytest.approx([0.01, 0.63])
    hot = planned(algorithm="q")[0].algorithm().explore(2.0, None)(log_policy)
    assert hot[-1, 0] / hot[-3, 0] == pytest.approx(np.e)


def test_plain_samples_follow_the_policy():
    model = tiny_model()
    model._rnn.network.weights["head.bias"][:38] = np.linspace(-3, 3, 38)
    samples = sample(model._rnn, Contexts.alike(Frame(steps=1), 50_000), np.random.default_rng(0))
    np.testing.assert_allclose(
        np.bincount(samples.events[:, 0], minlength=38) / 50_000, np.exp(samples.policy_table[0, :, 0]), atol=0.006
    )


def test_nothing_is_learned_during_the_warm_up(train):
    updates = []
    train(warmup_steps=384, callbacks=[updates.append])
    assert ["learning/loss" in update.figures for update in updates] == [False] * 3 + [True] * 5


def test_a_collapse_draws_a_warning_with_the_figures(train):
    rules = Rules().with_rule(lambda batch: batch.events == 20, 30, name="one_note")
    with pytest.warns(rltuner.RLTunerWarning) as caught:
        train(
            steps=20_000,
            preset=rules,
            algorithm="ppo",
            learning_rate=0.1,
            eval_every=20_000,
            eval_melodies=64,
            checkpoint_every=10**6,
            decay_steps=10**6,
        )
    said = " ".join(str(warning.message) for warning in caught)
    assert "collapsed" in said and "100.0% before" in said and "rests and holds" in said


@pytest.mark.parametrize("algorithm", ["q", "g", "ddpg", "ppo"])
def test_every_algorithm_learns_from_pieces_of_several_lengths(algorithm):
    sizes = {"round_melodies": 24, "update_melodies": 8, "warmup_steps": 1, "eval_melodies": 2, "keep_samples": 0}
    tuner = rltuner.RLTuner("run", algorithm=algorithm, style="hymn", **sizes)
    losses = []
    tuner.train(12_000, progress=False, callbacks=lambda update: losses.append(update.figures.get("learning/loss", 0)))
    assert np.isfinite(losses).all() and losses[-1] != 0
