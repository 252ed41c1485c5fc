"""The fixed measure that models are compared by. Terms that adjust themselves while tuning are no part of it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rltuner.model.note_rnn import NoteRNN
from rltuner.music.frame import Frame
from rltuner.rewards.presets import shipped_preset
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.arranging import VOICE_PRESET
from rltuner.settings.tuning import Settings


@dataclass(frozen=True)
class Metric:
    rules: RuleSet
    c: float
    prior_weight: float

    @classmethod
    def of(cls, rules: RuleSet, settings: Mapping[str, Any]) -> "Metric":
        """With the factors that `settings` give, else the preset's, else the defaults."""
        chosen = rules.common_settings | dict(settings)
        return cls(rules, chosen.get("c", Settings.c), chosen.get("prior_weight", Settings.prior_weight))

    def for_frame(self, frame: Frame) -> "Metric":
        return dataclasses.replace(self, rules=self.rules.for_frame(frame))

    def objective(self, log_prior: Any, theory: Any) -> Any:
        """The paper's reward. A model can raise it just by being more predictable."""
        return self.prior_weight * log_prior + theory / self.c

    def net_reward(self, theory: Any, kl: Any) -> Any:
        return theory / self.c - kl

    @property
    def warnings(self) -> list[str]:
        if not self.rules.left_out:
            return []
        own = ", ".join(self.rules.left_out)
        return [f"left out your own rules ({own}), whose code runs only when you name their preset"]


def metric_of(model: NoteRNN, rules: RuleSet | None = None) -> Metric:
    """By these rules, else the model's own, and with its run's c."""
    if tuning := model.provenance.tuning:
        return Metric.of(rules or RuleSet.from_json(tuning.rules), tuning.settings)
    usual = VOICE_PRESET if model.frame.voice else "magenta" if model.provenance.from_magenta else Settings.preset
    return Metric.of(rules or shipped_preset(usual), {})
