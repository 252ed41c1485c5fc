"""A sweep's file: which trials there are."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.analysis.measuring import LABELS
from rltuner.api.rules import Rules, rule_set_of
from rltuner.errors import InputError, unknown, warn
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.declare import Setting, checked, converted, plain_name, setting, setting_name
from rltuner.settings.tables import beside
from rltuner.tuning.choices import checked_settings, known_settings, named_algorithm

MOST_TRIALS = 10_000
RULE_WEIGHT = "rules."
_TABLES = ("settings", "grid", "random")


@dataclass(frozen=True)
class Options:
    trials: int = setting(10, "points drawn from [random]", least=1, most=MOST_TRIALS)
    search_seed: int = setting(0, "fixes the points drawn", least=0)
    rank_by: str = setting("objective", "the figure to rank by", choices=tuple(LABELS))
    lowest_first: bool = setting(False, "rank the lowest figure first")
    count: int = setting(2000, "plain samples that a trial is measured on", least=2, most=1_000_000)


@dataclass(frozen=True)
class Study:
    options: Options
    settings: dict[str, Any]
    rules: RuleSet | None
    points: list[dict[str, Any]]  # what each trial changes: settings, and rules' weights


def parse_study(table: Mapping[str, Any], folder: Path) -> Study:
    table = {plain_name(name): value for name, value in table.items() if value is not None}
    known = [*_TABLES, "seeds", *(field.name for field in fields(Options))]
    for name, value in table.items():
        if name not in known:
            is_setting = name in known_settings()
            raise (
                InputError(f"{name} is a setting; put it under [settings] or [grid]")
                if is_setting
                else unknown("entry", name, known)
            )
        if name in _TABLES and not isinstance(value, Mapping):
            raise InputError(f"{name} must be a table of names and values, such as [{name}]")
    options = Options(
        **checked(Options, {name: value for name, value in table.items() if name not in (*_TABLES, "seeds")})
    )
    settings = dict(table.get("settings", {}))
    rules = rule_set_of(settings.pop("preset")) if isinstance(settings.get("preset"), Rules) else None
    settings = beside(folder, checked_settings(settings, folder))
    known_here = known_settings(settings.get("algorithm"))
    grid, random = _flattened(table.get("grid", {})), _flattened(table.get("random", {}))
    if "seeds" in table:
        if "seed" in grid:
            warn("seed under [grid] is ignored, since seeds is given too; keep one")
        grid["seed"] = table["seeds"]
    if not grid and not random:
        raise InputError("there is nothing to sweep; add [grid] or [random], with lists such as c = [0.5, 1]")
    if both := grid.keys() & random.keys():
        raise InputError(f"{both.pop()} is in both [grid] and [random]; keep one")
    choices = {name: _choices(name, values) for name, values in grid.items()}
    if "algorithm" in choices:
        choices["algorithm"] = [named_algorithm(each, folder) for each in choices["algorithm"]]
    if math.prod(map(len, choices.values())) * (options.trials if random else 1) > MOST_TRIALS:
        raise InputError(f"that is over {MOST_TRIALS:,} trials; sweep fewer values")
    rng = np.random.default_rng(options.search_seed)
    drawn = [
        {name: _draw(name, space, rng, known_here) for name, space in random.items()}
        for _ in range(options.trials if random else 1)
    ]
    points = [point | dict(zip(choices, values)) for point in drawn for values in itertools.product(*choices.values())]
    points = [beside(folder, _checked_point(point, folder, settings.get("algorithm"))) for point in points]
    return Study(
        options,
        settings,
        rules,
        list({repr(point): point for point in points}.values()),
    )


def _flattened(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `rules.key = ...` as a table within the table."""
    weights = table.get("rules") if isinstance(table.get("rules"), Mapping) else {}
    flat = {name: value for name, value in table.items() if not (name == "rules" and weights)}
    return flat | {RULE_WEIGHT + name: value for name, value in (weights or {}).items()}


def _choices(name: str, values: Any) -> list[Any]:
    if not isinstance(values, list | tuple | range) or not len(values):
        raise InputError(
            f"{name} needs a list of values to sweep, such as [1, 2]; a single value goes under [settings]"
        )
    return list(values)


def _draw(name: str, space: Any, rng: np.random.Generator, known: Mapping[str, Setting]) -> Any:
    if not isinstance(space, Mapping):
        return (values := _choices(name, space))[rng.integers(len(values))]
    if not {"low", "high"} <= set(space) <= {"low", "high", "log"}:
        raise InputError(f"{name} under [random] needs a list, or {{ low = 0.1, high = 10, log = true }}")
    low, high = (converted(f"{name}.{end}", space[end], float) for end in ("low", "high"))
    is_log = converted(f"{name}.log", space.get("log", False), bool)
    if low > high or (is_log and low <= 0):
        raise InputError(f"{name} runs from {low:g} to {high:g}; put low below high, and above 0 on a log scale")
    if not math.isfinite(high - low):
        raise InputError(f"{name} runs from {low:g} to {high:g}, which is too wide to draw from; narrow it")
    value = math.exp(rng.uniform(math.log(low), math.log(high))) if is_log else rng.uniform(low, high)
    is_whole = setting_name(name) in known and known[setting_name(name)].kind is int
    return round(value) if is_whole else min(max(float(f"{value:.3g}"), low), high)


def _checked_point(point: dict[str, Any], folder: Path, algorithm: str | None) -> dict[str, Any]:
    weights = {name: converted(name, value, float) for name, value in point.items() if name.startswith(RULE_WEIGHT)}
    settings = {name: value for name, value in point.items() if name not in weights}
    checked_values = checked_settings(settings, folder, None if "algorithm" in point else algorithm)
    return {name: checked_values[name] for name in map(setting_name, settings) if name in checked_values} | weights
