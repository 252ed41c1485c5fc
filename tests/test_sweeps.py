import contextlib
import csv
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import threadpoolctl
from helpers import QUICK, weights, write

import rltuner
from rltuner.parallel import _thread_pools, single_threaded_blas
from rltuner.sweeps.cluster import connected
from rltuner.sweeps.study import parse_study

RULE = "def high(batch):\n    return batch.events > 25\n"
PRESET = '[rules]\nhigh = "mine.py:high"\n'


def test_a_grid_and_a_random_search():
    table = {
        "seeds": [0, 1],
        "trials": 3,
        "grid": {"rules": {"key": [1, 5]}},
        "random": {"c": {"low": 0.1, "high": 10, "log": True}, "bars": [2, 4]},
    }
    points = parse_study(table, Path()).points
    assert len(points) == 12 and points == parse_study(table, Path()).points
    assert len({point["c"] for point in points}) == 3 and all(0.1 <= point["c"] <= 10 for point in points)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[grid]\nalgoritm = ['q']", "did you mean 'algorithm'"),
        ("[grid]\nc = 1", "needs a list"),
        ("count = 9", "nothing to sweep"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(command, text, cause):
    assert cause in command.refuses("sweep", write("study.toml", text))
    assert not Path("checkpoints").exists()


def test_the_local_cluster_listens_on_loopback_only():
    with connected(None, 1, 1):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        addresses = {
            each.laddr.ip for process in processes for each in process.net_connections() if each.status == "LISTEN"
        }
    assert addresses == {"127.0.0.1"}


def test_one_trial_ending_leaves_another_in_its_process_single_threaded():
    def threads():
        return {pool["num_threads"] for pool in _thread_pools().select(user_api="blas").info()}

    with threadpoolctl.threadpool_limits(2, "blas"):
        before, first, second = threads(), single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == before


def eventually(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextlib.contextmanager
def cluster():
    """A scheduler and two workers as users start them, in a folder with none of the study's files."""
    Path("elsewhere").mkdir()
    common, processes = (
        [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "scheduler.json",
        ],
        [],
    )
    try:
        for arguments in (["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2):
            processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *arguments, *common], cwd="elsewhere", stderr=subprocess.DEVNULL
                )
            )
        file = Path("elsewhere/scheduler.json")
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_sweep_survives_a_killed_worker_and_a_failing_trial(prior, train, command):
    import distributed

    write("mine.py", RULE)
    write("=mine.toml", PRESET)
    shutil.copy(prior, "prior.safetensors")
    fixed = "".join(f"{name} = {value}\n" for name, value in QUICK.items())
    write(
        "study.toml",
        'seeds = [0, 1]\ncount = 50\n[settings]\nprior = "prior.safetensors"\nsteps = '
        f'1024\n{fixed}[grid]\npreset = ["=mine.toml"]\nlearning_rate = [1e-6, 0.05, 1000]\n',
    )
    with (
        cluster() as (address, workers),
        distributed.Client(address, set_as_default=False) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        client.wait_for_workers(2, timeout=120)
        running = pool.submit(rltuner.sweep, "study.toml", scheduler=address, progress=False)
        eventually(lambda: all(client.processing().values()))
        workers[0].kill()
        done = running.result(timeout=400)

    assert [bool(trial["error"]) and "ran away" in trial["error"] for trial in done.trials] == [False] * 4 + [True] * 2
    assert [(row["settings"]["learning_rate"], len(row["trials"])) for row in done.ranking] == [(0.05, 2), (1e-6, 2)]
    rows = list(csv.DictReader((done.directory / "results.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows[0]["preset"] == "'=mine.toml"
    assert float(rows[0]["objective_mean"]) == pytest.approx(
        np.mean([trial["figures"]["objective"] for trial in done.trials[2:4]])
    )
    assert "Ranking" in (done.directory / "report.html").read_text()

    trials = [done.directory / trial["name"] for trial in done.trials[:4]]
    here = train(preset="=mine.toml", learning_rate=0.05, seed=1)
    np.testing.assert_array_equal(weights(rltuner.load(trials[3])), weights(here.model))

    # Again, on the local cluster, with one trial lost as if the sweep had been killed.
    lost, stamps = weights(rltuner.load(trials[0])), [(trial / "run.json").stat().st_mtime_ns for trial in trials[1:]]
    shutil.rmtree(trials[0])
    assert command.json("sweep", "study.toml", "--workers", 1)["ranking"] == done.ranking
    np.testing.assert_array_equal(weights(rltuner.load(trials[0])), lost)
    assert stamps == [(trial / "run.json").stat().st_mtime_ns for trial in trials[1:]]
