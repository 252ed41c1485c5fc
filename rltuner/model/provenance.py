"""How a model came to be, as its file records it under `info`."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from rltuner.settings.tables import preset_name, shareable

_PRETRAINING_SETTINGS = "pretraining_settings"  # where a tuning has "settings"


@dataclass(frozen=True)
class Pretraining:
    """Losses are nats a step on held-out 8-bar strains; None where nothing was held out."""

    tunes: int
    held_out_tunes: int
    started_from: str
    epochs: int
    held_out_loss: float | None
    start_loss: float | None
    ngram_loss: float | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class Tuning:
    run_id: str
    settings: dict[str, Any]  # the run's and its algorithm's, by name
    rules: dict[str, Any]  # as `RuleSet.to_json` gives them
    target_weights: dict[str, float] = field(default_factory=dict)
    references: dict[str, Any] | None = None  # what its reward terms measured beforehand, such as `like`'s tunes


@dataclass(frozen=True)
class Provenance:
    prior: str | None = None  # the name of the model that it was tuned from
    algorithm: str | None = None
    step: int | None = None
    from_magenta: bool = False
    tuning: Tuning | None = None
    pretraining: Pretraining | None = None

    @property
    def references(self) -> dict[str, Any]:
        return (self.tuning and self.tuning.references) or {}

    def to_json(self) -> dict[str, Any]:
        """One flat table, without what is unknown, and without the folders that older files have."""
        own = {"prior": self.prior, "algorithm": self.algorithm, "step": self.step}
        stored: dict[str, Any] = {name: value for name, value in own.items() if value is not None}
        if self.from_magenta:
            stored["from_magenta"] = True
        if self.tuning:
            stored |= {name: value for name, value in vars(self.tuning).items() if value is not None}
            stored["settings"] = shareable(self.tuning.settings)
            stored["rules"] = self.tuning.rules | {"name": preset_name(self.tuning.rules["name"])}
        if self.pretraining:
            learned = vars(self.pretraining)
            stored = learned | stored | ({_PRETRAINING_SETTINGS: learned["settings"]} if self.tuning else {})
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Provenance":
        def fields_of(record: type) -> dict[str, Any]:
            return {each.name: stored[each.name] for each in dataclasses.fields(record) if each.name in stored}

        beside_a_tuning = {"settings": stored[_PRETRAINING_SETTINGS]} if _PRETRAINING_SETTINGS in stored else {}
        return cls(
            stored.get("prior"),
            stored.get("algorithm"),
            stored.get("step"),
            bool(stored.get("from_magenta")),
            Tuning(**fields_of(Tuning)) if "run_id" in stored else None,
            Pretraining(**fields_of(Pretraining) | beside_a_tuning) if "tunes" in stored else None,
        )
