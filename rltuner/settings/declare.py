"""Declaring settings as dataclass fields, and turning what people type into their values."""

import dataclasses
import math
import numbers
import os
import re
import typing
from collections.abc import Mapping
from typing import Any

from rltuner.errors import InputError, unknown

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def setting(default: Any, help: str, **limits: Any) -> Any:
    """Limits are `choices`, `least`, `above` and `most`. `free` marks what may change when a run resumes."""
    return dataclasses.field(default=default, metadata={"help": help, **limits})


def kind_of(field: dataclasses.Field[Any]) -> type:
    kind: type = (typing.get_args(field.type) or (field.type,))[0]
    return kind


def plain_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lstrip("-").lower())


def checked(declared: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` with each value converted and within its limits. None means "not given"."""
    fields = {field.name: field for field in dataclasses.fields(declared)}
    values = {}
    for written, value in given.items():
        name = {"from": "start_from", "metre": "meter"}.get(plain_name(written), plain_name(written))
        if name not in fields:
            raise unknown("setting", written, fields)
        if value is not None:
            if name in values:
                raise InputError(f"{name} is set twice; keep one")
            values[name] = _limited(fields[name], converted(name, value, kind_of(fields[name])))
    return values


def converted(name: str, value: Any, kind: type) -> Any:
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
    wanted = {str: "text", bool: "true or false", int: "a whole number, such as 2000", float: "a number, such as 0.5"}
    shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else repr(value)
    raise InputError(f"{name} must be {wanted[kind]}, not {shown}")


def _limited(field: dataclasses.Field[Any], value: Any) -> Any:
    limits = field.metadata
    if "choices" in limits and (value := plain_name(value)) not in limits["choices"]:
        raise unknown(field.name, value, limits["choices"])
    if "least" in limits and value < limits["least"]:
        raise InputError(f"{field.name} must be at least {limits['least']}, not {value}")
    if "above" in limits and value <= limits["above"]:
        raise InputError(f"{field.name} must be above {limits['above']}, not {value}")
    if "most" in limits and value > limits["most"]:
        raise InputError(f"{field.name} must be at most {limits['most']:,}, not {value}")
    return value
