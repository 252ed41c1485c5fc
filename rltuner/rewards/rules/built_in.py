"""The list that a shipped rule joins, with what it says about a note."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

RuleFunction = Callable[..., Any]
Function = TypeVar("Function", bound=RuleFunction)


class BuiltIn(NamedTuple):
    function: RuleFunction
    pays: str
    charges: str


BUILT_IN: dict[str, BuiltIn] = {}


def built_in(pays: str = "", charges: str = "") -> Callable[[Function], Function]:
    """Presets may name this rule. Its words, for `score`, may hold {note}, {move} and {key}."""

    def register(function: Function) -> Function:
        BUILT_IN[function.__name__] = BuiltIn(function, pays, charges)
        return function

    return register
