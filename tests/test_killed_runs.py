"""Real processes, killed."""

import contextlib
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_FLAGS, python, walking_tunes, weights, write_tunes

import rltuner
from rltuner.runs.directory import RunDirectory

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# The command line, killed outright at the given call of a function of `os`.
KILLED_AT = """
import itertools, os, signal, sys
from rltuner.cli import main
name, fatal, calls = sys.argv[1], int(sys.argv[2]), itertools.count(1)
real = getattr(os, name)
def deadly(path, *rest, **options):
    if any(mark in str(path) for mark in ("step-", "run.json", ".resume")) and next(calls) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(path, *rest, **options)
setattr(os, name, deadly)
main(sys.argv[3:])
"""


def newest():
    return max(RunDirectory(Path("run")).steps(), default=-1) if Path("run").exists() else -1


@contextlib.contextmanager
def training(flags):
    """A trainer that has saved something new."""
    start = max(newest(), 0)
    with subprocess.Popen(
        [sys.executable, "-m", "rltuner", *map(str, flags)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            deadline = time.monotonic() + 300
            while newest() <= start:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.005)
            yield process
        finally:
            process.kill()


def test_killed_anywhere_a_run_ends_as_an_unbroken_one(prior, train):
    flags = ["train", "--dir", "run", "--prior", prior, *QUICK_FLAGS, "--steps", 7680, "--resume"]
    # Before the manifest, before the first checkpoint, between files of a save, and in a rotation. benchmarks/kills.py
    # has hundreds more.
    for name, call in [
        ("replace", 1),
        ("replace", 5),
        ("replace", 13),
        ("replace", 9),
        ("unlink", 16),
    ]:
        assert python("-c", KILLED_AT, name, call, *flags).returncode == -signal.SIGKILL
    with training(flags):
        time.sleep(0.037)
    for number in (signal.SIGINT, signal.SIGTERM):
        with training(flags) as process:
            process.send_signal(number)
            said = process.communicate()[1]
        assert process.returncode == 128 + number and f"saved at step {newest():,}" in said and "Traceback" not in said
    last = python("-m", "rltuner", *flags)
    assert last.returncode == 0 and "damaged" not in last.stderr and "replay" not in last.stderr
    assert all(line.startswith(("Resuming", "Training", "warning: at step")) for line in last.stderr.splitlines()), (
        "no TensorFlow noise"
    )

    broken, whole = rltuner.RLTuner("run"), train("whole", 7680)
    broken.restore_from_directory()
    np.testing.assert_array_equal(weights(broken.model), weights(whole.model))
    np.testing.assert_equal(dict(broken.history), dict(whole.history))
    assert not list(Path("run").rglob("*partial"))


def test_while_a_run_trains_it_can_be_read_but_not_trained(prior, command):
    flags = [
        "train",
        "--dir",
        "run",
        "--prior",
        prior,
        *QUICK_FLAGS,
        "--keep-checkpoints",
        1,
        "--steps",
        10**8,
        "--resume",
    ]
    with training(flags) as process:
        assert "another trainer" in command.refuses(*flags)
        for _ in range(12):
            command("compose", "--dir", "run")
        assert command.json("restore", "--dir", "run")["step"] > 0
        assert process.poll() is None


def test_pretraining_carries_on_after_a_kill(command):
    flags = ["pretrain", write_tunes("tunes", walking_tunes(8)), "--units", 8, "--epochs", 5, "--out"]
    assert python("-c", KILLED_AT, "replace", 3, *flags, "broken.safetensors").returncode == -signal.SIGKILL
    command(*flags, "broken.safetensors")
    assert "after epoch 2" in command.err
    command(*flags, "whole.safetensors")
    np.testing.assert_array_equal(
        weights(rltuner.load("broken.safetensors")), weights(rltuner.load("whole.safetensors"))
    )
    assert not Path("broken.safetensors.resume").exists()
