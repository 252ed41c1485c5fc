"""The terms that find their own weights, and the default reward."""

from dataclasses import replace
from shutil import copy

import numpy as np
import pytest
from helpers import planned
from hypothesis import given
from hypothesis import strategies as st

from rltuner import Rules
from rltuner.music.context import Context, Contexts
from rltuner.music.form import Part
from rltuner.music.frame import Frame
from rltuner.music.styles import SONGS, STYLES
from rltuner.rewards.real_tunes import real_statistics
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.rules.batch import batch_of, plain_batch
from rltuner.rewards.term import Played, Task
from rltuner.rewards.terms.likeness import Likeness
from rltuner.rewards.terms.targets import Targets
from rltuner.rewards.trait_groups import moments_of, stacked_traits, weighted_moments
from rltuner.rewards.traits import finer_traits, running_traits
from rltuner.settings.tuning import Settings

FRAME = Frame(steps=4)


def played(*rows):
    events = np.array(rows)
    batch, nothing = plain_batch(events, Frame(steps=events.shape[1])), np.zeros(events.shape)
    return Played(batch, nothing, nothing, 1.0, np.zeros(len(events)))


def test_a_targets_weight_rises_while_it_is_missed_and_falls_to_zero_once_it_is_met():
    term = Targets(planned(preset=Rules().with_target("ends_on_tonic", at_least=0.9))[0].task)
    half = played([14, 0, 14, 0], [14, 0, 16, 0])
    term.update(half, 0.1)
    assert term.figures() == pytest.approx({"target_weights/ends_on_tonic": 0.1})
    # It pushes by the weight, and by half of 1.1 for the present miss.
    assert term.reward(half).sum(axis=1) == pytest.approx([0.65 * 0.5, 0.65 * -0.5])
    term.update(half, 0.1)
    assert term.figures() == pytest.approx({"target_weights/ends_on_tonic": 0.21})
    for _ in range(20):
        term.update(played([14, 0, 14, 0]), 0.1)
    assert term.figures() == {"target_weights/ends_on_tonic": 0} and not term.reward(half).any()


def test_an_upper_bound_charges():
    term, half = (
        Targets(planned(preset=Rules().with_target("not_in_key", at_most=0.01))[0].task),
        played([14, 15, 0, 0]),
    )
    term.update(half, 0.1)
    assert term.figures()["target_weights/not_in_key"] == pytest.approx(-0.1) and term.reward(half).argmin() == 1


def likeness_to_two_notes():
    group = {"frame": FRAME.to_json(), "strains": 200, "share": 1, "traits": ["notes"], "mean": [2], "spread": [1]}
    references = {"likeness": [group | {"real": [[0], [0.5], [0]]}]}
    return Likeness(Task(Settings(), {}, RuleSet(""), FRAME, references))


def test_likeness_pushes_each_moment_toward_the_real_tunes():
    term, busy = likeness_to_two_notes(), played([14, 14, 14, 0], [14, 14, 14, 14])
    term.update(busy, 0.1)
    # They are 1 and 2 deviations out: the mean is 1.5 too high, of which 1 counts, and half the square 0.75 too high.
    # The group's own multipliers and the shared ones each take 0.1 * 0.3 of that.
    assert term.state()["likeness_multipliers"][..., 0] == pytest.approx(np.array([[-0.03, -0.0225, 0]] * 2))
    assert term.reward(busy).sum(axis=1) == pytest.approx([-0.06 - 0.045 * 0.5, -0.06 * 2 - 0.045 * 2])


def test_likeness_pays_nothing_once_the_moments_are_real():
    term, real = likeness_to_two_notes(), played([14, 0, 0, 0], [14, 14, 14, 0])
    term.update(real, 0.1)
    assert not term.reward(real).any()


