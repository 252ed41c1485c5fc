"""A tune as WAV, from the same player as the pages have."""

import atexit
import contextlib
import json
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import cache
from typing import IO

import numpy as np

from rltuner.display.sound import check_duration, sound_of
from rltuner.errors import RLTunerError
from rltuner.music.tune import Tune
from rltuner.notation.phrasing import phrased

SAMPLE_RATE = 44_100
_BLOCK_BYTES = 1 << 18
_PEAK = 0.8
_TURN = threading.Lock()  # there is one recorder


@cache
def _recorder() -> "subprocess.Popen[bytes]":
    """It stays for the next tune. `recorder.py` has the messages."""
    atexit.register(_end_recorder)
    command = [sys.executable, "-P", "-m", "rltuner.display.recorder"]  # -P: no code from the working folder
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _end_recorder() -> None:
    with contextlib.suppress(OSError), _recorder() as process:
        process.kill()
    _recorder.cache_clear()
    atexit.unregister(_end_recorder)


def _record(tune: Tune, rate: int, file: IO[bytes]) -> float:
    """Writes 32-bit samples, and gives their peak."""
    order, peak = json.dumps([sound_of(tune, phrased(tune)), rate]).encode() + b"\n", 1e-9
    with _TURN:
        process = _recorder()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(order)
            process.stdin.flush()
            while size := struct.unpack(">I", process.stdout.read(4))[0]:
                file.write(block := process.stdout.read(size))
                peak = max(peak, float(np.abs(np.frombuffer(block, np.float32)).max()))
        except BaseException as error:
            _end_recorder()  # it is in the middle of an answer
            if isinstance(error, struct.error | BrokenPipeError):
                raise RLTunerError("the player that makes WAV has stopped; try again, or save MIDI") from None
            raise
    return peak


def wav_pieces(tune: Tune, rate: int = SAMPLE_RATE) -> Iterator[bytes]:
    """A 16-bit mono file. A tune that is too long is refused at once, before any piece is asked for."""
    check_duration(tune)

    def pieces() -> Iterator[bytes]:
        with tempfile.TemporaryFile() as file:  # the peak must be known first, and twenty minutes are 200 MB
            gain = 32767 * _PEAK / _record(tune, rate, file)
            size, layout = file.tell() // 2, struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16)
            yield b"RIFF" + struct.pack("<I", 36 + size) + b"WAVEfmt " + layout + b"data" + struct.pack("<I", size)
            file.seek(0)
            while block := file.read(_BLOCK_BYTES):
                yield np.rint(np.frombuffer(block, np.float32) * gain).astype("<i2").tobytes()

    return pieces()


def wav_bytes(tune: Tune, rate: int = SAMPLE_RATE) -> bytes:
    return b"".join(wav_pieces(tune, rate))
