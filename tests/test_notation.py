"""How scores are laid out. ABC shows it most briefly, and MusicXML shares the layout."""

import itertools
import re
from xml.etree import ElementTree

import mido
import pytest
from helpers import SCALE

import rltuner
from rltuner import Melody
from rltuner.formats.abc.writer import abc_text
from rltuner.formats.musicxml.writer import musicxml_bytes
from rltuner.music.key import parse_pitch


def melody(text, **given):
    """From words such as "C4:2" and "r:4", in sixteenths."""
    notes, step = [], 0
    for name, length in (word.split(":") for word in text.split()):
        notes += [] if name == "r" else [(parse_pitch(name), step, int(length))]
        step += int(length)
    return Melody(notes, length_steps=step, **given)


def written(tune):
    return abc_text(tune).partition("\nK:")[2].partition("\n")[2].strip()


def bars(names, steps=16):
    return " ".join(f"{name}4:{steps}" for name in names)


def sections(letters, steps, first=0):
    return [(letter, first + index * steps, steps) for index, letter in enumerate(letters)]


@pytest.mark.parametrize(
    ("meter", "notes", "expected"),
    [
        ("4/4", "C4:2 " * 8, "CCCC CCCC"),
        ("4/4", "C4:4 D4:8 E4:4", "C2 D4 E2"),
        ("4/4", "C4:6 D4:6 E4:4", "C3 D- D2 E2"),
        ("4/4", "C4:2 D4:4 E4:2 F4:3 G4:1 A4:2 B4:2", "C D2 E F>G AB"),
        ("4/4", "C4:2 r:14", "C z z2 z4"),
        ("3/4", "C4:6 D4:6", "C3 D- D2"),
        ("6/8", "C4:2 " * 6, "CCC CCC"),
        ("6/8", "C4:4 D4:4 E4:4", "C2 D- D E2"),
        ("7/8", "C4:2 " * 7, "CC CC CCC"),
        ("2/2", "C4:2 " * 4 + "D4:1 " * 8, "CCCC D/D/D/D/ D/D/D/D/"),
    ],
)
def test_values_and_beams_show_the_beat(meter, notes, expected):
    assert written(melody(notes, meter=meter)) == f"{expected} |]"


def test_triplets_of_eighths_and_of_quarters():
    tune = melody("C4:1 D4:2 E4:1 F4:3 G4:1 A4:3 B4:2 C5:3", triplets=[0, 4, 8, 12])
    assert written(tune) == "(3CDE (3:2:2F2 G (3A2 B2 c2 |]"
    notes = ElementTree.fromstring(musicxml_bytes(tune)).findall(".//note")[:3]
    assert [(note.findtext("duration"), note.findtext("beam")) for note in notes] == [
        ("4", "begin"),
        ("4", "continue"),
        ("4", "end"),
    ]


def test_a_section_that_comes_twice_is_written_once():
    tune = melody(bars("CDEF" * 2 + "GABG" + "GABC"), form=sections("AABB", 64))
    assert written(tune) == "P:A\n|: C8 | D8 | E8 | F8 :|\nP:B\n|: G8 | A8 | B8 |1 G8 :|2 C8 |]"


def test_a_repeat_takes_its_pickup_with_it_where_that_is_shorter():
    first, second = "G4:4 C4:16 D4:12 ", "A4:4 E4:16 F4:12 "
    for start in (0, 4):
        tune = melody(first * 2 + second * 2, pickup_steps=4, form=sections("AABB", 32, start))
        assert written(tune) == "P:A\n|: G2 | C8 | D6 :|\nP:B\n|: A2 | E8 | F6 :|"


@pytest.mark.parametrize("meter", ["4/4", "6/8"])
@pytest.mark.parametrize("suffix", ["abc", "musicxml"])
def test_a_repeat_reads_back_in_its_place_wherever_it_starts(meter, suffix, tmp_path):
    bar = {"4/4": 16, "6/8": 12}[meter]
    part = " ".join(f"{name}4:2" for name in ("CDEFGAB" * 3)[:bar])
    for pickup, start, opening in itertools.product((0, 4, 10), range(0, bar + 8, 2), ("r", "G4")):
        text = f"{opening}:{start} " * (start > 0) + f"{part} {part}"
        tune = melody(text, meter=meter, pickup_steps=pickup, form=sections("AA", 2 * bar, start))
        tune.save(path := tmp_path / f"{pickup}-{start}-{opening}.{suffix}")
        assert rltuner.read(path).notes == tune.notes, written(tune)


def test_a_different_pickup_goes_in_the_first_ending():
    tune = melody("G4:4 C4:16 D4:12 A4:4 C4:16 D4:12", pickup_steps=4, form=sections("AA", 32))
    assert written(tune) == "G2 |: C8 |1 D6 A2 :|2 D6 |]"


@pytest.mark.parametrize(
    "difference",
    [{"harmony": [("C", 0, 32), ("Am", 32, 32)]}, {"voices": {"bass": [(48, 0, 32), (45, 32, 32)]}}],
    ids=["chords", "bass"],
)
def test_playings_that_differ_from_the_start_are_written_out(difference):
    assert ":|" in written(melody(bars("CDCD"), form=sections("AA", 32)))
    assert ":|" not in written(melody(bars("CDCD"), form=sections("AA", 32), **difference))


