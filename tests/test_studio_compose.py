"""Sheets and their pieces, asked for as the page asks."""

import json
import re
import shutil

import pytest
from helpers import write
from studio_helpers import JIG, assert_command_makes, melody

import rltuner
from rltuner.api.melody import tune_of
from rltuner.shell import quoted
from rltuner.studio.choices import choices
from rltuner.studio.folder import HOME
from rltuner.studio.pieces import melody_from, melody_record, open_piece
from rltuner.studio.wording import LABELS

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


WORDS = "The kettle sings, the sky is grey\nThe boats are out across the bay"
JARGON = re.compile(r"--|\b(primer|prior|seed|policy)\b|rltuner-studio|\w_\w")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"key": "F# dorian", "meter": "6/8", "chords": "F#m E | B", "tempo": "96.5", "temperature": "0.9"},
        {"model": "song", "end_on_tonic": "false", "instrument": "Acoustic Guitar (nylon)", "range": " "},
        {"style": "waltz", "form": "AB", "bars": 8, "title": "-it's $HOME", "swing": "true", "voices": "bass,alto"},
        {"lyrics": f"{WORDS}\n\n{WORDS}", "bars": "", "accompaniment": "piano", "mode": "minor"},
        {"style": "jig,polka", "key": "D, G"},
    ],
)
def test_a_pieces_command_makes_it_again(api, command, fields):
    assert_command_makes(api.sheet(**{"count": 2, "bars": 4} | fields)["pieces"][1], command)


def test_a_command_is_quoted_for_windows():
    words = ["rltuner", "--chords", "Am|F", "C^7", "two words", "plain"]
    assert quoted(*words, is_windows=True) == 'rltuner --chords "Am|F" "C^7" "two words" plain'


@pytest.mark.parametrize(
    ("name", "value", "mend"),
    [
        ("key", "H major", "E minor"),
        ("meter", "4/5", "3/4"),
        ("bars", "many", "such as 16"),
        ("chords", "C Hm", "Am F C G7"),
        ("tempo", "fast", "such as 96"),
        ("instrument", "kazoo", ""),
        ("range", "C4", "C4-G5"),
        ("scale", "sad", "major"),
        ("temperature", "-1", "at least 0"),
        ("style", "tango", "waltz"),
        ("form", "A?B", "AABB"),
        ("lengths", "x", "quarter"),
        ("voices", "baritone", "bass"),
        ("max_leap", "big", "such as 5"),
    ],
)
def test_an_error_names_its_field_and_the_mend_and_keeps_the_commands_line_as_detail(api, command, name, value, mend):
    refusal = api.refuses("POST", "sheets", {"key": "G major", "meter": "3/4", "tempo": 90, name: value})
    assert refusal["field"] == name and mend in refusal["error"] and not JARGON.search(refusal["error"])
    assert command.refuses("compose", f"--{name.replace('_', '-')}={value}") == f"error: {refusal['detail']}"


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"temperature": 3}, "temperature"),
        ({"swing": "true", "meter": "6/8"}, "swing"),
        ({"lengths": "whole", "pickup": "true"}, "pickup"),
        ({"range": "C1-C2", "instrument": "Flute"}, "range"),
        ({"lyrics": WORDS, "hymn_meter": "CM"}, "hymn_meter"),
        ({"chords": "C G Am"}, "bars"),
    ],
)
def test_a_message_calls_a_field_what_the_page_does(api, fields, field):
    answer = api.send("POST", "sheets", {"count": 1, "bars": 2} | fields).json
    (line,) = answer.get("warnings") or [answer["error"]]
    assert f"“{LABELS[field]}”" in line and not JARGON.search(line)


def test_the_first_piece_comes_before_the_others_are_arranged(api):
    sheet = api("POST", "sheets", {"bars": 2, "voices": "bass", "seed": 1})
    assert (len(sheet["pieces"]), sheet["is_unfinished"], sheet["warnings"]) == (1, True, [])
    for count in (2, 3, 4, 4):
        sheet = api("POST", f"sheets/{sheet['id']}/next")
        assert (len(sheet["pieces"]), sheet["is_unfinished"]) == (count, count < 4)
    assert api("POST", f"sheets/{sheet['id']}/next?last={sheet['pieces'][1]['id']}")["pieces"] == sheet["pieces"][2:]


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"mode": "dorian"}, "A dorian"),
        ({"mode": "minor", "style": "hymn"}, "C minor"),
        ({"mode": "dorian", "chords": "Dm G"}, "D dorian"),
        ({"mode": "major", "chords": "Am F C G"}, "C major"),
        ({"mode": "minor", "chords": "i VI"}, "E minor"),
    ],
)
def test_a_scale_holds_where_no_key_is_chosen(api, fields, key):
    assert str(melody(api.piece(bars=4, **fields)).key) == key


