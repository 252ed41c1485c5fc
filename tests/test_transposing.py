"""Scores in another key, and parts for transposing instruments."""

import dataclasses
import re
import shutil
import subprocess
from pathlib import Path

import mido
import music21
import pytest
from helpers import SCALE, meta, midi, track, write
from hypothesis import example, given, settings
from hypothesis import strategies as st
from made_scores import contents, made_score
from made_tunes import made_melody, melodies

import rltuner
from rltuner import Melody, RLTunerError, RLTunerWarning
from rltuner.api.melody import melody_of, tune_of
from rltuner.api.outputs import output_formats
from rltuner.formats.abc.reader import parse_abc
from rltuner.formats.abc.writer import abc_text, score_text
from rltuner.formats.musicxml.reader import parse_musicxml
from rltuner.formats.musicxml.writer import prepared, score_bytes
from rltuner.formats.transposing import transposed
from rltuner.music.key import Key
from rltuner.music.transposition import Interval, parse_transposition
from rltuner.notation.transposing import transposed_score
from rltuner.reading.stored import source_from, source_record

SONG = """X:1
T:Evening
M:4/4
L:1/4
K:G
|: "G"G "Eb/Bb"_B "F#m7b5"^c =c | "D7"!fermata!d4 :|
w: Now the day is done
K:Em
"B7"^d2 "Em"e2 |]
"""


def music_of(melody):
    """Its ABC from the key on, without directives and spaces."""
    lines = abc_text(melody).partition("\nK:")[2].splitlines()
    return " ".join(line for line in lines if not line.startswith("%")).replace(" ", "")


def read_back(melody, name):
    return rltuner.read(write(f"again.{name}", output_formats()[name].bytes_of(melody)))


def arranged(text=SONG, **asked):
    return rltuner.arrange(write("song.abc", text), seed=0, **asked)[0]


def pitches(notes):
    return [note.pitch for note in notes]


@pytest.mark.parametrize(
    ("key", "asked", "semitones", "result"),
    [
        ("G major", "Bb", 3, "Bb major"),
        ("G major", "d major", -5, "D major"),
        ("G major", "C#", -6, "C# major"),
        ("G major", "G#", 1, "Ab major"),
        ("E minor", "G#", 4, "G# minor"),
        ("E minor", "Gm", 3, "G minor"),
        ("D dorian", "A", -5, "A dorian"),
        ("A harmonic minor", "C minor", 3, "C harmonic minor"),
        ("F# major", "Gb", 0, "Gb major"),
        ("G major", "+1", 1, "Ab major"),
        ("E major", " \N{MINUS SIGN}2", -2, "D major"),
        ("Gb major", "12", 12, "Gb major"),
    ],
)
def test_a_key_is_reached_the_shorter_way_and_keeps_its_mode(key, asked, semitones, result):
    interval = parse_transposition(asked, Key.parse(key))
    assert (interval.semitones, str(interval.key(Key.parse(key)))) == (semitones, result)


@pytest.mark.parametrize(
    ("asked", "said"), [("G minor", "keeps its mode; give G alone"), ("up", "or semitones"), (40, "give -36 to 36")]
)
def test_what_is_no_transposition_is_refused(asked, said):
    with pytest.raises(RLTunerError, match=said):
        arranged(transpose=asked)


def test_notes_chords_and_later_keys_keep_their_spelling_and_all_else_stays(command):
    (melody,) = command.json("arrange", write("song.abc", SONG), "--transpose", "-2", "--seed", 0)["melodies"]
    assert (melody["key"], melody["chords"][:2]) == ("F major", ["F", "C7"])
    assert music_of(rltuner.read(next(Path("midi_out").glob("*.abc")))) == (
        'F|:"F"F"Db/Ab"_A"Em7b5"=B_B|"C7"!fermata!c4:|w:NowthedayisdoneK:Dmin"A7"^c2"Dm"d2|]'
    )
    assert pitches(rltuner.read(melody["file"]).notes)[:5] == [65, 68, 71, 70, 72]


def test_a_later_key_gets_no_more_than_six_sharps():
    text = "X:1\nM:4/4\nL:1/4\nK:C\nCEGc|CEGc|C4|\nK:B\nBdfB|]\n"
    assert re.findall(r"K:(\S+)", abc_text(arranged(text, transpose="E"))) == ["E", "Eb"]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(-11, 11))
