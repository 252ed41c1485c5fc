"""Which algorithms and settings there are, and checking what a user chose."""

import dataclasses
import hashlib
import inspect
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from rltuner.backend.quiet import tensorflow
from rltuner.discovery import subclasses_in
from rltuner.errors import InputError, unknown
from rltuner.own_code import code_of, load_named
from rltuner.rewards.objective import shipped_terms
from rltuner.settings.declare import KINDS, Setting, checked, converted, plain_name, setting_name, settings_of
from rltuner.settings.tuning import Settings
from rltuner.tuning import algorithms
from rltuner.tuning.algorithm import Algorithm


class OwnAlgorithm(str):
    """The name that a run stores for a user's algorithm, with the class that the user gave in this call.

    A name that is read back from a run is plain text with no class, so opening a run can never run code.
    """

    kind: type[Algorithm]
    digest: str

    @classmethod
    def of(cls, kind: Any, name: str) -> Self:
        if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
            raise InputError(f"the algorithm {name} is not a subclass of rltuner.Algorithm; give such a class itself")
        for method in ("experience", "loss"):
            if getattr(kind, method) is getattr(Algorithm, method):
                raise InputError(f"the algorithm {name} has no method {method}; define it")
        for declared in settings_of(kind).values():
            if declared.name in settings_of(Settings) or declared.kind not in KINDS:
                raise InputError(
                    f"the algorithm {name} cannot have the option {declared.name}; "
                    "give a number, a truth or text under a new name, or change a setting in `defaults`"
                )
        own = cls(name)
        own.kind, own.digest = kind, _digest(kind)
        return own


def _digest(kind: type[Algorithm]) -> str:
    """Of its own methods and constants: the same whether it was named by its file or given as a class."""
    digest = hashlib.sha256()
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] not in ("rltuner", "builtins"):
            for name, member in vars(base).items():
                if inspect.isfunction(member):
                    digest.update(code_of(member))
                elif isinstance(member, KINDS) and not name.startswith("__"):
                    digest.update(f"{name}={member!r}".encode())
    return digest.hexdigest()


@cache
def shipped_algorithms() -> dict[str, type[Algorithm]]:
    return subclasses_in(algorithms, Algorithm)


def term_options() -> dict[str, Setting]:
    return {name: declared for term in shipped_terms() for name, declared in settings_of(term).items()}


def known_settings(algorithm: str | None = None) -> dict[str, Setting]:
    """The run's, every term's and every shipped algorithm's; this algorithm's own declarations come first."""
    known = settings_of(Settings) | term_options()
    for kind in shipped_algorithms().values():
        known = settings_of(kind) | known
    if isinstance(algorithm, OwnAlgorithm) or algorithm in shipped_algorithms():
        known |= settings_of(algorithm_class(algorithm))
    return known


def used_settings(algorithm: str) -> dict[str, Setting]:
    """Those that mean something to a run with this algorithm."""
    return settings_of(Settings) | term_options() | settings_of(algorithm_class(algorithm))


def named_algorithm(written: Any, folder: Path = Path()) -> str:
    """A shipped name, or an `OwnAlgorithm` from a class or from `file.py:NAME`, whose file is run."""
    if isinstance(written, OwnAlgorithm):
        return written
    if isinstance(written, type | Algorithm) or callable(written):
        return OwnAlgorithm.of(written, f"python:{getattr(written, '__name__', type(written).__name__)}")
    text = converted("algorithm", written, str)
    if text.rpartition(":")[0]:
        tensorflow()  # the file will import it, and this way it comes quietly and on one thread
        kind, reference, _ = load_named(text, folder, "algorithm")
        return OwnAlgorithm.of(kind, reference)
    if text.endswith(".py"):
        raise InputError(f"name the class in {text} too, as in {text}:MyAlgorithm")
    if plain_name(text) not in shipped_algorithms():
        raise unknown("algorithm", plain_name(text), shipped_algorithms())
    return plain_name(text)


def algorithm_class(name: str) -> type[Algorithm]:
    if isinstance(name, OwnAlgorithm):
        return name.kind
    if name in shipped_algorithms():
        return shipped_algorithms()[name]
    if ":" not in name:
        raise InputError(f"that run has the algorithm {name}, from a newer release; upgrade rltuner to go on with it")
    mend = f"algorithm={name.partition(':')[2]}" if name.startswith("python:") else f"--algorithm {name}"
    raise InputError(f"that run has an algorithm of your own, whose code runs only when named; give {mend} again")


def checked_settings(given: Mapping[str, Any], folder: Path = Path(), algorithm: str | None = None) -> dict[str, Any]:
    """`given` with its values converted. `algorithm` is one named elsewhere, whose options may be among them."""
    rest, named = {}, {}
    for written, value in given.items():
        if setting_name(written) != "algorithm":
            rest[written] = value
        elif value is not None:
            named["algorithm"] = named_algorithm(value, folder)
    return checked(known_settings(algorithm or named.get("algorithm")), rest) | named


def split_settings(flat: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """The run's own settings, and the options of algorithms and terms."""
    names = {field.name for field in dataclasses.fields(Settings)}
    options = {name: value for name, value in flat.items() if name not in names}
    return Settings(**{name: value for name, value in flat.items() if name in names}), options
