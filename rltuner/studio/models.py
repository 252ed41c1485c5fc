"""The models that the page may name: the shipped ones, and the runs in the working folder."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from rltuner.api.model import Model, load
from rltuner.errors import InputError, MissingError, RLTunerError
from rltuner.loading import restore
from rltuner.model.shipped import SHIPPED_NAMES
from rltuner.runs.directory import RUNS_HOME, RunDirectory
from rltuner.runs.series import is_finished, read_series
from rltuner.studio.asking import Json
from rltuner.studio.folder import HOME, wholly_inside
from rltuner.studio.job import current_job

FINISHED, UNFINISHED, TUNING = "finished", "unfinished", "tuning"
_DEEPEST = 4  # a sweep's trials lie this far down
_MOST_FOLDERS = 3000  # the working folder may be someone's whole home
_SKIPPED = (HOME.name, "node_modules", "site-packages", "__pycache__")
_RUN_PREFIX = "./"  # which no shipped name has, and which keeps a name such as ~ or -x a plain path


def run_names() -> list[str]:
    """Of those with a checkpoint, newest first. Links are not followed."""
    runs = [RunDirectory(path) for path in itertools.islice(_folders(), _MOST_FOLDERS)]
    paths = [run.path for run in runs if os.access(run.path, os.R_OK | os.X_OK) and run.is_run and run.steps()]
    return [run_name(path) for path in sorted(paths, key=lambda path: -path.stat().st_mtime)]


def run_name(path: Path) -> str:
    return _RUN_PREFIX + path.as_posix()


def run_json(name: str) -> Json:
    """How far a listed run has got. Only those right under checkpoints/ are the studio's to rename or remove."""
    run, is_done = RunDirectory(Path(name)), False
    step = total = max(run.steps(), default=0)
    with contextlib.suppress(RLTunerError, KeyError):  # opening it says what is wrong
        settings = run.manifest()["settings"]
        total = max(settings["steps"], step)
        series = read_series(run.file(step, ".npz")) if settings.get("stop_at_targets") else {}
        is_done = is_finished(series, step, total, bool(series))
    return {
        "name": name,
        "label": name.removeprefix(_RUN_PREFIX).removeprefix(f"{RUNS_HOME.name}/"),
        "step": step,
        "steps": total,
        "state": TUNING if current_job().is_busy(run=name) else FINISHED if is_done else UNFINISHED,
        "is_movable": run.path.parent == RUNS_HOME,
    }


def _folders() -> Iterator[Path]:
    level = [Path()]
    for _ in range(_DEEPEST + 1):
        yield from level
        below: list[Path] = []
        for path in level:
            names = next(os.walk(path), ("", [], []))[1]
            wanted = (name for name in names if name[0] != "." and name not in _SKIPPED)
            below += (path / name for name in sorted(wanted, key=lambda name: (name != RUNS_HOME.name, name)))
        level = [path for path in below[:_MOST_FOLDERS] if not path.is_symlink()]


def run_path(name: object) -> Path:
    """Only a run of this folder's, all of whose files are in the folder too."""
    if name not in run_names():
        raise MissingError(f"there is no model {str(name)[:200].rpartition('/')[2]!r} here; choose one that is listed")
    path = wholly_inside(Path(str(name)))
    return path.absolute() if str(path).startswith("~") else path


def open_model(name: object, checkpoint: str | None = None) -> Model:
    if name in SHIPPED_NAMES:
        return load(str(name))
    path = run_path(name)
    if checkpoint is not None and checkpoint not in map(str, RunDirectory(path).steps()):
        raise MissingError(f"{path} has no checkpoint {checkpoint!r} now; choose one that is listed")
    if checkpoint is None and (run := run_json(str(name)))["state"] != FINISHED and not run["step"]:
        raise InputError(f"{run['label']!r} has learned nothing yet; let its tuning go on first")
    return Model(restore(path, checkpoint, with_history=False).model)


def model_flags(name: str) -> dict[str, str]:
    """How a command names it."""
    if name in SHIPPED_NAMES:
        return {"model": name}
    plain = name.removeprefix(_RUN_PREFIX)
    return {"dir": name if plain[0] in "~-" else plain}
