import io
import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np
import pytest
import symusic
from helpers import SCALE, note_lists, write
from hypothesis import given, settings
from hypothesis import strategies as st

import rltuner
from rltuner import Melodies, Melody
from rltuner.api.outputs import output_formats

WRITERS = {name: each.bytes_of for name, each in output_formats().items()}
KEYS = st.sampled_from(["C major", "E minor", "Gb major", "D dorian", "C# major", "Bb minor"])
METERS = st.sampled_from(["4/4", "3/4", "6/8", "7/8", "2/2", "12/8", "5/16"])


@settings(max_examples=150)
@given(note_lists(), KEYS, METERS, st.sampled_from(["mid", "abc", "musicxml"]), st.sampled_from([(), "Am F#m7/A"]))
def test_each_format_reads_back(notes, key, meter, suffix, chords):
    melody = Melody(notes, key, meter, tempo_qpm=97, chords=chords, title="<b> & 100%")
    back = rltuner.read(write(f"tune.{suffix}", WRITERS[suffix](melody)))
    assert (back.notes, back.key, back.meter, back.tempo_qpm) == (melody.notes, melody.key, melody.meter, 97)


@given(note_lists(), st.floats(4, 1000))
def test_another_library_reads_exactly_the_notes(notes, tempo):
    score = symusic.Score.from_midi(WRITERS["mid"](Melody(notes, tempo_qpm=tempo)))
    step = score.ticks_per_quarter / 4
    assert [(note.pitch, note.time / step, note.duration / step) for note in score.tracks[0].notes] == notes


@pytest.mark.parametrize("suffix", ["musicxml", "abc"])
def test_music21_reads_our_notation(suffix):
    import music21

    notes = [(66, 0, 3), (65, 3, 1), (77, 4, 2), (65, 6, 13), (63, 20, 2), (66, 22, 2)]
    stream = (
        music21.converter.parse(Melody(notes, "E minor", "6/8").save(f"tune.{suffix}"), forceSource=True)
        .stripTies()
        .flatten()
    )
    assert [(note.pitch.midi, note.offset * 4, note.quarterLength * 4) for note in stream.notes] == notes
    assert [note.name for note in stream.notes][-2:] == ["D#", "F#"]


def test_midi_carries_tempo_key_metre_instrument_and_chords():
    file = mido.MidiFile(Melody(SCALE, "E minor", "6/8", 90, chords="Em D", instrument=73).save("tune.mid"))
    first = {message.type: message for message in reversed(list(file.tracks[1] + file.tracks[0]))}
    assert (first["key_signature"].key, first["time_signature"].numerator, first["program_change"].program) == (
        "Em",
        6,
        73,
    )
    assert mido.tempo2bpm(first["set_tempo"].tempo) == pytest.approx(90, abs=0.01)
    assert {message.note % 12 for message in file.tracks[2] if message.type == "note_on"} == {4, 7, 11, 2, 6, 9}


@pytest.mark.parametrize(
    ("key", "signature"), [("Gb major", "Gb"), ("F# major", "F#"), ("Eb minor", "Ebm"), ("E dorian", "D")]
)
def test_midi_has_the_keys_own_signature_and_lasts_whole_bars(key, signature):
    file = mido.MidiFile(Melody(SCALE, key, "6/8", length_steps=48).save("tune.mid"))
    messages = {message.type: message for message in file}
    assert (messages["key_signature"].key, messages["time_signature"].clocks_per_click) == (signature, 36)
    assert file.length == pytest.approx(6)


def test_a_pickup_survives_midi():
    back = rltuner.read(Melody(SCALE, pickup_steps=4).save("tune.mid"))
    assert (back.notes, back.pickup_steps, str(back.meter), back.changes) == (SCALE, 4, "4/4", [])


def test_wav_has_the_pitch_and_no_clicks():
    with wave.open(io.BytesIO(WRITERS["wav"](Melody([(69, 0, 8), (57, 12, 1)])))) as file:
        rate, sound = file.getframerate(), np.frombuffer(file.readframes(-1), "<i2") / 32767
    assert np.abs(np.fft.rfft(sound[:rate])).argmax() == 440
    assert sound[0] == sound[-1] == 0 and 0.5 < np.abs(sound).max() < 0.9
    # A click where a note ends would be a kink, in a sound that is smooth once the hammer's knock has passed.
    kinks = np.abs(np.diff(sound, 2))
    assert max(kinks[rate // 2 : rate * 3 // 2 - 2].max(), kinks[rate * 17 // 10 :].max()) < 0.03


def test_pictures_and_pages():
    melody = Melody(SCALE, title="<script>alert(1)</script>")
    roll = ElementTree.fromstring(WRITERS["svg"](melody))
    assert sum(shape.get("fill") == "#3b6ea5" for shape in roll) == len(SCALE)
    assert WRITERS["png"](melody).startswith(b"\x89PNG")
    for page in (melody._repr_html_(), Melodies([melody])._repr_html_()):
        assert "<audio" in page and "<svg" in page and "<script" not in page


def test_the_score_has_every_note_on_any_thread():
    from rltuner.display.score import score_svg

    assert score_svg(Melody(SCALE)).count('class="note"') == len(SCALE)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(score_svg, Melody(SCALE)).result().count('class="note"') == len(SCALE)


def test_no_file_is_replaced():
    write("out/melody-001.wav", "mine")
    files = Melodies([Melody(SCALE), Melody([]), Melody(SCALE)]).save("out", "mid,abc")
    assert [file.name for file in files] == ["melody-002.mid", "melody-002.abc", "melody-003.mid", "melody-003.abc"]
    with pytest.raises(rltuner.RLTunerError, match="never overwritten"):
        Melody(SCALE).save("out/melody-001.wav")
    assert Path("out/melody-001.wav").read_text() == "mine"


@pytest.mark.filterwarnings("ignore")
def test_pretty_midi_and_note_seq_both_ways():
    import pretty_midi

    limit = pretty_midi.pretty_midi.MAX_TICK
    melody = Melody([(62, 2, 2), (65, 4, 6), (69, 12, 12)], "D dorian", "3/4", 100)
    assert melody.to_pretty_midi().instruments[0].notes[1].end == pytest.approx(1.5)
    for back in (Melody.from_pretty_midi(melody.to_pretty_midi()), Melody.from_note_seq(melody.to_note_sequence())):
        assert (back.notes, back.key, back.meter, back.tempo_qpm) == (melody.notes, melody.key, melody.meter, 100)
    theirs = melody.to_note_seq_melody()
    assert list(theirs)[:12] == [-2, -2, 62, -2, 65, -2, -2, -2, -2, -2, -1, -2]
    assert Melody.from_note_seq(theirs).notes == Melody.from_note_seq(theirs.to_sequence()).notes == melody.notes
    assert limit == pretty_midi.pretty_midi.MAX_TICK
