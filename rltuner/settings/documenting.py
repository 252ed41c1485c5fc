"""A public function's options: shown in `help()`, and named when a call has them wrong. Editors read `options.py`."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from rltuner.errors import CallError, unknown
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


def checked_call(function: Function, hint: str = "") -> Function:
    """For a function that lists its own options. Python's own TypeError does not say which one was meant."""

    @functools.wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        try:
            return function(*arguments, **keywords)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # it came from inside
                raise
            known = [name for name in inspect.signature(function).parameters if not name.startswith(("_", "self"))]
            wrong = [str(unknown("option", name, known)) for name in keywords if name not in known and not hint]
            raise CallError(
                wrong[0] if wrong else f"{error}; {hint or 'its options are ' + ', '.join(known)}"
            ) from None

    return cast(Function, call)
