"""A tune as WAV, from the same player as the pages have, run in V8.

The SoundFont players for Python need a system library (FluidSynth, PortAudio), and symusic 0.6 fails to return audio.
"""

import atexit
import base64
import json
import struct
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import IO, Any

import numpy as np

from rltuner.display.sound import INSTRUMENTS, band_script, check_duration, instrument_files, sound_of
from rltuner.music.tune import Tune

SAMPLE_RATE = 44_100
_BLOCK_SAMPLES = 1 << 17
_PEAK = 0.8
_TURN = threading.Lock()  # there is one engine, which holds one recording


@cache
def _engine() -> Any:
    from py_mini_racer import MiniRacer

    with ThreadPoolExecutor(1) as thread:  # or in Jupyter it would wait on the notebook's own event loop
        engine = thread.submit(MiniRacer).result()
    atexit.register(engine.close)
    engine.eval(band_script())
    engine.eval("RltunerBand.ready").get()  # type: ignore[union-attr]
    return engine


@cache
def _load(name: str) -> None:
    data = base64.b64encode((INSTRUMENTS / name).read_bytes()).decode()
    _engine().eval(f"RltunerBand.addInstrument('{name}', Uint8Array.fromBase64('{data}').buffer)")


def _record(tune: Tune, rate: int, file: IO[bytes]) -> float:
    """Writes 32-bit samples, and gives their peak."""
    sound, peak = sound_of(tune), 1e-9
    with _TURN:
        for instrument in instrument_files([sound]):
            _load(instrument.name)
        _engine().eval(f"var recording = RltunerBand.record({json.dumps(sound)}, {rate}, {_BLOCK_SAMPLES}); null")
        while block := _engine().eval("recording.next().value?.buffer ?? null"):
            peak = max(peak, float(np.abs(np.frombuffer(block, np.float32)).max()))
            file.write(block)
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
            while block := file.read(4 * _BLOCK_SAMPLES):
                yield np.rint(np.frombuffer(block, np.float32) * gain).astype("<i2").tobytes()

    return pieces()


def wav_bytes(tune: Tune, rate: int = SAMPLE_RATE) -> bytes:
    return b"".join(wav_pieces(tune, rate))
