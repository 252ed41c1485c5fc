"""Everything that decides a run."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from rltuner.model.note_rnn import NoteRNN
from rltuner.model.provenance import Tuning
from rltuner.music.context import Written
from rltuner.rewards.metric import Metric
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.term import Task
from rltuner.settings.declare import settings_of
from rltuner.settings.tables import PATH_SETTINGS, shareable
from rltuner.tuning.algorithm import Algorithm
from rltuner.tuning.choices import algorithm_class, known_settings


@dataclass(frozen=True)
class RunRequest:
    """What a user asked for, checked but with no default filled in."""

    settings: dict[str, Any]
    rules: RuleSet | None = None  # loaded, where a preset was named
    source: NoteRNN | None = None  # a restored model to start from
    rated: dict[str, list[Written]] = field(default_factory=dict)  # by their setting, where that is no one path
    references: dict[str, Any] = field(default_factory=dict)  # those that need not be measured again


def free_settings() -> set[str]:
    """Those that may change when a run resumes."""
    return {name for name, declared in known_settings().items() if declared.free}


@dataclass(frozen=True)
class Plan:
    task: Task
    digests: dict[str, str]  # of the weights that it started from, and of a user's algorithm
    stored_id: str | None = None

    @property
    def flat_settings(self) -> dict[str, Any]:
        """As runs and models store them."""
        settings = self.task.settings
        flat = vars(settings) | dict(self.task.options)
        return shareable(flat) | {"algorithm": str(settings.algorithm)}

    @property
    def metric(self) -> Metric:
        return Metric(self.task.rules, self.task.settings.c, self.task.settings.prior_weight)

    def algorithm(self) -> Algorithm:
        kind = algorithm_class(self.task.settings.algorithm)
        values = {name: self.task.options.get(name, declared.default) for name, declared in settings_of(kind).items()}
        return kind(self.task.settings, values)

    @property
    def id(self) -> str:
        """From all that decides the weights, so that equal runs write equal files."""
        if self.stored_id:
            return self.stored_id
        task, left_out = self.task, {*free_settings(), *PATH_SETTINGS}
        fixed = {
            name: value for name, value in self.flat_settings.items() if name not in left_out and value is not None
        }
        decisive = [fixed, task.rules.to_json() | {"name": None}, task.frame.to_json(), task.references, self.digests]
        text = json.dumps(decisive, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def manifest(self) -> dict[str, Any]:
        references = dict(self.task.references)
        return {
            "id": self.id,
            "settings": self.flat_settings,
            "rules": self.task.rules.to_json(),
            "frame": self.task.frame.to_json(),
            "writes_pieces": self.task.writes_pieces,
            "digests": self.digests,
            "likeness": references.pop("likeness", None),
            "references": references,
        }

    def record(self, target_weights: dict[str, float]) -> Tuning:
        """For a model's file."""
        task = self.task
        return Tuning(self.id, self.flat_settings, task.rules.to_json(), target_weights, dict(task.references) or None)
