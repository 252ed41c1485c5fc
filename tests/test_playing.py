"""What MIDI, WAV and the page's player sound."""

import io
import json
import subprocess
import sys
import tracemalloc
import wave
from pathlib import Path

import mido
import numpy as np
import pytest
from helpers import SCALE
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tunes import made_melody, melodies

from rltuner import Melody, RLTunerError
from rltuner.display.audio import SAMPLE_RATE, _recorder, wav_bytes, wav_pieces
from rltuner.display.sound import INSTRUMENTS, sound_of
from rltuner.formats.midi.writer import midi_bytes
from rltuner.music.instruments import parse_instrument, playable_range
from rltuner.music.timing import Clock
from rltuner.music.tune import ACCOMPANIMENTS
from rltuner.notation.performance import perform
from rltuner.notation.phrasing import phrased

EIGHTHS = [(72, step, 2) for step in range(0, 16, 2)]


def samples(data):
    with wave.open(io.BytesIO(data)) as file:
        return np.frombuffer(file.readframes(-1), "<i2") / 32767


def starts(melody):
    return [sound.start_tick for sound in perform(melody).parts[0].sounds]


def test_triplets_and_swing_fall_on_thirds_of_the_beat():
    assert starts(Melody([(60, 0, 1), (62, 1, 2), (64, 3, 1), (65, 4, 3), (67, 7, 1)], triplets=[0])) == [
        0,
        4,
        8,
        12,
        21,
    ]
    assert starts(Melody(EIGHTHS[:4], swing=True)) == [0, 8, 12, 20]
    assert starts(Melody(EIGHTHS[:3], meter="6/8", swing=True)) == [0, 6, 12]


