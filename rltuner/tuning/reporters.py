"""Who hears how training goes: the terminal, TensorBoard, and a user's callbacks."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rltuner.progress import Progress
from rltuner.runs.logs import Logs

_RECENT_ROUNDS = 8


@dataclass(frozen=True)
class Update:
    """What a callback is told after each round. It returns True to stop training, which saves first."""

    step: int
    total_steps: int
    seconds: float  # since this call to train began its rounds
    figures: Mapping[str, float]  # under their TensorBoard names; the eval/ ones only after an evaluation


Callback = Callable[[Update], object]


class Reporter:
    @contextlib.contextmanager
    def listening(self, step: int, total_steps: int, is_resumed: bool) -> Iterator[None]:
        """Around all of one stretch of training."""
        yield

    def record(self, step: int, figures: Mapping[str, float]) -> None:
        """Before that step is saved."""

    def flush(self) -> None:
        """A checkpoint is about to be written."""

    def round_done(self, update: Update) -> bool | None:
        """After any save. True stops training."""


class TensorBoard(Reporter):
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    @contextlib.contextmanager
    def listening(self, step: int, total_steps: int, is_resumed: bool) -> Iterator[None]:
        with Logs(self._directory, step + 1 if is_resumed else 0) as self._logs:
            yield

    def record(self, step: int, figures: Mapping[str, float]) -> None:
        self._logs.write(step, figures)

    def flush(self) -> None:
        self._logs.flush()


class Terminal(Reporter):
    def __init__(self) -> None:
        self._recent: deque[Mapping[str, float]] = deque(maxlen=_RECENT_ROUNDS)

    @contextlib.contextmanager
    def listening(self, step: int, total_steps: int, is_resumed: bool) -> Iterator[None]:
        with Progress("Training", total_steps, True, step) as self._bar:
            yield

    def round_done(self, update: Update) -> None:
        self._recent.append(update.figures)
        net, theory, kl = (
            sum(figures[f"train/{name}"] for figures in self._recent) / len(self._recent)
            for name in ("net_reward", "theory_score", "kl")
        )
        self._bar.update(update.step, f"net reward {net:z.1f} (theory {theory:z.1f}, KL {kl:z.1f})")


class CallbackReporter(Reporter):
    def __init__(self, callback: Callback) -> None:
        self._callback = callback

    def round_done(self, update: Update) -> bool | None:
        answer = self._callback(update)  # a count that `file.write` gave back is no order to stop
        return isinstance(answer, bool | np.bool_) and bool(answer)
