"""A built-in voice, like a soft electric piano, so that hearing a melody needs nothing installed."""

import io
import wave

import numpy as np

from rltuner.errors import InputError
from rltuner.music.events import Array
from rltuner.music.performance import chord_spans, step_seconds, velocities
from rltuner.music.tune import Tune

SAMPLE_RATE = 44_100
MAX_SECONDS = 1200
_ATTACK_SECONDS, _RELEASE_SECONDS = 0.008, 0.09
_PARTIALS = (1.0, 0.42, 0.2, 0.09, 0.05, 0.02)
_ECHOES = ((0.047, 0.16), (0.089, 0.11), (0.151, 0.07))  # delay in seconds, and level: a small room
_PEAK = 0.8


def _tone(pitch: int, seconds: float, rate: int) -> Array:
    time = np.arange(int((seconds + _RELEASE_SECONDS) * rate)) / rate
    frequency = 440 * 2 ** ((pitch - 69) / 12)
    tone = np.zeros(len(time))
    for number, level in enumerate(_PARTIALS, 1):
        if number * frequency < 0.45 * rate:  # higher ones would alias
            tone += level * np.exp(-(0.5 + 0.9 * number) * time) * np.sin(2 * np.pi * number * frequency * time)
    # Both ends fade through half a cosine, so that no note clicks.
    fade = np.clip(np.minimum(time / _ATTACK_SECONDS, (time[-1] - time) / _RELEASE_SECONDS), 0, 1)
    return tone * (0.5 - 0.5 * np.cos(np.pi * fade))


def duration_seconds(tune: Tune) -> float:
    return tune.length_steps * step_seconds(tune)


def synthesize(tune: Tune, rate: int = SAMPLE_RATE) -> Array:
    """Mono samples from -1 to 1."""
    if duration_seconds(tune) > MAX_SECONDS:
        raise InputError(
            f"the melody lasts over {MAX_SECONDS // 60} minutes, too long for audio; shorten it or raise the tempo"
        )
    step = step_seconds(tune)
    sounds = [(*note, (velocity / 100) ** 1.5) for note, velocity in zip(tune.notes, velocities(tune))]
    sounds += [(pitch, start, end - start, 0.16) for chord, start, end in chord_spans(tune) for pitch in chord.voicing]
    dry = np.zeros(int((duration_seconds(tune) + _RELEASE_SECONDS + _ECHOES[-1][0] + 0.02) * rate))
    for pitch, start, length, level in sounds:
        tone, first = _tone(pitch, length * step, rate), int(start * step * rate)
        dry[first : first + len(tone)] += level * tone
    sound = dry + sum(level * np.roll(dry, int(delay * rate)) for delay, level in _ECHOES)
    return sound * (_PEAK / max(np.abs(sound).max(), 1e-9))


def wav_bytes(tune: Tune, rate: int = SAMPLE_RATE) -> bytes:
    samples, buffer = synthesize(tune, rate), io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", "not compressed"))
        file.writeframes(np.round(samples * 32767).astype("<i2").tobytes())
    return buffer.getvalue()
