"""The process that runs the pages' SoundFont player in V8, for WAV files.

The SoundFont players for Python need a system library (FluidSynth, PortAudio), and symusic 0.6 fails to return audio.
V8 has a process of its own because it can crash the one that it is in as that exits.

Each line of input is [sound, rate]. The answer is blocks of 32-bit samples, each after its size, and then a size of 0.
"""

import base64
import json
import os
import signal
import sys
from typing import Any

from py_mini_racer import MiniRacer

from rltuner.display.sound import band_script, instrument_files

_BLOCK_SAMPLES = 1 << 16


def _serve() -> None:
    engine: Any = MiniRacer()
    engine.eval(band_script())
    engine.eval("RltunerBand.ready").get()
    for sound, rate in map(json.loads, sys.stdin):
        for file in instrument_files([sound]):
            if not engine.eval(f"RltunerBand.instruments.has('{file.name}')"):
                data = base64.b64encode(file.read_bytes()).decode()
                engine.eval(f"RltunerBand.addInstrument('{file.name}', Uint8Array.fromBase64('{data}').buffer)")
        engine.eval(f"var recording = RltunerBand.record({json.dumps(sound)}, {rate}, {_BLOCK_SAMPLES}); null")
        # What Python gets is a view, so a variable must keep V8 from freeing the block before it is copied.
        while block := engine.eval("var block = recording.next().value; block?.buffer ?? null"):
            sys.stdout.buffer.write(len(block).to_bytes(4) + bytes(block))
        sys.stdout.buffer.write(bytes(4))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the process that started this one ends it
    try:
        _serve()
    except BrokenPipeError:
        os._exit(1)
    os._exit(0)
