"""The reward history's file: named series of numbers in an `.npz`. docs/runs.md gives their units."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import ArrayLike

from rltuner.errors import DamagedError, InputError
from rltuner.files import MEGABYTE, read_limited
from rltuner.music.arrays import Array
from rltuner.seal import BLANK_SEAL, SEAL_KEY, check_version, is_intact, sealed

HISTORY_FORMAT = 1
# Magenta's keys, and the attributes that its class restores them to.
MAGENTA_SERIES = {
    "train_rewards": "rewards_batched",
    "train_music_theory_rewards": "music_theory_rewards_batched",
    "train_note_rnn_rewards": "note_rnn_rewards_batched",
    "eval_rewards": "eval_avg_reward",
    "eval_music_theory_rewards": "eval_avg_music_theory_reward",
    "eval_note_rnn_rewards": "eval_avg_note_rnn_reward",
    "target_val_list": "target_val_list",
}
SURELY_MET = -1.0  # the shortfall of an evaluation that confirmed every target
UNTAUGHT = "untaught_"  # and a figure's name: that of the model before its prior learned a user's tunes
_MAX_BYTES = 2000 * MEGABYTE
_COMMENT = f"{SEAL_KEY}: {BLANK_SEAL}".encode()
# RuntimeError is zipfile's for an entry that is marked as encrypted, and TokenError NumPy's for a bad header.
_READING_ERRORS = (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error, TokenError)

Series = dict[str, Array]


def empty_series() -> Series:
    return {name: np.zeros(0) for name in ("train_steps", "eval_steps", *MAGENTA_SERIES)}


def series_bytes(series: Mapping[str, ArrayLike]) -> bytes:
    arrays = {
        name: np.asarray(values, np.int64 if name in ("train_steps", "eval_steps") else float)
        for name, values in series.items()
    }
    buffer = io.BytesIO()
    np.savez(buffer, format_version=np.array(HISTORY_FORMAT), **arrays)  # type: ignore[arg-type]
    # As the archive's comment, so that a history that NumPy has saved again is still a sound one.
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = _COMMENT
    return sealed(buffer.getvalue())


def read_series(path: Path) -> Series:
    """Ours or Magenta's; Magenta's has no step axes."""
    try:
        data = read_limited(path, _MAX_BYTES)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            is_sealed = len(archive.comment) == len(_COMMENT) or SEAL_KEY.encode() in data[-len(_COMMENT) :]
            if is_sealed and not is_intact(data):
                raise ValueError("its contents fail their checksum")
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise InputError(f"over {_MAX_BYTES // MEGABYTE} MB unpacked")
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            series = {name: np.asarray(stored[name], dtype=float) for name in stored.files}
        version = int(series.pop("format_version", np.array(HISTORY_FORMAT)).item())
    except _READING_ERRORS as error:
        raise DamagedError(f"{path} is damaged, or no reward history ({error}); name another") from None
    check_version(path, version, HISTORY_FORMAT)
    if missing := [name for name in MAGENTA_SERIES if name not in series or series[name].ndim != 1]:
        raise DamagedError(
            f"{path} lacks the series {', '.join(missing)} (it has {', '.join(series) or 'none'}); name another"
        )
    return series


def merit_of(series: Mapping[str, ArrayLike]) -> Array:
    """How near each evaluation came to its targets, or with none how much it had of what its algorithm aims at."""
    if "eval_shortfall" in series:
        return -np.asarray(series["eval_shortfall"])
    return np.asarray(series["eval_merit" if "eval_merit" in series else "eval_rewards"])


def best_step(series: Mapping[str, ArrayLike]) -> int:
    """The latest evaluation with the most merit."""
    return int(np.asarray(series["eval_steps"])[::-1][np.argmax(merit_of(series)[::-1])])


def is_finished(series: Mapping[str, ArrayLike], step: int, total_steps: int, stop_at_targets: bool) -> bool:
    confirmed = "eval_shortfall" in series and np.asarray(series["eval_shortfall"])[-1] == SURELY_MET
    return step >= total_steps or (stop_at_targets and bool(confirmed))
