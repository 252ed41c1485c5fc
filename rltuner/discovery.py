"""Finding what a folder of one-file parts defines, so that a new part needs no entry in a list."""

import importlib
import pkgutil
from types import ModuleType
from typing import TypeVar

Part = TypeVar("Part")


def modules_in(package: ModuleType) -> dict[str, ModuleType]:
    names = (listed.name for listed in pkgutil.iter_modules(package.__path__))
    return {name: importlib.import_module(f"{package.__name__}.{name}") for name in names}


def subclasses_in(package: ModuleType, base: type[Part]) -> dict[str, type[Part]]:
    """The subclass of `base` that each of the package's modules defines, by the module's name."""
    found = {}
    for name, module in modules_in(package).items():
        for value in vars(module).values():
            if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__:
                found[name] = value
    return found
