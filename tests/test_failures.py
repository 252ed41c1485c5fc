"""Nothing hangs, nothing is lost, and damage shows."""

import errno
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, python, tree, walking_tunes, write, write_tunes

import rltuner
from rltuner.files import publish
from rltuner.model.file import read_model
from rltuner.runs.directory import RunDirectory
from rltuner.runs.series import read_series

NEWEST = "step-000001024"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("run.json", lambda file: RunDirectory(file.parent).manifest()),
        (f"{NEWEST}.npz", read_series),
        (f"{NEWEST}.safetensors", read_model),
        (f"{NEWEST}.state", lambda file: RunDirectory(file.parent).read_private(1024, "state")),
    ],
)
def test_any_changed_byte_is_damage(run, name, read):
    whole, rng = (run / name).read_bytes(), np.random.default_rng(0)
    read(run / name)
    for place in (*range(160), *range(len(whole) - 110, len(whole)), *rng.integers(min(len(whole), 9000), size=150)):
        changed = bytearray(whole)
        changed[place] ^= 1 << rng.integers(8)
        with pytest.raises(rltuner.RLTunerError, match="damaged"):
            read(write(run / name, bytes(changed)))


def test_a_history_that_numpy_saved_again_still_opens(run):
    np.savez("mine.npz", **np.load(run / f"{NEWEST}.npz"))
    np.testing.assert_equal(read_series(Path("mine.npz")), read_series(run / f"{NEWEST}.npz"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirection", ["2>&1 | head -1", "2>&- >&-"])
def test_training_outlives_its_reader(prior, redirection):
    line = f"{sys.executable} -m rltuner train --dir run --prior {prior} {' '.join(QUICK_FLAGS)} --steps 512"
    assert (
        subprocess.run(["bash", "-o", "pipefail", "-c", f"{line} {redirection}"], capture_output=True).returncode == 0
    )
    assert RunDirectory(Path("run")).steps()[-1] == 512 and len(list(Path("midi_out").iterdir())) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_refusal_keeps_its_status_in_a_closed_pipe():
    write_tunes("tunes", walking_tunes(1))
    line = f"{sys.executable} -m rltuner score tunes/0.mid missing.mid | true"
    done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr


def test_a_callbacks_error_is_its_own_and_the_run_is_saved(train):
    def fails(update):
        if update.step == 384:
            raise OSError("the dashboard is down")

    with pytest.raises(OSError, match="the dashboard is down"):
        train(callbacks=fails)
    assert RunDirectory(Path("run")).steps()[-1] == 384


def test_callbacks_may_come_from_a_generator(train):
    heard = [[], []]
    train(steps=384, callbacks=(each.append for each in heard))
    assert [len(each) for each in heard] == [3, 3]


def test_threads_publish_to_one_path():
    contents = [bytes([number]) * 50_000 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda data: publish(Path("file"), data), contents))
    assert os.listdir() == ["file"] and Path("file").read_bytes() in contents


def test_a_folder_that_cannot_sync_still_takes_files(monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", refuse)
    publish(Path("file"), b"whole")
    assert Path("file").read_bytes() == b"whole"


@pytest.mark.parametrize(
    "arguments",
    ["compose --dir", "compose --model", "train --like", "train --dir", "evaluate --against", "restore --dir", "score"],
)
def test_an_empty_path_is_refused(command, arguments):
    assert "empty" in command.refuses(*arguments.split(), "")
    assert not os.listdir()


def test_an_empty_path_is_refused_in_python():
    for call in (rltuner.load, rltuner.RLTuner, lambda path: rltuner.evaluate(against=path, count=2)):
        with pytest.raises(rltuner.RLTunerError, match="empty"):
            call("")


def test_a_pattern_that_the_shell_left_is_expanded(command):
    write_tunes("tunes", walking_tunes(2))
    assert len(command.json("score", "tunes/*.mid")["files"]) == 2


def test_train_refuses_a_file_as_its_out_folder_before_it_starts(command):
    before = tree(write("taken", "text").parent)
    assert "is a file" in command.refuses("train", "--out", "taken/inside")
    assert tree(".") == before


def test_a_checkpoint_beside_a_checkpoint_file_draws_a_warning(run, command):
    assert command.json("restore", "--dir", run / f"{NEWEST}.safetensors", "--checkpoint", 512)["step"] == 1024
    assert "(--checkpoint) is ignored" in command.err
    assert "5,000 characters" in command.refuses("restore", "--dir", run, "--checkpoint", "9" * 5000)


@pytest.mark.parametrize(("name", "step"), [("q-0", 0), ("200", 200)])
def test_magentas_checkpoints_go_by_name_or_step(shared, command, name, step):
    assert command.json("restore", "--dir", shared / "magenta/files/rl_tuner_q", "--checkpoint", name)["step"] == step


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a." * 40_000 + "b = 1", "dotted parts"),
        ('"a b" . ' * 40_000 + "b = 1", "dotted parts"),
        ("# " + "“a" * 100_000 + "\nsteps = -1", "at least 0"),
    ],
    ids=["dots", "quoted dots", "curly quotes"],
)
def test_a_monstrous_settings_file_is_refused(command, text, said):
    assert said in command.refuses("train", "--config", write("run.toml", text))


