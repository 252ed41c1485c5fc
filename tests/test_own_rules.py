from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, SCALE, midi, track, tree, write

import rltuner
from rltuner import RLTunerError, Rules

RULE_FILE = '''
import pathlib
pathlib.Path("imported").touch()

def high(batch, above=20):
    """Stay high."""
    print("noise")
    return batch.events > above
'''
PRESET = (
    'extends = "classic"\n[rules]\nmotif = false\nkey = 5\n[rules.high]\nfunction = "mine.py:high"\nweight = '
    "2\nabove = 30\n"
)


def high(batch):
    return batch.events > 25


def test_a_preset_extends_reweights_configures_and_drops():
    write("rules/mine.py", RULE_FILE)
    rules = Rules.preset(write("rules/mine.toml", PRESET))
    assert "motif" not in rules.weights and (rules.weights["key"], rules.weights["tonic"]) == (5, 3)
    assert rules.score([[25, 35]])["high"].tolist() == [[0, 2]]
    assert rules.measure([[25, 35]])["high"].tolist() == [[0, 1]]
    as_yaml = (
        "extends: classic\nrules:\n  motif: false\n  key: 5\n  high: {function: 'mine.py:high', weight: 2, above: 30}\n"
    )
    assert Rules.preset(write("rules/mine.yaml", as_yaml))._set.to_json()["rules"] == rules._set.to_json()["rules"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[rules]\nstepwize = 1", "did you mean 'stepwise'"),
        ("[rules.singable_range]\nsemitone = 12", "did you mean 'semitones'"),
        ('[rules]\nkey = "much"', "must be a number"),
        ('[rules]\nmine = "gone.py:rule"', "no such file"),
        ('extends = "bad.toml"', "extends itself"),
        ("steps = 5", r"put it under \[settings\]"),
        ("[targets]\nstarts_on_tonic = { at_least = 95 }", "is a share"),
        ("[targets]\nin_motif = { at_least = 0.6, at_most = 0.5 }", "conflicts"),
    ],
)
def test_a_bad_preset_is_refused(text, cause):
    with pytest.raises(RLTunerError, match=cause):
        Rules.preset(write("bad.toml", text))


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda batch: batch.events.sum(axis=1), "shape"),
        (lambda batch: None, "shape"),
        (lambda batch: np.where(batch.is_note, 1, np.nan), "NaN"),
        (lambda batch: 1 // 0, "ZeroDivisionError"),
        (lambda batch: np.roll(batch.events, -1, axis=1), "not causal"),
        (lambda batch: batch.events == batch.events.max(axis=1, keepdims=True), "not causal"),
        (lambda batch: batch.events - batch.events.mean(axis=0), "other melodies"),
        (lambda batch: batch.events.fill(0), "read-only"),
    ],
)
def test_a_faulty_rule_is_caught(rule, cause):
    with pytest.raises(RLTunerError, match=cause):
        rltuner.check_rule(rule)


def test_a_rule_that_pays_at_the_end_is_causal():
    assert (
        rltuner.check_rule(lambda batch: (batch.step == batch.length - 1) * batch.is_note.sum(axis=1, keepdims=True))
        is None
    )


def test_rule_code_runs_only_when_named(command, prior):
    write("mine.py", RULE_FILE)
    flags = ["--dir", "run", "--prior", prior, *QUICK_FLAGS]
    assert command.json("train", *flags, "--preset", write("mine.toml", PRESET), "--steps", 256)["step"] == 256
    assert "sha256" in Path("run/run.json").read_text()
    Path("imported").unlink()
    for arguments in (["restore"], ["compose", "--best-of", 2], ["evaluate", "--count", 10]):
        command(*arguments, "--dir", "run")
    assert "left out your own rules (high)" in command.err
    assert "--preset mine.toml" in command.refuses("train", *flags, "--resume", "--steps", 512)
    assert not Path("imported").exists()

    before = tree("run")
    write("mine.py", RULE_FILE.replace(">", "<"))
    assert "rule high" in command.refuses("train", *flags, "--preset", "mine.toml", "--resume", "--steps", 512)
    assert tree("run") == before
    scored = command.json("score", write("scale.mid", midi(track(SCALE))), "--preset", "mine.toml")
    assert scored["files"][0]["rewards"]["high"] == 64


FAST = {
    "round_melodies": 64,
    "update_melodies": 32,
    "learning_rate": 0.03,
    "decay_steps": 100_000,
    "eval_every": 10**6,
    "checkpoint_every": 10**6,
}


@pytest.mark.parametrize(
    ("settings", "figure"),
    [
        ({"preset": Rules().with_rule(high, 3)}, "rule:high"),
        ({"preset": Rules().with_rule("key", 3), "scale": "C D E F F# G A Bb B"}, "rule:key"),
        ({"preset": Rules(), "chords": "C G Am F", "bars": 4}, "rule:chord_tones"),
    ],
)
@pytest.mark.slow
def test_a_reward_moves_its_rate(train, settings, figure):
    evaluation = train(steps=50_000, **FAST | settings).evaluate(500)
    assert evaluation.model[figure].low > evaluation.prior[figure].high + 1


def test_a_custom_scale_allows_its_extra_notes():
    f_sharp_b_flat_c_sharp = [[20, 24, 15]]
    assert Rules.preset("musical").measure(f_sharp_b_flat_c_sharp, key="C: C D E F F# G A Bb B")["key"].tolist() == [
        [0, 0, -1]
    ]


def test_targets_are_met_near_the_prior(train):
    rules = (
        Rules()
        .with_rule(high, 0)
        .with_target("high", at_least=0.5, margin=0.05)
        .with_target("not_in_key", at_most=0.2, margin=0.05)
    )
    evaluation = train(
        steps=300_000, preset=rules, algorithm="ppo", **FAST | {"decay_steps": 300_000, "multiplier_rate": 0.05}
    ).evaluate()
    assert [row["met"] for row in evaluation.targets] == [True, True]
    assert evaluation.model["high"].value < 0.7 and evaluation.model["not_in_key"].value > 0.05, (
        "no further than it must"
    )


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
def test_conflicting_targets_are_named(train):
    rules = Rules().with_rule(high, 0).with_target("high", at_least=0.8).with_target("rests_and_holds", at_least=0.8)
    evaluation = train(steps=100_000, preset=rules, algorithm="ppo", **FAST | {"multiplier_rate": 0.2}).evaluate(200)
    assert any("high and rests_and_holds conflict" in warning for warning in evaluation.warnings)
