"""Presets: files of rules, targets and settings, which may extend one another."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rltuner.errors import InputError, MissingError, unknown
from rltuner.files import PathLike, as_path
from rltuner.rules.rule import Rule, checked_options, from_function, from_source
from rltuner.rules.targets import Target, parse_target
from rltuner.settings.declare import checked, converted, plain_name
from rltuner.settings.tables import TABLE_SUFFIXES, read_table
from rltuner.settings.tuning import ALGORITHMS, Settings

SHIPPED_DIRECTORY = Path(__file__).parents[1] / "presets"
_SECTIONS = ("extends", "description", "reading", "rules", "targets", "settings")
_READINGS = ("sounding", "magenta")
_DROPPED = ("false", "no", "off")


@dataclass(frozen=True)
class Preset:
    name: str
    rules: dict[str, Rule] = field(default_factory=dict)
    targets: dict[str, Target] = field(default_factory=dict)
    as_magenta: bool = False
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by algorithm; "" for all


def shipped_presets() -> dict[str, Path]:
    paths = sorted(SHIPPED_DIRECTORY.rglob("*.toml"), key=lambda path: (len(path.parts), path.stem))
    return {path.relative_to(SHIPPED_DIRECTORY).with_suffix("").as_posix(): path for path in paths}


def load_preset(name: PathLike, folder: Path = Path(), _chain: tuple[Path, ...] = ()) -> Preset:
    shipped = shipped_presets()
    path = shipped.get(str(name).lower()) or folder / as_path(name)
    if not path.is_file():
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise MissingError(f"{path}: no such preset file; check the path")
        raise unknown("preset", str(name), shipped)
    if path.resolve() in _chain:
        raise InputError(f"{path} extends itself; break the circle")
    table = {plain_name(section): value for section, value in read_table(path).items() if value is not None}
    base = Preset("")
    if "extends" in table:
        base = load_preset(converted("extends", table["extends"], str), path.parent, (*_chain, path.resolve()))
    try:
        for section in table:
            if section not in _SECTIONS:
                is_setting = section in {setting.name for setting in dataclasses.fields(Settings)}
                raise (
                    InputError(f"{section} is a setting; put it under [settings]")
                    if is_setting
                    else unknown("section", section, _SECTIONS)
                )
            if section in ("rules", "targets", "settings") and not isinstance(table[section], dict):
                raise InputError(f"{section} must be a table of names and values, such as [{section}]")
        reading = converted("reading", table.get("reading", _READINGS[base.as_magenta]), str)
        if reading not in _READINGS:
            raise unknown("reading", reading, _READINGS)
        preset = dataclasses.replace(
            base,
            name=str(name),
            as_magenta=reading == "magenta",
            settings=_merged_settings(base.settings, table.get("settings", {})),
        )
        return with_targets(with_rules(preset, table.get("rules", {}), path.parent), table.get("targets", {}))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def _merged_settings(inherited: dict[str, dict[str, Any]], table: dict[str, Any]) -> dict[str, dict[str, Any]]:
    by_algorithm = {name: value for name, value in table.items() if name in ALGORITHMS and isinstance(value, dict)}
    common = checked(Settings, {name: value for name, value in table.items() if name not in by_algorithm})
    if "preset" in common:
        raise InputError('a preset cannot set preset; write extends = "..." at its top')
    # A preset's own common settings also beat what it inherits for one algorithm.
    merged = {name: inherited.get(name, {}) | common for name in ("", *inherited)}
    return merged | {name: merged.get(name, {}) | checked(Settings, values) for name, values in by_algorithm.items()}


def with_rules(preset: Preset, changes: Mapping[str, Any], folder: Path = Path()) -> Preset:
    """Each change is a weight, False to drop, a function, or a table of function, weight and options."""
    rules, targets = dict(preset.rules), dict(preset.targets)
    for name, change in changes.items():
        if _is_dropped(change):
            if name not in rules:
                raise unknown("rule to drop", name, rules)
            del rules[name]
            targets.pop(name, None)
            continue
        if not isinstance(change, Mapping):
            is_code = callable(change) or (isinstance(change, str) and ":" in change)
            change = {} if change is True else {"function" if is_code else "weight": change}
        options = dict(change)
        function, weight = options.pop("function", None), options.pop("weight", None)
        if callable(function):
            rule = from_function(name, function)
        elif function is not None or name not in rules:
            rule = from_source(name, converted(f"{name}.function", function or name, str), folder)
        else:
            rule = rules[name]
        rules[name] = dataclasses.replace(
            rule,
            weight=rule.weight if weight is None else converted(f"the weight of {name}", weight, float),
            options=rule.options | checked_options(name, rule.function, options),
        )
    return dataclasses.replace(preset, rules=rules, targets=targets)


def with_targets(preset: Preset, changes: Mapping[str, Any]) -> Preset:
    targets = dict(preset.targets)
    for name, bounds in changes.items():
        if not _is_dropped(bounds):
            targets[name] = parse_target(name, bounds, preset.rules)
        elif not targets.pop(name, None):
            raise unknown("target to drop", name, targets)
    return dataclasses.replace(preset, targets=targets)


def _is_dropped(change: Any) -> bool:
    return change is False or (isinstance(change, str) and change.lower() in _DROPPED)
