"""Safetensors files with one versioned JSON header and a checksum. Nothing in them can run."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from rltuner.errors import DamagedError, InputError, MissingError
from rltuner.music.arrays import Array
from rltuner.seal import BLANK_SEAL, SEAL_KEY, check_seal, check_version, is_intact, sealed

_HEADER_START_BYTES = 1000


def _checksum(tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()


def tensor_bytes(kind: str, version: int, header: dict[str, Any], tensors: dict[str, Array]) -> bytes:
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    header = {"kind": kind, "format_version": version, SEAL_KEY: BLANK_SEAL, **header, "sha256": _checksum(tensors)}
    return sealed(save(tensors, {"rltuner": json.dumps(header)}))


def _not_ours(path: Path, kind: str) -> InputError:
    with path.open("rb") as stream:
        has_seal = SEAL_KEY.encode() in stream.read(_HEADER_START_BYTES)
    if has_seal and not is_intact(path.read_bytes()):
        return DamagedError(f"{path} is damaged: its contents fail their checksum; restore it from a copy")
    return InputError(f"{path} is a safetensors file but not an rltuner {kind}; name one that rltuner wrote")


def read_tensors(
    path: Path, kind: str, newest: int, header_only: bool = False
) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        path.open("rb").close()  # safetensors reports every failure to open as a missing file
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get("rltuner")
            header = json.loads(text) if text else None
            if not isinstance(header, dict) or header.get("kind") != kind:
                raise _not_ours(path, kind)
            check_version(path, header.get("format_version"), newest)
            if not header_only:
                check_seal(path, path.read_bytes(), header)
            tensors = {} if header_only else {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError:
        raise MissingError(f"{path}: no such file; check the path") from None
    except (SafetensorError, json.JSONDecodeError, TypeError, RecursionError) as error:
        raise DamagedError(f"{path} is damaged or cut short ({error}); restore it from a copy") from None
    if not header_only and SEAL_KEY not in header and header.get("sha256") != _checksum(tensors):
        raise DamagedError(f"{path} is damaged: its contents fail their checksum; restore it from a copy")
    return header, tensors
