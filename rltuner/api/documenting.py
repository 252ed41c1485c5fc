"""Showing a function's declared options in `help()` and in Jupyter. Editors read them from `options.py`."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rltuner.settings.declare import Setting, settings_of

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS_HEADING = "\n\nOptions:\n"


def with_options(declared: type | Mapping[str, Setting]) -> Callable[[Function], Function]:
    """For a function that takes them as `**options`."""
    settings = settings_of(declared) if isinstance(declared, type) else declared

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.kind)
            for name, each in settings.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        described = "\n".join(f"{name} ({each.kind.__name__}): {each.described}" for name, each in settings.items())
        function.__doc__ = (
            inspect.cleandoc(function.__doc__ or "") + OPTIONS_HEADING + textwrap.indent(described, "    ")
        )
        return function

    return document
