"""A researcher's algorithm, through the documented example."""

import ast
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, QUICK_FLAGS, tiny_model, weights, write

import rltuner

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "grpo.py"
pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


class Reinforce(rltuner.Algorithm):
    sharpness: float = rltuner.option(1.0, "a factor on the advantage", above=0)

    def experience(self, episodes):
        return {"advantage": self.sharpness * (episodes.reward - episodes.reward.mean(axis=0))}

    def loss(self, batch):
        import tensorflow as tf

        return -tf.reduce_mean(batch["advantage"] * batch.online().log_probability)


def test_the_example_is_short_and_uses_public_names_only():
    text = EXAMPLE.read_text()
    nodes = list(ast.walk(ast.parse(text)))
    assert len(text.splitlines()) < 60
    assert not [node.module for node in nodes if isinstance(node, ast.ImportFrom) and "rltuner" in node.module]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    assert not [node.attr for node in attributes if node.attr.startswith("_")]
    assert {node.attr for node in attributes if getattr(node.value, "id", "") == "rltuner"} <= set(rltuner.__all__)


def test_grpo_finds_the_known_optimum():
    def ends_as_it_began(batch):
        return (batch.step == batch.length - 1) & (batch.events % 2 == 0) & (batch.events[:, :1] % 2 == 0)

    tiny_model((16,), ("event",), width=16).save("prior.safetensors")
    rules = rltuner.Rules().with_rule(ends_as_it_began, 3)
    settings = {"meter": "2/16", "bars": 1, "c": 1, "round_melodies": 512, "update_melodies": 256, "add_inputs": False}
    settings |= {"learning_rate": 0.02, "decay_steps": 100_000, "eval_every": 10**6, "checkpoint_every": 10**6}
    tuner = rltuner.RLTuner("run", prior="prior.safetensors", preset=rules, algorithm=f"{EXAMPLE}:GRPO", **settings)
    tuner.train(100_000, progress=False)

    paid = [[first, second] for first in range(0, 38, 2) for second in range(0, 38, 2)]
    chance = np.exp(tuner.model.prior.log_probability(paid)).sum()
    start, best = 3 * chance, np.log(1 - chance + chance * np.exp(3))
    assert 0.9 < (tuner.evaluate(20_000).model["net_reward"].value - start) / (best - start) < 1.03


def test_a_run_opens_without_the_file_and_goes_on_only_with_it(command, prior):
    write("mine.py", EXAMPLE.read_text() + '\nopen("ran", "w").close()\n')
    flags = ["train", "--prior", prior, *QUICK_FLAGS, "--algorithm", "mine.py:GRPO", "--clip", 0.3]
    command(*flags, "--dir", "whole", "--steps", 768)
    command(*flags, "--dir", "split", "--steps", 384)
    stored = json.loads(Path("split/run.json").read_text())["settings"]
    assert (stored["algorithm"], stored["clip"], stored["learning_rate"]) == ("mine.py:GRPO", 0.3, 0.0005)

    Path("ran").unlink()
    for name in ("restore", "compose", "evaluate"):
        command(name, "--dir", "split", "--count", 2)
    for arguments in (["--dir", "split", "--resume"], ["--from", "split"]):
        assert "--algorithm mine.py:GRPO again" in command.refuses("train", *arguments, "--steps", 768)
    assert not Path("ran").exists()

    write("edited/mine.py", EXAMPLE.read_text().replace("+ 1e-3", "+ 1"))
    resume = ["train", "--dir", "split", "--resume", "--steps", 768, "--algorithm"]
    assert "differs" in command.refuses(*resume, "edited/mine.py:GRPO")
    command(*resume, shutil.move("mine.py", "moved.py") + ":GRPO")
    np.testing.assert_array_equal(weights(rltuner.load("split")), weights(rltuner.load("whole")))


def test_a_class_gets_options_targets_and_logs(train):
    updates = []
    rules = rltuner.Rules.preset("musical").with_target("ends_on_tonic", at_least=0.9)
    tuner = train(steps=512, algorithm=Reinforce, sharpness=2, preset=rules, callbacks=updates.append)
    assert tuner.settings["sharpness"] == 2 and tuner.evaluate(8).targets[0]["weight"] > 0
    assert "learning/loss" in updates[-1].figures
    with pytest.raises(rltuner.RLTunerError, match="algorithm=Reinforce again"):
        rltuner.RLTuner("run").train(1024, resume=True)
    with pytest.raises(rltuner.RLTunerError, match="sharpness must be above 0"):
        rltuner.RLTuner(algorithm=Reinforce, sharpness=0)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("class GRPO(rltuner.Algorithm)", "class GRPO", "not a subclass"),
        ("def loss(", "def los(", "no method loss"),
        ("import rltuner", "import rltuner +", "SyntaxError"),
        ('batch["log_before"]', 'batch["lost"]', "KeyError: 'lost' (mine.py, line"),
        ("episodes.log_policy}", "episodes.log_policy.T}", "the shape (16, 8)"),
        ("return -tf.reduce_mean(", "return -(", "one number"),
    ],
)
def test_a_fault_in_it_is_one_line(command, prior, old, new, said):
    write("mine.py", EXAMPLE.read_text().replace(old, new))
    assert said in command.refuses("train", "--prior", prior, *QUICK_FLAGS, "--algorithm", "mine.py:GRPO")


def test_a_sweep_ranks_it_beside_ours_and_draws_the_frontier(prior):
    shutil.copy(EXAMPLE, "grpo.py")
    grid = {"algorithm": ["grpo.py:GRPO", "ppo"], "c": [0.5, 2]}
    study = {"count": 8, "settings": QUICK | {"prior": prior, "steps": 256}, "grid": grid}
    done = rltuner.sweep(study, "sweep", workers=1, progress=False)
    assert [trial["error"] for trial in done.trials] == [None] * 4
    assert {row["settings"]["algorithm"] for row in done.ranking} == {"grpo.py:GRPO", "ppo"}
    assert Path("sweep/frontier.png").read_bytes().startswith(b"\x89PNG")


def test_help_lists_each_option_under_its_algorithms(capsys):
    from rltuner.cli import main

    with pytest.raises(SystemExit):
        main(["train", "--help"])
    groups = capsys.readouterr().out.split("options of --algorithm ")
    assert [group.partition(":")[0] for group in groups[1:] if "--ppo-clip" in group] == ["ppo"]
    assert [group.partition(":")[0] for group in groups[1:] if "--action-noise" in group] == ["ddpg"]


def test_an_option_of_another_algorithm_draws_a_warning(train):
    with pytest.warns(rltuner.RLTunerWarning) as caught:
        train(steps=0, algorithm="ppo", double_q=True, stop_at_targets=True, preset="musical")
    said = " ".join(str(warning.message) for warning in caught)
    assert "(--double-q) is ignored by ppo" in said and "has no targets" in said
