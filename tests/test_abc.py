"""Reading ABC, by its standard and as people type it. Repeats are in test_repeats.py."""

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from notated import abc, letters, pitches, tune_in

import rltuner
from rltuner.formats.abc.text import plain_text
from rltuner.reading.reader import pieces


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("(1:2:2C/D/ E2|", "CD|E2|"),
        ("(3:2:2C2D|E2|", "C4/3D2/3|E2|"),
        ("(3:2:5C(3D/E/F/G|A2|", "C2/3D2/9E2/9F2/9G2/3|A2|"),
        ("C 3/2 D /2 | [ C E ] 2 | [ D 2 F 2 ] | z 2 | G 2", "C3/2D/|E2|F2|z2|G2"),
        ("[C\n\nE] [D\nF]|G2|", "EF|G2|"),
        ("[CE|G2|", "CE|G2|"),
        ('[!accent!C"^a face"E{ab}]D|', "ED|"),
        ("+CE+ +D/ F/+2|+ff++trill+G2|", "EF|G2|"),
        ('"^a \\"bad\\" face"C"_the “bad” face"D|', "CD|"),
        ("“^bad”C“Am”D|", "CD|"),
        ("C2|\nw:|bad face\nW:|faded\nD2|", "C2|D2|"),
        ("C2|\n\nD2|\n\nSee part A|B\nE2|", "C2|D2|"),
        ('\nC2|\n\n"Am"D\n\nE|', "C2|DE|"),
        ("C2|\n\nA bad egg", "C2|"),
        ("C2|\n%%begintext\nA faded bag|\n%%endtext\nD2|", "C2|D2|"),
        ("[CE]2-|[CE]2|D2|-D2|", "E4|D4|"),
        ("|:C_E-|1 E2-|E2:|2 EE|]", "C_E5|C_E2=E|"),
        ("C2y2|D`E\\\n|", "C2|DE|"),
    ],
)
def test_another_way_to_type_the_same_notes(typed, plain):
    assert tune_in(abc(typed)).notes == tune_in(abc(plain)).notes


@pytest.mark.parametrize(
    ("key", "heard"),
    [
        ("G=f", [60, 65, 67, 71]),
        ("Amix=c", [60, 66, 67, 71]),
        ("D dor ^g_b", [60, 65, 68, 70]),
        ("D exp _b", [60, 65, 67, 70]),
        ("G#", [61, 67, 68, 72]),
        ("Hp", [61, 66, 67, 71]),
        ("D m=c", [61, 66, 67, 71]),
        ("D clef=bass middle=d", [61, 66, 67, 71]),
        ("F bass", [60, 65, 67, 70]),
        ("C t=2 octave=-1", [50, 55, 57, 61]),
        ("C treble+8", [72, 77, 79, 83]),
        ("C sound=c_B", [58, 63, 65, 69]),
    ],
)
def test_keys_and_clefs(key, heard):
    assert pitches(tune_in(abc("CF|GB|", key=key))) == heard


@pytest.mark.parametrize(
    ("header", "body", "heard"),
    [
        ("", "[K:D]F[K:none]F|[K:F]B[K:clef=bass]B|[K:^c]cB|", [66, 65, 70, 70, 73, 70]),
        ("", "[K:C transpose=2]C[K:G]C|[K:C octave=1]C[K:C t=0]C|", [62, 62, 74, 72]),
        ("V:1 clef=treble-8\n", "V:1 treble-8\nc[K:C treble-8]c|[K:C treble]c2|", [60, 60, 72]),
        ("V:1 transpose=1\n", "V:1\tt=3\nC2|", [63]),
        ("%%MIDI transpose -2\n", "C2|\n%%MIDI rtranspose 5\nC2|[I:MIDI=transpose 0]C2|", [58, 63, 60]),
        ("", "^C/c/C|", [61, 73, 61]),
        ("I:propagate-accidentals octave\n", "^C/c/C|", [61, 72, 61]),
        ("%%propagate-accidentals not\n", "^C/c/C|", [61, 72, 60]),
    ],
)
def test_what_moves_a_pitch(header, body, heard):
    assert pitches(tune_in(abc(body, header))) == heard


