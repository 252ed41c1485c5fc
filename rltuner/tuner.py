"""`RLTuner`: one run, from Python."""

import itertools
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from rltuner.analysis.evaluation import Evaluation, evaluation_of
from rltuner.api.melody import Melodies
from rltuner.composing.compose import compose
from rltuner.composing.objective import Objective, objective_of
from rltuner.display import web
from rltuner.errors import InputError, warn
from rltuner.files import PathLike, as_path, free_stems
from rltuner.loading import Restored, load, restore
from rltuner.magenta_interface import MagentaInterface
from rltuner.model.model import Model
from rltuner.progress import in_notebook, notice
from rltuner.rules.ruleset import Rules
from rltuner.runs.directory import RUNS_HOME, RunDirectory
from rltuner.runs.series import empty_series
from rltuner.settings.declare import checked
from rltuner.settings.tables import read_settings
from rltuner.settings.tuning import Settings
from rltuner.training.launch import Launch
from rltuner.training.live import LiveCurves
from rltuner.training.loop import Callback


class RLTuner(MagentaInterface):
    """Tunes a prior in a run directory, restores from one, and composes.

    `settings` are those of `rltuner train`, with underscores, over those of a `config` file; `preset` may also be
    `Rules`. Nothing is written until `train`, which with no `directory` makes a new one under checkpoints/.
    """

    directory: Path | None
    step: int

    def __init__(self, directory: PathLike | None = None, *, config: PathLike | None = None, **settings: Any) -> None:
        self.directory = None if directory is None else as_path(directory)
        self.step = 0
        self._rules: Rules | None = settings.pop("preset") if isinstance(settings.get("preset"), Rules) else None
        if any(isinstance(value, Model) for value in settings.values()):
            raise InputError("a run records its prior by name; save the model with Model.save, and give that path")
        self._given = ({} if config is None else read_settings(Settings, config)) | checked(Settings, settings)
        self._restored: Restored | None = None
        self._restored_from: Path | None = None
        self._is_older = False
        self._checkpoint = ""
        self._has_trained = False
        self._calls = itertools.count()
        self._show(empty_series())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """`train` saves and lets go of the run however it ends, so nothing is left to close."""

    @property
    def model(self) -> Model:
        """The model as trained or restored; before either, the one that training would start from."""
        return (
            self._restored.model
            if self._restored
            else load(self._given.get("start_from") or self._given.get("prior", Settings.prior))
        )

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting of the run, once it is trained or restored; before that, those that were given."""
        return dict(self._restored.model._info.get("settings", {}) if self._restored else self._given)

    def train(
        self,
        num_steps: int | None = None,
        *,
        resume: bool = False,
        empty_replay: bool = False,
        callbacks: Sequence[Callback] = (),
        progress: bool = True,
    ) -> None:
        """Train until the run has `num_steps` in all.

        A run that this tuner trained or restored goes on; any other existing one needs `resume`. After a restore
        from another directory, the new run starts from those weights. Ctrl-C saves first.
        """
        given = self._given | checked(Settings, {"steps": num_steps})
        if self.directory is None:
            if resume or empty_replay:
                raise InputError("there is no run to resume; name its directory")
            self.directory = next(free_stems(RUNS_HOME, "run"))
        is_own = self._restored_from == self.directory.resolve()
        if is_own and self._is_older:
            raise InputError(
                "only a run's newest checkpoint can go on; "
                f"start a new run with start_from={str(self.directory / self._checkpoint)!r}"
            )
        source = self._restored.model if self._restored and not is_own else None
        launch = Launch(RunDirectory(self.directory), given, self._rules, source, progress)
        if progress and in_notebook():
            callbacks = [*callbacks, LiveCurves()]
        try:
            interrupt = launch.train(resume or empty_replay or is_own, empty_replay, callbacks)
        finally:
            self._has_trained |= launch.trained
            if launch.plan and launch.run.is_run and launch.run.steps():
                self._rules = launch.plan.rules
                if launch.trained or self._restored is None:
                    self.restore_from_directory()
        if interrupt is not None:
            notice(
                f"Stopped and saved at step {self.step:,}; "
                f"{'call train again' if in_notebook() else 'use --resume'} to go on"
            )
            if interrupt == signal.SIGTERM:
                raise SystemExit(128 + interrupt)
            if not in_notebook():
                raise KeyboardInterrupt
        elif (
            launch.trained
            and launch.plan
            and 0 < launch.plan.settings.steps <= self.step
            and not self.target_val_list[-1]
        ):
            warn(f"the run ended at step {self.step:,}, before learning began; ask for more steps")

    def restore_from_directory(
        self,
        directory: PathLike | None = None,
        checkpoint_name: str | None = None,
        reward_file_name: PathLike | None = None,
    ) -> None:
        """Load a checkpoint and a reward history, ours or Magenta's, into this tuner. Nothing is written.

        The defaults are this tuner's directory, its newest checkpoint, and that checkpoint's own history.
        """
        path = self.directory if directory is None else as_path(directory)
        if path is None:
            raise InputError("this tuner has no directory yet; name one to restore from")
        self._restored = restore(path, checkpoint_name, reward_file_name)
        self._restored_from, self.step, self._checkpoint = (
            path.resolve(),
            self._restored.step,
            self._restored.checkpoint,
        )
        self._is_older = checkpoint_name is not None and self.step < max(RunDirectory(path).steps(), default=0)
        self._show(self._restored.series)

    def compose(self, count: int = 1, **request: Any) -> Melodies:
        """See `rltuner.compose`.

        With no `seed`, each call gives new melodies, in a sequence fixed by the tuner's seed if it was given one.
        """
        if request.get("seed") is None and "seed" in self._given:
            request["seed"] = self._given["seed"] + 1_000_003 * next(self._calls)
        return compose(self.model, count=count, **request)

    def evaluate(self, count: int | None = None, *, against: PathLike | None = None, **request: Any) -> Evaluation:
        """The model beside its prior. See `rltuner.evaluate`."""
        model = self.model
        objective = objective_of(model, self._rules or self._given.get("preset"))
        objective = Objective.of(objective.rules, vars(objective) | self._given)
        return evaluation_of(model, objective, against, count=count, **request)

    def _repr_html_(self) -> str:
        shown = {
            name: value
            for name, value in self.settings.items()
            if value != getattr(Settings, name) or name in ("prior", "preset", "algorithm")
        }
        curves = web.Html(self.history._repr_html_()) if self.eval_avg_reward else "Not trained yet."
        return str(
            web.tag("div", web.tag("b", repr(self).strip("<>")), web.table(list(shown), [list(shown.values())]), curves)
        )

    def __repr__(self) -> str:
        return f"<RLTuner {self.directory or 'with no directory'}, step {self.step:,}>"
