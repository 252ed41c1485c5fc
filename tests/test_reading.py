import csv
import io
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from helpers import SCALE, meta, midi, note_lists, track, walking_tunes, write
from hypothesis import given, settings
from hypothesis import strategies as st

import rltuner
from rltuner.reading.extraction import to_tune
from rltuner.reading.reader import pieces

LOW = [(pitch - 12, start, length) for pitch, start, length in SCALE]
ABC_HEAD = "X:1\nM:4/4\nL:1/4\nK:C\n"


def read(content, name="tune.mid", **options):
    return rltuner.read(write(name, content), **options)


def xml(
    *measures,
    head="<attributes><divisions>1</divisions><time><beats>2</beats><beat-type>4</beat-type></time></attributes>",
):
    body = "".join(f"<measure>{head * (index == 0)}{measure}</measure>" for index, measure in enumerate(measures))
    return (
        '<?xml version="1.0"?><score-partwise><part-list><score-part id="P"/></part-list><part '
        f'id="P">{body}</part></score-partwise>'
    )


def note(step, duration=2, extra=""):
    return f"<note>{extra}<pitch><step>{step}</step><octave>4</octave></pitch><duration>{duration}</duration></note>"


@pytest.mark.parametrize(
    "content",
    [
        midi(track(SCALE, [(0, meta(0x58, b"\4\2\30\10")), (0, meta(0x58, b"\2\2\30\10"))])),
        midi(track(SCALE), track(extra=[(0, meta(0x51, b"\x07\xa1\x20")), (0, meta(0x58, b"\4\2\30\10"))])),
        midi(track(SCALE, step_ticks=32767 / 4), quarter_ticks=32767),
        midi(track(SCALE, velocity=lambda start: 200)),
        midi(track(SCALE, ending=b"\0\xff\0\0")),
        midi(track(SCALE, ending=b"\xff\0\0")),
        b"\0" * 128 + midi(track(SCALE)),
        midi(track([(pitch, start + 32, 3.6) for pitch, start, _ in SCALE]), track(SCALE, channel=9)),
    ],
    ids=["two metres", "late tempo", "high ppq", "velocity 200", "FF 00 00", "bare FF 00 00", "MacBinary", "combined"],
)
def test_odd_midi_files_load(content):
    assert read(content).notes == SCALE


@given(note_lists(), st.sampled_from([96, 220, 480, 960]), st.randoms(use_true_random=False))
def test_uneven_playing_gives_the_same_notes(notes, quarter_ticks, random):
    played = [(pitch, max(0, start + random.uniform(-0.1, 0.1)), length - 0.21) for pitch, start, length in notes]
    found = read(midi(track(played, step_ticks=quarter_ticks / 4), quarter_ticks=quarter_ticks)).notes
    assert [note[:2] for note in found] == [note[:2] for note in notes]


def test_the_melody_is_the_named_part_then_the_sung_one_then_the_highest():
    named, sung = [(0, meta(3, b"Melody"))], [(start, meta(5, b"la")) for _, start, _ in LOW]
    descant = [(84, 0, 16), (86, 16, 16)]
    for low_track, notes, reason in [
        (track(LOW, named), LOW, "named"),
        (track(LOW, sung), LOW, "lyrics"),
        (track(LOW), descant, "highest"),
    ]:
        melody = read(midi(track(descant), low_track))
        assert melody.notes == notes and reason in melody.part


def test_each_track_of_a_format_2_file_is_a_tune_of_its_own():
    waltz = track(SCALE[:1], [(0, meta(0x58, bytes([3, 2, 24, 8]))), (0, meta(0x51, (750_000).to_bytes(3)))])
    data = bytearray(midi(track(SCALE), track(), waltz))
    data[9] = 2
    first, second = (rltuner.read(write("two.mid", bytes(data)), tune=number) for number in (1, 2))
    assert (first.notes, str(first.meter), first.tempo_qpm) == (SCALE, "4/4", 120)
    assert (len(second.notes), str(second.meter), second.tempo_qpm) == (1, "3/4", 80)


