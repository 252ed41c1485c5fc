"""`RLTuner`: the public face of a run."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self, Unpack

from rltuner.analysis.evaluation import Evaluation
from rltuner.api.composing import Strength, chosen_model, compose_for
from rltuner.api.magenta_interface import MagentaInterface
from rltuner.api.magenta_names import from_magentas_names
from rltuner.api.melody import Melodies
from rltuner.api.model import Model
from rltuner.api.run import Run
from rltuner.corpus.collection import Music
from rltuner.display import web
from rltuner.errors import InputError
from rltuner.files import PathLike, as_path
from rltuner.reading.primer import Primer
from rltuner.runs.series import empty_series
from rltuner.settings.composing import EvaluationRequest, Request
from rltuner.settings.documenting import checked_methods, with_options
from rltuner.settings.options import ComposeOptionsBesideCount, EvaluateOptionsBesideCount, TrainOptions
from rltuner.tuning.choices import known_settings
from rltuner.tuning.reporters import Callback, CallbackReporter


@checked_methods
class RLTuner(MagentaInterface):
    """Tunes a prior in a run directory, restores from one, and composes.

    `settings` are those of `rltuner train`, with underscores, over those of a `config` file; `preset` may also be
    `Rules`, `algorithm` a subclass of `Algorithm`, `more_like` and `less_like` lists of melodies, and `pairs` a list of
    (better, worse). Nothing is written until `train`, which with no `directory` makes a new one under checkpoints/.
    """

    @with_options(known_settings())
    def __init__(
        self, directory: PathLike | None = None, *, config: PathLike | None = None, **settings: Unpack[TrainOptions]
    ) -> None:
        """Check the settings. A preset or an algorithm may change the defaults shown."""
        self._run = Run.asked(directory, config, from_magentas_names(dict(settings)))
        self._model: Model | None = None
        self._calls = itertools.count()
        self._show(empty_series())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """`train` saves and lets go of the run however it ends, so nothing is left to close."""

    @property
    def directory(self) -> Path | None:
        """The run's folder; None until `train` has made one."""
        return self._run.directory

    @directory.setter
    def directory(self, directory: PathLike | None) -> None:
        self._run.directory = None if directory is None else as_path(directory)

    @property
    def step(self) -> int:
        """How many events the run has composed, as trained or restored."""
        return self._run.step

    @property
    def model(self) -> Model:
        """The model as trained or restored; before either, its directory's newest, or the one to start from."""
        return self._model or Model(self._run.model())

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting of the run, once it is trained or restored; before that, those that were given."""
        return self._run.settings()

    def train(
        self,
        num_steps: int | None = None,
        *,
        resume: bool = False,
        empty_replay: bool = False,
        callbacks: Callback | Iterable[Callback] = (),
        progress: bool = True,
    ) -> None:
        """Train until the run has `num_steps` in all.

        A run that this tuner trained or restored goes on; any other existing one needs `resume`. After a restore
        from another directory, the new run starts from those weights. Ctrl-C, or an error in a callback, saves first.
        """
        listed = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
        if not all(map(callable, listed)):
            raise InputError("a callback is a function that takes an Update; give one, or a list of them")
        try:
            self._run.train(num_steps, resume, empty_replay, [CallbackReporter(each) for each in listed], progress)
        finally:
            self._show_restored()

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
        self._run.restore(path, checkpoint_name, reward_file_name)
        self._show_restored()

    def _show_restored(self) -> None:
        if restored := self._run.restored:
            self._model = Model(restored.model)
            self._show(restored.series)

    @with_options(Request)
    def compose(
        self,
        count: int = 1,
        *,
        strength: Strength | None = None,
        primer: Primer | None = None,
        **options: Unpack[ComposeOptionsBesideCount],
    ) -> Melodies:
        """As `rltuner.compose`. `best_of` ranks by this tuner's rules, your own included.

        With no `seed`, each call gives new melodies, in a sequence fixed by the tuner's seed if it was given one.
        """
        request: dict[str, Any] = {**options, "count": count}
        if request.get("seed") is None and "seed" in self._run.given:
            request["seed"] = self._run.given["seed"] + 1_000_003 * next(self._calls)
        rules = self._run.named_rules() if options.get("best_of") else None
        return compose_for((), chosen_model(self.model, None, None, strength), primer, request, rules)

    @with_options(EvaluationRequest)
    def evaluate(
        self,
        count: int | None = None,
        *,
        against: Music | None = None,
        progress: bool = False,
        **options: Unpack[EvaluateOptionsBesideCount],
    ) -> Evaluation:
        """The model beside its prior. See `rltuner.evaluate`."""
        return self._run.evaluate(against, count=count, progress=progress, **options)

    def _repr_html_(self) -> str:
        known = known_settings(self.settings.get("algorithm"))
        shown = {
            name: value
            for name, value in self.settings.items()
            if name in ("prior", "preset", "algorithm") or name not in known or value != known[name].default
        }
        curves = web.Html(self.history._repr_html_()) if self.eval_avg_reward else "Not trained yet."
        return str(
            web.tag("div", web.tag("b", repr(self).strip("<>")), web.table(list(shown), [list(shown.values())]), curves)
        )

    def __repr__(self) -> str:
        return f"<RLTuner {self.directory or 'with no directory'}, step {self.step:,}>"
