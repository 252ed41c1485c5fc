"""From what a user named, a shipped rule or code of their own, to a `Rule`."""

import hashlib
import inspect
from functools import cache
from pathlib import Path
from typing import Any

from rltuner.discovery import modules_in
from rltuner.errors import InputError, unknown
from rltuner.own_code import code_of, load_named
from rltuner.rewards import rules
from rltuner.rewards.rules.built_in import BUILT_IN, RuleFunction
from rltuner.rewards.rules.rule import Rule
from rltuner.settings.declare import converted


@cache
def shipped_rules() -> dict[str, RuleFunction]:
    modules_in(rules)
    return {name: each.function for name, each in BUILT_IN.items()}


def from_function(name: str, function: RuleFunction, kind: type[Rule] = Rule) -> Rule:
    if not callable(function):
        raise InputError(f"rule {name!r} is not a function; pass one that takes a batch")
    if any(function is shipped for shipped in shipped_rules().values()):
        return Rule(name, function, function.__name__)
    digest = hashlib.sha256(code_of(type(function) if hasattr(function, "learn") else function)).hexdigest()
    return kind(name, function, f"python:{getattr(function, '__name__', name)}", sha256=digest)


def from_source(name: str, source: str, folder: Path, kind: type[Rule] = Rule) -> Rule:
    """A built-in by its name, or `file.py:function` beside the preset that names it. The latter runs the file."""
    if source.rpartition(":")[0]:
        function, reference, digest = load_named(source, folder, "function")
        return kind(name, function, reference, sha256=digest)
    mend = 'write function = "file.py:name"'
    if kind is not Rule:
        raise InputError(f"judge {name!r} names no code; {mend}")
    if source not in shipped_rules():
        raise InputError(f"{unknown('rule', source, shipped_rules())} (for one of your own, {mend})")
    return Rule(name, shipped_rules()[source], source)


def option_defaults(function: RuleFunction) -> tuple[dict[str, Any], bool]:
    """What a function takes after its batch, and whether it takes any other keyword too."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except ValueError:  # written in C
        parameters = []
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    return {parameter.name: parameter.default for parameter in parameters}, takes_any


def checked_options(name: str, function: RuleFunction, options: dict[str, Any]) -> dict[str, Any]:
    """Options that the function takes, each of its default's type."""
    defaults, takes_any = option_defaults(function)
    checked = {}
    for option, value in options.items():
        if option not in defaults and not takes_any:
            raise unknown(f"option of rule {name}", option, ["weight", "function", "paid", "version", *defaults])
        kind = type(defaults.get(option))
        if kind in (int, float, bool) and not isinstance(value, float):
            value = converted(f"{name}.{option}", value, kind)
        checked[option] = value
    return checked