def test_a_transposed_voice_sounds_in_another_key_with_other_chords():
    tune = tune_in(abc('"Am"AB|"E7/G#"cd|', "V:1 transpose=3\n", key="Amin"))
    assert (str(tune.key), [span.symbol for span in tune.harmony]) == ("C minor", ["Cm", "G7/B"])


@pytest.mark.parametrize(
    ("field", "tempo"),
    [
        ("80", 80),
        ("1/4 1/4=40", 80),
        ("3/8=60", 90),
        ('"Lively" 1/2 = 50 "not 1/4=1"', 100),
        ("C2=45", 90),
        ('"Slow"', 120),
        ("1/0=50", 50),
    ],
)
def test_tempos(field, tempo):
    assert tune_in(abc("C2|[Q:1/4=120]D2|", f"Q:{field}\n")).tempo_qpm == tempo


@pytest.mark.parametrize(
    ("field", "meter"), [("(2+3)/8", "5/8"), ("2/4+3/8", "7/8"), ("6/8 3/4", "6/8"), ("C|", "2/2")]
)
def test_metres(field, meter):
    assert str(tune_in(abc("C", f"M:{field}\n")).meter) == meter


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("%%MIDI program 73\n", "c2|"),
        ("", "%%MIDI program 73 % flute\nc2|"),
        ("V:1\n%%MIDI program 40\nV:2\n%%MIDI program 73\n", "V:1\nC2|\nV:2\nc2|"),
        ("%%MIDI program 1 40\n%%MIDI program 2 73\n", "V:1\nC2|\nV:2\nc2|"),
        ("", "%%MIDI voice instrument=74\nc2|"),
    ],
)
def test_the_melody_keeps_its_instrument(header, body):
    assert tune_in(abc(body, header)).instrument == 73


@pytest.mark.parametrize("drums", ["V:2 perc", "V:2\nK:none clef=perc", "V:2\n%%MIDI channel 10"])
def test_drums_are_not_the_melody(drums):
    assert letters(tune_in(abc(f"V:1\nCD|\n{drums}\ngg|"))) == "CD"


def test_what_comes_before_the_first_voice_is_its_own():
    assert letters(tune_in(abc("G2|\nV:top\nA2|\nV:low\nC2|D2|"))) == "GA"
    assert letters(tune_in(abc("G2|\nV:2\nC2|D2|\nV:1\nA2|"))) == "GA"


def test_a_voice_joins_in_where_the_staves_change():
    tune = tune_in(abc("V:P\nC2|D2|\n%%score S P\nV:S\ne2|\nV:P\nE2|"), part="S")
    assert (tune.notes, tune.length_steps) == ([(76, 0, 8)], 8)


def test_a_hymn_gives_its_alto_and_bass():
    voices = 'V:1\ncd|ec|\nV:2 name="Alto"\nGG|GE|\nV:3 name="Tenor"\nEB,|CG,|\nV:4 name="Bass" bass\nC,G,|C,2|'
    tune = tune_in(abc(voices))
    assert tune.voices["bass"] == [(48, 0, 4), (55, 4, 4), (48, 8, 8)]
    assert [note.pitch for note in tune.voices["alto"]] == [67, 67, 67, 64]


def test_triplets_mark_their_beats():
    assert tune_in(abc("C(3D/E/F/|(3GAB|c2|")).triplets == [4, 8, 12]


