"""Weighted rules, targets, and the settings that go with them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.errors import unknown
from rltuner.music.arrays import ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame
from rltuner.rewards.rules import probes
from rltuner.rewards.rules.batch import Batch, MagentaBatch, batch_of, remembered
from rltuner.rewards.rules.judge import Judge
from rltuner.rewards.rules.lookup import checked_options, from_function, from_source, option_defaults
from rltuner.rewards.rules.rule import Rule
from rltuner.rewards.statistics import DIFFERENCE, PRIOR_LOG_PROB, STATISTICS, Parts, differing
from rltuner.rewards.targets import Target, parse_target
from rltuner.settings.declare import converted
from rltuner.settings.tables import preset_name

EVERY_ALGORITHM = ""
_CHORD_WEIGHT = 4.0
_DROPPED = ("false", "no", "off")
Scores = dict[str, ByMelodyStep]


@dataclass(frozen=True)
class RuleSet:
    name: str
    rules: dict[str, Rule] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    as_magenta: bool = False
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by algorithm, or EVERY_ALGORITHM
    left_out: tuple[str, ...] = ()  # of a stored set: its user's own rules, whose code is never run unasked

    @property
    def common_settings(self) -> dict[str, Any]:
        return self.settings.get(EVERY_ALGORITHM, {})

    @property
    def own_rules(self) -> list[Rule]:
        return [rule for rule in self.rules.values() if rule.is_own]

    @property
    def learning_judges(self) -> list[Judge]:
        return [rule for rule in self.rules.values() if isinstance(rule, Judge) and rule.learns]

    def with_rules(self, changes: Mapping[str, Any], folder: Path = Path(), kind: type[Rule] = Rule) -> "RuleSet":
        """Each change is a weight, False to drop, a function, or a table of function, weight and options."""
        rules, targets = dict(self.rules), dict(self.targets)
        for name, change in changes.items():
            if not _is_dropped(change):
                rules[name] = _changed_rule(name, rules.get(name), change, folder, kind)
            elif rules.pop(name, None):
                targets.pop(name, None)
            else:
                raise unknown("rule to drop", name, rules)
        return dataclasses.replace(self, rules=rules, targets=targets)

    def with_targets(self, changes: Mapping[str, Any]) -> "RuleSet":
        targets = dict(self.targets)
        for name, bounds in changes.items():
            if not _is_dropped(bounds):
                targets[name] = parse_target(name, bounds, self.rules)
            elif not targets.pop(name, None):
                raise unknown("target to drop", name, targets)
        return dataclasses.replace(self, targets=targets)

    def for_frame(self, frame: Frame) -> "RuleSet":
        """Ready for `frame`: chords get their rule, and users' rules are checked."""
        for rule in self.own_rules:
            if not isinstance(rule, Judge):
                probes.check(rule, frame)
        has_chord_rule = any(rule.source == "chord_tones" for rule in self.rules.values())
        return self.with_rules({"chord_tones": _CHORD_WEIGHT}) if frame.chords and not has_chord_rule else self

    def told_apart(self, frame: Frame) -> "RuleSet":
        """With what each of a user's rules does on record, since two from one factory have the same code."""
        rules = {name: probes.with_behaviour(rule, frame) for name, rule in self.rules.items()}
        return dataclasses.replace(self, rules=rules)

    def batch(self, events: ByMelodyStep, contexts: Contexts) -> Batch:
        """Of rows that share one frame and pickup."""
        return batch_of(events, contexts, MagentaBatch if self.as_magenta else Batch)

    def score(self, batch: Batch) -> tuple[Scores, ByMelodyStep]:
        """Each rule's weighted rewards, and the theory reward: the sum of those that are paid."""

        def work() -> tuple[Scores, ByMelodyStep]:
            scores = {name: rule.weight * rule.measure(batch) + 0.0 for name, rule in self.rules.items()}
            paid = (values for name, values in scores.items() if self.rules[name].paid)
            return scores, sum(paid, np.zeros(batch.events.shape))

        return remembered(batch, ("scores", id(self)), work)

    def rate_parts(self, name: str, batch: Batch, log_prior: ByMelodyStep) -> Parts:
        """The numerator and denominator of whatever a target may name."""
        every_step = np.ones(len(batch.step))
        if name in self.rules:
            is_whole = isinstance(self.rules[name], Judge)
            return self.rules[name].measure(batch), batch.step == batch.length - 1 if is_whole else every_step
        if name == PRIOR_LOG_PROB:
            return log_prior, np.ones(log_prior.shape[1])
        if name == DIFFERENCE:
            return differing(batch.events), every_step
        return STATISTICS[name].parts(batch)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "reading": "magenta" if self.as_magenta else "sounding",
            "rules": {name: rule.to_json() for name, rule in self.rules.items()},
            "targets": {name: target.to_json() for name, target in self.targets.items()},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "RuleSet":
        own = tuple(name for name, rule in stored["rules"].items() if ":" in rule["function"])
        rules = {
            name: rule["options"] | {key: rule[key] for key in ("function", "weight", "paid") if key in rule}
            for name, rule in stored["rules"].items()
            if name not in own
        }
        targets = {name: bounds for name, bounds in stored["targets"].items() if name not in own}
        empty = cls(preset_name(stored["name"]), as_magenta=stored["reading"] == "magenta", left_out=own)
        return empty.with_rules(rules).with_targets(targets)

    def differences_from(self, stored: dict[str, Any]) -> list[str]:
        """In words. A rule that was stored without its behaviour is matched by its code alone."""
        own = self.to_json()
        for name, rule in own["rules"].items():
            was = stored["rules"].get(name, {})
            if "behaviour" not in was:
                rule.pop("behaviour", None)
            if "version" in was:  # it alone says which code this is
                rule["function"] = was["function"]
        found = ["how it reads holds and rests"] if stored["reading"] != own["reading"] else []
        for section, kind in (("rules", "rule"), ("targets", "target")):
            old, new = stored[section], own[section]
            found += [f"{kind} {name}" for name in old | new if old.get(name) != new.get(name)]
        return found


def _changed_rule(name: str, existing: Rule | None, change: Any, folder: Path, kind: type[Rule]) -> Rule:
    if change is True:
        change = {}
    elif not isinstance(change, Mapping):
        is_code = callable(change) or (isinstance(change, str) and ":" in change)
        change = {"function" if is_code else "weight": change}
    options = dict(change)
    function, weight = options.pop("function", None), options.pop("weight", None)
    if callable(function):
        rule = from_function(name, function, kind)
    elif function is not None or existing is None:
        rule = from_source(name, converted(f"{name}.function", function or name, str), folder, kind)
    else:
        rule = existing
    changed: dict[str, Any] = {"behaviour": ""}
    if weight is not None:
        changed["weight"] = converted(f"the weight of {name}", weight, float)
    for word, word_kind in (("paid", bool), ("version", str)):
        # A function's own option of that name comes first.
        if word not in option_defaults(rule.function)[0] and (value := options.pop(word, None)) is not None:
            changed[word] = converted(f"{name}.{word}", value, word_kind)
    return dataclasses.replace(rule, options=rule.options | checked_options(name, rule.function, options), **changed)


def _is_dropped(change: Any) -> bool:
    return change is False or (isinstance(change, str) and change.lower() in _DROPPED)
