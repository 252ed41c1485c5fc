"""Opening whatever a user names: a shipped model, a model file, a run of ours, or Magenta's files."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from rltuner.errors import DamagedError, InputError, MissingError, unknown, warn
from rltuner.files import PathLike, as_path, named_path
from rltuner.magenta.networks import read_magenta
from rltuner.magenta.storage import prefix_of, prefixes_in, step_of
from rltuner.model.file import MODEL_SUFFIX, read_model
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import SHIPPED_NAMES, TUNED, VOICES_FILE, shipped_model
from rltuner.music.accompanied import SATB, VOICES
from rltuner.music.styles import STYLES
from rltuner.runs.directory import RunDirectory, checkpoint_name, existing_directory, listing
from rltuner.runs.series import Series, best_step, empty_series, read_series

Opened = TypeVar("Opened")
_LISTING_TRIES = 5
_LONGEST_NAME = 240


@dataclass(frozen=True)
class Restored:
    model: NoteRNN
    series: Series
    checkpoint: str
    step: int
    history_file: Path | None = None


def load(name_or_path: PathLike) -> NoteRNN:
    """A shipped model by name, a model file, a run's newest checkpoint, or Magenta's checkpoint, run or bundle."""
    shipped, path = SHIPPED_NAMES, named_path(name_or_path, "the model")
    if (
        isinstance(name_or_path, str)
        and name_or_path.lower() in shipped
        and (name_or_path.islower() or not path.exists())
    ):
        return shipped_model(name_or_path.lower())
    if (
        isinstance(name_or_path, str)
        and (voice := name_or_path.removesuffix(TUNED)) in (*VOICES, SATB)
        and not path.exists()
    ):
        return shipped_voice(voice) if voice != name_or_path else shipped_voice(voice).prior
    if path.is_dir():
        return restore(path, with_history=False).model
    if prefix := prefix_of(path):
        return read_magenta(prefix)
    for file in (path, Path(f"{path}{MODEL_SUFFIX}")):
        if file.is_file():
            with file.open("rb") as stream:
                if file.suffix != MODEL_SUFFIX and stream.read(9)[8:] != b"{":
                    raise InputError(
                        f"{file} is not a model; name a {MODEL_SUFFIX} file, a run, or Magenta's checkpoint or bundle"
                    )
            return read_model(file)
    if str(path) in STYLES:
        raise MissingError(f'{path} is a style, not a model; write --style {path}, or style="{path}" in Python')
    if len(path.parts) == 1 and not path.suffix:
        raise MissingError(f"{unknown('model', path.name, shipped)} (nor is there a file or run of that name)")
    raise MissingError(f"{path}: no such model or run; check the path, or choose from {', '.join(shipped)}")


@cache
def shipped_voice(voice: str) -> NoteRNN:
    """The tuned network, set to write this voice, or SATB. Its file holds its prior too."""
    if voice == SATB:
        return read_model(VOICES_FILE, SATB + TUNED)
    model = shipped_voice(SATB).for_voice(voice)
    return replace(model, name=voice + TUNED, provenance=replace(model.provenance, prior=voice))


def restore(
    directory: PathLike,
    checkpoint: str | int | None = None,
    reward_file: PathLike | None = None,
    with_history: bool = True,
) -> Restored:
    path = named_path(directory, "the run")
    if not path.is_dir():
        named = prefix_of(path) or existing_directory(path)
        if checkpoint is not None:
            warn(f"the checkpoint {checkpoint} (--checkpoint) is ignored, since {path} is one itself")
        path, checkpoint = named.parent, named.name
    if len(str(checkpoint)) > _LONGEST_NAME:
        raise InputError(f"a name of {len(str(checkpoint)):,} characters is no checkpoint's; give its name or its step")
    run = RunDirectory(path)
    history_file = None if reward_file is None else _reward_file(path, reward_file)
    restored = _restored(run, checkpoint, read_series(history_file) if history_file else None, with_history)
    own_file = path / f"{restored.checkpoint}.npz"
    return replace(restored, history_file=history_file or (own_file if own_file.is_file() else None))


def _restored(
    run: RunDirectory, checkpoint: str | int | None, named_history: Series | None, with_history: bool
) -> Restored:
    path = run.path
    if checkpoint is not None and (file := _saved_model(path, str(checkpoint))):
        return _restore_saved(file, named_history)
    if not run.is_run and not run.steps():
        return _restore_magenta(path, checkpoint, named_history, with_history)
    if run.is_run:
        try:
            run.manifest()
        except DamagedError as error:  # a checkpoint needs nothing from it
            warn(str(error))

    def open_step(step: int) -> Restored:
        model = read_model(run.file(step), path.resolve().name)
        series = named_history or (read_series(_reward_file(path, run.file(step, ".npz").name)) if with_history else {})
        return Restored(model, series, checkpoint_name(step), step)

    if checkpoint is None or checkpoint == "newest":
        return newest_usable(run, open_step)
    step = _named_step(run, str(checkpoint))
    try:
        return open_step(step)
    except DamagedError as error:
        raise DamagedError(f"{error} (the checkpoints are {_names(run)})") from None


def _saved_model(directory: Path, name: str) -> Path | None:
    """A model that was saved under a name of the user's own."""
    file = directory / (name.removesuffix(MODEL_SUFFIX) + MODEL_SUFFIX)
    return file if file.is_file() and not re.fullmatch(r"step-\d+|best|newest", file.stem) else None


