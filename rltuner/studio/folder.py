"""The working folder, and the studio's own files in it. docs/studio.md lists them.

Each fact is a small JSON file that is written whole, so two tabs or two studios need no lock, and a kill loses nothing.
"""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from rltuner.errors import DamagedError, InputError, MissingError, RLTunerError, warn
from rltuner.files import MEGABYTE, publish, read_limited
from rltuner.model.tensors import check_version

HOME = Path("rltuner-studio")
BIN = HOME / "removed"
# 2 added to a piece its words, the file that it was read from, and which voices we wrote.
# 3 added every sheet, a piece's shelf and sheet, and a comparison's own melodies.
STUDIO_FORMAT = 3
_MAX_RECORD_BYTES = 20 * MEGABYTE
_NAME = re.compile(r'(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[^<>:"/\\|?*]{0,59}(?<!\.)', re.IGNORECASE)

Record = dict[str, Any]
Opened = TypeVar("Opened")


def inside(path: Path) -> Path:
    """Every path goes through here before it is read or written."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(".")):
        raise InputError(f"{path} leads out of the studio's folder; copy what it links to into the folder instead")
    return path


def wholly_inside(directory: Path) -> Path:
    """For one that is handed to the API, which may read any file in it."""
    for file in inside(directory).rglob("*"):
        inside(file)
    return directory


def check_home() -> None:
    if inside(HOME).exists() and not HOME.is_dir():
        raise InputError(f"{HOME} is a file, where the studio keeps its work; move it, or start in another folder")
    if not os.access(HOME if HOME.exists() else ".", os.W_OK):
        raise InputError("the studio keeps its work in this folder, but may not write here; start it in another")


def checked_name(name: object) -> str:
    """One that is safe as a folder's, on every system."""
    if not (_NAME.fullmatch(text := str(name).strip()) and text.isprintable()):
        raise InputError(
            f"{text[:80]!r} cannot be a name; start with a letter or a digit, keep to 60, "
            'end with no full stop, and leave out < > : " / \\ | ? *'
        )
    return text


def new_id() -> str:
    """They sort by age."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(2)}"


def made_at(record_id: str) -> float:
    """In seconds since 1970."""
    return int(record_id[:14], 16) / 1e6


def record_file(directory: Path, record_id: object) -> Path:
    if not re.fullmatch(r"[0-9a-f]{18}", str(record_id)):
        raise MissingError(f"the studio has nothing called {str(record_id)[:40]!r}; reload the page")
    return directory / f"{record_id}.json"


def write_file(file: Path, data: bytes) -> None:
    inside(file).parent.mkdir(parents=True, exist_ok=True)
    publish(file, data)


def write_record(file: Path, record: Record) -> None:
    write_file(file, json.dumps({"format_version": STUDIO_FORMAT, **record}).encode() + b"\n")


def remove(file: Path) -> None:
    inside(file).unlink(missing_ok=True)


def move(path: Path, to: Path) -> None:
    inside(path).lstat()
    inside(to).parent.mkdir(parents=True, exist_ok=True)
    path.replace(to)


def in_bin(path: Path) -> Path:
    """Where a piece's file lies once it is removed."""
    return BIN / path.relative_to(HOME)


def set_aside(directory: Path) -> None:
    """A taste or a model goes into the bin under a name of its own."""
    if directory.exists():
        move(directory, BIN / directory.parent.name / f"{directory.name} {new_id()}")


def empty_the_bin() -> None:
    if inside(BIN).exists():
        shutil.rmtree(BIN)


def read_record(file: Path, opened: Callable[[Record], Opened]) -> Opened:
    """What `opened` makes of it. Whatever that trips over is damage."""
    data = read_limited(inside(file), _MAX_RECORD_BYTES)
    try:
        record = json.loads(data)
        check_version(file, record.pop("format_version"), STUDIO_FORMAT)
    except RLTunerError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _damaged(file, error) from None
    try:
        return opened(record)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise _damaged(file, error) from None


def read_records(directory: Path, opened: Callable[[Record], Opened]) -> dict[str, Opened]:
    """By id, oldest first. One that cannot be read draws a warning, and is left where it is."""
    found = {}
    for file in sorted(inside(directory).glob("[0-9a-f]*.json")):
        try:
            found[file.stem] = read_record(file, opened)
        except MissingError:
            continue  # another tab has just removed it
        except RLTunerError as error:
            warn(str(error))
    return found


def _damaged(file: Path, error: Exception) -> DamagedError:
    return DamagedError(f"{file} is damaged ({error}); restore it from a copy, or remove it")
