import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, QUICK_FLAGS, tiny_model, tree, weights, write

import rltuner
from rltuner import RLTuner, RLTunerError, RLTunerWarning, Rules
from rltuner.runs.directory import RunDirectory
from rltuner.runs.series import MAGENTA_SERIES

NEWEST = "step-000001024"


def restored(directory="run", *names):
    tuner = RLTuner(directory)
    tuner.restore_from_directory(None, *names)
    return tuner


def test_making_a_tuner_touches_nothing():
    with RLTuner("run", seed=0) as tuner:
        assert tuner.rewards_batched == []
    assert os.listdir() == []


def test_restore_fills_magentas_attributes_from_the_checkpoints_own_history(run):
    tuner, stored = restored(), np.load(run / f"{NEWEST}.npz")
    for key, attribute in MAGENTA_SERIES.items():
        assert getattr(tuner, attribute) == stored[key].tolist() != []
    assert stored["eval_steps"].tolist() == [0, 512, 1024]
    np.testing.assert_allclose(
        stored["train_rewards"], stored["train_music_theory_rewards"] + stored["train_note_rnn_rewards"]
    )
    rules = json.loads((run / "run.json").read_text())["rules"]["rules"]
    paid = [stored[f"eval_rule_{name}"] for name, rule in rules.items() if rule.get("paid", True)]
    np.testing.assert_allclose(stored["eval_music_theory_rewards"], sum(paid))
    assert {f"eval_rule_{name}" for name in Rules.preset("musical").weights} <= set(stored)

    older = restored("run", "step-000000768")
    assert (older.step, older.rewards_batched) == (768, tuner.rewards_batched[:6])
    assert not np.array_equal(weights(older.model), weights(tuner.model))
    assert restored("run", "768", NEWEST).rewards_batched == tuner.rewards_batched
    assert tuner.history.to_dataframe().loc[512, "eval_rewards"] == tuner.eval_avg_reward[1]


def test_what_is_missing_or_damaged_is_named_beside_what_is_there(run):
    write("run/bad.npz", "no")
    np.savez("run/pickled.npz", train_rewards=np.array([print], dtype=object))
    np.savez("run/partial.npz", train_rewards=[1])
    Path("empty").mkdir()
    cases = [
        (("ru",), "ru: no such run.*run"),
        (("empty",), "no checkpoint .*nothing"),
        (("run", "step-7"), f"step-7.*{NEWEST}"),
        (("run", None, "gone.npz"), f"gone.npz.*{NEWEST}.npz"),
        (("run", None, "bad.npz"), "bad.npz is damaged"),
        (("run", None, "pickled.npz"), "pickled.npz is damaged"),
        (("run", None, "partial.npz"), "lacks the series.*eval_rewards"),
    ]
    for arguments, message in cases:
        with pytest.raises(RLTunerError, match=message):
            restored(*arguments)


@pytest.mark.parametrize("suffix", [".safetensors", ".npz", ".state"])
def test_a_damaged_newest_checkpoint_is_reported_and_the_one_before_used(run, train, suffix):
    damaged = write(run / f"{NEWEST}{suffix}", (run / f"{NEWEST}{suffix}").read_bytes()[:-30]).read_bytes()
    if suffix != ".state":
        with pytest.warns(RLTunerWarning, match=f"{NEWEST}.*damaged"):
            assert restored().step == 768
    with pytest.warns(RLTunerWarning) as caught:
        assert train(steps=1280, resume=True).history["train_steps"].tolist() == list(range(128, 1281, 128))
    assert "using step-000000768" in str(caught[0].message) and "no usable replay" in str(caught[1].message)
    assert (run / f"{NEWEST}{suffix}.damaged").read_bytes() == damaged


def test_a_moved_read_only_run_opens_and_is_left_as_it_was(run, command):
    expected, moved = weights(rltuner.load(run)), Path(shutil.move(run, "é [moved]"))
    for path in [*moved.rglob("*"), moved]:
        path.chmod(0o555)
    before = tree(moved)
    assert command.json("restore", "--dir", moved)["step"] == 1024
    np.testing.assert_array_equal(weights(rltuner.load(moved)), expected)
    assert tree(moved) == before