@pytest.mark.parametrize(
    ("meter", "pattern", "expected"),
    [
        ("4/4", "auto", {0: "both"}),
        ("4/4", "oom-pah", {0: "bass", 4: "chord", 8: "bass", 12: "chord"}),
        ("3/4", "auto", {0: "bass", 4: "chord", 8: "chord"}),
        ("6/8", "auto", {0: "bass", 4: "chord", 6: "bass", 10: "chord"}),
        ("4/4", "swing", {0: "both", 6: "chord", 8: "bass"}),
    ],
)
def test_the_accompaniment_strikes_its_pattern(meter, pattern, expected):
    melody = Melody([(76, 0, 48)], meter=meter, chords="C", accompaniment=pattern)
    counts = np.bincount([sound.start_tick // 3 for sound in perform(melody).parts[-1].sounds])[
        : melody.meter.bar_steps
    ]
    assert {step: {1: "bass", 3: "chord", 4: "both"}[count] for step, count in enumerate(counts) if count} == expected


@settings(max_examples=40)
@given(melodies(), st.sampled_from(ACCOMPANIMENTS[2:]))
def test_every_chord_is_heard_and_only_in_its_own_time(melody, pattern):
    melody.accompaniment = pattern
    tick = Clock(melody).played
    sounds = [sound for part in perform(melody).parts if part.name == "Chords" for sound in part.sounds]
    for span in melody.harmony:
        inside = [sound for sound in sounds if tick(span.start_step) <= sound.start_tick < tick(span.end_step)]
        assert inside and all(sound.end_tick <= tick(span.end_step) for sound in inside)
        assert {sound.pitch % 12 for sound in inside} <= {span.chord.bass, *span.chord.pitch_classes}
        sounds = [sound for sound in sounds if sound not in inside]
    assert not sounds


def test_midi_has_a_named_track_a_part_and_format_0_has_the_same_notes():
    melody = made_melody(1, voices=("bass",), chords=True, title="Duet")
    several, one = (mido.MidiFile(file=io.BytesIO(midi_bytes(melody, one_track))) for one_track in (False, True))
    assert [track.name for track in several.tracks] == ["Duet", "Melody", "Bass", "Chords"]
    assert (one.type, len(one.tracks)) == (0, 1)
    assert [str(each) for each in one if each.type == "note_on"] == [
        str(each) for each in several if each.type == "note_on"
    ]


def spectrum(sound):
    return np.abs(np.fft.rfft(sound[:SAMPLE_RATE] * np.hanning(SAMPLE_RATE)))


def test_wav_plays_every_voice_at_its_pitch():
    heard = spectrum(samples(wav_bytes(Melody([(81, 0, 16)], voices={"alto": [(64, 0, 16)], "bass": [(43, 0, 16)]}))))
    assert all(heard[hertz - 3 : hertz + 4].max() > 100 * np.median(heard[50:1000]) for hertz in (880, 330, 98))


def test_wav_has_a_triplet_on_time():
    sound = samples(wav_bytes(Melody([(72, 1, 2)], tempo_qpm=60, triplets=[0])))
    assert np.flatnonzero(sound)[0] / SAMPLE_RATE == pytest.approx(1 / 3, abs=0.001)


def test_every_instrument_is_shipped_and_each_has_its_own_sound():
    melodies = (Melody(SCALE, instrument=program) for program in range(128))
    assert len({sound_of(each, phrased(each))["parts"][0]["file"] for each in melodies}) == 90
    assert sum(file.stat().st_size for file in INSTRUMENTS.iterdir()) < 20_000_000
    piano, clarinet, violin = (samples(wav_bytes(Melody([(57, 0, 32)], instrument=each))) for each in (0, 71, 40))
    early, late = slice(SAMPLE_RATE // 2, SAMPLE_RATE), slice(3 * SAMPLE_RATE, 7 * SAMPLE_RATE // 2)
    assert piano[late].std() < 0.4 * piano[early].std() and violin[late].std() > 0.6 * violin[early].std()
    # A clarinet's low notes lack their even harmonics.
    harmonics = [spectrum(clarinet[early.start :])[hertz - 6 : hertz + 6].max() for hertz in range(220, 1600, 220)]
    assert sum(harmonics[::2]) > 4 * sum(harmonics[1::2])


def test_a_loop_is_sample_exact_and_its_end_rings_over_its_start():
    notes = [(72, 8, 8)]
    loop, once = (samples(wav_bytes(Melody(notes, loop=each))) for each in (True, False))
    assert len(loop) == 2 * SAMPLE_RATE and not once[:SAMPLE_RATE].any()
    ring = once[len(loop) :][: SAMPLE_RATE // 2]
    assert np.corrcoef(loop[: len(ring)], ring)[0, 1] > 0.99


def test_a_long_wav_is_written_in_pieces_and_a_longer_one_refused():
    melody = Melody([(60 + index % 12, 300 * index, 2) for index in range(31)])  # 19 minutes
    tracemalloc.start()
    size = sum(map(len, wav_pieces(melody, rate=4000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size > 18 * 60 * 8000 > 4 * peak
    melody.tempo_qpm = 100
    with pytest.raises(RLTunerError, match="too long for audio"):
        melody.save("long.wav")
    assert not list(Path().iterdir())


def test_a_wav_is_made_again_after_its_player_has_been_killed():
    first = wav_bytes(Melody(SCALE))
    _recorder().kill()
    with pytest.raises(RLTunerError, match="try again"):
        wav_bytes(Melody(SCALE))
    assert wav_bytes(Melody(SCALE)) == first


def test_instruments_have_their_players_ranges():
    assert [playable_range(parse_instrument(name)) for name in ("flute", "tuba", "violin")] == [
        (60, 96),
        (28, 58),
        (55, 100),
    ]
    assert all(high - low >= 12 for low, high in map(playable_range, range(128)))
    with pytest.raises(RLTunerError, match="0 to 127"):
        Melody(SCALE, instrument=200)


# The recorder, where V8 collects its garbage as soon as each block has been handed over.
COLLECTING = """
import time
from py_mini_racer import MiniRacer
from rltuner.display import recorder

class Collecting(MiniRacer):
    def eval(self, code):
        result = super().eval(code)
        for _ in range(3 * isinstance(result, memoryview)):
            super().eval("for (let count = 0; count < 100; count++) new Uint8Array(1 << 20)")
            self.low_memory_notification()
            time.sleep(0.02)
        return result

recorder.MiniRacer = Collecting
recorder._serve()
"""


def test_the_samples_outlive_a_garbage_collection():
    tune = Melody([(60, 0, 8), (64, 8, 8)])
    order = json.dumps([sound_of(tune, phrased(tune)), 22_050]).encode()
    plain, collected = (
        subprocess.run([sys.executable, *program], input=order, capture_output=True).stdout
        for program in (["-m", "rltuner.display.recorder"], ["-c", COLLECTING])
    )
    assert len(plain) > 200_000 and hash(plain) == hash(collected)
