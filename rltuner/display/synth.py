"""A built-in synthesizer, so that hearing a tune needs nothing installed. It works a block at a time."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rltuner.display.timbres import ECHOES, VIBRATO_HERTZ, VIBRATO_ONSET_SECONDS, Timbre, loudness, timbre_of
from rltuner.errors import InputError
from rltuner.music.events import Array
from rltuner.music.tune import Tune
from rltuner.notation.performance import duration_seconds, perform

SAMPLE_RATE = 44_100
MAX_SECONDS = 1200
_BLOCK_SAMPLES = 1 << 17
_CYCLE_SAMPLES = 1 << 14  # fine enough that reading the nearest one adds no audible noise
_PEAK = 0.8
_SILENT_END_SECONDS = 0.02


class _Voice(NamedTuple):
    """One note, timed in samples."""

    first: int
    samples: int  # with its release
    pitch: int
    timbre: Timbre
    level: float


def check_duration(tune: Tune) -> None:
    if duration_seconds(tune) > MAX_SECONDS:
        raise InputError(
            f"the melody lasts over {MAX_SECONDS // 60} minutes, too long for audio; shorten it or raise the tempo"
        )


class _Mix:
    def __init__(self, tune: Tune, rate: int) -> None:
        check_duration(tune)
        self._rate, self._loops = rate, tune.loop
        self._tone = lru_cache(maxsize=128)(self._new_tone)  # tunes keep striking the same notes
        performance, voices = perform(tune), []
        for part in performance.parts:
            timbre = timbre_of(part.program)
            for pitch, start, end, velocity in performance.in_seconds(part):
                samples = _nearest((end - start + timbre.release) * rate)
                voices.append(_Voice(_nearest(start * rate), samples, pitch, timbre, loudness(velocity) * timbre.level))
        self._voices = voices
        self._firsts = np.array([voice.first for voice in voices], dtype=np.int64)
        self._ends = self._firsts + np.array([voice.samples for voice in voices], dtype=np.int64)
        self._echoes = [(_nearest(delay * rate), level) for delay, level in ECHOES]
        played = _nearest(performance.duration_seconds * rate)
        self._last_sound = max(played, int(self._ends.max(initial=0))) + self._echoes[-1][0]
        self.samples = played if tune.loop else self._last_sound + _nearest(_SILENT_END_SECONDS * rate)

    def blocks(self) -> Iterator[Array]:
        for first in range(0, self.samples, _BLOCK_SAMPLES):
            size = min(_BLOCK_SAMPLES, self.samples - first)
            # What rings on past a loop's end is heard over its start, so that the join cannot be heard.
            laps = range(first, self._last_sound, self.samples) if self._loops else [first]
            yield np.sum([self._echoed(start, size) for start in laps], axis=0)

    def _echoed(self, first: int, size: int) -> Array:
        reach = self._echoes[-1][0]
        dry = self._dry(first - reach, first + size)
        sound = dry[reach:].copy()
        for delay, level in self._echoes:
            sound += level * dry[reach - delay :][:size]
        return sound

    def _dry(self, first: int, end: int) -> Array:
        sound = np.zeros(end - first, dtype=np.float32)
        for index in np.flatnonzero((self._firsts < end) & (self._ends > first)):
            start, samples, pitch, timbre, level = self._voices[index]
            low, high = max(first - start, 0), min(end - start, samples)
            if samples <= _BLOCK_SAMPLES:
                tone = self._tone(pitch, timbre, samples, 0, samples)[low:high]
            else:
                tone = self._new_tone(pitch, timbre, samples, low, high)
            sound[start + low - first : start + high - first] += level * tone
        return sound

    def _new_tone(self, pitch: int, timbre: Timbre, samples: int, low: int, high: int) -> Array:
        """Samples `low` to `high` of a note."""
        time, frequency = np.arange(low, high) / self._rate, 440 * 2 ** ((pitch - 69) / 12)
        cycles = frequency * time
        if timbre.vibrato:
            depth = timbre.vibrato * frequency / (2 * np.pi * VIBRATO_HERTZ)
            cycles += depth * np.minimum(time / VIBRATO_ONSET_SECONDS, 1) * np.sin(2 * np.pi * VIBRATO_HERTZ * time)
        place = np.rint(cycles * _CYCLE_SAMPLES).astype(np.int64) % _CYCLE_SAMPLES
        audible = int(0.45 * self._rate / frequency)  # higher harmonics would alias
        edge = _cycle(timbre.edge[:audible])[place] * np.exp(-timbre.edge_decay * time)
        tone = (_cycle(timbre.body[:audible])[place] + edge) * np.exp(-timbre.decay * time)
        # Both ends fade through half a cosine, so that no note clicks.
        left = (samples - 1) / self._rate - time
        fade = np.minimum(time / timbre.attack, left / timbre.release)
        fading = fade < 1
        tone[fading] *= 0.5 - 0.5 * np.cos(np.pi * fade[fading])
        return tone.astype(np.float32)


def _nearest(samples: float) -> int:
    """Halves go up, as in the browser's copy of this synthesizer."""
    return int(samples + 0.5)


@lru_cache(maxsize=128)
def _cycle(harmonics: tuple[float, ...]) -> Array:
    phase = 2 * np.pi * np.arange(_CYCLE_SAMPLES) / _CYCLE_SAMPLES
    return sum((level * np.sin(number * phase) for number, level in enumerate(harmonics, 1)), np.zeros(len(phase)))


def wav_pieces(tune: Tune, rate: int = SAMPLE_RATE) -> Iterator[bytes]:
    """A 16-bit mono file. A tune that is too long is refused at once, before any piece is asked for."""
    mix = _Mix(tune, rate)

    def pieces() -> Iterator[bytes]:
        # Mixing twice finds the peak without holding the whole sound.
        peak = max((float(np.abs(block).max()) for block in mix.blocks()), default=0.0)
        size = 2 * mix.samples
        layout = struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16)
        yield b"RIFF" + struct.pack("<I", 36 + size) + b"WAVEfmt " + layout + b"data" + struct.pack("<I", size)
        for block in mix.blocks():
            yield np.rint(block * (32767 * _PEAK / max(peak, 1e-9))).astype("<i2").tobytes()

    return pieces()


def wav_bytes(tune: Tune, rate: int = SAMPLE_RATE) -> bytes:
    return b"".join(wav_pieces(tune, rate))
