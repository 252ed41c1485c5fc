"""A run's directory. docs/runs.md shows what is in it.

A checkpoint is several files with one stem. The model file is published last and removed first, so a
checkpoint exists exactly when its model file does.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rltuner.errors import DamagedError, InputError, MissingError, RLTunerError
from rltuner.files import PARTIAL_SUFFIX, publish
from rltuner.model.file import MODEL_SUFFIX, model_bytes, read_provenance
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.tensors import read_tensors, tensor_bytes
from rltuner.music.arrays import Array
from rltuner.runs.series import series_bytes
from rltuner.seal import check_seal, check_version, sealed_json

RUNS_HOME = Path("checkpoints")
RUN_FORMAT = 3
STATE_FORMAT = 2  # of optimizer state and replay, which are private and versioned apart
SAMPLES_AN_EVALUATION = 2
_MANIFEST, _LOCK, _SAMPLES = "run.json", ".lock", "samples"
_MANIFEST_MEND = "start a new run from a checkpoint with --from"
_SUFFIXES = (MODEL_SUFFIX, ".npz", ".state", ".replay")
_HARMLESS = (_LOCK, ".DS_Store", ".gitkeep", "Thumbs.db", ".ipynb_checkpoints")


def checkpoint_name(step: int) -> str:
    return f"step-{step:09d}"


def _sample_name(step: int, number: int) -> str:
    return f"{checkpoint_name(step)}-{number}.mid"


def listing(directory: Path, most: int = 16) -> str:
    names = sorted(name for name in os.listdir(directory) if not name.startswith("."))
    return ", ".join(names[-most:]) + (f" and {len(names) - most} more" if len(names) > most else "") or "nothing"


@dataclass(frozen=True)
class RunDirectory:
    path: Path

    @property
    def is_run(self) -> bool:
        return (self.path / _MANIFEST).is_file()

    @property
    def is_unused(self) -> bool:
        if not self.path.is_dir():
            return not self.path.exists()
        return all(name in _HARMLESS or name.endswith(PARTIAL_SUFFIX) for name in os.listdir(self.path))

    def manifest(self) -> dict[str, Any]:
        file = self.path / _MANIFEST
        try:
            manifest = json.loads(data := file.read_bytes())
            check_version(file, manifest["format_version"], RUN_FORMAT)
            check_seal(file, data, manifest, _MANIFEST_MEND)
            parts = {name: manifest[name] for name in ("id", "settings", "rules", "frame", "digests", "likeness")}
            return parts | {
                "references": manifest.get("references", {}),
                "writes_pieces": manifest.get("writes_pieces"),
            }
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, RecursionError) as error:
            raise DamagedError(f"{file} is damaged ({repr(error)[:80]}); {_MANIFEST_MEND}") from None

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        publish(self.path / _MANIFEST, sealed_json(RUN_FORMAT, manifest))

    def steps(self) -> list[int]:
        """Of the checkpoints, oldest first."""
        found = (re.fullmatch(rf"step-(\d{{9,}}){MODEL_SUFFIX}", name) for name in os.listdir(self.path))
        return sorted(int(match[1]) for match in found if match)

    def file(self, step: int, suffix: str = MODEL_SUFFIX) -> Path:
        return self.path / (checkpoint_name(step) + suffix)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Held by the one trainer. The system releases it however the process ends."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / _LOCK).acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"{self.path} is in use by another trainer; wait for it, or train in another directory"
            ) from None
        with held:
            for partial in self.path.rglob(f".*{PARTIAL_SUFFIX}"):
                partial.unlink()
            yield

    def save(self, step: int, model: NoteRNN, series: Any, state: dict[str, Array], replay: dict[str, Array]) -> None:
        contents = {
            ".replay": tensor_bytes("replay", STATE_FORMAT, {}, replay),
            ".state": tensor_bytes("state", STATE_FORMAT, {}, state),
            ".npz": series_bytes(series),
            MODEL_SUFFIX: model_bytes(model),
        }
        try:
            for suffix, data in contents.items():
                publish(self.file(step, suffix), data)
        except OSError:
            if not self.file(step).exists():
                self._remove(step, _SUFFIXES)
            raise

    def read_private(self, step: int, kind: str) -> dict[str, Array]:
        return read_tensors(self.file(step, f".{kind}"), kind, STATE_FORMAT)[1]

    def rotate(self, run_id: str, best: int, keep: int, keep_all: bool) -> None:
        """Keep the newest and the best. A file that this run did not write under that name is left alone."""
        own = [step for step in self.steps() if self._wrote(step, run_id)]
        for step in own[:-1]:
            if step in own[-keep:]:
                self._remove(step, (".replay",))
            else:
                self._remove(step, (".replay", ".state") if keep_all or step == best else _SUFFIXES)

    def set_aside_after(self, step: int) -> None:
        """Rename later checkpoints, which could not be used, so that going on overwrites nothing."""
        for later in (found for found in self.steps() if found > step):
            for file in (self.file(later, suffix) for suffix in _SUFFIXES):
                aside = file.with_name(file.name + ".damaged")
                while aside.exists():
                    aside = aside.with_name(aside.name + "_")
                with contextlib.suppress(FileNotFoundError):
                    file.rename(aside)

    def write_sample(self, step: int, number: int, midi: bytes) -> None:
        (self.path / _SAMPLES).mkdir(exist_ok=True)
        publish(self.path / _SAMPLES / _sample_name(step, number), midi)

    def remove_samples(self, steps: Iterable[int]) -> None:
        expired = {_sample_name(step, number + 1) for step in steps for number in range(SAMPLES_AN_EVALUATION)}
        for file in (self.path / _SAMPLES).glob("*.mid"):
            if file.name in expired:
                with contextlib.suppress(OSError):
                    file.unlink()

    def _wrote(self, step: int, run_id: str) -> bool:
        try:
            provenance = read_provenance(self.file(step))
        except RLTunerError:
            return False
        return provenance.tuning is not None and (provenance.tuning.run_id, provenance.step) == (run_id, step)

    def _remove(self, step: int, suffixes: tuple[str, ...]) -> None:
        for suffix in suffixes:
            with contextlib.suppress(FileNotFoundError, PermissionError):  # on Windows, a reader may have it open
                self.file(step, suffix).unlink()


def existing_directory(path: Path) -> Path:
    if not path.exists():
        beside = f" ({path.parent} holds {listing(path.parent)})" if path.parent.is_dir() else ""
        raise MissingError(f"{path}: no such run{beside}; check the path")
    return path