@pytest.mark.parametrize("flags", ["--count 501 --format html", "--bars 320 --tempo 60 --format mid,wav"])
def test_what_a_format_cannot_hold_is_refused_before_it_is_composed(command, monkeypatch, flags):
    monkeypatch.setattr("rltuner.composing.compose.Writer", None)
    assert re.search("at most|too long", command.refuses("compose", *flags.split())) and not os.listdir()


def test_absurd_sizes_are_refused(command):
    assert "ask for fewer" in command.refuses("evaluate", "--count", 1_000_000, "--bars", 1024)
    assert "too wide" in command.refuses("sweep", write("a.toml", "[random]\nc = { low = -1e308, high = 1e308 }"))
    write("sweep/sweep.json", b"\xff\xfe\x00")
    assert "damaged" in command.refuses("sweep", write("b.toml", "[grid]\nc = [1]"), "--dir", "sweep")


def test_a_replay_that_does_not_fit_is_one_line(command, prior, monkeypatch):
    def no_room(*arguments):
        raise MemoryError

    monkeypatch.setattr("rltuner.tuning.replay.Replay.add", no_room)
    assert "lower replay_steps" in command.refuses("train", "--prior", prior, *QUICK_FLAGS)


@pytest.mark.parametrize(
    ("prelude", "said"),
    [
        ("sys.modules['tensorflow'] = None", "need TensorFlow"),
        ("import tensorflow as tf; tf.compat.v1.disable_eager_execution()", "eager execution"),
    ],
)
def test_where_training_cannot_run_it_says_why_and_composing_works(prelude, said):
    program = f"import sys; {prelude}; from rltuner.cli import main; main(['compose']); sys.exit(main(['train']))"
    done = python("-c", program)
    assert done.returncode == 2 and said in done.stderr.splitlines()[-1]
    assert os.listdir() == ["midi_out"]


def test_a_shape_that_is_asked_for_is_used_or_draws_a_warning():
    tunes = write_tunes("tunes", walking_tunes(5, bars=2))
    assert (
        rltuner.pretrain(tunes, "a.safetensors", layers=2, units=4, epochs=1, progress=False).started_from == "scratch"
    )
    with pytest.warns(rltuner.RLTunerWarning) as caught:
        rltuner.pretrain(
            tunes, "b.safetensors", start_from="a.safetensors", units=8, epochs=1, learning_rate=1e-30, progress=False
        )
    said = " ".join(str(warning.message) for warning in caught)
    assert "units is ignored" in said and "no epoch did better" in said


def test_without_verovio_a_page_shows_piano_rolls(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "verovio", None)
    command("compose", "--format", "html", "--bars", 2)
    assert "piano rolls" in command.err and "<svg" in next(Path("midi_out").glob("*.html")).read_text(encoding="utf-8")


TERMINATED_IN_A_WAV = """
import os, signal, sys
from rltuner.cli import main

def terminate(file, target):
    assert file.name.endswith("partial")
    os.kill(os.getpid(), signal.SIGTERM)

os.replace = terminate
sys.argv[1:] = ["compose", "--bars", "1", "--format", "wav"]
main()
"""


def test_sigterm_while_a_file_is_written_leaves_no_partial_one():
    ended = python("-c", TERMINATED_IN_A_WAV)
    assert (ended.returncode, ended.stderr, list(Path("midi_out").iterdir())) == (143, "", [])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("compose reel", "put one before it"),
        ("compose --chords C G", "in quotes"),
        ("compose --model reel", "--style reel"),
        ("compose --dir tune.mid", "tune.mid is no run or checkpoint"),
    ],
)
def test_a_value_in_the_wrong_place_is_told_where_it_belongs(line, said, command):
    rltuner.Melody([(60, 0, 4)]).save("tune.mid")
    assert said in command.refuses(*line.split())