def test_swing_can_be_turned_off(api):
    assert [melody(api.piece(style="standard", bars=4, swing=each)).swing for each in ("", "false")] == [True, False]


def test_a_tempo_counts_the_beats_that_the_score_does(api):
    jig = api("GET", f"pieces/{api.piece(style='jig', bars=4, tempo=100)['id']}")
    assert (jig["tempo"], jig["beat_steps"]) == (150, 6) and re.search(
        r"=\s*100", re.sub("<[^>]*>", "", jig["lines"][0])
    )
    sheet = [melody(each) for each in api.sheet(tempo=100, count=12, seed=2)["pieces"]]
    assert {(str(each.meter) == "6/8", each.tempo_qpm) for each in sheet} == {(True, 150), (False, 100)}


def test_every_piece_has_a_title_of_its_own_which_its_files_have_too(api):
    pieces = api.sheet(bars=1, count=2)["pieces"] + api.sheet(bars=1, count=2, title="Étude")["pieces"]
    pieces.append(api("PATCH", f"pieces/{api.piece()['id']}", {"title": " Mum's  air "}))
    titles = ["Melody in C major, no. 1", "Melody in C major, no. 2", "Étude, no. 1", "Étude, no. 2", "Mum's air"]
    assert [piece["title"] for piece in pieces] == titles
    for name in ("mid", "abc", "musicxml"):
        assert [rltuner.read(write(f"got.{name}", api.file(piece, name).data)).title for piece in pieces] == titles
    assert api.refuses("PATCH", f"pieces/{pieces[0]['id']}", {"title": " "})["field"] == "title"


def test_a_set_has_a_piece_for_each_grade_and_downloads_as_one_file(api):
    sheet = api.sheet(grade="1-3")
    assert [piece["title"][:7] for piece in sheet["pieces"]] == ["Grade 1", "Grade 2", "Grade 3"]
    assert api.send("GET", f"sheets/{sheet['id']}/as/abc").text.count("T:Grade") == 3
    assert "only one piece" in api.refuses("GET", f"sheets/{sheet['id']}/as/wav")["error"]


def test_a_melody_is_stored_whole():
    read = rltuner.read(write("jig.abc", JIG.replace("GAB dBG|A", '"G"GAB "Em7"dBG|A')))
    for each in (read, *rltuner.compose(key="C blues", instrument="flute", seed=1)):
        again = melody_from(json.loads(json.dumps(melody_record(each))))
        assert tune_of(again) == tune_of(each) and again.events == each.events


def test_another_tempo_and_instrument_reach_the_sound_the_star_and_the_files(api):
    piece = api.piece()["id"]
    before, notes = api("GET", f"pieces/{piece}"), open_piece(piece).melody.notes
    api("PUT", f"stars/{piece}")
    after = api("PATCH", f"pieces/{piece}", {"tempo": before["tempo"] / 2, "instrument": 73})
    assert after["sound"]["seconds"] == pytest.approx(2 * before["sound"]["seconds"])
    assert [each["sound"]["parts"][0]["file"] for each in (before, after)] == ["0-1-3.sf3", "73.sf3"]
    shutil.rmtree(HOME / "pieces")
    read = rltuner.read(write("got.mid", api.send("GET", f"pieces/{piece}/as/mid").data))
    assert (read.notes, read.tempo_qpm, read.instrument) == (notes, before["tempo"] / 2, 73)


def test_every_format_downloads(api):
    signs = {"mid": b"MThd", "mid0": b"MThd", "wav": b"RIFF", "png": b"PNG", "abc": b"X:1", "svg": b"<svg"}
    signs |= {"musicxml": b"<score-partwise", "html": b"<!doctype html>", "pdf": b"%PDF"}
    piece = api.piece()
    for name, *_ in choices()["formats"]:
        assert signs[name] in api.send("GET", f"pieces/{piece['id']}/as/{name}").data[:400]
    api("PUT", f"stars/{piece['id']}")
    assert piece["title"] in api.send("GET", "stars/tunebook").text