def _restore_saved(file: Path, series: Series | None) -> Restored:
    model, history = read_model(file), file.with_suffix(".npz")
    series = series or (read_series(history) if history.is_file() else empty_series())
    return Restored(model, series, file.stem, model.provenance.step or 0)


def newest_usable(run: RunDirectory, open_step: Callable[[int], Opened]) -> Opened:
    """What `open_step` makes of the newest checkpoint that is whole. Damaged ones are reported."""
    for _ in range(_LISTING_TRIES):
        faults: list[Exception] = []
        steps = run.steps()
        for step in reversed(steps):
            try:
                opened = open_step(step)
            except (DamagedError, MissingError) as error:
                if not run.file(step).exists():
                    break  # a trainer has just rotated it away
                faults.append(error)
                continue
            for fault in faults:
                warn(f"{str(fault).rpartition(';')[0]}; using {checkpoint_name(step)} instead")
            return opened
        else:
            break
    if faults:
        raise DamagedError(f"no checkpoint in {run.path} is whole (it holds {listing(run.path)}): {faults[0]}")
    raise MissingError(f"{run.path} has no checkpoint yet (it holds {listing(run.path)}); train it with --resume")


def _names(run: RunDirectory) -> str:
    return ", ".join(map(checkpoint_name, run.steps())) or "none"


def _named_step(run: RunDirectory, name: str) -> int:
    if name == "best":
        return best_step(
            newest_usable(run, lambda step: read_series(_reward_file(run.path, run.file(step, ".npz").name)))
        )
    match = re.fullmatch(r"(?:step-)?(\d+)(?:\.\w+)?", Path(name).name)
    if not match or int(match[1]) not in run.steps():
        raise MissingError(f"{run.path} has no checkpoint {name!r}; choose from {_names(run)}, or best")
    return int(match[1])


def _reward_file(directory: Path, name: PathLike) -> Path:
    for file in (directory / name, directory / f"{name}.npz", as_path(name)):
        if file.is_file():
            return file
    present = ", ".join(sorted(file.name for file in directory.glob("*.npz"))) or "none"
    raise MissingError(f"{directory} has no reward history {str(name)!r} (it has {present}); name one that is there")


def _restore_magenta(path: Path, checkpoint: str | int | None, series: Series | None, with_history: bool) -> Restored:
    prefixes = prefixes_in(path)
    if not prefixes:
        runs = [child.name for child in sorted(path.iterdir()) if child.is_dir() and RunDirectory(child).is_run]
        mend = f"name one run, such as {path / runs[-1]}" if runs else "name a directory that training wrote"
        if checkpoint is not None and (path / str(checkpoint)).is_file():
            raise InputError(f"{path / str(checkpoint)} is no run or checkpoint; {mend}")
        raise MissingError(f"{path} has no checkpoint (it holds {listing(path)}); {mend}")
    by_name = {"newest": prefixes[-1]} | {str(step_of(each)): each for each in prefixes}
    name = "newest" if checkpoint is None else Path(str(checkpoint)).name
    prefix = by_name.get(name) or prefix_of(path / name)
    if prefix is None:
        raise MissingError(
            f"{path} has no checkpoint {checkpoint!r}; choose from {', '.join(p.name for p in prefixes)}"
        )
    if series is None and with_history:
        if Path(f"{prefix}.npz").is_file():
            series = read_series(Path(f"{prefix}.npz"))
        else:
            warn(f"Magenta saved no reward history with {prefix.name}, so the history is empty")
    return Restored(read_magenta(prefix), series or empty_series(), prefix.name, step_of(prefix))
