"""Scores that are easy to harm, each with its right answer. Results are judged by other readers where those can."""

import re
import shutil
import tarfile
import wave
from pathlib import Path

import mido
import music21
import pytest
from made_scores import contents

import rltuner

KEPT = (  # noqa: SIM905
    "song lyrics credits st_anne signature spelling key_change tempo_change metre short_bar long_pickup dotted intro "
    "intro_chords sat h_chord aabb cut walk jig porch"
).split()


@pytest.fixture(autouse=True)
def scores(shared, empty_folder):
    shutil.copytree(shared / "inputs" / "scores", ".", dirs_exist_ok=True)


@pytest.fixture
def arrange(command):
    """Gives the melody's JSON, with the files that were written under their suffixes."""

    def arrange(file, *flags):
        shutil.rmtree("midi_out", ignore_errors=True)
        (melody,) = command.json("arrange", file, "--seed", 0, "--format", "abc,musicxml,mid", *flags)["melodies"]
        return melody | {each.suffix[1:]: each for each in Path("midi_out").iterdir()}

    return arrange


def reworked(command, file, *flags):
    (melody,) = command.json("compose", "--primer", file, "--seed", 0, "--format", "abc", *flags)["melodies"]
    return rltuner.read(melody["file"])


def written(file):
    return contents(rltuner.read(file).source.score)


def onsets(file):
    """The melody's, in seconds."""
    now, found = 0, []
    for message in mido.MidiFile(file):
        now += message.time
        found += [now] if message.type == "note_on" and message.velocity and message.channel == 0 else []
    return found


def chord_at(melody, step):
    return next(symbol for symbol, start, steps in melody["harmony"] if start <= step < start + steps)


@pytest.mark.parametrize("name", KEPT)
def test_all_that_is_written_stays(arrange, assert_valid, name):
    result, source = arrange(f"{name}.abc"), written(f"{name}.abc")
    has_chords = bool(source["chords of staff 0"])
    # MusicXML has no bare signature or clef, and other roles.
    apart = {"abc": (), "musicxml": ("keys", "clefs", "credits")}
    for suffix, skipped in apart.items():
        found = written(result[suffix])
        kept = [each for each in source if not each.startswith((*skipped, *["chords"] * (not has_chords)))]
        assert {each: found[each] for each in kept} == {each: source[each] for each in kept}
    assert_valid(result["musicxml"].read_bytes())
    assert result["changes"] == []


def test_music21_finds_a_songs_words_and_marks(arrange):
    score = music21.converter.parse(arrange("song.abc")["musicxml"], forceSource=True, storePickle=False)
    found, notes = score.recurse().getElementsByClass, list(score.recurse().getElementsByClass("Note"))
    assert (score.metadata.bestTitle, score.metadata.composer) == ("My Song", "Sample Composer")
    assert "2024 Sample Press" in str(score.metadata.copyright)
    assert " ".join(note.lyric for note in notes).startswith("Here are all my love ly words that I wrote")
    assert [each.value for each in found("Dynamic")] == ["p", "f"] and len(found("Slur")) == 1
    assert [each.name for note in notes for each in (*note.expressions, *note.articulations)] == [
        *("fermata", "staccato", "staccato")
    ]
    assert [each.sharps for each in found("KeySignature")] == [0, 4]
    assert [each.number for each in found("MetronomeMark")] == [90, 140]


@pytest.mark.parametrize(("name", "key", "fifths"), [("signature", "G major", 1), ("st_anne", "C major", 0)])
def test_a_written_signature_is_believed(arrange, name, key, fifths):
    result = arrange(f"{name}.abc")
    assert result["key"] == key
    assert re.findall(r"<fifths>(.*)</fifths>", result["musicxml"].read_text()) == [str(fifths)]


@pytest.mark.parametrize(("name", "closes"), [("key_change", ["C", "Db"]), ("song", ["C", "E"])])
def test_each_section_closes_in_its_own_key(arrange, name, closes):
    result = arrange(f"{name}.abc")
    assert [chord_at(result, step) for step in (63, 127)] == closes


def test_a_change_of_tempo_is_played(arrange):
    assert mido.MidiFile(arrange("tempo_change.abc")["mid"]).length == pytest.approx(18.9, abs=0.05)


def test_chords_follow_a_change_of_metre(arrange):
    starts = [start for _, start, _ in arrange("metre.abc")["harmony"]]
    assert all(start % 8 == 0 if start < 96 else (start - 96) % 12 in (0, 8) for start in starts)
    assert len([start for start in starts if start >= 96 and (start - 96) % 12 == 0]) >= 3


def test_after_a_short_bar_midis_downbeats_are_the_written_ones(arrange):
    file, tick, signatures = mido.MidiFile(arrange("short_bar.abc")["mid"]), 0, []
    for message in file.tracks[0]:
        tick += message.time
        signatures += [(tick / file.ticks_per_beat, message.numerator)] if message.type == "time_signature" else []
    assert signatures == [(0, 4), (4, 3), (7, 4)]


def test_a_long_pickup_is_bar_0(arrange):
    result = arrange("long_pickup.abc", "--chords", "G | D7 | G")
    assert 'G A B | "G"d3 B | "D7"c A F A | "G"G |]' in result["abc"].read_text()
    assert re.findall(r'<measure number="(\d)"', result["musicxml"].read_text()) == list("0123")


