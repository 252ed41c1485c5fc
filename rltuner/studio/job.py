"""Tuning, in a process of its own, so that the page stays usable. One run trains at a time."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from typing import Any

from flask import current_app

from rltuner.errors import InputError
from rltuner.studio.folder import HOME, inside, new_id

JOB = "rltuner.job"
MOST_STEPS = 1_000_000_000


class Job:
    """The worker stays between runs, so TensorFlow is imported once. `worker.py` has the messages."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._worker: subprocess.Popen[str] | None = None
        self._status: dict[str, Any] = {"state": "idle"}

    @property
    def status(self) -> dict[str, Any]:
        """`state` is idle, running, stopping, stopped, done or failed."""
        with self._lock:
            return dict(self._status)

    def is_busy(self, **about: object) -> bool:
        """With `run` or `taste`, whether it is busy with that one."""
        status = self.status
        return status["state"] in ("running", "stopping") and all(status.get(key) == about[key] for key in about)

    def refuse_if_busy(self, **about: object) -> None:
        if self.is_busy(**about):
            raise InputError(f"{self.status['title']!r} is being tuned; wait for it, or stop it")

    def warm_up(self) -> None:
        with self._lock:
            if self._worker is None:
                self._worker = subprocess.Popen(
                    [sys.executable, "-P", "-m", "rltuner.studio.worker"],  # -P: no code from the working folder
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=os.environ | {"RLTUNER_CACHE": str(inside(HOME / "cache").absolute())},
                    # Ctrl-C is for the studio, which then lets it save. The first is for POSIX, the second for Windows.
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
                threading.Thread(target=self._listen, args=[self._worker], daemon=True).start()

    def start(self, order: dict[str, Any], **about: object) -> None:
        """`about` goes into the status as it is."""
        with self._lock:
            self.refuse_if_busy()
            self.warm_up()
            self._status = {"state": "running", "id": new_id(), "warnings": [], **about}
            self._send(order)

    def stop(self) -> None:
        """After the round in hand, which is saved."""
        with self._lock:
            if self._status["state"] == "running":
                self._status["state"] = "stopping"
                self._send({"stop": True})

    def close(self) -> None:
        if (worker := self._worker) and worker.stdin:
            if not self.is_busy():
                worker.terminate()
            with contextlib.suppress(OSError):
                worker.stdin.close()
            worker.wait()

    def _send(self, message: dict[str, Any]) -> None:
        assert self._worker
        with contextlib.suppress(OSError):  # a worker that has died is reported by `_listen`
            print(json.dumps(message), file=self._worker.stdin, flush=True)

    def _listen(self, worker: "subprocess.Popen[str]") -> None:
        assert worker.stdout
        with worker.stdout:
            for line in worker.stdout:
                with self._lock:
                    self._status |= json.loads(line)
        worker.wait()
        with self._lock:
            self._worker = None
            if self.is_busy():
                error = "Tuning ended unexpectedly (the terminal may say why); press Go on to carry on"
                self._status |= {"state": "failed", "error": error}


def current_job() -> Job:
    job: Job = current_app.extensions[JOB]
    return job