@pytest.mark.parametrize(
    ("tune", "bars_a_line"),
    [
        (melody("G4:4 " + bars("C" * 12), pickup_steps=4), [5, 4, 4]),
        (melody(bars("CDEFGABC" + "CDEFGABD"), form=sections("AA", 128)), [4, 5]),
        (melody(bars("C" * 12), form=sections("AB", 96)), [4, 2, 4, 2]),
        (melody("C4:1 " * 64), [2, 2]),
    ],
)
def test_line_breaks(tune, bars_a_line):
    lines = [line for line in written(tune).splitlines() if "|" in line]
    assert [len(re.findall(r"[^:|\]\s][^|]*\|", line)) for line in lines] == bars_a_line
    assert musicxml_bytes(tune).count(b'new-system="yes"') == len(lines) - 1


@pytest.mark.parametrize(
    ("key", "notes", "chords", "expected"),
    [
        ("C major", "D4 D#4 E4", (), "D D# E"),
        ("C major", "A4 G#4 G4", (), "A Ab G"),
        ("C major", "G4 F#4 F4", (), "G F# F"),
        ("C major", "B4 D#4 F#4", "B7", "B D# F#"),
        ("C major", "F4 G#4 C5", "Fm", "F Ab C"),
        ("A minor", "A4 G#4 G4", (), "A G# G"),
        ("F# minor", "F#4 F4 F#4", (), "F# E# F#"),
        ("D mixolydian", "F4 F#4 C#5 C5", (), "F F# C# C"),
        ("Gb major", "Gb4 A4 Db5", (), "Gb A Db"),
    ],
)
def test_chromatic_notes_are_spelled_by_chord_and_direction(key, notes, chords, expected):
    tune = melody(notes.replace(" ", ":4 ") + ":4", key=key, chords=chords)
    pitches = ElementTree.fromstring(musicxml_bytes(tune)).iter("pitch")
    signs = {"-1": "b", "0": "", "1": "#"}
    assert " ".join(pitch.findtext("step") + signs[pitch.findtext("alter")] for pitch in pitches) == expected


def test_an_accidental_is_printed_once_a_bar_and_cancelled_in_the_next():
    notes = ElementTree.fromstring(musicxml_bytes(melody("F#4:8 F#4:8 F4:16 F4:16"))).iter("note")
    assert [note.findtext("accidental") for note in notes] == ["sharp", None, "natural", None]


def test_clefs_and_instruments():
    low = [(pitch - 24, start, length) for pitch, start, length in SCALE]
    assert written(Melody(low)).startswith("V:1 clef=bass\nC,,2")
    assert written(Melody(SCALE, instrument=73)).startswith("%%MIDI program 73\nC2")
    assert written(Melody(SCALE, instrument=41)).startswith("V:1 clef=alto")
    trio = ElementTree.fromstring(musicxml_bytes(Melody(SCALE, voices={"bass": low, "alto": [(59, 0, 32)]})))
    assert [name.text for name in trio.iter("part-name")] == ["Melody", "Alto", "Bass"]
    assert [sign.text for sign in trio.iter("sign")] == ["G", "G", "F"]


def test_chord_symbols_are_plain_and_in_their_places():
    tune = melody("C4:16", harmony=[("B♭Δ", 0, 8), ("Eø", 8, 8)])
    assert written(tune) == '"Bbmaj7"C4- "Em7b5"C4 |]'
    assert abc_text(tune).isascii()
    assert [each.findtext("offset") for each in ElementTree.fromstring(musicxml_bytes(tune)).iter("harmony")] == [
        None,
        "24",
    ]


def test_swing_is_marked_and_written_straight():
    tune = melody("C4:2 " * 8, swing=True)
    assert 'Q:"Swing" 1/4=120\n' in abc_text(tune) and written(tune) == "CCCC CCCC |]"
    assert b">Swing" in musicxml_bytes(tune)


def test_a_title_with_control_characters_stays_one_line_of_text():
    tune = Melody(SCALE, title="a\x00b\x1b\nK:D <c> \ud800\uffff")
    assert ElementTree.fromstring(musicxml_bytes(tune)).findtext(".//work-title") == "a?b? K:D <c> ??"
    assert "\nT:a?b? K:D <c> ??\nM:" in abc_text(tune)


@pytest.mark.parametrize(
    ("instrument", "lowest", "clef"),
    [(71, "F3", ""), (42, "C4", "bass"), (42, "C2", "bass"), (41, "C3", "alto"), (41, "C5", "alto"), (42, "A4", "")],
)
def test_an_instrument_has_its_players_clef(instrument, lowest, clef):
    notes = [(parse_pitch(lowest) + rise, 4 * index, 4) for index, rise in enumerate((0, 2, 4, 5))]
    assert "".join(re.findall(r"clef=(bass|alto)", written(Melody(notes, instrument=instrument)))) == clef


def test_a_blues_has_the_major_signature_and_comes_back_a_blues():
    blues = melody("F4:4 Ab4:4 Bb4:2 B4:2 C5:2 Eb5:2 F5:16", key="F blues")
    assert "\nK:Fmaj\n" in abc_text(blues) and re.findall("[_=^][A-Ga-g]", written(blues)) == ["_A", "=B", "_e"]
    assert mido.MidiFile(blues.save("blues.mid")).tracks[0][1].key == "F"
    for file in ("blues.mid", blues.save("blues.abc"), blues.save("blues.musicxml")):
        (again,) = rltuner.arrange(file, voices="bass", seed=0)
        assert again.key == blues.key and set(re.findall(r"(?m)^K:(.*)", abc_text(again))) == {"Fmaj"}