def test_a_newer_format_is_refused(run, command):
    write(run / "run.json", json.dumps(json.loads((run / "run.json").read_text()) | {"format_version": 99}))
    for arguments in (["restore"], ["compose"], ["train", "--resume"]):
        assert "newer" in command.refuses(*arguments, "--dir", run)


def test_a_run_is_never_overwritten_or_resumed_with_other_settings(run, command):
    tiny_model((9,)).save("other.safetensors")
    write("notes/todo.txt", "mine")
    before = tree(".")
    assert "--resume" in command.refuses("train", "--dir", run)
    assert "not an empty directory" in command.refuses("train", "--dir", "notes", "--resume")
    for flag, value in [
        ("seed", 1),
        ("algorithm", "g"),
        ("bars", 2),
        ("preset", "classic"),
        ("prior", "other.safetensors"),
        ("key", "Am"),
    ]:
        assert f"its {flag} is" in command.refuses(
            "train", "--dir", run, "--resume", "--steps", 2048, f"--{flag}", value
        )
    assert command.json("train", "--dir", run, "--resume", "--key", "C")["step"] == 1024
    assert tree(".") == before


def test_a_run_that_never_reached_a_checkpoint_can_start_again(train):
    fails_on_samples = Rules().with_rule(lambda batch: batch.events[:, 0] if len(batch.events) <= 4 else batch.events)
    with pytest.raises(RLTunerError, match="shape"):
        train(preset=fails_on_samples)
    assert train(steps=256).step == 256


def test_with_no_directory_each_run_is_new(prior, command):
    found = [command.json("train", "--prior", prior, "--steps", 256, *QUICK_FLAGS) for _ in range(2)]
    assert [Path(each["dir"]) for each in found] == [Path("checkpoints/run-001"), Path("checkpoints/run-002")]
    assert len(list(Path("midi_out").glob("*.mid"))) == 8


def test_a_longer_run_goes_on_from_a_shorter_one_and_an_empty_replay_warms_up_again(run, train):
    shutil.copytree(run, "emptied")
    np.testing.assert_array_equal(weights(train(steps=1536, resume=True).model), weights(train("whole", 1536).model))
    updates = []
    RLTuner("emptied").train(1280, empty_replay=True, callbacks=[updates.append], progress=False)
    assert ["learning/loss" in update.figures for update in updates] == [False, True]


def test_a_new_run_starts_from_an_older_checkpoint(run, train):
    older, before = restored("run", "768"), tree(run)
    with pytest.raises(RLTunerError, match="start_from"):
        older.train(2048)
    for preset in ({}, {"preset": "classic", "algorithm": "g"}):
        new = train(f"new{len(preset)}", 0, start_from=run / "step-000000768", **preset)
        np.testing.assert_allclose(
            new.model.next_probabilities([14, 0]), older.model.next_probabilities([14, 0]), atol=1e-6
        )
        np.testing.assert_array_equal(weights(new.model.prior), weights(older.model.prior))
        assert new.settings["preset"] == preset.get("preset", "natural")
    assert tree(run) == before


def test_rotation_keeps_the_newest_and_the_best_and_only_deletes_its_own(run, train):
    mine = [write(run / name, "mine") for name in ("notes.txt", "step-000000512.mid", "samples/favourite.mid")]
    mine.append(Path(shutil.copy(run / f"{NEWEST}.safetensors", run / "step-000000005.safetensors")))
    tuner = train(steps=4096, resume=True, keep_checkpoints=2, keep_samples=1)
    best = int(tuner.history["eval_steps"][np.argmax(tuner.history["eval_net_reward"])])
    assert RunDirectory(run).steps() == sorted({5, best, 3840, 4096})
    assert restored("run", "best").step == best
    assert [file.name for file in run.glob("*.replay")] == ["step-000004096.replay"]
    assert {file.name[:14] for file in run.glob("samples/step-*")} == {"step-000004096"}
    assert all(file.exists() for file in mine)


