"""What a model was tuned for, as its file records it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rltuner.errors import warn
from rltuner.files import PathLike
from rltuner.model.model import Model
from rltuner.music.events import Array
from rltuner.music.frame import Frame
from rltuner.rules.batch import Batch
from rltuner.rules.ruleset import Rules, as_rules
from rltuner.settings.tuning import Settings


@dataclass(frozen=True)
class Objective:
    rules: Rules
    c: float
    prior_weight: float

    @classmethod
    def of(cls, rules: Rules, settings: Mapping[str, Any]) -> "Objective":
        """With the terms that `settings` give, else the preset's, else the defaults."""
        terms = rules._preset.settings.get("", {}) | dict(settings)
        return cls(rules, terms.get("c", Settings.c), terms.get("prior_weight", Settings.prior_weight))

    def for_frame(self, frame: Frame) -> "Objective":
        return Objective(self.rules._for_frame(frame), self.c, self.prior_weight)

    def rule_rewards(self, batch: Batch) -> tuple[dict[str, Array], Array]:
        """Each rule's weighted rewards, and their sum, the theory reward: [batch, steps]."""
        scores = self.rules._score(batch)
        return scores, sum(scores.values(), np.zeros(batch.events.shape))

    def total(self, log_prior: Any, theory: Any) -> Any:
        return self.prior_weight * log_prior + theory / self.c


def objective_of(model: Model, preset: Rules | PathLike | None = None) -> Objective:
    """The named preset's, else the model's own. An untuned model has `musical`, or `magenta` if it is Magenta's."""
    if preset is None and "rules" in model._info:
        rules, own = Rules._from_json(model._info["rules"])
        if own:
            warn(f"left out your own rules ({', '.join(own)}), whose code runs only when you name their preset")
    else:
        rules = as_rules(preset or ("magenta" if model._info.get("from_magenta") else "musical"))
    is_own = preset is None or rules._to_json() == model._info.get("rules")
    return Objective.of(rules, model._info["settings"] if is_own and "rules" in model._info else {})
