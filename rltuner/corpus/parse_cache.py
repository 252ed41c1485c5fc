"""Parsed files by their content. It is only a saving, so a cache that cannot be used is done without."""

import contextlib
import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import diskcache

from rltuner.files import MEGABYTE

MAX_CACHE_BYTES = 200 * MEGABYTE  # some 200,000 tunes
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
_FAILURES = (OSError, sqlite3.Error, diskcache.Timeout, zlib.error, ValueError)


def cache_directory() -> Path:
    import platformdirs

    return Path(os.environ.get("RLTUNER_CACHE") or platformdirs.user_cache_dir("rltuner"))


class _Packed(diskcache.Disk):
    """Zipped JSON, in the database itself. The library's own disks unpickle any row that says it is a pickle."""

    def store(self, value: object, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, zlib.compress(json.dumps(value).encode())

    def fetch(self, mode: int, filename: str | None, value: bytes, read: bool) -> Any:
        return json.loads(zlib.decompress(value))


class ParseCache:
    """It drops the files that were used longest ago, to stay under MAX_CACHE_BYTES."""

    def __init__(self, *options: object) -> None:
        """`options` are whatever else decides how a file is read."""
        package = Path(__file__).parents[1]
        code = sorted(file for pattern in _READER_FILES for file in package.glob(pattern))
        self._salt = hashlib.sha256(b"".join(file.read_bytes() for file in code) + repr(options).encode()).digest()
        self._cache: diskcache.Cache | None = None
        with contextlib.suppress(*_FAILURES):
            limits = {"size_limit": MAX_CACHE_BYTES, "eviction_policy": "least-recently-used"}
            self._cache = diskcache.Cache(cache_directory() / "parsed", timeout=5, disk=_Packed, **limits)

    def key(self, data: bytes) -> bytes:
        return hashlib.sha256(self._salt + data).digest()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, list[dict[str, Any]]]:
        if self._cache is not None:
            with contextlib.suppress(*_FAILURES), self._cache.transact():
                return {key: tunes for key in keys if (tunes := self._cache.get(key)) is not None}
        return {}

    def put(self, results: dict[bytes, list[dict[str, Any]]]) -> dict[bytes, list[dict[str, Any]]]:
        if self._cache is not None:
            with contextlib.suppress(*_FAILURES), self._cache.transact():
                for key, tunes in results.items():
                    self._cache[key] = tunes
        return results

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()
