"""What the commands share: flags made from declared settings, and the shape of a result."""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rltuner.progress import printable
from rltuner.settings.declare import Setting, settings_of

if TYPE_CHECKING:
    from rltuner.api.melody import Melodies
    from rltuner.files import PathLike
    from rltuner.loading import Restored

_TOGETHER = {".html": "Scores and players", ".pdf": "To print", ".abc": "All in one file"}


class Result(NamedTuple):
    text: str
    data: dict[str, Any]
    refusals: Sequence[str] = ()
    afterwards: Callable[[], None] | None = None  # what goes on once the result is printed


def flag_of(name: str) -> str:
    return "--from" if name == "start_from" else "--" + name.replace("_", "-")


def add_settings(parser: Any, declared: type | Mapping[str, Setting]) -> None:
    """Values stay text, and absent flags None, so that one place converts, checks and defaults them."""
    for name, setting in _by_name(declared).items():
        described = setting.described.replace("%", "%%")
        if setting.kind is bool:
            parser.add_argument(flag_of(name), dest=name, action=argparse.BooleanOptionalAction, help=described)
        elif setting.several:
            parser.add_argument(flag_of(name), dest=name, metavar="PATH", nargs="+", action="extend", help=described)
        else:
            metavar = {int: "N", float: "X", str: "TEXT"}[setting.kind]
            action = "append" if setting.makes_a_set else "store"
            parser.add_argument(flag_of(name), dest=name, metavar=metavar, action=action, help=described)


def given(arguments: argparse.Namespace, declared: type | Mapping[str, Setting]) -> dict[str, Any]:
    values = {name: getattr(arguments, name, None) for name in _by_name(declared)}
    return {name: value for name, value in values.items() if value is not None}


def _by_name(declared: type | Mapping[str, Setting]) -> Mapping[str, Setting]:
    return settings_of(declared) if isinstance(declared, type) else declared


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


def checkpoint_line(directory: "PathLike | None", restored: "Restored") -> str:
    history = f", and its reward history {restored.history_file.name}" if restored.history_file else ""
    return f"{Path(directory or '') / restored.checkpoint}  the checkpoint{history}"


def melody_lines(melodies: "Melodies") -> list[str]:
    from rltuner.display.web import caption

    return [
        f"{melody.file}  {melody.style + ', ' if melody.style else ''}{caption(melody)}"
        if melody.file
        else "(a silent melody: no file)"
        for melody in melodies
    ]


def format_lines(formats: Sequence[str], files: Sequence[Path], is_set: bool) -> list[str]:
    """What was saved besides the file that each melody's line names."""
    from rltuner.api.outputs import output_formats

    shared = [name for name in formats if output_formats()[name].together(is_set)]
    own = [name for name in formats if name not in shared]
    also = [f"Each also as {', '.join(own[1:])}"] if own[1:] else []
    return also + [f"{_TOGETHER[file.suffix]}: {file}" for file in files if file.suffix[1:] in shared]


def melody_data(melodies: "Melodies") -> dict[str, Any]:
    return {"melodies": [melody.to_json() for melody in melodies], "seed": melodies.seed}
