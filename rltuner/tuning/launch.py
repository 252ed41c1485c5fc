"""Starting or resuming a run in a directory."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from rltuner.backend.quiet import check_can_learn
from rltuner.errors import DamagedError, InputError, MissingError, warn
from rltuner.loading import newest_usable
from rltuner.magenta.storage import prefixes_in
from rltuner.model.file import read_model
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import NamedArrays
from rltuner.progress import in_notebook, notice
from rltuner.runs.directory import RunDirectory, checkpoint_name
from rltuner.runs.series import Series, is_finished, read_series
from rltuner.settings.tables import PATH_SETTINGS
from rltuner.settings.tuning import Settings
from rltuner.tuning.choices import used_settings
from rltuner.tuning.live_curves import LiveCurves
from rltuner.tuning.loop import Loop
from rltuner.tuning.plan import Plan, RunRequest
from rltuner.tuning.planning import new_plan
from rltuner.tuning.reporters import Reporter, Terminal
from rltuner.tuning.resuming import resumed_plan
from rltuner.tuning.trainer import Trainer


class _Checkpoint(NamedTuple):
    step: int
    model: NoteRNN
    series: Series
    state: NamedArrays | None  # None if the run is finished there


@dataclasses.dataclass
class Launch:
    """Whatever can be refused is refused before anything is written, and before TensorFlow is imported."""

    run: RunDirectory
    request: RunRequest
    reporters: Sequence[Reporter]
    progress: bool
    plan: Plan | None = None
    trainer: Trainer | None = None  # once training has begun

    def train(self, resume: bool, empty_replay: bool) -> int | None:
        """Gives the signal that stopped it early, if one did."""
        run, request = self.run, self.request
        if resume and run.is_run:
            self.plan = resumed_plan(run.path, run.manifest(), request)
            if run.steps():
                return self._resume(self.plan, empty_replay)
            self.plan, model = self._planned_again(self.plan)
        else:
            self._refuse_used()
            if resume:
                self._say(f"There is no run in {run.path} yet, so it starts afresh")
            self.plan, model = new_plan(request, self.progress)
        check_can_learn()
        with run.locked():
            if run.steps():
                self._refuse_used()
            run.write_manifest(self.plan.manifest())
            settings, trainer = self.plan.task.settings, Trainer(self.plan, model)
            self._say(
                f"Tuning {model.provenance.prior} with {settings.algorithm} on "
                f"{settings.like or settings.preset}: {trainer.planner}, in {run.path}"
            )
            for line in self.plan.task.references.get("taste", {}).get("words", ()):
                self._say(line)
            return self._loop(trainer)

    def _planned_again(self, stored: Plan) -> tuple[Plan, NoteRNN]:
        """A run holds only the base names of its files, and until its first checkpoint no copy of their contents."""
        with contextlib.suppress(MissingError):
            plan, model = new_plan(_asked_again(stored, self.request), self.progress)
            if plan.digests == stored.digests:
                return plan, model
        raise InputError(
            f"{self.run.path} stopped before its first checkpoint, and needs the files that it began with; "
            "give its first command again"
        )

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

    def _open(self, step: int, settings: Settings) -> _Checkpoint:
        model = read_model(self.run.file(step))
        if not self.run.file(step, ".npz").exists():
            raise MissingError(f"{self.run.file(step, '.npz')} is missing; restore it from a copy")
        series = read_series(self.run.file(step, ".npz"))
        finished = is_finished(series, step, settings.steps, settings.stop_at_targets)
        return _Checkpoint(step, model, series, None if finished else self.run.read_private(step, "state"))

    def _resume(self, plan: Plan, empty_replay: bool) -> int | None:
        run, total = self.run, plan.task.settings.steps
        # Damage is reported below, where the checkpoint before is used.
        with contextlib.suppress(DamagedError, MissingError):
            step, _, _, state = self._open(run.steps()[-1], plan.task.settings)
            if state is None:
                self._say(f"{run.path} has finished, at step {step:,}; nothing is left to do")
                return None
        check_can_learn()
        with run.locked():
            step, model, series, state = newest_usable(run, lambda step: self._open(step, plan.task.settings))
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
            trainer = Trainer(plan, model)
            trainer.load(step, series, state)
            if replay:
                trainer.replay.load_state(replay)
            run.write_manifest(plan.manifest())
            run.set_aside_after(step)
            return self._loop(trainer)

    def _loop(self, trainer: Trainer) -> int | None:
        self.trainer = trainer
        shown = [Terminal(), *([LiveCurves()] if in_notebook() else [])] if self.progress else []
        return Loop(trainer, self.run, [*shown, *self.reporters]).run()


def _asked_again(plan: Plan, request: RunRequest) -> RunRequest:
    """For a run that was killed before its first checkpoint."""
    settings = plan.task.settings
    stored = {name: getattr(settings, name, plan.task.options.get(name)) for name in used_settings(settings.algorithm)}
    stored |= {name: request.settings[name] for name in PATH_SETTINGS if name in stored and name in request.settings}
    if settings.start_from:
        del stored["prior"]
    # Options that the algorithm ignores are stored too, or the next resume would refuse the same command.
    ignored = {name: value for name, value in request.settings.items() if name not in used_settings(settings.algorithm)}
    return RunRequest(
        ignored | {name: value for name, value in stored.items() if value is not None},
        plan.task.rules,
        request.source,
        references=dict(plan.task.references),
    )