@pytest.mark.parametrize(
    ("body", "harmony"),
    [
        ('G|"C"c"G7/B"d|e2|"N.C."c2|', [("C", 8, 4), ("G7/B", 12, 12)]),
        ('"C""Am"C"^Dm7"D|"F(Dm)"E"G;Em"F|', [("C", 0, 8), ("F", 8, 4), ("G", 12, 4)]),
        ('"C"C>"G"D|"D/f+"z2|"g"E"Chorus"F|', [("C", 0, 6), ("G", 6, 2), ("D/f#", 8, 16)]),
        ('"C"C2"F"|D2"G7"|"C"E2|', [("C", 0, 8), ("F", 8, 4), ("G7", 12, 4), ("C", 16, 8)]),
        ('"Am"z2|z2|C"B♭Δ"D|', [("Am", 0, 4), ("B♭Δ", 4, 4)]),
        ('V:1\nc2|d2|\nV:2\n"C"C2|"^N.C."D2|', [("C", 0, 8)]),
    ],
)
def test_chord_symbols_keep_their_places(body, harmony):
    tune = tune_in(abc(body))
    assert (tune.harmony, tune.changes) == (harmony, [])


def test_what_is_passed_over_is_told():
    assert tune_in(abc('"C7xyz"C2|')).changes == ["1 chord symbol that could not be read kept as text"]
    assert tune_in(abc("C2|]\n\nAnother setting:\nD2|]")).changes[0].startswith("1 line of music after a blank line")


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        (r"\aa \"O &eacute; \u00e0 \vS \cc \ss \/o {\'e}\`{a} \351", "å Ö é à Š ç ß ø éà é"),
        (r"50\% R&B \&amp; a\\b % a remark", r"50% R&B &amp; a\b"),
        ("O\u2019Neill “the Great”", "O\u2019Neill “the Great”"),
        (r"\ud800 \q", "\ufffd \\q"),
    ],
)
def test_titles(typed, title):
    assert tune_in(abc("C2|", f"T:{typed}\n")).title == title


@given(st.text(st.sampled_from('\\%&;"#aeu0{}é'), max_size=12))
def test_escaped_text_reads_back(text):
    assert plain_text(text.replace("\\", "\\\\").replace("%", r"\%").replace("&", r"\&")) == text


@pytest.mark.parametrize("saved_as", ["iso-8859-2", "utf-8", "utf-16"])
def test_a_declared_charset_holds_unless_the_file_was_saved_again_as_unicode(saved_as):
    assert tune_in(("%%abc-charset iso-8859-2\n" + abc("C2|", "T:Łódź\n")).encode(saved_as)).title == "Łódź"


@pytest.mark.parametrize(
    ("book", "tunes"),
    [
        ("T:a\nK:C\nC|\n\nT:b\nK:C\nD|\n\nK:C\nE|", ["C", "D", "E"]),
        ("[M:4/4]\n[K:Cmaj]\nC 2 |\n\n[M:4/4]\n[K:Cmaj]\nD 2 |", ["C", "D"]),
        ("X:1\nK:C\nC|\n\nT:b\nK:C\nD|\nX:3\nK:C\nE|", ["C", "D", "E"]),
        ("X:1\n\nK:C\n\nC|\n\nM:3/4\n\nK:Am\n\nD|\n", ["CD"]),
        ("K:C\nV:1\nG|\n\nV:2\nK:C\nC|", ["G"]),
    ],
)
def test_a_book_is_cut_into_its_tunes(book, tunes):
    assert [letters(tune_in(book, number=n + 1)) for n in range(len(pieces(book.encode(), "")))] == tunes


def test_a_books_header_holds_for_each_tune():
    book = "L:1/2\n%%propagate-accidentals not\n\nX:1\nK:C\nC|\n\nX:2\nK:C\n^FF|"
    assert tune_in(book, number=2).notes == [(66, 0, 8), (65, 8, 8)]


def test_a_huge_tied_chord_is_one_note():
    assert tune_in(abc("[" + "C" * 5000 + "]" + "-" * 20_000 + "C|")).notes == [(60, 0, 8)]


