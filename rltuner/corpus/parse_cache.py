"""Parsed files by their content. It is only a saving, so a cache that cannot be used is done without."""

import contextlib
import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# Any change to this code, or to the key finder's weights, makes every entry stale.
_READER_FILES = ("formats/**/*.py", "reading/*.py", "reading/*.json", "corpus/*.py", "music/*.py")


def cache_directory() -> Path:
    import platformdirs

    return Path(os.environ.get("RLTUNER_CACHE") or platformdirs.user_cache_dir("rltuner"))


class ParseCache:
    def __init__(self, part: int | str | None) -> None:
        package = Path(__file__).parents[1]
        code = sorted(file for pattern in _READER_FILES for file in package.glob(pattern))
        self._salt = hashlib.sha256(b"".join(file.read_bytes() for file in code) + repr(part).encode()).digest()
        self._database: sqlite3.Connection | None = None
        with contextlib.suppress(OSError, sqlite3.Error):
            cache_directory().mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(cache_directory() / "parsed.sqlite")
            self._database.execute("CREATE TABLE IF NOT EXISTS parsed (key BLOB PRIMARY KEY, tunes TEXT)")

    def key(self, data: bytes) -> bytes:
        return hashlib.sha256(self._salt + data).digest()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, list[dict[str, Any]]]:
        found = {}
        with contextlib.suppress(sqlite3.Error, ValueError):
            for key in keys:
                if self._database and (
                    row := self._database.execute("SELECT tunes FROM parsed WHERE key = ?", [key]).fetchone()
                ):
                    found[key] = json.loads(row[0])
        return found

    def put(self, results: dict[bytes, list[dict[str, Any]]]) -> dict[bytes, list[dict[str, Any]]]:
        if self._database:
            with contextlib.suppress(sqlite3.Error), self._database:
                rows = [(key, json.dumps(tunes)) for key, tunes in results.items()]
                self._database.executemany("INSERT OR REPLACE INTO parsed VALUES (?, ?)", rows)
        return results

    def close(self) -> None:
        if self._database:
            self._database.close()
