"""The process that tunes. It takes orders on standard input and reports on standard output, one JSON object a line.

An order is {"directory", "steps", "resume", "settings"}, or {"stop": true}. When its input closes, as it does however
the studio ends, it saves the run and leaves.
"""

import contextlib
import json
import os
import queue
import sys
import threading
import time
import warnings
from typing import Any, TextIO

import numpy as np

from rltuner.api.tuner import RLTuner
from rltuner.backend.quiet import put_off_keras, tensorflow
from rltuner.errors import RLTunerError, RLTunerWarning
from rltuner.studio.curves import TAUGHT, thinned
from rltuner.studio.pieces import melody_from
from rltuner.studio.wording import plainly
from rltuner.tuning.reporters import Update

_REPORT_SECONDS = 0.2


class _Worker:
    def __init__(self, reports: TextIO) -> None:
        self._reports = reports
        self._orders: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self._stopping = threading.Event()
        self._reported = 0.0
        self._curve: list[tuple[int, float]] = []  # the net reward of each round

    def run(self) -> None:
        # Before the reading starts: on Windows, a blocked read of standard input stalls the loading of libraries.
        with contextlib.suppress(RLTunerError):  # where there is no TensorFlow, training says so
            tensorflow()
        threading.Thread(target=self._read_orders, daemon=True).start()
        while order := self._orders.get():
            self._report(**self._tuned(order))

    def _read_orders(self) -> None:
        for order in map(json.loads, sys.stdin):
            if order.get("stop"):
                self._stopping.set()
            else:
                self._stopping.clear()
                self._orders.put(order)
        self._stopping.set()
        self._orders.put(None)

    def _tuned(self, order: dict[str, Any]) -> dict[str, Any]:
        self._curve.clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RLTunerWarning)
            try:
                tuner = RLTuner(order["directory"], **_with_melodies(order["settings"]))
                tuner.train(order["steps"], resume=order["resume"], callbacks=self._round_done, progress=False)
                is_cut_short = self._stopping.is_set() and tuner.step < (order["steps"] or tuner.settings["steps"])
                result = {"state": "stopped" if is_cut_short else "done", "step": tuner.step}
            except (RLTunerError, OSError) as error:
                result = {"state": "failed", "error": plainly(str(error)), "detail": str(error)}
        said = [plainly(str(each.message)) for each in caught if each.category is RLTunerWarning]
        return result | {"warnings": said}

    def _round_done(self, update: Update) -> bool:
        taught = next(name for name in TAUGHT if f"train/{name}" in update.figures)
        self._curve.append((update.step, TAUGHT[taught] * float(update.figures[f"train/{taught}"])))
        if time.monotonic() - self._reported > _REPORT_SECONDS:
            self._reported = time.monotonic()
            curve = thinned(*np.transpose(self._curve))
            self._report(step=update.step, total_steps=update.total_steps, seconds=update.seconds, curve=curve)
        return self._stopping.is_set()

    def _report(self, **news: Any) -> None:
        with contextlib.suppress(OSError):  # the studio has gone
            print(json.dumps(news), file=self._reports, flush=True)


def _with_melodies(settings: dict[str, Any]) -> dict[str, Any]:
    """Rated melodies come as lists of records, and compared ones as lists of such lists."""

    def opened(each: Any) -> Any:
        return list(map(opened, each)) if isinstance(each, list) else melody_from(each)

    return {name: opened(each) if isinstance(each, list) else each for name, each in settings.items()}


if __name__ == "__main__":
    # Whatever else is printed must not be taken for a report.
    own_output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    put_off_keras()
    with contextlib.suppress(OSError), own_output:
        _Worker(own_output).run()
