"""Starting or resuming a run in a directory."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rltuner.errors import DamagedError, InputError, MissingError, warn
from rltuner.loading import newest_usable
from rltuner.magenta.storage import prefixes_in
from rltuner.model.file import read_model
from rltuner.model.model import Model
from rltuner.music.events import Array
from rltuner.progress import notice
from rltuner.rules.ruleset import Rules
from rltuner.runs.directory import RunDirectory, checkpoint_name
from rltuner.runs.series import Series, is_finished, read_series
from rltuner.settings.tuning import Settings
from rltuner.training.loop import Callback, Loop
from rltuner.training.plan import Plan, new_plan, resumed_plan

if TYPE_CHECKING:
    from rltuner.training.trainer import Trainer


@dataclasses.dataclass
class Launch:
    """Whatever can be refused is refused before anything is written, and before TensorFlow is imported."""

    run: RunDirectory
    given: dict[str, Any]
    rules: Rules | None
    source: Model | None
    progress: bool
    plan: Plan | None = None
    trained: bool = False

    def train(self, resume: bool, empty_replay: bool, callbacks: Sequence[Callback]) -> int | None:
        """Gives the signal that stopped it early, if one did."""
        run = self.run
        if resume and run.is_run:
            self.plan = resumed_plan(run.path, run.manifest(), self.given, self.rules)
            if run.steps():
                return self._resume(self.plan, empty_replay, callbacks)
            # Killed before its first checkpoint.
            stored = {
                name: value for name, value in dataclasses.asdict(self.plan.settings).items() if value is not None
            }
            self.given, self.rules = (
                {name: value for name, value in stored.items() if name != "prior" or "start_from" not in stored},
                self.plan.rules,
            )
        else:
            self._refuse_used()
            if resume:
                self._say(f"There is no run in {run.path} yet, so it starts afresh")
        self.plan, model = new_plan(self.given, self.rules, self.source, self.progress)
        with run.locked():
            if run.steps():
                self._refuse_used()
            run.write_manifest(self.plan.manifest())
            settings, frame = self.plan.settings, self.plan.frame
            self._say(
                f"Tuning {model._info['prior']} with {settings.algorithm} on "
                f"{settings.like or settings.preset}: {frame.bars} bars of {frame.meter} in {frame.key}, in {run.path}"
            )
            return self._loop(_trainer(self.plan, model), callbacks)

    def _say(self, message: str) -> None:
        if self.progress:
            notice(message)

    def _refuse_used(self) -> None:
        path = self.run.path
        if self.run.is_run and not any(path.glob("step-*")):
            return  # it stopped before its first checkpoint, so there is no work to lose
        if self.run.is_run:
            raise InputError(
                f"{path} already holds a run, which is never overwritten; go on with --resume, "
                "or choose another directory"
            )
        if path.is_dir() and prefixes_in(path):
            raise InputError(
                f"{path} is Magenta's, and is never written to; start a new run from it with --from {path}"
            )
        if not self.run.is_unused:
            raise InputError(f"{path} is not an empty directory; choose a new one")

    def _open(self, step: int, settings: Settings) -> tuple[int, Model, Series, dict[str, Array] | None]:
        """A checkpoint; with no optimizer state if the run is finished there."""
        model = read_model(self.run.file(step))
        if not self.run.file(step, ".npz").exists():
            raise MissingError(f"{self.run.file(step, '.npz')} is missing; restore it from a copy")
        series = read_series(self.run.file(step, ".npz"))
        finished = is_finished(series, step, settings.steps, settings.stop_at_targets)
        return step, model, series, None if finished else self.run.read_private(step, "state")

    def _resume(self, plan: Plan, empty_replay: bool, callbacks: Sequence[Callback]) -> int | None:
        run, total = self.run, plan.settings.steps
        # Damage is reported below, where the checkpoint before is used.
        with contextlib.suppress(DamagedError, MissingError):
            step, _, _, state = self._open(run.steps()[-1], plan.settings)
            if state is None:
                self._say(f"{run.path} has finished, at step {step:,}; nothing is left to do")
                return None
        with run.locked():
            step, model, series, state = newest_usable(run, lambda step: self._open(step, plan.settings))
            if state is None:
                return None
            replay = None
            try:
                replay = None if empty_replay or not step else run.read_private(step, "replay")
            except (DamagedError, MissingError):
                warn(
                    f"{checkpoint_name(step)} has no usable replay, so the run goes on with an empty one, "
                    "and not exactly as it would have"
                )
            self._say(f"Resuming {run.path} at step {step:,} of {total:,}")
            trainer = _trainer(plan, model)
            trainer.load(step, series, state)
            if replay:
                trainer.replay.load_state(replay)
            run.write_manifest(plan.manifest())
            run.set_aside_after(step)
            return self._loop(trainer, callbacks)

    def _loop(self, trainer: "Trainer", callbacks: Sequence[Callback]) -> int | None:
        self.trained = True
        return Loop(trainer, self.run, callbacks, self.progress).run()


def _trainer(plan: Plan, model: Model) -> "Trainer":
    from rltuner.training.trainer import Trainer

    return Trainer(plan, model)
