"""Many files at once: folders and archives, read in parallel, cached, without duplicates."""

import contextlib
import functools
import hashlib
import itertools
import json
import os
import sqlite3
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from rltuner.errors import InputError, MissingError
from rltuner.files import MEGABYTE, PathLike, as_path, read_limited
from rltuner.formats.arrangement import MAX_FILE_BYTES
from rltuner.formats.musicxml_reader import ZIP_ERRORS
from rltuner.formats.reader import MUSIC_SUFFIXES, pieces, to_tune
from rltuner.music.events import Array
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.tune import encode_tune, lead_steps
from rltuner.parallel import cores

MAX_ARCHIVE_BYTES = 4_000 * MEGABYTE
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_CHUNK_FILES, _CHUNK_BYTES = 128, 32 * MEGABYTE
_SERIAL_BELOW_BYTES = 100_000  # starting worker processes would take longer
_LEAST_NOTES = 4
_NOT_MUSIC = "not a MIDI, ABC or MusicXML file, by its name"
_READER_FILES = (
    "formats/*reader.py",
    "formats/*_finder.py",
    "formats/*.json",
    "formats/[abc]*.py",
    "formats/melody_line.py",
    "music/*.py",
)

Source = tuple[str, bytes | str]  # a name, and its bytes or the reason that there are none


@dataclass(frozen=True)
class Entry:
    """A tune as events, a byte a step, so that a large corpus fits in memory."""

    name: str
    events: Array
    key: Key
    sections: list[tuple[int, Meter]]  # each starts on a bar line

    @property
    def digest(self) -> bytes:
        """The same for the same tune in any key or file format."""
        sounded = np.flatnonzero(self.events > 1)
        intervals = np.diff(self.events[sounded].astype(np.int64))
        return hashlib.sha256(np.diff(sounded).astype(np.int64).tobytes() + intervals.tobytes()).digest()


@dataclass
class Corpus:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # name and reason
    changes: list[tuple[str, str]] = field(default_factory=list)  # name and what reading altered
    cached_files: int = 0


def cache_directory() -> Path:
    import platformdirs

    return Path(os.environ.get("RLTUNER_CACHE") or platformdirs.user_cache_dir("rltuner"))


def read_corpus(
    paths: Sequence[PathLike], part: int | str | None = None, on_files: Callable[[int], None] = lambda count: None
) -> Corpus:
    """Every usable tune under `paths`. Raises only if a path is missing or nothing is usable."""
    import joblib

    for path in paths:
        if not as_path(path).exists():
            raise MissingError(f"{path}: no such file or folder; check the path")
    corpus, first_seen, files_read = Corpus(), dict[bytes, str](), 0
    sources = itertools.chain.from_iterable(_walk(as_path(path)) for path in paths)
    with contextlib.closing(_Cache(part)) as cache:
        for chunk in _chunks(sources):
            files = {cache.key(data): (data, name) for name, data in chunk if isinstance(data, bytes)}
            results = cache.get(files)
            corpus.cached_files += len(results)
            new = {key: file for key, file in files.items() if key not in results}
            jobs = cores() if len(new) > 1 and sum(len(data) for data, _ in new.values()) > _SERIAL_BELOW_BYTES else 1
            parsed = joblib.Parallel(jobs)(joblib.delayed(_parse)(data, name, part) for data, name in new.values())
            results |= cache.put(dict(zip(new, parsed)))
            for name, data in chunk:
                tunes = results[cache.key(data)] if isinstance(data, bytes) else [{"skipped": data}]
                for number, tune in enumerate(tunes, 1):
                    _add(corpus, f"{name} (tune {number})" if len(tunes) > 1 else name, tune, first_seen)
            on_files(files_read := files_read + len(chunk))
    if not corpus.entries:
        reasons = "; ".join(f"{PurePath(name).name}: {why.split(';')[0]}" for name, why in corpus.skipped[:5])
        more = f"; and {len(corpus.skipped) - 5} more" if len(corpus.skipped) > 5 else ""
        raise InputError(
            f"no usable melody in {', '.join(map(str, paths))} ({reasons or 'it holds no files'}{more}); "
            "give MIDI, ABC or MusicXML files"
        )
    return corpus


