"""A public function's options: shown in `help()`, and named when a call has them wrong. Editors read `options.py`."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sized
from inspect import Parameter
from typing import Any, TypeVar, cast

from rltuner.errors import CallError, unknown
from rltuner.settings.declare import Setting, settings_of

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)
OPTIONS_HEADING = "\n\nOptions:\n"


def with_options(declared: type | Mapping[str, Setting]) -> Callable[[Function], Function]:
    """For a function that takes them as `**options`."""
    settings = settings_of(declared) if isinstance(declared, type) else declared

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=each.default, annotation=each.kind)
            for name, each in settings.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        described = "\n".join(f"{name} ({each.kind.__name__}): {each.described}" for name, each in settings.items())
        function.__doc__ = (
            inspect.cleandoc(function.__doc__ or "") + OPTIONS_HEADING + textwrap.indent(described, "    ")
        )
        return checked_call(function)

    return document


def checked_call(function: Function, hint: str = "") -> Function:
    """Python's own TypeError does not say which option was meant."""

    @functools.wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        try:
            return function(*arguments, **keywords)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # it came from inside
                raise
            message = f"{error}; {hint}" if hint else _mend(inspect.signature(function), error, arguments, keywords)
            raise CallError(message) from None

    return cast(Function, call)


def checked_methods(public: Class) -> Class:
    """`checked_call` for a class's constructor and each of its own public methods."""
    for name, member in list(vars(public).items()):
        if name.startswith("_") and name != "__init__":
            continue
        if isinstance(member, classmethod):
            setattr(public, name, classmethod(checked_call(member.__func__)))
        elif inspect.isfunction(member) and not hasattr(member, "__wrapped__"):
            setattr(public, name, checked_call(member))
    return public


def _mend(signature: inspect.Signature, error: TypeError, arguments: Sized, keywords: Iterable[str]) -> str:
    kinds = {name: each.kind for name, each in signature.parameters.items()}
    known = [name for name in kinds if not name.startswith("_") and name not in ("self", "cls")]
    if not known:
        return f"{error}; call it with no arguments"
    if Parameter.VAR_KEYWORD not in kinds.values() and (wrong := [name for name in keywords if name not in known]):
        return str(unknown("option", wrong[0], known))
    by_name = [name for name in known if kinds[name] is Parameter.KEYWORD_ONLY]
    if by_name and len(arguments) > list(kinds).index(by_name[0]):
        return f"{error}; give its options by name: {', '.join(by_name)}"
    return f"{error}; it takes {', '.join(known)}"