@example(49577, 1)  # a tie into a key that is respelled
def test_any_score_sounds_so_much_higher_in_either_format_and_has_all_else(seed, semitones):
    def sounding(each):
        return [sorted(head.pitch for head in note.heads) for staff in each.staves for note in staff.notes()]

    def unpitched(each):
        return {name: what for name, what in contents(each).items() if not re.search("notes|chords|key|sign", name)}

    moved = transposed_score(score := made_score(seed), Interval.under(0, semitones))
    assert sounding(moved) == [[pitch + semitones for pitch in chord] for chord in sounding(score)]
    assert unpitched(moved) == unpitched(score)
    for again in (parse_abc(score_text(moved)), parse_musicxml(score_bytes(prepared(moved)))):
        assert contents(again) == contents(moved)


@pytest.mark.parametrize("name", ["mid", "abc", "musicxml"])
def test_a_transposed_file_is_stored_and_opened_in_its_new_key(name):
    melody = read_back(made_melody(3, voices=("bass",), chords=True, key="E minor"), name)
    moved = transposed(tune_of(melody), parse_transposition("G", melody.key))
    stored = dataclasses.replace(moved, source=moved.source and source_from(source_record(moved.source)))
    for again in (read_back(melody_of(each), name) for each in (moved, stored)):
        assert str(again.key) == "G minor" and again.harmony == moved.harmony != melody.harmony
        assert pitches(again.voices["bass"]) == [pitch + 3 for pitch in pitches(melody.voices["bass"])]


def test_a_midi_file_keeps_its_timing_and_its_drums():
    played = [(pitch, start + 0.1, length - 0.3) for pitch, start, length in SCALE]
    lead, drums = track(played, [(0, meta(0x59, b"\0\0"))]), track([(36, 4 * beat, 1) for beat in range(8)], channel=9)
    file = write("band.mid", midi(lead, drums))
    before, after = (mido.MidiFile(each) for each in (file, rltuner.arrange(file, transpose="Eb")[0].save("eb.mid")))

    def struck(own):
        return [(each.note, each.time) for each in own if each.type in ("note_on", "note_off")]

    assert struck(after.tracks[0]) == [(note + 3, time) for note, time in struck(before.tracks[0])]
    assert struck(after.tracks[1]) == struck(before.tracks[1])
    assert [each.key for each in after.tracks[0] if each.type == "key_signature"] == ["Eb"]


@pytest.mark.parametrize(
    ("program", "lowest", "name", "fifths", "clef", "written"),
    [
        (71, 60, "Clarinet in B♭", 2, "G", "D4"),
        (65, 60, "Alto Sax in E♭", 3, "G", "A4"),
        (66, 48, "Tenor Sax in B♭", 2, "G", "D4"),
        (60, 60, "French Horn in F", 1, "G", "G4"),
        (24, 48, None, 0, "G", "C4"),
        (43, 36, None, 0, "F", "C3"),
        (72, 84, None, 0, "G", "C5"),
    ],
)
def test_a_transposing_instrument_gets_its_written_part(program, lowest, name, fifths, clef, written):
    melody = Melody([(pitch - 60 + lowest, *time) for pitch, *time in SCALE], instrument=program)
    (part,) = music21.converter.parse(melody.save("part.musicxml")).parts
    assert part.flatten().notes[0].nameWithOctave == written and name in (None, part.partName)
    assert (part.flatten()["KeySignature"][0].sharps, part.flatten()["Clef"][0].sign) == (fifths, clef)
    assert [note.pitch.midi for note in part.toSoundingPitch().flatten().notes] == pitches(melody.notes)
    assert pitches(rltuner.read(melody.save("part.mid")).notes) == pitches(melody.notes)
    melody.concert_pitch = True
    concert = music21.converter.parse(melody.save("concert.musicxml"))
    assert [note.pitch.midi for note in concert.flatten().notes] == pitches(melody.notes)


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs the abc2midi program")
def test_abc2midi_plays_a_written_part_and_its_chords_as_they_sound():
    def played(concert_pitch):
        melody = Melody(SCALE, harmony=[("C", 0, 16), ("G7", 16, 16)], instrument=71, concert_pitch=concert_pitch)
        subprocess.run(["abc2midi", write("a.abc", abc_text(melody)), "-o", "a.mid"], capture_output=True, check=True)
        return [[each.note for each in own if each.type == "note_on"] for own in mido.MidiFile("a.mid").tracks]

    written, concert = played(None), played(True)
    assert written[1] == concert[1] == [pitch for pitch, _, _ in SCALE]
    assert {pitch % 12 for pitch in written[2]} == {pitch % 12 for pitch in concert[2]}


