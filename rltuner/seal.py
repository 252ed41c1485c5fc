"""A checksum of a whole file, kept inside it, so that any changed byte shows.

The file holds the key `file_sha256` and then 64 hex digits: the SHA-256 of its bytes with zeros in their place.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from rltuner.errors import DamagedError, InputError

SEAL_KEY, BLANK_SEAL = "file_sha256", "0" * 64
_SEAL = re.compile(rb'file_sha256[\\": ]{1,8}([0-9a-f]{64})')
_UNSEALED_FORMAT = 1


def _seal_of(data: bytes, found: re.Match[bytes]) -> bytes:
    digest, view = hashlib.sha256(), memoryview(data)
    for part in (view[: found.start(1)], BLANK_SEAL.encode(), view[found.end(1) :]):
        digest.update(part)
    return digest.hexdigest().encode()


def sealed(data: bytes) -> bytes:
    """`data` holds SEAL_KEY and BLANK_SEAL."""
    found = _SEAL.search(data)
    assert found
    return b"".join([data[: found.start(1)], _seal_of(data, found), memoryview(data)[found.end(1) :]])


def is_intact(data: bytes) -> bool:
    found = _SEAL.search(data)
    return found is not None and found[1] == _seal_of(data, found)


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise DamagedError(f"{path} is damaged: its format version is {found!r}; restore it from a copy")
    if found > newest:
        raise InputError(
            f"{path} is in format {found}, newer than this rltuner's {newest}, unless it is damaged; "
            "upgrade rltuner to open it"
        )


def check_seal(path: Path, data: bytes, header: dict[str, Any], mend: str = "restore it from a copy") -> None:
    """Files of format 1 have none. One changed byte cannot both remove the key and lower the format."""
    is_sealed = SEAL_KEY in header or header.get("format_version", _UNSEALED_FORMAT) != _UNSEALED_FORMAT
    if is_sealed and not is_intact(data):
        raise DamagedError(f"{path} is damaged: its contents fail their checksum; {mend}")


def sealed_json(version: int, contents: dict[str, Any]) -> bytes:
    return sealed(json.dumps({"format_version": version, SEAL_KEY: BLANK_SEAL, **contents}, indent=1).encode() + b"\n")