def test_finer_traits_count_new_figures_and_follow_the_contour():
    batch = played([14, 16, 18, 19] * 2 + [0] * 8, [14] * 8 + [26] * 8).batch
    found = finer_traits(batch, running_traits(batch))
    assert found["new_figures"][:, -1].tolist() == [7, 8]
    assert found["contour_1"][1, -1] < 0 and found["contour_2"][1, -1] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("form", "charged"),
    [("ABABABAC", "00000011"), ("ABACABAD", "00000000"), ("AAAAAABC", "00000111"), ("ABCDABCDABCD", "0" * 12)],
)
def test_fresh_bars_charges_eight_bars_with_fewer_than_four_different(form, charged):
    events = [[event for letter in form for event in [ord(letter) - 51] + [0] * 15]]
    charges = Rules().with_rule("fresh_bars").score(events)["fresh_bars"]
    assert (-charges[0, 15::16]).tolist() == [int(digit) for digit in charged] and charges.sum() == -charged.count("1")


def test_the_default_reward_reports_the_twelve_rules_and_pays_for_nothing_but_the_ending():
    task = planned()[0].task
    assert set(Rules.preset("musical").weights) < set(task.rules.rules)
    events = np.random.default_rng(0).choice([0, 14, 16, 18, 21], (64, 128))
    scores, theory = task.rules.score(task.rules.batch(events, Contexts.alike(task.frame, 64)))
    assert scores["stepwise"].max() > 0 and (theory - scores["cadence"]).max() <= 0


@pytest.mark.parametrize(
    ("settings", "held_to"),
    [
        ({}, list(STYLES)),
        ({"style": "jig", "key": "G"}, ["jig"]),
        ({"prior": "song"}, [name for name, style in STYLES.items() if style.family == SONGS]),
        ({"preset": Rules.preset("natural").with_rule(lambda batch: batch.interval > 0)}, list(STYLES)),
        ({"preset": Rules.preset("natural").with_target("in_motif", at_least=0.5)}, list(STYLES)),
        ({"stay_real": False}, []),
        ({"preset": "musical"}, []),
    ],
)
def test_a_run_is_held_to_the_real_tunes_of_its_styles(settings, held_to):
    groups = planned(**settings)[0].task.references.get("likeness", [])
    assert groups == [real_statistics()["traits"][style] for style in held_to]


@pytest.mark.parametrize("settings", [{"key": "E dorian", "style": "jig"}, {"chords": "C G"}, {"scale": "C D E G A"}])
def test_where_there_are_no_such_tunes_it_is_held_to_its_priors_own(settings):
    task = planned(bars=4, **settings)[0].task
    (group,) = task.references["likeness"]
    assert (group["strains"], Frame.from_json(group["frame"]).key) == (400, task.frame.key)


def test_another_prior_is_not_held_to_the_tunes_of_a_shipped_one_with_its_name(prior):
    (group,) = planned(prior=copy(prior, "folk.safetensors"), bars=1)[0].task.references["likeness"]
    assert group not in real_statistics()["traits"].values()


def test_a_trait_that_goes_with_a_wish_is_let_go():
    term, busy = likeness_to_two_notes(), played([14, 14, 14, 0], [14, 14, 14, 14])
    term.update(replace(busy, wished=np.array([3.0, 4.0])), 0.1)
    assert not term.reward(busy).any()


def test_traits_leave_out_the_last_bar_and_a_forms_repeats():
    events, form = (
        np.array([[14, 0, 16, 0] * 8 + [14] + [0] * 15 + [14] * 16]),
        (Part("A", 0, 16), Part("A", 16, 16, 0, 0, 16)),
    )
    plain, planned_so = (Context(Frame(steps=64), form=each) for each in ((), (*form, Part("B", 32, 32))))
    counts = [
        stacked_traits(batch_of(events, Contexts.alike(each, 1)), ["notes"], 48)[0, 0, -1]
        for each in (plain, planned_so)
    ]
    assert counts == pytest.approx([17, 9 * 1.5])


@given(st.integers(0, 99), st.sampled_from([0.1, 5]))
def test_weighted_moments_are_the_moments_weighted(seed, spread):
    rng = np.random.default_rng(seed)
    z, weights = rng.normal(0, spread, (4, 3, 5)), rng.normal(size=(3, 4))
    expected = np.tensordot(weights, moments_of(z), 2)
    np.testing.assert_allclose(weighted_moments(z, weights), expected)
