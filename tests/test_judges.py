"""Judges, and telling users' rules apart."""

import functools

import numpy as np
import pytest
from helpers import planned, weights, write

import rltuner
from rltuner import Rules


def note_count(melodies):
    return [len(melody.notes) for melody in melodies]


def test_a_judge_sees_whole_melodies_once_a_batch_and_pays_at_the_end():
    calls = []

    def highest(melodies):
        calls.append(melodies)
        return [max(note.pitch for note in melody.notes) for melody in melodies]

    paid = Rules().with_judge(highest, weight=0.5).score([[14, 0, 16, 0], [21, 1, 0, 0]], key="D major")["highest"]
    assert paid.tolist() == [[0, 0, 0, 32], [0, 0, 0, 34.5]]
    (melodies,) = calls
    assert isinstance(melodies[0], rltuner.Melody) and str(melodies[0].key) == "D major"
    assert melodies[1].events == [21, 1, 0, 0]


def test_a_target_on_a_judge_calls_it_no_more_often(train):
    sizes = []

    def counted(melodies):
        sizes.append(len(melodies))
        return note_count(melodies)

    rules = Rules().with_judge(counted, version="1").with_target("counted", at_most=5)
    tuner = train(steps=384, preset=rules, eval_melodies=6)
    assert sizes == [3, 3, 8, 8, 8, 3, 3]
    np.testing.assert_allclose(
        tuner.history["eval_rate_counted"], tuner.history["eval_rule_counted"] * tuner.settings["c"]
    )


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda count: 1 / 0, "raised ZeroDivisionError"),
        (lambda count: [np.nan] * count, "NaN"),
        (lambda count: 3, "one number"),
    ],
)
def test_a_failing_judge_stops_the_run_saved_and_is_named(train, fault, said):
    rounds = []

    def fickle(melodies):
        return fault(len(melodies)) if len(rounds) == 5 else note_count(melodies)

    with pytest.raises(rltuner.RLTunerError, match=f"judge 'fickle' .*{said}.*step-000000640"):
        train(preset=Rules().with_judge(fickle, version="1"), callbacks=rounds.append)
    mended = Rules().with_judge(note_count, version="1", name="fickle")
    np.testing.assert_array_equal(
        weights(train(preset=mended, resume=True).model), weights(train("whole", preset=mended).model)
    )


def test_a_preset_names_a_judge_and_score_explains_it(command):
    write("mine.py", "def brief(melodies):\n    return [-len(melody.notes) for melody in melodies]\n")
    write("mine.toml", '[judges]\nbrief = { function = "mine.py:brief", weight = 2 }\n')
    rltuner.Melody([(60, 0, 4), (62, 4, 12)]).save("tune.mid")
    (scored,) = command.json("score", "tune.mid", "--preset", "mine.toml")["files"]
    assert scored["rewards"] == {"brief": -4} and "the whole melody" in scored["marks"][0]["text"]


def above(pitch):
    return lambda batch: batch.events > pitch


def at_least(batch, pitch):
    return batch.events > pitch


def scaled(factor):
    return lambda melodies: [factor * len(melody.notes) for melody in melodies]


@pytest.mark.parametrize(
    "rules_with",
    [
        lambda value: Rules().with_rule(above(value), name="own"),
        lambda value: Rules().with_rule(functools.partial(at_least, pitch=value), name="own"),
        lambda value: Rules().with_judge(scaled(value), name="own"),
        lambda value: Rules().with_rule(above(0), name="own", version=str(value)),
    ],
)
def test_two_from_one_factory_are_told_apart(train, prior, rules_with):
    first, again, other = (planned(prior=prior, bars=1, preset=rules_with(value))[0].id for value in (20, 20, 21))
    assert first == again != other
    train(steps=128, preset=rules_with(20), warmup_steps=0)
    with pytest.raises(rltuner.RLTunerError, match="differs in rule own"):
        rltuner.RLTuner("run", preset=rules_with(21)).train(256, resume=True)


def test_a_second_unnamed_rule_counts_too():
    rules = Rules().with_rule(above(10)).with_rule(above(20), 2).with_judge(scaled(1))
    assert [values.sum() for values in rules.score([[14, 21]]).values()] == [2, 2, 2]


def test_an_unpaid_rule_is_reported_but_not_in_the_theory(prior):
    rules = Rules().with_rule("stepwise").with_rule("key", paid=False)
    found = rltuner.evaluate(prior, preset=rules, count=8, bars=1).model
    assert found["rule:key"].value < 0 and found["theory"].value == pytest.approx(found["rule:stepwise"].value)
