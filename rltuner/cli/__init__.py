"""The `rltuner` command. Each subcommand's module has `declare` and `run`, and imports what it needs only in `run`.

It uses argparse, since Click and Typer have no flag that takes any number of values, as `--like` does.
"""

import argparse
import atexit
import contextlib
import gc
import glob
import importlib
import json
import os
import re
import signal
import sys
import textwrap
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from rltuner import __version__
from rltuner.backend.quiet import put_off_keras
from rltuner.cli.common import flag_of
from rltuner.errors import InputError, RLTunerError, RLTunerWarning, unknown
from rltuner.progress import notice, say

COMMANDS = ("compose", "arrange", "train", "restore", "score", "evaluate", "pretrain", "sweep", "studio")
_PATHS = (
    "dir",
    "model",
    "like",
    "against",
    "more_like",
    "less_like",
    "prior",
    "start_from",
    "html",
    "files",
    "paths",
    "pairs",
)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_BAD_INPUT, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def module_of(command: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{command}")


def _parse(arguments: Sequence[str]) -> argparse.Namespace | None:
    parser = _Parser(
        prog="rltuner",
        description="Tune a melody RNN with music-theory rewards, and compose with it.",
        epilog="example: rltuner compose --count 4",
    )
    parser.add_argument("--version", action="version", version=f"rltuner {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    named = [name for name in arguments[:1] if name in COMMANDS]
    for name in named or COMMANDS:
        summary, _, example = (module_of(name).__doc__ or "").partition("\n\n")
        # Abbreviations would turn every new flag into a break of somebody's script.
        command = subparsers.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=f"examples:\n{textwrap.indent(example, '  ')}",
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if named:  # declaring some commands imports a good deal
            module_of(name).declare(command)
        command.add_argument(
            "--json", action="store_true", help="print one JSON object, and nothing else, on standard output"
        )
    if not arguments:
        parser.print_help()
        return None
    if not arguments[0].startswith("-") and arguments[0] not in COMMANDS:
        raise unknown("command", arguments[0], COMMANDS)
    parsed, extra = parser.parse_known_args(arguments)
    if parsed.command is None:
        parser.error(f"name a command first, one of {', '.join(COMMANDS)}")
    if extra and hasattr(module := module_of(parsed.command), "declare_more"):
        module.declare_more(subparsers.choices[parsed.command], parsed)
        parsed, extra = parser.parse_known_args(arguments)
    if extra and extra[0].startswith("-"):
        raise unknown(
            "flag",
            extra[0].partition("=")[0],
            re.findall(r"--[a-z][\w-]*", subparsers.choices[parsed.command].format_usage()),
        )
    if extra and extra[0] == arguments[1]:
        raise InputError(f"{extra[0]!r} belongs to no flag; put one before it, from rltuner {parsed.command} --help")
    if extra:
        raise InputError(f'{extra[0]!r} belongs to no flag; put a value with spaces in quotes, as in --key "E minor"')
    _check_paths(parsed)
    return parsed


def _check_paths(parsed: argparse.Namespace) -> None:
    """Refuses empty ones, and expands patterns, which Windows' shells leave to the program."""
    for name in _PATHS:
        value = getattr(parsed, name, None)
        if "" in (value if isinstance(value, list) else [value]):
            raise InputError(
                f"{name if name in ('files', 'paths') else flag_of(name)} is empty; name one, or leave it out"
            )
        if isinstance(value, list):
            setattr(parsed, name, [each for path in value for each in _expanded(path)])


def _expanded(path: str) -> list[str]:
    return (sorted(glob.glob(path)) if re.search(r"[*?]", path) and not os.path.lexists(path) else []) or [path]


def _prepare_streams() -> None:
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:  # closed by the caller: else the next file opened would get its number, and its text
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            setattr(sys, name, open(descriptor, "w" if descriptor else "r", errors="replace"))  # noqa: SIM115
        elif descriptor and hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is ours, and collecting garbage would take a tenth of a short command's time
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        put_off_keras()
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no partial file stays
    _prepare_streams()
    with warnings.catch_warnings():
        warnings.simplefilter("default", RLTunerWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"warning: {message}")
        try:
            if (parsed := _parse(sys.argv[1:] if arguments is None else arguments)) is None:
                return 0
            with contextlib.redirect_stdout(sys.stderr):  # a print in a user's rule must not spoil the JSON
                result = module_of(parsed.command).run(parsed)
            say(json.dumps(result.data, allow_nan=False) if parsed.json else result.text, sys.stdout)
            for refusal in result.refusals:
                notice(f"error: {refusal}")
            if result.afterwards:
                result.afterwards()
            return _BAD_INPUT if result.refusals else 0
        except RLTunerError as error:
            notice(f"error: {error}")
        except MemoryError:
            notice("error: there is not enough memory for that; ask for fewer or shorter melodies, or smaller files")
        except OSError as error:
            notice(
                f"error: {error.filename or 'a file'}: {error.strerror or error}; check the path, "
                "its permissions and the free space"
            )
        except KeyboardInterrupt:
            return _INTERRUPTED
    return _BAD_INPUT
