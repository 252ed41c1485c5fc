"""What MIDI, WAV and the page's player sound."""

import io
import json
import shutil
import subprocess
import tracemalloc
import wave
from importlib import resources
from pathlib import Path

import mido
import numpy as np
import pytest
from helpers import SCALE
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tunes import made_melody, melodies

from rltuner import Melody, RLTunerError
from rltuner.display.player import sound_of
from rltuner.display.synth import SAMPLE_RATE, wav_bytes, wav_pieces
from rltuner.formats.midi.writer import midi_bytes
from rltuner.music.instruments import parse_instrument, playable_range
from rltuner.music.timing import Clock
from rltuner.music.tune import ACCOMPANIMENTS
from rltuner.notation.performance import perform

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


def test_wav_plays_every_voice_at_its_pitch():
    sound = samples(wav_bytes(Melody([(81, 0, 16)], voices={"alto": [(64, 0, 16)], "bass": [(43, 0, 16)]})))
    spectrum = np.abs(np.fft.rfft(sound[:SAMPLE_RATE]))
    assert all(spectrum[hertz] > 0.3 * spectrum.max() for hertz in (880, 330, 98))


def test_wav_has_a_triplet_on_time():
    sound = samples(wav_bytes(Melody([(72, 1, 2)], tempo_qpm=60, triplets=[0])))
    assert np.flatnonzero(sound)[0] / SAMPLE_RATE == pytest.approx(1 / 3, abs=0.001)


def test_a_loop_is_sample_exact_and_sounds_like_the_tune_played_on():
    loop = samples(wav_bytes(Melody(EIGHTHS, loop=True)))
    twice = samples(wav_bytes(Melody([(72, step, 2) for step in range(0, 32, 2)])))
    assert len(loop) == 2 * SAMPLE_RATE
    second = twice[len(loop) : 2 * len(loop)]
    assert np.abs(loop / np.abs(loop).max() - second / np.abs(second).max()).max() < 0.001


def test_a_long_wav_is_written_in_pieces_and_a_longer_one_refused():
    melody = Melody([(60 + index % 12, 2 * index, 2) for index in range(4560)])  # 19 minutes
    tracemalloc.start()
    size = sum(map(len, wav_pieces(melody, rate=16_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size > 19 * 60 * 32_000 > 4 * peak
    melody.tempo_qpm = 100
    with pytest.raises(RLTunerError, match="too long for audio"):
        melody.save("long.wav")
    assert not list(Path().iterdir())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("loop", [False, True])
def test_the_browser_makes_the_same_sound(loop):
    melody = made_melody(
        4, form="A", voices=("bass",), chords=True, triplets=True, swing=True, instrument=40, loop=loop
    )
    script = (resources.files("rltuner.display") / "assets" / "synth.js").read_text(encoding="utf-8")
    script += (
        f"rltunerWav({json.dumps(sound_of(melody))}).arrayBuffer().then(d => process.stdout.write(Buffer.from(d)))"
    )
    theirs = subprocess.run(["node", "-"], input=script.encode(), capture_output=True, check=True).stdout
    assert np.abs(samples(theirs) - samples(wav_bytes(melody))).max() < 0.002


def test_instruments_have_their_players_ranges():
    assert [playable_range(parse_instrument(name)) for name in ("flute", "tuba", "violin")] == [
        (60, 96),
        (28, 58),
        (55, 100),
    ]
    assert all(high - low >= 12 for low, high in map(playable_range, range(128)))
    with pytest.raises(RLTunerError, match="0 to 127"):
        Melody(SCALE, instrument=200)