def _add(corpus: Corpus, name: str, tune: dict[str, Any], first_seen: dict[bytes, str]) -> None:
    if "skipped" in tune:
        corpus.skipped.append((name, tune["skipped"]))
        return
    sections = [(step, Meter.parse(meter)) for step, meter in tune["sections"]]
    entry = Entry(name, np.frombuffer(bytes.fromhex(tune["events"]), np.int8), Key.parse(tune["key"]), sections)
    if (digest := entry.digest) in first_seen:
        corpus.skipped.append((name, f"duplicate of {first_seen[digest]}"))
    else:
        first_seen[digest] = name
        corpus.entries.append(entry)
        corpus.changes.extend((name, change) for change in tune["changes"])


def _parse(data: bytes, name: str, part: int | str | None) -> list[dict[str, Any]]:
    try:
        parsers = pieces(data, name)
    except InputError as error:
        return [{"skipped": str(error)}]
    results: list[dict[str, Any]] = []
    for parse in parsers:
        try:
            tune = to_tune(parse(), part)
            if len(tune.notes) < _LEAST_NOTES:
                raise InputError(f"fewer than {_LEAST_NOTES} notes")
        except InputError as error:
            results.append({"skipped": str(error)})
            continue
        encoded, lead = encode_tune(tune), lead_steps(tune)
        folded = [f"{encoded.folded} notes folded by octaves into the models' range"] if encoded.folded else []
        results.append(
            {
                "events": encoded.events.astype(np.int8).tobytes().hex(),
                "key": str(tune.key),
                "sections": [(step + lead, str(meter)) for step, meter in tune._sections],
                "changes": tune.changes + folded,
            }
        )
    return results


def _chunks(sources: Iterable[Source]) -> Iterator[list[Source]]:
    chunk: list[Source] = []
    for source in sources:
        chunk.append(source)
        if len(chunk) == _CHUNK_FILES or sum(len(data) for _, data in chunk) > _CHUNK_BYTES:
            yield chunk
            chunk = []
    yield chunk


def _walk(root: Path) -> Iterator[Source]:
    if not root.is_dir():
        yield from _open(root, named=True)
        return
    visited = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            yield from _open(Path(folder, name), named=False)


def _is_music(name: str) -> bool:
    return name.lower().endswith(MUSIC_SUFFIXES) and not PurePath(name).name.startswith("._")


def _open(path: Path, named: bool) -> Iterator[Source]:
    if path.name.lower().endswith(_ARCHIVE_SUFFIXES):
        try:
            yield from _members(path)
        except (*ZIP_ERRORS, tarfile.TarError) as error:
            yield str(path), f"the archive cannot be read to its end ({' '.join(str(error).split())[:120]})"
    elif named or (_is_music(path.name) and path.is_file()):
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


class _Cache:
    """Parsed files by content. It is only a saving, so a cache that cannot be used is done without."""

    def __init__(self, part: int | str | None) -> None:
        # Any change to the reader's own code or weights makes every entry stale.
        package = Path(__file__).parents[1]
        code = sorted(file for pattern in _READER_FILES for file in package.glob(pattern))
        self.salt = hashlib.sha256(b"".join(file.read_bytes() for file in code) + repr(part).encode()).digest()
        self.database: sqlite3.Connection | None = None
        with contextlib.suppress(OSError, sqlite3.Error):
            cache_directory().mkdir(parents=True, exist_ok=True)
            self.database = sqlite3.connect(cache_directory() / "parsed.sqlite")
            self.database.execute("CREATE TABLE IF NOT EXISTS parsed (key BLOB PRIMARY KEY, tunes TEXT)")

    def key(self, data: bytes) -> bytes:
        return hashlib.sha256(self.salt + data).digest()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, list[dict[str, Any]]]:
        found = {}
        with contextlib.suppress(sqlite3.Error, ValueError):
            for key in keys:
                if self.database and (
                    row := self.database.execute("SELECT tunes FROM parsed WHERE key = ?", [key]).fetchone()
                ):
                    found[key] = json.loads(row[0])
        return found

    def put(self, results: dict[bytes, list[dict[str, Any]]]) -> dict[bytes, list[dict[str, Any]]]:
        if self.database:
            with contextlib.suppress(sqlite3.Error), self.database:
                rows = [(key, json.dumps(tunes)) for key, tunes in results.items()]
                self.database.executemany("INSERT OR REPLACE INTO parsed VALUES (?, ?)", rows)
        return results

    def close(self) -> None:
        if self.database:
            self.database.close()
