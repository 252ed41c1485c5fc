"""Parsed files by their content. It is only a saving, so a cache that cannot be used is done without."""

import contextlib
import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rltuner.files import MEGABYTE

MAX_CACHE_BYTES = 200 * MEGABYTE  # some 200,000 tunes
_ROW_BYTES = 100  # what SQLite adds to a row
# Any change to this code, or to the weights that find keys and bars, makes every entry stale.
_READER_FILES = (
    "formats/**/*.py",
    "reading/**/*.py",
    "reading/**/*.json",
    "reading/**/*.safetensors",
    "corpus/*.py",
    "notation/*.py",
    "music/*.py",
)
_TABLE = "CREATE TABLE IF NOT EXISTS files (key BLOB PRIMARY KEY, used REAL, size INTEGER, tunes BLOB)"
_DROP_THE_OLDEST = """
    DELETE FROM files WHERE key IN (
        SELECT key FROM (SELECT key, SUM(size) OVER (ORDER BY used DESC, key) AS total FROM files) WHERE total > ?
    )"""


def cache_directory() -> Path:
    import platformdirs

    return Path(os.environ.get("RLTUNER_CACHE") or platformdirs.user_cache_dir("rltuner"))


class ParseCache:
    """Closing it drops the files that were used longest ago, down to MAX_CACHE_BYTES."""

    def __init__(self, *options: object) -> None:
        """`options` are whatever else decides how a file is read."""
        package = Path(__file__).parents[1]
        code = sorted(file for pattern in _READER_FILES for file in package.glob(pattern))
        self._salt = hashlib.sha256(b"".join(file.read_bytes() for file in code) + repr(options).encode()).digest()
        self._database: sqlite3.Connection | None = None
        with contextlib.suppress(OSError, sqlite3.Error):
            cache_directory().mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(cache_directory() / "parsed.sqlite")
            self._database.execute(_TABLE)

    def key(self, data: bytes) -> bytes:
        return hashlib.sha256(self._salt + data).digest()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, list[dict[str, Any]]]:
        found = {}
        if self._database:
            with contextlib.suppress(sqlite3.Error, zlib.error, ValueError), self._database:
                for key in keys:
                    if row := self._database.execute("SELECT tunes FROM files WHERE key = ?", [key]).fetchone():
                        found[key] = json.loads(zlib.decompress(row[0]))
                now = time.time()
                self._database.executemany("UPDATE files SET used = ? WHERE key = ?", [(now, key) for key in found])
        return found

    def put(self, results: dict[bytes, list[dict[str, Any]]]) -> dict[bytes, list[dict[str, Any]]]:
        if self._database:
            packed = {key: zlib.compress(json.dumps(tunes).encode()) for key, tunes in results.items()}
            rows = [(key, time.time(), len(tunes) + _ROW_BYTES, tunes) for key, tunes in packed.items()]
            with contextlib.suppress(sqlite3.Error), self._database:
                self._database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
        return results

    def close(self) -> None:
        if self._database:
            with contextlib.suppress(sqlite3.Error), self._database:
                self._database.execute(_DROP_THE_OLDEST, [MAX_CACHE_BYTES])
            self._database.close()
