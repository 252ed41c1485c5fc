"""One run as a caller holds it: what was asked, and what has been trained or restored."""

import os
import signal
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from rltuner.analysis.evaluation import Evaluation, evaluation_of
from rltuner.api.model import Model
from rltuner.api.rules import Rules, rule_set_of
from rltuner.api.taste import label_of, opened_ratings
from rltuner.corpus.collection import Music
from rltuner.errors import InputError, warn
from rltuner.files import PathLike, free_stems, named_path
from rltuner.loading import Restored, load, restore
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.context import Written
from rltuner.music.tune import Tune
from rltuner.progress import in_notebook, notice
from rltuner.rewards.metric import Metric, metric_of
from rltuner.rewards.rule_set import RuleSet
from rltuner.runs.directory import RUNS_HOME, RunDirectory
from rltuner.settings.composing import DEFAULT_MODEL
from rltuner.settings.declare import listed
from rltuner.settings.tables import read_settings
from rltuner.settings.tuning import Settings
from rltuner.tuning.choices import checked_settings, named_algorithm
from rltuner.tuning.launch import Launch
from rltuner.tuning.layers import is_taught
from rltuner.tuning.plan import RunRequest
from rltuner.tuning.rated import PAIRS, RATING_SETTINGS
from rltuner.tuning.reporters import Reporter


@dataclass
class Run:
    directory: Path | None
    given: dict[str, Any]
    rules: RuleSet | None = None
    rated: dict[str, list[Written]] = field(default_factory=dict)
    restored: Restored | None = None
    restored_from: Path | None = None
    is_older: bool = False  # the restored checkpoint is not its run's newest
    has_trained: bool = False

    @classmethod
    def asked(cls, directory: PathLike | None, config: PathLike | None, settings: dict[str, Any]) -> "Run":
        """`settings` are over those of the `config` file."""
        settings = dict(settings)
        if "rules" in settings:
            raise InputError("there is no setting rules; give your Rules as preset=rules")
        rules = rule_set_of(settings.pop("preset")) if isinstance(settings.get("preset"), Rules) else None
        if callable(preset := settings.get("preset")) or isinstance(preset, list):
            raise InputError('a preset is one name, file or Rules; write Rules.preset("natural").with_rule(rule)')
        if any(isinstance(value, Model) for value in settings.values()):
            raise InputError("a run records its prior by name; save the model with Model.save, and give that path")
        rated = _take_ratings(settings)
        if any(isinstance(each, Tune) for name in ("like", "prior") for each in listed(settings.get(name))):
            raise InputError("a run records its examples by path; save the melodies, and name their folder as like")
        # An algorithm that is named in one place may have its options in the other.
        if settings.get("algorithm") is not None:
            settings["algorithm"] = named_algorithm(settings["algorithm"])
        check = partial(checked_settings, algorithm=settings.get("algorithm"))
        from_file = {} if config is None else read_settings(config, check)
        given = checked_settings(settings, algorithm=settings.get("algorithm") or from_file.get("algorithm"))
        return cls(None if directory is None else named_path(directory, "the run"), from_file | given, rules, rated)

    @property
    def step(self) -> int:
        return self.restored.step if self.restored else 0

    def model(self) -> NoteRNN:
        """As trained or restored; before either, its directory's newest, or else the one to start from."""
        if self.restored:
            return self.restored.model
        if self.directory and (run := RunDirectory(self.directory)).is_run and run.steps():
            return restore(self.directory, with_history=False).model
        rules = self.named_rules() or rule_set_of(Settings.preset)
        usual = self.given.get("voice") or (DEFAULT_MODEL if is_taught(self.given, rules) else Settings.prior)
        return load(self.given.get("start_from") or self.given.get("prior", usual))

    def settings(self) -> dict[str, Any]:
        if not self.restored:
            return dict(self.given)
        tuning = self.restored.model.provenance.tuning
        return dict(tuning.settings) if tuning else {}

    def named_rules(self) -> RuleSet | None:
        return self.rules or (rule_set_of(self.given["preset"]) if "preset" in self.given else None)

    def metric(self) -> Metric:
        own = metric_of(self.model(), self.named_rules())
        for warning in own.warnings:
            warn(warning)
        return Metric.of(own.rules, {"c": own.c, "prior_weight": own.prior_weight} | self.given)

    def evaluate(self, against: Music | None = None, **request: Any) -> Evaluation:
        return evaluation_of(self.model(), self.metric(), against, **request)

    def restore(self, path: Path, checkpoint: str | None = None, reward_file: PathLike | None = None) -> None:
        self.restored, self.restored_from = restore(path, checkpoint, reward_file), path.resolve()
        self.is_older = checkpoint is not None and self.step < max(RunDirectory(path).steps(), default=0)
        if (judges := self.rules.learning_judges if self.rules else []) and RunDirectory(path).file(
            self.step, ".state"
        ).exists():
            for judge in judges:
                judge.load_state(RunDirectory(path).read_private(self.step, "state"))

    def train(
        self, steps: int | None, resume: bool, empty_replay: bool, reporters: Sequence[Reporter], progress: bool
    ) -> None:
        given = self.given | checked_settings({"steps": steps})
        if self.directory is None:
            if resume or empty_replay:
                raise InputError("there is no run to resume; name its directory")
            self.directory = next(free_stems(RUNS_HOME, "run"))
        is_own = self.restored_from == self.directory.resolve()
        if self.restored and is_own and self.is_older:
            raise InputError(
                "only a run's newest checkpoint can go on; "
                f"start a new run with start_from={str(self.directory / self.restored.checkpoint)!r}"
            )
        source = self.restored.model if self.restored and not is_own else None
        request = RunRequest(given, self.named_rules(), source, self.rated)
        launch = Launch(RunDirectory(self.directory), request, reporters, progress)
        try:
            interrupt = launch.train(resume or empty_replay or is_own, empty_replay)
        finally:
            self.has_trained |= launch.trainer is not None
            if launch.plan and launch.run.is_run and launch.run.steps():
                self.rules = launch.plan.task.rules
                if launch.trainer or self.restored is None:
                    self.restore(self.directory)
        if interrupt is not None:
            self._pass_on(interrupt)
        elif (
            launch.trainer and 0 < launch.trainer.settings.steps <= self.step and not launch.trainer.learner.has_learned
        ):
            warn(f"the run ended at step {self.step:,}, before learning began; ask for more steps")

    def _pass_on(self, interrupt: int) -> None:
        mend = "call train again" if in_notebook() else "use --resume"
        notice(f"Stopped and saved at step {self.step:,}; {mend} to go on")
        if interrupt == signal.SIGTERM:
            raise SystemExit(128 + interrupt)
        if not in_notebook():
            raise KeyboardInterrupt


def _take_ratings(settings: dict[str, Any]) -> dict[str, list[Written]]:
    """The rated melodies that are not one path. In `settings`, a label takes their place."""
    rated = {}
    for name in RATING_SETTINGS:
        value = settings.get(name)
        if (
            name != PAIRS
            and isinstance(value, list | tuple)
            and len(value) == 1
            and isinstance(value[0], str | os.PathLike)
        ):
            settings[name] = value[0]
        elif value is not None and not isinstance(value, str | os.PathLike):
            rated[name] = opened_ratings(name, value)
            settings[name] = label_of(rated[name])
    return rated
