"""The one loop of supervised training, for `pretrain` and for every shipped network. It carries on after a kill."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rltuner.backend.quiet import check_can_learn
from rltuner.backend.supervised import Student, SupervisedLearner
from rltuner.errors import DamagedError, InputError, TrainingError
from rltuner.files import publish
from rltuner.model.tensors import read_tensors, tensor_bytes
from rltuner.model.weights import unflattened
from rltuner.music.arrays import NamedArrays
from rltuner.progress import Progress, notice

_STATE_KIND, _STATE_FORMAT = "pretraining state", 3
_WARM_UP, _DECAY, _LAST_RATE = 0.02, 0.6, 0.02  # shares of the run, and of the learning rate

# For an epoch's number: how many batches it has, and the batches.
Epochs = Callable[[int], tuple[int, Iterable[NamedArrays]]]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    dropout: float
    weight_decay: float
    seed: int = 0
    patience: int | None = None  # epochs without a better held-out loss; with none, the last epoch's weights are kept

    def rate(self, progress: float) -> float:
        """It rises, stays, and falls, as `progress` runs from 0 to 1."""
        return self.learning_rate * min(1.0, 0.1 + progress / _WARM_UP, _LAST_RATE + (1 - progress) / _DECAY)


class Trained(NamedTuple):
    weights: NamedArrays
    losses: list[float]  # held out: before the first epoch, and after each


def train(
    student: Student,
    epochs: Epochs,
    held_out: Sequence[NamedArrays],
    schedule: Schedule,
    state_file: Path | None,
    identity: str,
    progress: bool = True,
) -> Trained:
    """Any `state_file` is written after each epoch. `identity` tells this work's from another's."""
    saved = state_file and _saved_state(state_file, identity)
    check_can_learn()
    learner = SupervisedLearner(student, schedule.dropout, schedule.weight_decay, schedule.seed)
    if saved:
        losses, best = saved[0]["losses"], saved[1]["best"]
        learner.optimizer.load_state(saved[1])
        if progress:
            notice(f"Carrying on after epoch {len(losses) - 1}")
    else:
        losses, best = [learner.loss(held_out)], learner.optimizer.state()["weights"]
    patience = schedule.patience if held_out else None
    with Progress("Pretraining", schedule.epochs, progress, len(losses) - 1) as bar:
        for epoch in range(len(losses) - 1, schedule.epochs):
            if patience and epoch - int(np.argmin(losses)) >= patience:
                break
            count, batches = epochs(epoch)
            rates = (schedule.rate((epoch + number / count) / schedule.epochs) for number in range(count))
            loss = float(np.mean([learner.learn(batch, rate) for batch, rate in zip(batches, rates)]))
            if not loss < 100:
                raise TrainingError(f"the loss ran away to {loss:.3g} in epoch {epoch + 1}; lower learning_rate")
            losses.append(learner.loss(held_out))
            state = learner.optimizer.state()
            if not patience or losses[-1] <= min(losses):
                best = state["weights"]
            if state_file:
                header = {"identity": identity, "losses": losses}
                publish(state_file, tensor_bytes(_STATE_KIND, _STATE_FORMAT, header, state | {"best": best}))
            said = f"epoch {epoch + 1}, loss {loss:.3f}" + f", held out {losses[-1]:.3f}" * bool(held_out)
            bar.update(epoch + 1, said)
    return Trained(unflattened(best, learner.shapes), losses)


def _saved_state(state_file: Path, identity: str) -> Any:
    if not state_file.exists():
        return None
    try:
        header, tensors = read_tensors(state_file, _STATE_KIND, _STATE_FORMAT)
    except DamagedError:
        raise InputError(f"{state_file} is damaged; delete it to start afresh") from None
    if header["identity"] != identity:
        raise InputError(f"{state_file} is unfinished work on other tunes or settings; give those again, or delete it")
    return header, tensors
