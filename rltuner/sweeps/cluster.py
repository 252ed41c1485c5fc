"""Reaching a Dask cluster, or starting one, and waiting on it."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from typing import Any

from rltuner.errors import InputError, RLTunerError
from rltuner.parallel import cores

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS, _WORKER_SECONDS = 10, 120
# Dask otherwise has each freed array handed back to the system, and samples every worker's stack 100 times a second.
_LEAN_WORKERS = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
}


@contextlib.contextmanager
def connected(scheduler: str | None, workers: int | None, jobs: int) -> Iterator[Any]:
    import dask
    import distributed

    with contextlib.ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}))
        if scheduler is None:
            stack.enter_context(dask.config.set(_LEAN_WORKERS))
            pages = {
                "dashboard_address": f"{_LOOPBACK}:0",
                "worker_dashboard_address": f"{_LOOPBACK}:0",
                "scheduler_kwargs": {"dashboard": False},
            }
            size = {"n_workers": min(workers or cores(), jobs), "threads_per_worker": 1, "memory_limit": 0}
            cluster = stack.enter_context(
                distributed.LocalCluster(host=_LOOPBACK, silence_logs=logging.CRITICAL, **size, **pages)
            )
        try:
            client = stack.enter_context(distributed.Client(scheduler or cluster, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {scheduler} ({error}); check the address, or leave it out"
            ) from None
        yield client


def next_finished(client: Any, running: Mapping[Any, Any]) -> Any:
    import distributed

    while True:
        try:
            return next(
                iter(distributed.wait(list(running), timeout=_WORKER_SECONDS, return_when="FIRST_COMPLETED").done)
            )
        except TimeoutError:
            if not client.nthreads():
                raise RLTunerError(
                    "the scheduler has no workers; start some with dask worker, and run the sweep again"
                ) from None
