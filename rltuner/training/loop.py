"""The training loop: round, evaluate, save, report."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING

from rltuner.analysis.measuring import Measured, collapse_warnings
from rltuner.errors import InputError, RLTunerError, TrainingError, warn
from rltuner.files import publish
from rltuner.formats.midi.writer import midi_bytes
from rltuner.music.events import decode
from rltuner.music.tune import Tune
from rltuner.parallel import single_threaded_blas
from rltuner.progress import Progress
from rltuner.runs.directory import RunDirectory, checkpoint_name
from rltuner.runs.logs import Logs
from rltuner.runs.series import best_step, is_finished
from rltuner.training.interrupts import Interrupts

if TYPE_CHECKING:
    from rltuner.training.trainer import Trainer

_SAMPLES_AN_EVALUATION = 2


@dataclass(frozen=True)
class Update:
    """What a callback is told after each round. It returns True to stop training, which saves first."""

    step: int
    total_steps: int
    seconds: float  # since this call to train began its rounds
    figures: Mapping[str, float]  # under their TensorBoard names; the eval/ ones only after an evaluation


Callback = Callable[[Update], bool | None]


class Loop:
    def __init__(self, trainer: "Trainer", run: RunDirectory, callbacks: Sequence[Callback], progress: bool) -> None:
        self._trainer, self._run, self._callbacks, self._progress = trainer, run, callbacks, progress
        self.saved_step: int | None = trainer.step if trainer.series["eval_steps"] else None
        self._warned = 0

    def run(self) -> int | None:
        """Train to the settings' steps. Gives the signal that stopped it early, if one did."""
        trainer, total = self._trainer, self._trainer.settings.steps
        try:
            with (
                Interrupts() as interrupts,
                single_threaded_blas(),
                ThreadPoolExecutor(1) as learning,
                Logs(self._run.path / "logs", 0 if self.saved_step is None else trainer.step + 1) as logs,
                Progress("Training", total, self._progress, trainer.step) as bar,
            ):
                if self.saved_step is None:
                    logs.write(0, self._evaluate())
                    self._save(logs)
                began, stopped = time.monotonic(), False
                while not self._finished() and not stopped and interrupts.received is None:
                    before = trainer.step
                    figures = trainer.round(learning)
                    is_last = trainer.step >= total
                    if is_last or self._passed(trainer.settings.eval_every, before):
                        figures |= self._evaluate()
                    logs.write(trainer.step, figures)
                    is_best = "eval/reward" in figures and best_step(trainer.series) == trainer.step
                    if is_last or is_best or self._passed(trainer.settings.checkpoint_every, before):
                        self._save(logs)
                    bar.update(trainer.step, _summary(trainer))
                    update = Update(trainer.step, total, time.monotonic() - began, MappingProxyType(figures))
                    stopped = any([callback(update) for callback in self._callbacks])  # noqa: C419  (each one hears it)
                if self.saved_step != trainer.step:
                    self._save(logs)
        except (TrainingError, InputError) as error:
            raise TrainingError(f"{error}{self._kept()}") from error.__cause__
        except OSError as error:
            raise RLTunerError(
                f"cannot write to {self._run.path}: {error.strerror or error}; make room and --resume{self._kept()}"
            ) from error
        return interrupts.received if not self._finished() else None

    def _finished(self) -> bool:
        trainer, settings = self._trainer, self._trainer.settings
        return is_finished(trainer.series, trainer.step, settings.steps, settings.stop_at_targets)

    def _kept(self) -> str:
        return (
            ""
            if self.saved_step is None
            else f" (the last good checkpoint, {checkpoint_name(self.saved_step)}, is kept)"
        )

    def _passed(self, every: int, before: int) -> bool:
        return self._trainer.step // every > before // every

    def _evaluate(self) -> dict[str, float]:
        found, figures = self._trainer.evaluate()
        self._rotate_samples(found)
        first, last = (
            {name.removeprefix("eval_"): values[index] for name, values in self._trainer.series.items() if values}
            for index in (0, -1)
        )
        if len(messages := collapse_warnings(first, last)) > self._warned:
            self._warned = len(messages)
            for message in messages:
                warn(f"at step {self._trainer.step:,}, {message}")
        return figures

    def _rotate_samples(self, found: Measured) -> None:
        trainer, frame, keep = self._trainer, self._trainer.plan.frame, self._trainer.settings.keep_samples
        for number, events in enumerate(found.events[: _SAMPLES_AN_EVALUATION if keep else 0], 1):
            if notes := decode(events, frame.key.shift):
                file = self._run.sample_file(trainer.step, number)
                file.parent.mkdir(exist_ok=True)
                publish(
                    file, midi_bytes(Tune(notes, frame.key, frame.meter, length_steps=frame.steps, chords=frame.chords))
                )
        steps = trainer.series["eval_steps"]
        expired = {
            self._run.sample_file(int(step), number + 1)
            for step in steps[: max(0, len(steps) - keep)]
            for number in range(_SAMPLES_AN_EVALUATION)
        }
        for file in expired.intersection(self._run.sample_file(0, 1).parent.glob("*.mid")):
            with contextlib.suppress(OSError):
                file.unlink()

    def _save(self, logs: Logs) -> None:
        logs.flush()
        trainer, settings = self._trainer, self._trainer.settings
        self._run.save(trainer.step, trainer.model(), trainer.series, trainer.state(), trainer.replay.state())
        self.saved_step = trainer.step
        self._run.rotate(trainer.plan.id, best_step(trainer.series), settings.keep_checkpoints, settings.keep_all)


def _summary(trainer: "Trainer") -> str:
    def recent(name: str) -> float:
        values = trainer.series[f"train_{name}"][-8:]
        return sum(values) / len(values)

    return (
        f"reward {recent('rewards'):.1f} (theory {recent('music_theory_rewards'):.1f}, "
        f"prior {recent('note_rnn_rewards'):.1f})"
    )