def test_another_part_can_be_picked():
    content = midi(track(SCALE), track(LOW, [(0, meta(3, b"Cello"))]))
    assert read(content, part="cello").notes == read(content, part=2).notes == LOW
    with pytest.raises(rltuner.RLTunerError, match="2: Cello"):
        read(content, part="oboe")


def test_what_the_grid_changes_is_reported():
    melody = read(midi(track([(62, 0, 0.3), (60, 0.3, 3.7), *((64, 4 + k * 4 / 3, 4 / 3) for k in range(3))])))
    assert melody.notes == [(60, 0, 4), (64, 4, 1), (64, 5, 2), (64, 7, 1)]
    assert [change[:17] for change in melody.changes] == ["1 note too quick ", "1 note off the si"]
    assert melody.triplets == [4]


@pytest.mark.parametrize(("tonic", "key"), [(69, "A dorian"), (64, "E minor")])
def test_a_minor_signature_may_stand_for_dorian(tonic, key):
    phrase = [0, 3, 7, 3, 0, -2, 2, 5, 7, 10, 7, 5, 3, 2, 0, 0] * 2
    notes = [(tonic + degree, 4 * index, 4) for index, degree in enumerate(phrase)]
    assert str(read(midi(track(notes, [(0, meta(0x59, b"\1\1"))]))).key) == key


def test_the_tonic_of_irish_tunes_is_mostly_found(shared):
    with tarfile.open(shared / "corpora" / "cre.tar.gz") as archive:
        files = {Path(member.name).stem: archive.extractfile(member).read() for member in archive if member.isfile()}
    roots = list(csv.reader(files["roots"].decode().splitlines()))[1:]
    held_out = [(files[name], int(root)) for name, root in roots if name in files and zlib.crc32(name.encode()) % 2]
    assert sum(read(data).key.tonic == root for data, root in held_out) > 0.9 * len(held_out) > 500


def test_accents_show_a_pickup_at_tick_zero_and_the_notes_stay_put():
    notes = walking_tunes(1)[0]
    melody = read(midi(track(notes, velocity=lambda start: 105 if start % 16 == 4 else 80)))
    assert (melody.pickup_steps, melody.notes) == (4, notes)


def test_long_notes_show_a_pickup_where_there_are_no_accents():
    notes = [
        (67, 0, 2),
        *(
            (60 + place // 4, 2 + 16 * bar + place, length)
            for bar in range(8)
            for place, length in [(0, 8), (8, 6), (14, 2)]
        ),
    ]
    assert read(midi(track(notes))).pickup_steps == 2


@pytest.mark.parametrize(
    ("notes", "key"),
    [
        ("G2B2d2B2|c2A2^F2A2|G2B2d2g2|d2^F2G4|", "G major"),
        ("A2c2e2c2|f2e2d2B2|c2A2e2E2|B2^G2A4|", "A minor"),
        ("D2F2A2d2|c2B2A2G2|F2D2A2B2|c2E2D4|", "D dorian"),
    ],
)
def test_the_key_is_found_from_the_notes(notes, key):
    played = read(f"X:1\nM:4/4\nL:1/8\nK:none\n{notes}", "tune.abc").notes
    assert str(read(midi(track(played))).key) == key


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ("C>D E<F|", [(60, 0, 6), (62, 6, 2), (64, 8, 2), (65, 10, 6)]),
        ("^F4-|F2 F2|", [(66, 0, 24), (65, 24, 8)]),
        ("|:C4|1 D4:|2 E4|]", [(60, 0, 16), (62, 16, 16), (60, 32, 16), (64, 48, 16)]),
        ("C4::D4:|", [(60, 0, 16), (60, 16, 16), (62, 32, 16), (62, 48, 16)]),
        ("G|c4|", [(67, 12, 4), (72, 16, 16)]),
        ('!trill!"Am"~[CEG]2 {ga}(c\' C,)| % D E', [(67, 0, 8), (84, 8, 4), (48, 12, 4)]),
        ("(3C3/2D3/2E3/2 [K:D]F|", [(60, 0, 4), (62, 4, 4), (64, 8, 4), (66, 12, 4)]),
        ("C4|Z2|D4|\n\nA closing remark, in prose", [(60, 0, 16), (62, 48, 16)]),
        ("V:1\nC4|\nV:2\nc2 d2|", [(72, 0, 8), (74, 8, 8)]),
    ],
)
def test_abc(body, notes):
    assert read(ABC_HEAD + body, "tune.abc").notes == notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_formats_as_editors_save_them(encoding):
    book = f"{ABC_HEAD}T:Mélodie\nC4|\n\nX:2\nK:Ador\nA8|\n".replace("\n", "\r\n").encode(encoding)
    assert (read(book, "book.ABC").title, read(book, "book.ABC").notes) == ("Mélodie", [(60, 0, 16)])
    assert str(read(book, "book.abc", tune=2).key) == "A dorian"
    assert read(("\n" + xml(note("C"))).encode(encoding), "tune.xml").notes == [(60, 0, 8)]


