"""Declaring settings, as dataclass fields or class attributes, and turning what people type into their values.

Pydantic and msgspec refuse "20,000" and "50%". Pydantic also reads "20.000" as 20, and takes 0.12 seconds to import.
"""

import dataclasses
import inspect
import math
import numbers
import os
import re
import typing
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from rltuner.errors import InputError, a_kind, unknown

KINDS = (bool, int, float, str)
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Setting:
    name: str
    kind: type
    default: Any
    help: str
    choices: Collection[str] | None = None
    least: float | None = None
    above: float | None = None
    most: float | None = None
    example: object = None  # for messages, where the default or any number would not do
    free: bool = False  # it may change when a run resumes
    needs: tuple[str, Any] | None = None  # it has an effect only while that setting has that value
    several: bool = False  # its flag takes any number of paths
    by_bar: bool = False  # a list has an item a bar, so ["C G", "Am"] is two
    by_line: bool = False  # a list has an item a line
    makes_a_set: bool = False  # a list, or its flag given again, names several

    @property
    def described(self) -> str:
        """Its help, with its choices and its default."""
        choices = f": {', '.join(self.choices)}" if self.choices else ""
        return self.help + choices + ("" if self.default is None else f" (default: {self.default})")

    def value_of(self, written: Any) -> Any:
        if self.by_bar and isinstance(written, list | tuple) and not any("|" in str(item) for item in written):
            written = " | ".join(converted(self.name, item, str) for item in written)
        if self.by_line and isinstance(written, list | tuple):
            written = "\n".join(converted(self.name, item, str) for item in written)
        if self.makes_a_set and isinstance(written, list | tuple):
            written = ", ".join(converted(self.name, item, str) for item in written)
        value = converted(self.name, written, self.kind, self.example or self.default)
        if self.choices is not None and (value := plain_name(value)) not in self.choices:
            raise unknown(self.name, value, self.choices)
        if self.least is not None and value < self.least:
            raise InputError(f"{self.name} must be at least {self.least}, not {value}")
        if self.above is not None and value <= self.above:
            raise InputError(f"{self.name} must be above {self.above}, not {value}")
        if self.most is not None and value > self.most:
            raise InputError(f"{self.name} must be at most {self.most:,}, not {value}")
        return value


def setting(default: Any, help: str, **limits: Any) -> Any:
    """A field that is a `Setting`, with any of its limits."""
    return dataclasses.field(default=default, metadata={"help": help, **limits})


def settings_of(declared: type) -> dict[str, Setting]:
    """The settings that a class declares, its bases' first."""
    if dataclasses.is_dataclass(declared):
        fields = {field.name: field for field in dataclasses.fields(declared)}
    else:
        members = {name: value for base in reversed(declared.__mro__) for name, value in vars(base).items()}
        fields = {name: value for name, value in members.items() if isinstance(value, dataclasses.Field)}
    hints = {name: hint for base in reversed(declared.__mro__) for name, hint in inspect.get_annotations(base).items()}

    def kind_of(name: str) -> type:
        hinted = (typing.get_args(hints.get(name)) or (hints.get(name),))[0]
        return hinted if hinted in KINDS else type(fields[name].default)

    return {name: Setting(name, kind_of(name), field.default, **field.metadata) for name, field in fields.items()}


def setting_name(written: object) -> str:
    return {"from": "start_from", "metre": "meter", "hymn_metre": "hymn_meter"}.get(
        plain_name(written), plain_name(written)
    )


def plain_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lstrip("-").lower())


def checked(declared: type | Mapping[str, Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` with each value converted and within its limits. None means "not given"."""
    known = settings_of(declared) if isinstance(declared, type) else declared
    values = {}
    for written, value in given.items():
        if (name := setting_name(written)) not in known:
            raise unknown("setting", written, known)
        if value is not None:
            if name in values:
                raise InputError(f"{name} is set twice; keep one")
            values[name] = known[name].value_of(value)
    return values


def listed(given: Any) -> list[Any]:
    """For an argument that takes nothing, one thing or several."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_several else [] if given is None else [given]


def converted(name: str, value: Any, kind: type, example: object = None) -> Any:
    if kind is str:
        if isinstance(value, list | tuple | range) and not any(isinstance(item, list | dict) for item in value):
            return " ".join(map(str, value))
        if not isinstance(value, list | dict | bool):
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value).strip()
    elif isinstance(value, str | numbers.Real):
        text = str(value).strip().lower().replace("−", "-")
        if kind is bool and text in _TRUTHS:
            return _TRUTHS[text]
        if kind is int and re.fullmatch(r"\d{1,3}([, ]\d{3})+", text):
            text = re.sub("[, ]", "", text)
        if kind is int and re.fullmatch(r"-?\d{1,30}", text):
            return int(text)
        try:
            number = float(text[:-1]) / 100 if kind is float and text.endswith("%") else float(text)
        except ValueError:
            number = math.nan
        # "20.000" is twenty to some and twenty thousand to others.
        whole = number.is_integer() and not re.fullmatch(r"\d{1,3}\.\d{3}", text)
        if math.isfinite(number) and (kind is float or (kind is int and whole)):
            return kind(number)
    wanted = {str: "text", bool: "true or false", int: "a whole number, such as {}", float: "a number, such as {}"}
    wanted[str] += ', such as "{}"' * bool(example)
    shown = a_kind(value) if isinstance(value, list | dict) else repr(value)
    raise InputError(f"{name} must be {wanted[kind].format(example or (2000 if kind is int else 0.5))}, not {shown}")