def test_too_many_voices_are_refused():
    with pytest.raises(rltuner.RLTunerError, match="too many parts, over 1,000"):
        tune_in(abc("".join(f"[V:{number}]C" for number in range(1001))))


TOKENS = (
    '|: :| :: || | |1 [2 [ ] C ^d z Z2 2 / > - & (3 (1:9:1 "Am" !D.C.! !fine! S O !D.S.! [P:A] [P:B] [M:3/4] [M:none]'
)
LINES = ["\n\n", "\nV:2\n", "\nV:1 t=1\n", "\n%%score 1 2\n", "\nK:G\n", "C0"]


@given(st.lists(st.sampled_from(TOKENS.split() + LINES), max_size=25), st.sampled_from(["", "P:BAB\n"]))
def test_any_tokens_give_a_tune_or_a_clear_error(tokens, header):
    try:
        tune = tune_in(abc(" ".join(tokens), header))
    except rltuner.RLTunerError as error:
        assert str(error).startswith("no notes")
    else:
        assert tune.notes


def test_bytes_that_are_not_windows_1252_give_one_title_with_any_detector(monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda data: "koi8-r")
    assert tune_in(abc("C2|", "T:Pi#ce\n").encode().replace(b"#", b"\x8f")).title == "Pièce"


def test_words_after_a_lost_line_break_are_no_notes():
    tune = tune_in(abc("CD|E2| w:a face be-\nG2|\nw:gan"))
    assert (letters(tune), [text for text, _ in tune.lyrics]) == ("CDEG", ["a", "face", "be-", "gan"])


def test_a_line_of_prose_among_the_music_is_kept_as_text():
    melody = rltuner.read(write("tune.abc", abc("CD|E2|\nPlay this again, a good deal faster\nG2|")))
    assert letters(melody) == "CDEG" and "Play this again, a good deal faster" in melody.save("out.abc").read_text()


@pytest.mark.parametrize(
    ("body", "sung"),
    [
        ("z2|z2|zC|DE|z2|FG|\nw:||one|two three||four five", [12, 16, 20, 32, 36]),
        ("zC|\nw:one\nz2|z2|\nw:||\nz2|DE|\nw:|two three\nFG|$ w:four five", [4, 32, 36, 40, 44]),
    ],
)
def test_a_bar_line_in_the_words_counts_bars_of_rests(body, sung):
    tune = tune_in(abc(body))
    first = sung[0] - tune.notes[0].start_step
    assert [(text, step + first) for text, step in tune.lyrics] == list(zip("one two three four five".split(), sung))  # noqa: SIM905


def test_words_that_outrun_their_notes_are_kept_as_text():
    melody = rltuner.read(write("tune.abc", abc("CD|E2|\nw:one two three four _ fi-ve")))
    assert "W:four fi-ve" in melody.save("out.abc").read_text() and "too long for the notes" in melody.changes[0]


def test_a_triplet_that_a_converter_rounded_is_a_plain_one():
    assert "(3C D E |" in rltuner.read(write("tune.abc", abc("(3CDE65/64|F2|"))).save("out.abc").read_text()


def test_a_title_in_a_set_of_tunes_stays_one():
    melody = rltuner.read(write("set.abc", abc("CD|E2:|\nT:The Second\n|:FG|A2:|", "T:The First\n")))
    assert "E2 :|\nT:The Second\n|: F" in melody.save("out.abc").read_text()
    assert "The Second" in melody.save("out.musicxml").read_text()


def test_musicxml_says_that_it_bars_all_voices_alike():
    melody = rltuner.read(write("slip.abc", abc("V:1\ncd|e2|f2|\nV:2\nCDE|F2|G2|")))
    melody.save("out.abc")
    assert not any("bar lines" in change for change in melody.changes)
    melody.save("out.musicxml")
    assert "MusicXML cannot hold 1 voice with other bar lines" in melody.changes[-1]
