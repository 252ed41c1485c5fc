"""The headline figure, and the probabilities under it."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, tiny_model

import rltuner
from rltuner import Rules

PAIRS = np.array(list(itertools.product(range(38), repeat=2)))


def high(batch):
    return batch.events > 20


def test_log_probabilities_sum_to_one_and_include_the_first_event():
    model = tiny_model()
    assert np.exp(model.log_probability(PAIRS)).sum() == pytest.approx(1, abs=1e-5)
    first = np.exp(model.log_probability([[event] for event in range(38)]))
    assert first.sum() == pytest.approx(1, abs=1e-5) and first.std() > 0


def test_a_melody_has_the_probability_that_it_was_drawn_with():
    model = rltuner.load("folk")
    melodies = [*rltuner.compose(model, bars=8, seed=0), *rltuner.compose(model, key="A minor", meter="3/4", bars=2)]
    melodies += rltuner.compose(model, style="reel", form="AABB", seed=0)
    together = model.log_probability(melodies)
    np.testing.assert_allclose(together, [model.log_probability(melody)[0] for melody in melodies], rtol=1e-4)
    events = melodies[0].events
    after_first = np.log(model.next_probabilities(events)[np.arange(127), events[1:]]).sum()
    assert together[0] == pytest.approx(np.log(model.next_probabilities([])[0, events[0]]) + after_first, abs=1e-3)
    assert together[2] > 0.8 * model.log_probability([melodies[2].events])[0]  # its repeats were planned
    assert model.log_probability([]).shape == (0,)


@pytest.mark.parametrize("temperature", [1, 0.5])
def test_net_reward_and_kl_are_the_enumerated_ones(train, temperature):
    rules = Rules().with_rule(high, 2)
    model = train(preset=rules, meter="1/16", c=0.5, steps=512, warmup_steps=0, learning_rate=0.05).model
    events = np.arange(38)[:, None]
    log_policy, log_prior = model.log_probability(events) / temperature, model.prior.log_probability(events)
    log_policy -= np.logaddexp.reduce(log_policy)
    kl, theory = np.exp(log_policy) @ (log_policy - log_prior), np.exp(log_policy) @ (2.0 * (np.arange(38) > 20))
    found = rltuner.evaluate(model, preset=rules, count=20_000, temperature=temperature)
    assert kl > 0.05 and found.model["kl"].value == pytest.approx(kl, rel=1e-3)
    assert found.c == 0.5 and found.model["net_reward"].value == pytest.approx(theory / 0.5 - kl, abs=0.06)
    assert found.prior["kl"].value == 0


def test_evaluate_keeps_the_runs_c_under_another_preset_unless_given_one(train, command):
    train(c=2, steps=128)
    arguments = ["evaluate", "--dir", "run", "--preset", "classic", "--count", 8]
    assert "c = 2," in command(*arguments)
    (found,) = command.json(*arguments, "--c", 4)["evaluations"]
    figures = {name: figure["value"] for name, figure in found["model"].items()}
    assert found["c"] == 4 and figures["net_reward"] == pytest.approx(figures["theory"] / 4 - figures["kl"])


def test_a_theory_that_lacks_own_rules_is_not_available(train, command):
    train(preset=Rules().with_rule(high), steps=128)
    (found,) = command.json("evaluate", "--dir", "run", "--count", 8, "--html", "page.html")["evaluations"]
    assert [found["model"][name]["value"] for name in ("theory", "net_reward", "objective")] == [None] * 3
    assert "(high)" in found["warnings"][0] and found["model"]["kl"]["value"] is not None
    page = Path("page.html").read_text()
    assert "n/a" in page and "left out your own rules (high)" in page


def test_the_progress_line_and_the_table_have_one_unit(command, prior):
    arguments = ["--prior", prior, *QUICK_FLAGS, "--preset", "musical", "--c", 0.01, "--learning-rate", 1e-9]
    found = json.loads(command("train", *arguments, "--steps", 1024, "--json"))["evaluation"]["model"]
    shown = float(command.err.rpartition("(theory ")[2].partition(",")[0])
    assert shown == pytest.approx(found["theory"]["value"], rel=0.3)
