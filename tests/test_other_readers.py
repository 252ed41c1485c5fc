"""What we write, read by music21, abc2midi and symusic."""

import shutil
import subprocess

import mido
import music21
import pytest
import symusic
from helpers import SCALE
from hypothesis import Phase, given, settings
from made_tunes import as_written, melodies

from rltuner import Melody
from rltuner.api.outputs import output_formats
from rltuner.music.chords import parse_chord

needs_abc2midi = pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs the abc2midi program")
CHORDS = "C Cm Cdim C+ Csus4 Csus2 C6 Cm6 Bm7♭5 C△7 Cº7 AmMaj7 C(add9) Dm11 G7#9 A7+5 C6/9 G9sus4 G7alt C7sus4 C9 Cmaj9"
CHORDS += " C5 B♭7b9 F#m7/A E♭maj7#11 Cø7 Db/Ab"


def lines(melody):
    return [melody.notes, *(melody.voices[name] for name in ("alto", "bass") if name in melody.voices)]


def music21_score(melody, name):
    return music21.converter.parseData(output_formats()[name].bytes_of(melody).decode(), format=name)


def music21_notes(part):
    """In twelfths of a quarter, with repeats played and ties joined."""
    notes, is_tied = [], False
    played = part.expandRepeats() if part.recurse().getElementsByClass("Repeat") else part
    for note in played.flatten().getElementsByClass("Note"):
        start, length = round(note.offset * 12), round(note.quarterLength * 12)
        if is_tied:
            assert note.pitch.midi == notes[-1][0]
            notes[-1] = (*notes[-1][:2], notes[-1][2] + length)
        else:
            notes.append((note.pitch.midi, start, length))
        is_tied = note.tie is not None and note.tie.type != "stop"
    return notes


def abc2midi(melody):
    with open("tune.abc", "wb") as file:
        file.write(output_formats()["abc"].bytes_of(melody))
    said = subprocess.run(["abc2midi", "tune.abc", "-o", "tune.mid"], capture_output=True, text=True, check=True).stdout
    # Its own strumming may overrun a last bar that stops in mid-beat.
    assert not [line for line in said.splitlines() if "Error" in line and "Sustained notes" not in line]
    tracks = []
    for track in mido.MidiFile("tune.mid").tracks:
        now, notes, sounding = 0, [], {}
        for message in track:
            now += message.time
            if message.type == "note_on":
                sounding[message.note] = round(now / 40)
            elif message.type == "note_off" and (start := sounding.pop(message.note, None)) is not None:
                notes.append((message.note, start, round(now / 40) - start))
        tracks += [notes] if notes else []
    return tracks


@pytest.mark.parametrize("name", ["musicxml", "abc"])
@settings(max_examples=8, phases=[Phase.generate])  # too slow to shrink
@given(melody=melodies())
def test_music21_plays_every_staff(name, melody):
    parts = music21_score(melody, name).parts
    assert [music21_notes(part) for part in parts] == [as_written(melody, notes) for notes in lines(melody)]


@needs_abc2midi
@settings(max_examples=60)
@given(melodies())
def test_abc2midi_plays_every_voice(melody):
    played = abc2midi(melody)
    assert all(as_written(melody, notes) in played for notes in lines(melody))


@settings(max_examples=30)
@given(melodies())
def test_symusic_reads_a_named_track_a_voice(melody):
    melody.swing = False
    score = symusic.Score.from_midi(output_formats()["mid"].bytes_of(melody))
    tracks = {
        each.name: [(note.pitch, note.time / 40, note.duration / 40) for note in each.notes] for each in score.tracks
    }
    for name, notes in {"melody": melody.notes, **melody.voices}.items():
        assert tracks[name.capitalize()] == as_written(melody, notes)


def over_chords(symbols):
    harmony = [(symbol, 8 * index, 8) for index, symbol in enumerate(symbols)]
    return Melody([(84, 16 * bar, 16) for bar in range(len(symbols) // 2)], harmony=harmony)


@pytest.mark.parametrize("name", ["musicxml", "abc"])
def test_music21_hears_each_chord_in_its_place(name):
    melody = over_chords(CHORDS.split())
    found = music21_score(melody, name).flatten().getElementsByClass("ChordSymbol")
    assert [(each.offset * 4, set(each.pitchClasses)) for each in found] == [
        (span.start_step, {span.chord.bass, *span.chord.pitch_classes}) for span in melody.harmony
    ]


@needs_abc2midi
def test_abc2midi_strums_each_chord_and_rests_for_no_chord():
    symbols = CHORDS.replace("G9sus4", "N.C.").split()  # abc2midi has no room for the ninth's name
    strummed = abc2midi(over_chords(symbols))[1]
    for index, symbol in enumerate(symbols):
        chord, start = parse_chord(symbol), 8 * index
        heard = {pitch % 12 for pitch, tick, _ in strummed if 3 * start <= tick < 3 * (start + 8)}
        assert heard == ({chord.bass, *chord.pitch_classes} if chord.intervals else set()), symbol


@pytest.mark.parametrize("name", ["musicxml", "abc"])
def test_music21_reads_the_title_key_and_tempo(name):
    score = music21_score(Melody(SCALE, "A melodic minor", "6/8", 150, title="Sí Beag"), name)
    flat = score.flatten()
    assert score.metadata.bestTitle == "Sí Beag"
    assert flat.getElementsByClass("KeySignature")[0].sharps == 0
    assert flat.getElementsByClass("MetronomeMark")[0].getQuarterBPM() == 150


@needs_abc2midi
@pytest.mark.parametrize(("meter", "steps"), [("3/2", 24), ("5/16", 5), ("7/8", 14)])
def test_abc2midi_plays_chords_in_any_metre(meter, steps):
    melody = Melody([(84, steps * bar, steps) for bar in range(2)], meter=meter, chords=["C", "D"])
    assert {pitch % 12 for track in abc2midi(melody) for pitch, *_ in track} == {0, 4, 7, 2, 6, 9}
