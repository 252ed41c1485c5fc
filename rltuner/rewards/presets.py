"""Presets: files of rules, judges, targets and settings, which may extend one another."""

import dataclasses
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from rltuner.errors import InputError, MissingError, unknown
from rltuner.files import PathLike, as_path
from rltuner.rewards.rule_set import EVERY_ALGORITHM, RuleSet
from rltuner.rewards.rules.judge import Judge
from rltuner.settings.declare import converted, plain_name, settings_of
from rltuner.settings.tables import TABLE_SUFFIXES, CheckSettings, preset_name, read_table
from rltuner.settings.tuning import Settings

SHIPPED_DIRECTORY = Path(__file__).parents[1] / "presets"
_TABLES = ("rules", "judges", "targets", "settings")
_SECTIONS = ("extends", "description", "reading", *_TABLES)
_READINGS = ("sounding", "magenta")


def shipped_presets() -> dict[str, Path]:
    paths = sorted(SHIPPED_DIRECTORY.rglob("*.toml"), key=lambda path: (len(path.parts), path.stem))
    return {path.relative_to(SHIPPED_DIRECTORY).with_suffix("").as_posix(): path for path in paths}


def shipped_preset(name: str) -> RuleSet:
    return load_preset(name, lambda settings, _: dict(settings))


@cache
def usual_rules() -> list[dict[str, Any]]:
    """The default preset's, as a run stores them."""
    return [rule.to_json() for rule in shipped_preset(Settings.preset).rules.values()]


def wishes_in(rules: RuleSet) -> list[str]:
    """The paid rules that the default preset does not have just so."""
    usual = usual_rules()
    return [name for name, rule in rules.rules.items() if rule.paid and rule.weight and rule.to_json() not in usual]


def load_preset(name: PathLike, check: CheckSettings, folder: Path = Path(), chain: tuple[Path, ...] = ()) -> RuleSet:
    """`chain` is the files that extend this one."""
    shipped = shipped_presets()
    path = shipped.get(str(name).lower()) or folder / as_path(name)
    if not path.is_file():
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise MissingError(f"{path}: no such preset file; check the path")
        raise unknown("preset", str(name), shipped)
    if path.resolve() in chain:
        raise InputError(f"{path} extends itself; break the circle")
    # Ours need no decoder for text as people save it, which takes 0.1 seconds and 10 MB to import.
    written = tomllib.loads(path.read_text("utf-8")) if path in shipped.values() else read_table(path)
    table = {plain_name(section): value for section, value in written.items() if value is not None}
    base = RuleSet("")
    if "extends" in table:
        base = load_preset(converted("extends", table["extends"], str), check, path.parent, (*chain, path.resolve()))
    try:
        _check_sections(table)
        reading = converted("reading", table.get("reading", _READINGS[base.as_magenta]), str)
        if reading not in _READINGS:
            raise unknown("reading", reading, _READINGS)
        settings = _merged_settings(base.settings, table.get("settings", {}), check, path.parent)
        return (
            dataclasses.replace(base, name=preset_name(str(name)), as_magenta=reading == "magenta", settings=settings)
            .with_rules(table.get("rules", {}), path.parent)
            .with_rules(table.get("judges", {}), path.parent, Judge)
            .with_targets(table.get("targets", {}))
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def _check_sections(table: dict[str, Any]) -> None:
    for section, value in table.items():
        if section in settings_of(Settings):
            raise InputError(f"{section} is a setting; put it under [settings]")
        if section not in _SECTIONS:
            raise unknown("section", section, _SECTIONS)
        if section in _TABLES and not isinstance(value, dict):
            raise InputError(f"{section} must be a table of names and values, such as [{section}]")


def _merged_settings(
    inherited: dict[str, dict[str, Any]], table: dict[str, Any], check: CheckSettings, folder: Path
) -> dict[str, dict[str, Any]]:
    common = check({name: value for name, value in table.items() if not isinstance(value, dict)}, folder)
    if "preset" in common:
        raise InputError('a preset cannot set preset; write extends = "..." at its top')
    # A preset's own common settings also beat what it inherits for one algorithm.
    merged = {algorithm: inherited.get(algorithm, {}) | common for algorithm in (EVERY_ALGORITHM, *inherited)}
    for written, values in table.items():
        if isinstance(values, dict):
            own = check(values | {"algorithm": written}, folder)
            algorithm = own.pop("algorithm")
            merged[algorithm] = merged.get(algorithm, {}) | own
    return merged