@pytest.mark.parametrize("name", ["abc", "musicxml"])
@settings(max_examples=20)
@given(melody=melodies(), program=st.sampled_from([71, 65, 60, 24, 72]))
def test_a_written_part_is_read_back_as_it_sounds(name, melody, program):
    melody.instrument = program
    again = read_back(melody, name)
    assert (again.notes, again.voices, again.key.tonic) == (melody.notes, melody.voices, melody.key.tonic)
    assert [(span.chord.pitch_classes, span[1:]) for span in again.harmony] == [
        (span.chord.pitch_classes, span[1:]) for span in melody.harmony
    ]


def test_a_users_staff_is_rewritten_only_for_a_player_that_is_named():
    part = read_back(arranged(instrument="clarinet"), "abc")
    assert music_of(part).startswith('AV:1name="ClarinetinB♭"transpose=-2|:"A"A"F/C"=c"G#m7b5"^d=d|')
    assert part.notes == arranged().notes and part.harmony == arranged().harmony
    concert = rltuner.arrange(part, concert_pitch=True)[0]
    assert music_of(concert).endswith(music_of(arranged())[1:]) and "transpose" not in abc_text(concert)
    sounds_otherwise = dataclasses.replace(arranged(), instrument=71)
    assert music_of(sounds_otherwise) == music_of(arranged())


def test_a_duet_has_two_written_parts_unless_it_is_at_concert_pitch(command):
    flags = ("compose", "--instrument", "clarinet", "--key", "Bb", "--bars", 4, "--voices", "alto", "--format", "abc")
    written, concert = (
        Path(command.json(*flags, *more, "--seed", 0)["melodies"][0]["file"]) for more in ((), ("--concert-pitch",))
    )
    assert "K:Cmaj" in written.read_text("utf-8") and written.read_text("utf-8").count("transpose=-2") == 2
    assert "K:Bbmaj" in concert.read_text("utf-8") and "transpose" not in concert.read_text("utf-8")
    assert rltuner.read(written).voices == rltuner.read(concert).voices != {}


def test_a_lone_melody_moves_into_its_instruments_range_and_one_in_a_score_does_not():
    low = arranged(instrument="trombone")
    assert pitches(low.notes) == [pitch - 12 for pitch in pitches(arranged().notes)] and "clef=bass" in abc_text(low)
    assert "the melody was moved 1 octave down, into the range of the trombone" in low.changes
    with pytest.warns(RLTunerWarning, match="lie outside that; --transpose"):
        assert rltuner.arrange(arranged(voices="bass"), instrument="trombone")[0].notes == arranged().notes


def test_a_guitars_new_melody_stays_below_the_twelfth_fret():
    reels = rltuner.compose(style="reel", instrument="guitar", count=4, seed=0)
    assert max(note.pitch for melody in reels for note in melody.notes) <= 76


THEME = 'X:1\nM:4/4\nL:1/4\nK:F\n"F"F A c A | "Bb"B d "C7"c E | "Dm"D F "C7"G E | "F"F4 |]\n'


@pytest.mark.parametrize(
    ("key", "pitches", "chords"),
    [
        ("F minor", [65, 68, 72, 68, 70, 73, 72, 64, 61, 65, 67, 64, 65], "Fm Bbm C7 Db C7 Fm"),
        ("D minor", [62, 65, 69, 65, 67, 70, 69, 61, 58, 62, 64, 61, 62], "Dm Gm A7 Bb A7 Dm"),
        ("F dorian", [65, 68, 72, 68, 70, 74, 72, 63, 62, 65, 67, 63, 65], "Fm Bb Cm7 Ddim Cm7 Fm"),
        ("G", [67, 71, 74, 71, 72, 76, 74, 66, 64, 67, 69, 66, 67], "G C D7 Em D7 G"),
    ],
)
def test_a_primer_with_another_key_gives_its_theme_in_that_mode(key, pitches, chords):
    (theme,) = rltuner.compose(primer=write("theme.abc", THEME), key=key, vary=0, seed=0)
    back = rltuner.read(theme.save("moved.abc"))
    assert [note.pitch for note in back.notes] == pitches and " ".join(each[0] for each in back.harmony) == chords
    assert back.key == theme.key == rltuner.Melody([], key=key).key and "moved from F major" in theme.changes[-1]


def test_a_key_that_a_primer_can_be_heard_in_moves_no_note():
    (longer,) = rltuner.compose(primer=write("theme.abc", THEME), key="D minor", seed=0)
    assert longer.notes[:13] == rltuner.read("theme.abc").notes and str(longer.key) == "D minor"
