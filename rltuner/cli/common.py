"""What the commands share: flags made from declared settings, and the shape of a result."""

import argparse
import dataclasses
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rltuner.progress import printable
from rltuner.settings.declare import kind_of

if TYPE_CHECKING:
    from rltuner.api.melody import Melodies


class Result(NamedTuple):
    text: str
    data: dict[str, Any]
    refusals: Sequence[str] = ()


def add_settings(parser: argparse.ArgumentParser, declared: type) -> None:
    """Values stay text, and absent flags None, so that one place converts, checks and defaults them."""
    for field in dataclasses.fields(declared):
        flag = "--from" if field.name == "start_from" else "--" + field.name.replace("_", "-")
        described = field.metadata["help"] + (
            f": {', '.join(field.metadata['choices'])}" if "choices" in field.metadata else ""
        )
        described += "" if field.default is None else f" (default: {field.default})"
        if kind_of(field) is bool:
            parser.add_argument(flag, dest=field.name, action=argparse.BooleanOptionalAction, help=described)
        else:
            parser.add_argument(
                flag, dest=field.name, metavar={int: "N", float: "X", str: "TEXT"}[kind_of(field)], help=described
            )


def given(arguments: argparse.Namespace, declared: type) -> dict[str, Any]:
    values = {field.name: getattr(arguments, field.name) for field in dataclasses.fields(declared)}
    return {name: value for name, value in values.items() if value is not None}


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="DIR",
        default="midi_out",
        help="where melodies go; no file is ever replaced (default: midi_out)",
    )


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkpoint", metavar="NAME", help="the run's checkpoint, by name or step, or best (default: the newest)"
    )


def lines(*parts: str | Iterable[str]) -> str:
    """One line for each string. Users' text cannot break a line or steer the terminal."""
    return "\n".join(printable(line) for part in parts for line in ([part] if isinstance(part, str) else part))


def melody_lines(melodies: "Melodies") -> list[str]:
    from rltuner.display.web import caption

    return [f"{melody.file}  {caption(melody)}" if melody.file else "(a silent melody: no file)" for melody in melodies]


def melody_data(melodies: "Melodies") -> dict[str, Any]:
    return {"melodies": [melody.to_json() for melody in melodies], "seed": melodies.seed}
