"""Output formats. Each is a module of this package, named as `--format` names it, that defines `FORMAT`.

All are loaded to list them, so those with large writers import them only when they write.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from rltuner.errors import unknown
from rltuner.music.score import Score
from rltuner.music.tune import Tune
from rltuner.settings.declare import listed


@dataclass(frozen=True)
class Format:
    suffix: str
    write: Callable[[Tune], bytes | Iterable[bytes]]  # a long file may come in pieces
    aliases: tuple[str, ...] = ()
    write_all: Callable[[Sequence[Tune]], bytes] | None = None  # where one file holds every melody
    write_set: Callable[[Sequence[Tune]], bytes] | None = None  # where it does so only for a set
    check: Callable[[Tune, int], None] = lambda blank, count: None  # refuses what is about to be composed
    name: str = ""  # as people call it, where it has `losses`
    losses: Callable[[Score], list[str]] | None = None  # what of a score it cannot say
    is_notation: bool = False

    def together(self, is_set: bool) -> Callable[[Sequence[Tune]], bytes] | None:
        return self.write_all or (self.write_set if is_set else None)

    def bytes_of(self, tune: Tune) -> bytes:
        data = self.write(tune)
        return data if isinstance(data, bytes) else b"".join(data)


@cache
def output_formats() -> dict[str, Format]:
    """MIDI, which is the default, and then the others by name."""
    names = sorted((module.name for module in pkgutil.iter_modules(__path__)), key=lambda name: name != "mid")
    return {name: importlib.import_module(f"{__name__}.{name}").FORMAT for name in names}


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    known = output_formats()
    meant = {alias: name for name, each in known.items() for alias in (name, *each.aliases)}
    text = " ".join(map(str, listed(formats)))
    words = [word.lstrip(".") for word in text.lower().replace(",", " ").split()] or [""]
    for word in words:
        if word not in meant:
            raise unknown("format", word, known)
    return list(dict.fromkeys(meant[word] for word in words))
