"""Reading what people typed, and writing files that are either whole or absent."""

import contextlib
import errno
import itertools
import logging
import os
import re
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from rltuner.errors import InputError, MissingError, a_kind

PathLike = str | os.PathLike[str]
PARTIAL_SUFFIX = ".rltuner-partial"
MEGABYTE = 1_000_000
# Without a handler, its warning about an empty or binary file would be printed beside our own line.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{a_kind(path)} was given where a path belongs; name one file or folder, as text or a Path")
    return Path(os.path.expanduser(path))


def named_path(path: PathLike, what: str) -> Path:
    """Empty text, as from a variable that was never set, would otherwise mean the current folder."""
    if isinstance(path, str) and not path.strip():
        raise InputError(f"the path of {what} is empty; name one")
    return as_path(path)


def base_name(path: PathLike) -> str:
    """For what may be shared: folders often hold the user's name. The path may be any system's."""
    return PureWindowsPath(path).name or os.fspath(path)


def check_writable_folder(folder: Path) -> None:
    """For work that writes only at its end. Nothing is made."""
    existing = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, so nothing can be written in it; name a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing} cannot be written to; check its permissions, or name another folder")


def read_limited(path: PathLike, limit_bytes: int) -> bytes:
    file = as_path(path)
    if not file.exists():
        raise MissingError(f"{file}: no such file; check the path")
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file in it")
    try:
        with file.open("rb") as stream:
            data = stream.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}; check its permissions") from None
    if len(data) > limit_bytes:
        raise InputError(f"{file}: too large, over {limit_bytes // MEGABYTE} MB; use a smaller file")
    return data


def decode_text(data: bytes, legacy_encoding: str = "windows-1252") -> str:
    """Text as editors save it: any byte-order mark, UTF-8 or else the legacy encoding, any line ending.

    Mac Roman has a character for every byte, so no detector that happens to be installed is ever asked.
    """
    from bs4.dammit import UnicodeDammit

    text = (
        UnicodeDammit(data, user_encodings=["utf-8", legacy_encoding, "windows-1252", "mac-roman"]).unicode_markup or ""
    )
    text = text.replace("\ufeff", "").replace("\u200b", "").rstrip("\x1a")
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)  # colours, where it was copied from a terminal
    return text.replace("\r\n", "\n").replace("\r", "\n")


def publish(path: Path, data: bytes | Iterable[bytes], is_synced: bool = True) -> None:
    """Write aside, sync, then rename: a crash leaves the old file or the new one, never a part.

    boltons' `atomic_save` leaves its partial file on a full disk, and `safer` makes files that only their owner can
    read. Neither syncs the folder.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_native_id()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as stream:
            stream.writelines([data] if isinstance(data, bytes) else data)
            if is_synced:
                stream.flush()
                _sync(stream.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
    if is_synced and os.name == "posix":  # the rename is durable only once its directory is synced
        # The file is whole either way, so a folder that cannot be read or synced is no failure.
        with contextlib.suppress(OSError), contextlib.ExitStack() as opened:
            opened.callback(os.close, directory := os.open(path.parent, os.O_RDONLY))
            os.fsync(directory)


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # some network and shared folders cannot
            raise


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists and is never overwritten; choose another name or remove it")


def write_new(path: PathLike, data: bytes | Iterable[bytes], is_synced: bool = True) -> Path:
    file = as_path(path)
    refuse_existing(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    publish(file, data, is_synced)
    return file


def free_stems(directory: Path, prefix: str) -> Iterator[Path]:
    """`prefix-001`, `prefix-002`, ...: the names that nothing in `directory` has, under any extension."""
    names = os.listdir(directory) if directory.is_dir() else []
    taken = {prefix + name.removeprefix(prefix).split(".")[0] for name in names if name.startswith(prefix)}
    for number in itertools.count(1):
        if (name := f"{prefix}-{number:03d}") not in taken:
            yield directory / name