def test_keep_all(train):
    train(keep_all=True, keep_checkpoints=1)
    assert RunDirectory(Path("run")).steps() == [0, 256, 512, 768, 1024]


def test_a_full_disk_leaves_the_last_checkpoint_whole(run, train, monkeypatch):
    checkpoints, real_sync, syncs = {k: v for k, v in tree(run).items() if "run/step-" in k}, os.fsync, []

    def fills_up(descriptor):
        syncs.append(descriptor)
        if len(syncs) > 6:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fills_up)
        with pytest.raises(RLTunerError, match=f"No space left.*{NEWEST}"):
            train(steps=2048, resume=True)
    assert {k: v for k, v in tree(run).items() if "run/step-" in k or "partial" in k} == checkpoints
    assert train(steps=2048, resume=True).step == 2048


@pytest.mark.parametrize("algorithm", ["q", "ppo"])
def test_a_runaway_stops_with_its_cause(prior, command, algorithm):
    said = command.refuses(
        "train", "--dir", "run", "--prior", prior, *QUICK_FLAGS, "--learning-rate", 1000, "--algorithm", algorithm
    )
    assert "learning rate (1000)" in said and "step-000000000" in said
    assert np.abs(weights(rltuner.load("run"))).max() < 5


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(lambda x: x * np.nan, "NaN"), (lambda x: x[0], "shape"), (lambda x: x.nothing, "AttributeError")],
)
def test_a_rule_that_fails_midway_stops_the_run(train, fault, cause):
    steps = [0]
    rules = Rules().with_rule(
        lambda batch: fault(batch.events) if steps[-1] > 300 else batch.events * 0, name="fragile"
    )
    with pytest.raises(RLTunerError, match=f"fragile.*{cause}.*step-000000384"):
        train(preset=rules, callbacks=[lambda update: steps.append(update.step)])
    assert restored().step == 384


def test_a_callback_stops_training_and_train_goes_on(prior):
    with RLTuner("run", prior=prior, **QUICK) as tuner:
        tuner.train(1024, callbacks=[lambda update: update.step >= 384], progress=False)
        assert tuner.step == restored().step == 384
        tuner.train(1024, progress=False)
        assert tuner.step == 1024


def test_tensorboard_reads_each_step_once_across_a_resume(run, train):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    (run / f"{NEWEST}.safetensors").unlink()  # as if killed after logging step 1,024 but before saving it
    with pytest.warns(RLTunerWarning, match="replay"):
        tuner = train(steps=1536, resume=True)
    logs = EventAccumulator(str(run / "logs")).Reload()
    assert [event.step for event in logs.Scalars("train/reward")] == list(range(128, 1537, 128))
    assert [event.value for event in logs.Scalars("eval/reward")] == pytest.approx(tuner.eval_avg_reward)
    wanted = {"learning/loss", "speed/steps_per_second", *(f"rules/{name}" for name in Rules.preset("musical").weights)}
    wanted |= {f"seconds/{name}" for name in ("composing", "scoring", "sampling", "learning")}
    wanted |= {
        f"train/{name}"
        for name in (
            "theory_score",
            "episode_length",
            "prior_likelihood",
            "entropy",
            "kl",
            "exploration_rate",
        )
    }
    assert wanted <= set(logs.Tags()["scalars"])


def test_killed_before_its_first_checkpoint_a_run_asks_for_its_files(train, command):
    train(steps=0)
    for file in Path("run").glob("step-*"):
        file.unlink()
    assert "first command again" in command.refuses("train", "--dir", "run", "--resume", "--steps", 128)
    tiny_model(seed=1).save("tiny.safetensors")  # a namesake of its prior
    assert "first command again" in command.refuses("train", "--dir", "run", "--resume", "--steps", 128)
    assert train(steps=128, resume=True).step == 128


def test_an_ignored_option_outlasts_a_kill_before_the_first_checkpoint(train):
    train(steps=0, algorithm="ppo")  # QUICK has warmup_steps, which ppo ignores
    for file in Path("run").glob("step-*"):
        file.unlink()
    assert [train(steps=steps, algorithm="ppo", resume=True).step for steps in (128, 256)] == [128, 256]
