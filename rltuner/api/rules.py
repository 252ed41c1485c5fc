"""`Rules`: the public face of a rule set."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rltuner.api.melody import Melody, melody_of
from rltuner.errors import InputError, a_kind
from rltuner.files import PathLike
from rltuner.music.arrays import ByMelody, ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.music.events import checked_events
from rltuner.music.frame import Frame
from rltuner.music.tune import Tune
from rltuner.rewards.presets import load_preset
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.rules.batch import Batch
from rltuner.rewards.rules.built_in import RuleFunction
from rltuner.rewards.rules.judge import Judge
from rltuner.rewards.rules.lookup import from_function
from rltuner.rewards.rules.probes import check
from rltuner.rewards.rules.rule import Rule
from rltuner.rewards.statistics import magenta_statistics
from rltuner.settings.declare import converted, listed
from rltuner.settings.documenting import checked_call, checked_methods
from rltuner.tuning.choices import checked_settings


class Heard(TypedDict, total=False):
    """What events are heard in. `Rules` gives the defaults."""

    key: str | None
    meter: str | None
    chords: str | None
    length: int | None
    primer: ArrayLike | None


@checked_methods
class Rules:
    """Weighted rules, judges and targets. Methods that change them return a new set.

    Where events are scored, `key`, `meter` and `chords` default to C major, 4/4 and none, and `length`, the
    planned number of steps, to all that are there.
    """

    @partial(checked_call, hint='write Rules.preset("natural") for a shipped set, and add to it by with_rule')
    def __init__(self) -> None:
        """A set with no rules."""
        self._set = RuleSet("custom")

    @classmethod
    def _of(cls, rule_set: RuleSet) -> "Rules":
        rules = cls()
        rules._set = _shown_melodies(rule_set)
        return rules

    @classmethod
    def preset(cls, name: PathLike) -> "Rules":
        """A shipped preset, or a TOML or YAML file. A file's own rule code is imported."""
        return cls._of(load_preset(name, checked_settings))

    @property
    def weights(self) -> dict[str, float]:
        """Each rule's and judge's weight, by its name."""
        return {name: rule.weight for name, rule in self._set.rules.items()}

    def with_rule(
        self, rule: RuleFunction | str, weight: float | None = None, *, name: str | None = None, **options: Any
    ) -> "Rules":
        """Add a function of your own, or reweight or configure a rule by its name.

        Beside the function's own options there are `paid`, False to only report it, and `version`.
        """
        if isinstance(rule, str) and ":" not in rule and not name:
            return self._of(self._set.with_rules({rule: {"weight": weight, **options}}))
        return self._with(Rule, rule, name, {"weight": weight, **options})

    def with_judge(
        self,
        function: Callable[[list[Melody]], ArrayLike] | str,
        weight: float = 1.0,
        version: str | None = None,
        *,
        name: str | None = None,
    ) -> "Rules":
        """Reward whole melodies: `function` takes a list of `Melody`, and gives a number for each.

        A run tells judges apart by their code and their answers, or, if you give one, by `version` alone.
        A judge that learns is an object that also has `learn(melodies)`, `state()` and `load_state(arrays)`.
        """
        if not (callable(function) or isinstance(function, str)):
            raise InputError(f"{a_kind(function)} is no judge; pass a function that takes a list of melodies")
        return self._with(Judge, function, name, {"weight": weight} | ({} if version is None else {"version": version}))

    def _with(self, kind: type[Rule], function: Any, name: str | None, change: dict[str, Any]) -> "Rules":
        name = name or (function.rpartition(":")[2] if isinstance(function, str) else self._free_name(function, kind))
        return self._of(self._set.with_rules({name: {"function": function, **change}}, kind=kind))

    def _free_name(self, function: Any, kind: type[Rule]) -> str:
        """A plain function replaces a rule of its name, as when a cell is run again. Lambdas, partials and the
        functions of one factory share a name by accident, so each gets a number."""
        wanted = getattr(
            function, "__name__", (type(function) if hasattr(function, "learn") else kind).__name__.lower()
        )
        is_named = wanted == getattr(function, "__qualname__", None) and wanted.isidentifier()
        name, number = wanted, 1
        while not is_named and name in self._set.rules and self._set.rules[name].is_own:
            if self._set.rules[name].function == function:
                break
            number += 1
            name = f"{wanted}_{number}"
        return name

    def without(self, *names: str | Iterable[str]) -> "Rules":
        """Drop these rules or judges, and any target on them."""
        return self._of(self._set.with_rules({name: False for each in names for name in listed(each)}))

    def with_target(
        self, name: str, *, at_least: float | None = None, at_most: float | None = None, margin: float = 0.0
    ) -> "Rules":
        """Bound a statistic's or a rule's rate; training finds the weight."""
        bounds = {"at_least": at_least, "at_most": at_most, "margin": margin}
        given = {key: value for key, value in bounds.items() if value is not None}
        return self._of(self._set.with_targets({name: given}))

    def score(self, events: ArrayLike, **context: Unpack[Heard]) -> dict[str, ByMelodyStep]:
        """Each rule's weighted [batch, steps] rewards.

        `context` may have a `key`, a `meter` and `chords` as text, the planned `length` in steps, and `primer`, which
        is the event that a Magenta network saw first.
        """
        return self._set.score(self._user_batch(events, **context))[0]

    def measure(self, events: ArrayLike, **context: Unpack[Heard]) -> dict[str, ByMelodyStep]:
        """As `score`, with the same `context`, before the weights."""
        batch = self._user_batch(events, **context)
        return {name: rule.measure(batch) for name, rule in self._set.rules.items()}

    def statistics(self, events: ArrayLike, **context: Unpack[Heard]) -> dict[str, ByMelody]:
        """The paper's statistics for each melody, [batch], under Magenta's names. `context` is as for `score`."""
        return magenta_statistics(self._user_batch(events, **context))

    @checked_call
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
        if length is not None and (length := converted("length", length, int, 128)) < checked.shape[1]:
            raise InputError(
                f"length is {length} but there are {checked.shape[1]} steps; give the planned length in steps"
            )
        frame = dataclasses.replace(Frame().changed(key, meter, 1, chords), steps=length or checked.shape[1])
        primers = None if primer is None else checked_events(np.broadcast_to(primer, len(checked)), ("batch",))
        return self._set.batch(checked, Contexts.alike(frame, len(checked), primers))

    def __repr__(self) -> str:
        weights = (
            f"{name}={rule.weight:g}{'' if rule.paid else ' (not paid)'}" for name, rule in self._set.rules.items()
        )
        return f"<Rules {self._set.name}: {', '.join(weights)}>"


def _as_melody(tune: Tune, events: list[int]) -> Melody:
    return melody_of(tune, events=events)


def _shown_melodies(rule_set: RuleSet) -> RuleSet:
    """With judges that are shown the public `Melody`."""
    judges = {
        name: dataclasses.replace(rule, present=_as_melody)
        for name, rule in rule_set.rules.items()
        if isinstance(rule, Judge)
    }
    return dataclasses.replace(rule_set, rules=rule_set.rules | judges)


def rule_set_of(preset: Rules | PathLike) -> RuleSet:
    return (preset if isinstance(preset, Rules) else Rules.preset(preset))._set  # noqa: SLF001


@checked_call
def check_rule(
    function: RuleFunction, *, key: str = "C major", meter: str = "4/4", bars: int = 8, chords: str | None = None
) -> None:
    """Try a rule of your own on made-up melodies. Raises if its shape, values or causality are wrong."""
    check(from_function(getattr(function, "__name__", "rule"), function), Frame().changed(key, meter, bars, chords))
