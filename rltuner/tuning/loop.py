"""The training loop: round, evaluate, save, report."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from types import MappingProxyType

from rltuner.analysis.measuring import Measured, collapse_warnings
from rltuner.errors import InputError, OwnCodeError, RLTunerError, TrainingError, warn
from rltuner.formats.midi.writer import midi_bytes
from rltuner.garbage import return_freed_memory
from rltuner.parallel import single_threaded_blas
from rltuner.runs.directory import SAMPLES_AN_EVALUATION, RunDirectory, checkpoint_name
from rltuner.runs.series import best_step, is_finished
from rltuner.tuning.evaluator import evaluate
from rltuner.tuning.interrupts import Interrupts
from rltuner.tuning.reporters import Reporter, TensorBoard, Update
from rltuner.tuning.trainer import Trainer


class Loop:
    def __init__(self, trainer: Trainer, run: RunDirectory, reporters: Sequence[Reporter] = ()) -> None:
        self._trainer, self._settings, self._run = trainer, trainer.settings, run
        self._reporters = [TensorBoard(run.path / "logs"), *reporters]
        self._saved_step: int | None = trainer.step if trainer.history.series["eval_steps"] else None
        self._warned = 0

    def run(self) -> int | None:
        """Train to the settings' steps. Gives the signal that stopped it early, if one did."""
        trainer, total = self._trainer, self._settings.steps
        with contextlib.ExitStack() as stack:
            interrupts = stack.enter_context(Interrupts())
            stack.enter_context(single_threaded_blas())
            learning = stack.enter_context(ThreadPoolExecutor(1))
            with self._failures_explained():
                for reporter in self._reporters:
                    stack.enter_context(reporter.listening(trainer.step, total, self._saved_step is not None))
                if self._saved_step is None:
                    self._record(self._evaluate())
                    self._save()
            began, stopped = time.monotonic(), False
            while not (self._is_finished() or stopped or interrupts.received):
                with self._failures_explained():
                    figures = self._round(learning)
                stopped = self._tell(Update(trainer.step, total, time.monotonic() - began, MappingProxyType(figures)))
            with self._failures_explained():
                self._save()
        return None if self._is_finished() else interrupts.received

    def _round(self, learning: Executor) -> dict[str, float]:
        trainer, settings, before = self._trainer, self._settings, self._trainer.step

        def is_due(every: int) -> bool:
            return trainer.step >= settings.steps or trainer.step // every > before // every

        figures = trainer.round(learning)
        if is_due(settings.eval_every):
            figures |= self._evaluate()
        self._record(figures)
        is_best = is_due(settings.eval_every) and best_step(trainer.history.series) == trainer.step
        if is_best or is_due(settings.checkpoint_every):
            self._save()
        if trainer.planner.writes_pieces:  # each round's arrays have other sizes, so their room is seldom reused
            return_freed_memory()
        return figures

    def _is_finished(self) -> bool:
        trainer, settings = self._trainer, self._settings
        return is_finished(trainer.history.series, trainer.step, settings.steps, settings.stop_at_targets)

    def _record(self, figures: dict[str, float]) -> None:
        for reporter in self._reporters:
            reporter.record(self._trainer.step, figures)

    def _tell(self, update: Update) -> bool:
        """Whether any reporter asks to stop. A callback's own error passes on, once the run is saved."""
        try:
            answers = [reporter.round_done(update) for reporter in self._reporters]
        except (Exception, SystemExit):
            with self._failures_explained():
                self._save()
            raise
        return any(answers)

    @contextlib.contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            try:
                yield
            except OwnCodeError:
                if self._saved_step is not None:
                    self._save()
                raise
        except (TrainingError, InputError) as error:
            raise TrainingError(f"{error}{self._kept()}") from error.__cause__
        except MemoryError as error:
            raise TrainingError(
                f"there is not enough memory; lower replay_steps or round_melodies{self._kept()}"
            ) from error
        except OSError as error:
            raise RLTunerError(
                f"cannot write to {self._run.path}: {error.strerror or error}; make room and --resume{self._kept()}"
            ) from error

    def _kept(self) -> str:
        if self._saved_step is None:
            return ""
        return f" (the last good checkpoint, {checkpoint_name(self._saved_step)}, is kept)"

    def _evaluate(self) -> dict[str, float]:
        found, figures = evaluate(self._trainer)
        self._write_samples(found)
        history = self._trainer.history
        if len(messages := collapse_warnings(history.evaluation(0), history.evaluation(-1))) > self._warned:
            self._warned = len(messages)
            for message in messages:
                warn(f"at step {self._trainer.step:,}, {message}")
        return figures

    def _write_samples(self, found: Measured) -> None:
        trainer, keep = self._trainer, self._settings.keep_samples
        for number, (context, events) in enumerate(found.melodies[: SAMPLES_AN_EVALUATION if keep else 0], 1):
            if (tune := context.tune(events)).notes:
                self._run.write_sample(trainer.step, number, midi_bytes(tune))
        steps = trainer.history.series["eval_steps"]
        self._run.remove_samples(map(int, steps[: max(0, len(steps) - keep)]))

    def _save(self) -> None:
        trainer, settings, series = self._trainer, self._settings, self._trainer.history.series
        if self._saved_step == trainer.step:
            return
        for reporter in self._reporters:
            reporter.flush()
        self._run.save(trainer.step, trainer.model(), series, trainer.state(), trainer.replay.state())
        self._saved_step = trainer.step
        self._run.rotate(trainer.plan.id, best_step(series), settings.keep_checkpoints, settings.keep_all)