def test_musicxml_pickups_ties_chords_grace_notes_and_repeats():
    opens, closes = (f'<barline><repeat direction="{way}"/></barline>' for way in ("forward", "backward"))
    content = xml(
        note("G", 1),
        opens + note("B", 0, "<grace/>") + note("C") + note("E", 2, '<chord/><tie type="start"/>'),
        note("E") + closes,
    )
    melody = read(content, "tune.musicxml")
    assert melody.notes == [(67, 4, 4), (64, 8, 16), (64, 24, 16)]
    assert "1 note written as grace notes dropped" in melody.changes


def test_input_past_a_limit_is_refused():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("score.xml", b" " * 51_000_000)
    cases = {
        "too long": midi(track([(60, 2_000_000, 1)])),
        "too long, over 10,000 bars": ABC_HEAD + "C4|Z9999|Z9999|C4|",
        "too large unpacked": packed.getvalue(),
        "too large for MIDI": midi(track(SCALE)) + bytes(8_000_000),
        "entities": '<!DOCTYPE x [<!ENTITY a "b">]><score-partwise>&a;</score-partwise>',
    }
    for cause, content in cases.items():
        with pytest.raises(rltuner.RLTunerError, match=cause):
            read(content)


def melody_or_refusal(data):
    try:
        tune = to_tune(pieces(data, "any")[0]())
    except rltuner.RLTunerError as error:
        assert "; " in str(error) and "\n" not in str(error)
    else:
        assert tune.notes and all(note.start_step >= 0 for note in tune.notes)


SOUND = [
    midi(
        track(SCALE, [(0, meta(0x58, b"\3\2\30\10")), (0, meta(0x59, b"\1\0")), (0, meta(0x51, b"\x07\xa1\x20"))]),
        track(LOW),
    ),
    (ABC_HEAD + "|:C>D (3EFG|1 [CE]2-C2:|2 z4|]").encode(),
    xml(note("C"), note("D", 1) + "<backup><duration>1</duration></backup>" + note("F")).encode(),
]


@settings(max_examples=1500)
@given(
    st.sampled_from(SOUND),
    st.lists(st.tuples(st.integers(0, 500), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
def test_any_damage_gives_a_melody_or_a_clear_error(data, edits):
    for place, cut, inserted in edits:
        data = data[: place % (len(data) + 1)] + inserted + data[place % (len(data) + 1) + cut :]
    melody_or_refusal(data)


@settings(max_examples=600)
@given(st.binary(max_size=60), st.text("ABcd|:[]()123/<>-&zZ^_=,'{}\"!KMLV \n", max_size=50))
def test_any_bytes_give_a_melody_or_a_clear_error(data, text):
    for content in (data, b"PK\3\4" + data, midi(track(ending=data)), (ABC_HEAD + text).encode()):
        melody_or_refusal(content)


@given(st.sampled_from(["0", "-1", "nan", "inf", "1e308", "1e-308", "x", "", "99999999999"]), st.integers(1, 7))
def test_any_number_in_musicxml_gives_a_melody_or_a_clear_error(number, which):
    parts = xml(note("C", 1) + note("D", 1)).replace(">2<", ">1<").replace(">4<", ">1<").split(">1<")
    melody_or_refusal((">1<".join(parts[:which]) + f">{number}<" + ">1<".join(parts[which:])).encode())
