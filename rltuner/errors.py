"""What a user can mend, and the helpers that word it."""

import difflib
import importlib
import warnings
from collections.abc import Iterable
from types import ModuleType


class RLTunerError(Exception):
    """A fault in the input. The message is one line that names the cause and the mend."""


class InputError(RLTunerError, ValueError):
    """A value or a file that cannot be used."""


class MissingError(RLTunerError, FileNotFoundError):
    """Something that was named is not there."""


class CallError(RLTunerError, TypeError):
    """A function was given arguments that it does not take."""


class MemberError(RLTunerError, AttributeError):
    """A member was asked of the wrong object."""


class SeriesError(RLTunerError, KeyError):
    """A history was asked for a series that it does not have."""

    __str__ = Exception.__str__  # a KeyError's own puts the message in quotes


class DamagedError(InputError):
    """A stored file of ours that no longer holds what was written."""


class OwnCodeError(InputError):
    """A user's rule, judge or algorithm failed."""


class TrainingError(RLTunerError, RuntimeError):
    """Training had to stop. The last good checkpoint is untouched."""


class RLTunerWarning(UserWarning):
    """Legal, but probably not what was wanted."""


def warn(message: str) -> None:
    warnings.warn(message, RLTunerWarning, stacklevel=3)


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not one of `known`, with the nearest one if any is near."""
    names = list(known)
    near = difflib.get_close_matches(str(name).lower(), names, n=1)
    mend = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(names)}"
    return InputError(f"unknown {what} {name!r}: {mend}")


def a_kind(value: object) -> str:
    """Such as "an int", for a message about a value of the wrong type."""
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"


def optional_import(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RLTunerError(f'this needs {module} ({error}); run pip install "rltuner[{extra}]"') from None
