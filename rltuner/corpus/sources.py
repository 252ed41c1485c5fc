"""The files under a path, through folders and archives."""

import contextlib
import functools
import os
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

from rltuner.errors import InputError, MissingError
from rltuner.files import MEGABYTE, read_limited
from rltuner.formats.musicxml.container import ZIP_ERRORS
from rltuner.music.limits import MAX_FILE_BYTES
from rltuner.reading.reader import MUSIC_SUFFIXES

MAX_ARCHIVE_BYTES = 4_000 * MEGABYTE
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_NOT_MUSIC = "not a MIDI, ABC or MusicXML file, by its name"

Source = tuple[str, bytes | str]  # a name, and its bytes or the reason that there are none


def walk(root: Path) -> Iterator[Source]:
    if not root.is_dir():
        yield from _open(root, named=True)
        return
    # By a stack of our own, since Python 3.11's os.walk recurses and so fails on a deep folder.
    visited, waiting = set(), [root]
    while waiting:
        folder = waiting.pop()
        try:
            status = folder.stat()
            if (identity := (status.st_dev, status.st_ino or os.path.realpath(folder))) in visited:
                continue
            visited.add(identity)
            paths = sorted(folder.iterdir(), key=lambda path: path.name)
        except OSError as error:
            yield str(folder), f"the folder cannot be read: {error.strerror}"
            continue
        folders = []
        for path in paths:
            if not os.path.isdir(path):
                yield from _open(path, named=False)
            elif not path.name.startswith("."):
                folders.append(path)
        waiting += reversed(folders)


def music_files(folder: Path) -> list[Path]:
    """In the folder and below it, without opening archives."""
    if files := sorted(path for path in folder.rglob("*") if _is_music(path.name) and path.is_file()):
        return files
    raise InputError(f"{folder} holds no MIDI, ABC or MusicXML file; name a folder that does")


def _is_music(name: str) -> bool:
    return name.lower().endswith(MUSIC_SUFFIXES) and not PurePath(name).name.startswith("._")


def _open(path: Path, named: bool) -> Iterator[Source]:
    if path.name.lower().endswith(_ARCHIVE_SUFFIXES):
        try:
            yield from _members(path)
        except (*ZIP_ERRORS, tarfile.TarError) as error:
            yield str(path), f"the archive cannot be read to its end ({' '.join(str(error).split())[:120]})"
    elif named or (_is_music(path.name) and os.path.isfile(path)):
        try:
            yield str(path), read_limited(path, MAX_FILE_BYTES)
        except (InputError, MissingError) as error:
            yield str(path), str(error).removeprefix(str(path)).lstrip(": ")
    else:
        yield str(path), _NOT_MUSIC


def _members(path: Path) -> Iterator[Source]:
    """An archive's files, read in memory and never unpacked to disk."""
    open_member: Any
    with contextlib.ExitStack() as stack:
        members: Iterable[tuple[str, int, Any]]  # name, size, and a function that opens it
        if path.suffix.lower() == ".zip":
            zipped = stack.enter_context(zipfile.ZipFile(path))
            files = (info for info in zipped.infolist() if not info.is_dir())
            members = ((info.filename, info.file_size, functools.partial(zipped.open, info)) for info in files)
        else:
            tar = stack.enter_context(tarfile.open(path))
            members = (
                (info.name, info.size, functools.partial(tar.extractfile, info)) for info in tar if info.isfile()
            )
        unpacked = 0
        for name, size, open_member in members:
            if (unpacked := unpacked + size) > MAX_ARCHIVE_BYTES:
                raise InputError(f"too large unpacked, over {MAX_ARCHIVE_BYTES // MEGABYTE} MB")
            if not _is_music(name):
                yield f"{path}/{name}", _NOT_MUSIC
            elif size > MAX_FILE_BYTES:
                yield f"{path}/{name}", f"too large, over {MAX_FILE_BYTES // MEGABYTE} MB"
            else:
                with open_member() as stream:
                    yield f"{path}/{name}", stream.read(size)
