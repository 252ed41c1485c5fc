"""What the SoundFont player is given: a tune's notes, its instruments, and its own script.

The player is SpessaSynth, and the instruments are FluidR3 Mono's. `recipes/sound` builds both.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from rltuner.errors import InputError
from rltuner.music.tune import Tune
from rltuner.notation.performance import Performance, duration_seconds

MAX_SECONDS = 1200
INSTRUMENTS = Path(__file__).parent / "instruments"
_ASSETS = Path(__file__).parent / "assets"

Sound = dict[str, Any]


def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def band_script() -> str:
    return asset("spessasynth.min.js") + asset("band.js")


def check_duration(tune: Tune) -> None:
    if duration_seconds(tune) > MAX_SECONDS:
        raise InputError(
            f"the melody lasts over {MAX_SECONDS // 60} minutes, too long for audio; shorten it or raise the tempo"
        )


@cache
def _files() -> dict[int, str]:
    return {int(program): file.name for file in INSTRUMENTS.glob("*.sf3") for program in file.stem.split("-")}


def sound_of(tune: Tune, performance: Performance) -> Sound:
    """What `assets/band.js` plays. Each of a part's sounds is [pitch, start, end, velocity], timed in seconds."""
    return {
        "seconds": performance.duration_seconds,
        "loop": bool(tune.loop),
        "parts": [
            {
                "name": part.name,
                "program": part.program,
                "file": _files()[part.program],
                "sounds": performance.in_seconds(part),
            }
            for part in performance.parts
        ],
    }


def instrument_files(sounds: Iterable[Sound]) -> list[Path]:
    return sorted({INSTRUMENTS / part["file"] for sound in sounds for part in sound["parts"]})