def test_notes_finer_than_the_grid_are_played(arrange):
    assert [round(8 * each, 2) for each in onsets(arrange("dotted.abc")["mid"])[:13]] == [
        *(0, 1.5, 2, 3.5, 4, 5.5, 6, 7.5, 8, 8.5, 9, 9.5, 10)
    ]


@pytest.mark.parametrize(("name", "seconds"), [("intro", 8), ("intro_chords", 4)])
def test_opening_rests_are_played_with_their_chords(arrange, name, seconds):
    file = arrange(f"{name}.abc")["mid"]
    assert onsets(file)[0] == pytest.approx(seconds)
    first = [each for each in mido.MidiFile(file) if each.type == "note_on"][:3]
    assert {each.note % 12 for each in first} <= {9, 0, 4} and first[0].time == 0


def test_a_sequencers_file_keeps_its_tracks(arrange):
    source, result = mido.MidiFile("daw.mid"), mido.MidiFile(arrange("daw.mid")["mid"])
    assert (result.ticks_per_beat, result.length) == (source.ticks_per_beat, source.length)
    assert result.tracks[: len(source.tracks)] == source.tracks and len(result.tracks) > len(source.tracks)


@pytest.mark.parametrize(
    ("name", "swung"), [("swing_16th", [False]), ("swing_change", [True, False]), ("swing_word", [True])]
)
def test_eighths_swing_where_that_is_marked(arrange, name, swung):
    result = arrange(f"{name}.musicxml")
    times = onsets(result["mid"])
    assert [times[8 * bar + 1] - times[8 * bar] > 0.3 for bar in range(len(swung))] == swung
    assert all("Swing" in result[suffix].read_text() for suffix in ("abc", "musicxml"))


def test_an_inversion_and_a_german_chord(arrange):
    assert chord_at(arrange("inversion.musicxml"), 16) == "G/B"
    assert chord_at(arrange("h_chord.abc"), 16) == "B7"


def test_a_chart_as_long_as_the_printed_score_follows_its_repeats(arrange):
    a, b = "D G Em A D G A D".split(), "Bm D Em A Bm F#m G D".split()  # noqa: SIM905
    assert arrange("aabb.abc", "--chords", " | ".join(a + b))["chords"] == a + a + b + b


@pytest.mark.parametrize("name", KEPT)
def test_a_printed_chart_gives_the_same_harmony(command, arrange, name):
    chart = "\n".join(line for line in command("arrange", f"{name}.abc", "--seed", 0).splitlines() if "|" in line)
    assert arrange(f"{name}.abc", "--chords", chart)["harmony"] == arrange(f"{name}.abc")["harmony"]


def test_kept_bars_count_as_printed(command):
    source, result = rltuner.read("aabb.abc"), reworked(command, "aabb.abc", "--keep-bars", "9-16")
    later = [[note for note in each.notes if note.start_step >= 256] for each in (source, result)]
    assert later[0] == later[1] and result.notes != source.notes
    assert result.form == source.form and result.file.read_text().count(":|") == 2


def test_a_variation_keeps_the_title_and_the_other_voices(command):
    source, result = rltuner.read("sat.abc"), reworked(command, "sat.abc", "--vary", 0.2)
    assert (result.title, result.voices) == ("Duet", source.voices) and result.notes != source.notes
    assert set(result.voices) == {"alto", "tenor", "bass"}


@pytest.mark.parametrize(("name", "seconds"), [("walk", 16), ("jig", 24)])
def test_a_loop_lasts_exactly_its_bars(command, name, seconds):
    command("compose", "--primer", f"{name}.abc", "--vary", 0.3, "--loop", "--format", "wav", "--seed", 0)
    with wave.open("midi_out/melody-001.wav") as sound:
        assert sound.getnframes() == seconds * sound.getframerate()


@pytest.mark.parametrize("meter", ["2/4", "3/4", "12/8"])
@pytest.mark.parametrize(("name", "pickup"), [("walk", 4), ("jig", 2)])
def test_a_pickup_stays_one_in_another_metre(command, name, pickup, meter):
    bars = reworked(command, f"{name}.abc", "--vary", 0.1, "--meter", meter).source.bars
    assert (bars[0].length, bars[0].number, str(bars[1].meter)) == (pickup, 0, meter)


def test_new_notes_keep_the_rhythm_and_the_words(command):
    source, result = rltuner.read("porch.abc"), reworked(command, "porch.abc", "--keep-rhythm")
    assert [note[1:] for note in result.notes] == [note[1:] for note in source.notes] and result.notes != source.notes
    assert result.lyrics == source.lyrics and len(result.lyrics) == 32


def test_a_file_whose_tail_is_zeros_is_refused(command):
    assert "damaged" in command.refuses("arrange", "zeros.mid")


@pytest.mark.parametrize("name", ["Melita", "Sunlight", "IllBeAFriendToJesus"])
def test_a_nearly_empty_voice_is_no_melody(shared, name):
    with tarfile.open(shared / "corpora" / "freehymns.tar.gz") as archive:
        Path("hymn.abc").write_bytes(archive.extractfile(f"freehymns/{name}.abc").read())
    melody = rltuner.read("hymn.abc")
    assert sum(note.length_steps for note in melody.notes) > 0.7 * melody.length_steps and len(melody.notes) > 40
