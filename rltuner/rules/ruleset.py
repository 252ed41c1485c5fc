"""`Rules`: the public face of a preset."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.music.events import Array, checked_events
from rltuner.music.frame import Frame
from rltuner.rules.batch import Batch
from rltuner.rules.presets import Preset, load_preset, with_rules, with_targets
from rltuner.rules.rule import RuleFunction, check
from rltuner.rules.statistics import DIFFERENCE, PRIOR_LOG_PROB, STATISTICS, Parts, differing, magenta_statistics

_CHORD_WEIGHT = 4.0


class Rules:
    """Weighted rules and targets. Methods that change them return a new set.

    Where events are scored, `key`, `meter` and `chords` default to C major, 4/4 and none, and `length`, the
    planned number of steps, to all that are there.
    """

    def __init__(self) -> None:
        """A set with no rules."""
        self._preset = Preset("custom")

    @classmethod
    def _of(cls, preset: Preset) -> "Rules":
        rules = cls()
        rules._preset = preset
        return rules

    @classmethod
    def preset(cls, name: PathLike) -> "Rules":
        """A shipped preset, or a TOML or YAML file. A file's own rule code is imported."""
        return cls._of(load_preset(name))

    @property
    def weights(self) -> dict[str, float]:
        return {name: rule.weight for name, rule in self._preset.rules.items()}

    def with_rule(
        self, rule: RuleFunction | str, weight: float | None = None, *, name: str | None = None, **options: Any
    ) -> "Rules":
        """Add a function of your own, or reweight or configure a rule by its name."""
        change = {"weight": weight, **options}
        if callable(rule):
            return self._of(
                with_rules(self._preset, {name or getattr(rule, "__name__", "rule"): {"function": rule, **change}})
            )
        if ":" in rule or name:
            return self._of(with_rules(self._preset, {name or rule.rpartition(":")[2]: {"function": rule, **change}}))
        return self._of(with_rules(self._preset, {rule: change}))

    def without(self, *names: str) -> "Rules":
        return self._of(with_rules(self._preset, dict.fromkeys(names, False)))

    def with_target(
        self, name: str, *, at_least: float | None = None, at_most: float | None = None, margin: float = 0.0
    ) -> "Rules":
        """Bound a statistic's or a rule's rate; training finds the weight."""
        bounds = {"at_least": at_least, "at_most": at_most, "margin": margin}
        return self._of(
            with_targets(self._preset, {name: {key: value for key, value in bounds.items() if value is not None}})
        )

    def score(self, events: ArrayLike, **context: Any) -> dict[str, Array]:
        """Each rule's weighted [batch, steps] rewards. Context: `key`, `meter`, `chords`, `length`, `primer`."""
        return self._score(self._user_batch(events, **context))

    def measure(self, events: ArrayLike, **context: Any) -> dict[str, Array]:
        """As `score`, before the weights."""
        batch = self._user_batch(events, **context)
        return {name: rule.measure(batch) for name, rule in self._preset.rules.items()}

    def statistics(self, events: ArrayLike, **context: Any) -> dict[str, Array]:
        """The paper's statistics for each melody, [batch], under Magenta's names."""
        return magenta_statistics(self._user_batch(events, **context))

    def _user_batch(
        self,
        events: ArrayLike,
        key: str | None = None,
        meter: str | None = None,
        chords: str | None = None,
        length: int | None = None,
        primer: ArrayLike | None = None,
    ) -> Batch:
        checked = checked_events(events, ("batch", "steps"))
        if length is not None and length < checked.shape[1]:
            raise InputError(
                f"length is {length} but there are {checked.shape[1]} steps; give the planned length in steps"
            )
        plan = Frame().changed(key, meter, 1, chords)
        primers = None if primer is None else checked_events(np.broadcast_to(primer, len(checked)), ("batch",))
        return self._batch(checked, Frame(plan.key, plan.meter, length or checked.shape[1], plan.chords), primers)

    def _batch(self, events: Array, frame: Frame, primer: Array | None = None) -> Batch:
        return Batch(events, frame, primer, self._preset.as_magenta)

    def _score(self, batch: Batch) -> dict[str, Array]:
        return {name: rule.weight * rule.measure(batch) + 0.0 for name, rule in self._preset.rules.items()}

    def _rate_parts(self, name: str, batch: Batch, log_prior: Array) -> Parts:
        """The numerator and denominator of whatever a target may name."""
        every_step = np.ones(len(batch.step))
        if name in self._preset.rules:
            return self._preset.rules[name].measure(batch), every_step
        if name == PRIOR_LOG_PROB:
            return log_prior, np.ones(log_prior.shape[1])
        if name == DIFFERENCE:
            return differing(batch.events), every_step
        return STATISTICS[name].parts(batch)

    def _for_frame(self, frame: Frame) -> "Rules":
        """These rules ready for `frame`: chords get their rule, and users' rules are checked."""
        for rule in self._preset.rules.values():
            if rule.sha256:
                check(rule, frame)
        has_chord_rule = any(rule.source == "chord_tones" for rule in self._preset.rules.values())
        return self.with_rule("chord_tones", _CHORD_WEIGHT) if frame.chords and not has_chord_rule else self

    def _to_json(self) -> dict[str, Any]:
        return {
            "name": self._preset.name,
            "reading": "magenta" if self._preset.as_magenta else "sounding",
            "rules": {name: rule.to_json() for name, rule in self._preset.rules.items()},
            "targets": {name: target.to_json() for name, target in self._preset.targets.items()},
        }

    @classmethod
    def _from_json(cls, stored: dict[str, Any]) -> tuple["Rules", list[str]]:
        """A stored set without its users' rules, whose code is never imported unasked, and those rules' names."""
        own = [name for name, rule in stored["rules"].items() if ":" in rule["function"]]
        changes = {
            name: {**rule["options"], "function": rule["function"], "weight": rule["weight"]}
            for name, rule in stored["rules"].items()
            if name not in own
        }
        preset = with_rules(Preset(stored["name"], as_magenta=stored["reading"] == "magenta"), changes, Path())
        return cls._of(
            with_targets(preset, {name: bounds for name, bounds in stored["targets"].items() if name not in own})
        ), own

    def __repr__(self) -> str:
        weights = ", ".join(f"{name}={weight:g}" for name, weight in self.weights.items())
        return f"<Rules {self._preset.name}: {weights}>"


def as_rules(preset: "Rules | PathLike") -> Rules:
    return preset if isinstance(preset, Rules) else Rules.preset(preset)
