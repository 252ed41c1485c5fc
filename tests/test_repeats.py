"""Repeats, endings, jumps and form. Each road map is written once, and read as ABC and as MusicXML."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from notated import abc, barline, direction, letters, musicxml, note, tune_in

import rltuner
from rltuner.music.signs import DA_CAPO, UNNAMED, Signs
from rltuner.notation.order import playing_order

# In a road map a letter is a bar of that note, $ a segno, @ a coda sign, [1 a bracket and ] its end.
SIGN = re.compile(r'[A-G]|\|:|:+\||\[[\d,]+|\]|[$@]|"[^"]*"|<\w+>')


def as_abc(road_map):
    text = ""
    for sign in SIGN.findall(road_map):
        if sign.startswith('"'):
            text = f'{text[:-3]}"^{sign[1:]}{text[-3:]}'  # over the last note
        elif sign.startswith("<"):
            text += f"[P:{sign[1:-1]}]"
        else:
            text += {"$": "!segno!", "@": "!coda!", "]": " || "}.get(
                sign, f"{sign}2|" if sign.isalpha() else f" {sign} "
            )
    return abc(text)


def as_musicxml(road_map):
    measures, ahead = [], ""
    for sign in SIGN.findall(road_map):
        if sign.isalpha():
            measures, ahead = [*measures, ahead + note(sign)], ""
        elif sign == "|:":
            ahead += barline('<repeat direction="forward"/>', "left")
        elif sign.startswith("["):
            ahead += barline(f'<ending number="{sign[1:]}" type="start"/>', "left")
        elif sign.startswith("<"):
            ahead += direction(f"<rehearsal>{sign[1:-1]}</rehearsal>")
        elif sign in "$@":
            ahead += direction("<segno/>" if sign == "$" else "<coda/>")
        elif sign == "]":
            measures[-1] += barline('<ending number="" type="stop"/>')
        elif sign.endswith("|"):
            measures[-1] += barline(f'<repeat direction="backward" times="{len(sign)}"/>')
        else:
            measures[-1] += direction(f"<words>{sign[1:-1]}</words>")
    return musicxml(measures)


BOTH = pytest.mark.parametrize("written", [as_abc, as_musicxml])


@BOTH
@pytest.mark.parametrize(
    ("road_map", "played"),
    [
        ("C D :| E", "CDCDE"),
        ("C |: D :::| E", "CDDDDE"),
        ("C :| D :|", "CCDD"),
        ("|: C |: D :|", "CDD"),
        ("|: C [1 D :| [2 E ] F", "CDCEF"),
        ("|: C [1 D ] E F :| [2 G ] A", "CDEFCGA"),
        ("|: C [1 D [1 E :| [2 F", "CDECF"),
        ("|: C [1 D :| [1 E", "CDCE"),
        ("|: C [2 D :| [2 E", "CDCE"),
        ("|: C [1 D :| [3 E", "CDCDCE"),
        ("|: C [1,2 D :|", "CDCD"),
        ("|: C [1,2 D ::|", "CDCDC"),
        ("|: C [1 D [2 E", "CDCE"),
        ("|: C [1 D :| E", "CDCE"),
        ("|: C [1,2 D :| E", "CDCDCE"),
        ("|: C [1,2 D :| [3 E", "CDCDCE"),
        ("|: C [1 D :| [2 E :| [3 F", "CDCECF"),
        ("|: C [1,3 D :| [2,4 E :| F", "CDCECDCEF"),
        ("|: C [1 D :| [2 E :| |: F :|", "CDCEFF"),
        ("|: C [1 D :| [2 E F G :|", "CDCEFGFG"),
        ("|: C [1 D :| [2 |: E F :|", "CDCEFEF"),
        ("C [1 D :| [2 E ] F [1 G :| [2 A", "CDCEFGFA"),
        ('C D "D.C." E', "CDCDE"),
        ('C D "Fine" E "D.C. al Fine"', "CDECD"),
        ('|: C "Fine" :| |: D "Da Capo" :|', "CCDDC"),
        ('|: C "Fine" :| D "D.C. con rep."', "CCDCC"),
        ('|: C [1 D :| [2 E "Fine" ] F "D.C."', "CDCEFCE"),
        ('|: C [1 D "Fine" :| [2 E ] F "D.C."', "CDCEFCD"),
        ('C $ D [1 E "D.S." [2 F', "CDEDF"),
        ('C $ D E "fine" F "Dal Segno al Fine"', "CDEFDE"),
        ('C $ D "To Coda" E "D.S. al Coda" @ |: F :|', "CDEDFF"),
        ('C D @ E "D.C. al Coda" @ F', "CDECDF"),
        ('C "To Coda" D "D.C. al Coda" E', "CDCE"),
        ('C "Fine" D "D.C." E "D.C."', "CDCEC"),
        ('C "rall. al fine" D "Washington, D.C." E', "CDE"),
    ],
)
def test_bars_are_played_in_the_order_that_the_signs_give(written, road_map, played):
    tune = tune_in(written(road_map))
    assert (letters(tune), tune.length_steps, tune.changes) == (played, 8 * len(played), [])


@BOTH
@pytest.mark.parametrize(
    ("road_map", "played", "change"),
    [
        ("$ C D $ E", "CDE", "a second segno was not followed"),
        ('C D "D.S."', "CD", "a dal segno was not followed"),
        ('C "Fine" D "D.C. al Fine" E F', "CDC", "2 bars that no repeat or jump leads to dropped"),
        ("C D " + ":" * 40 + "|", "CD" * 32, "a repeat was cut to 32 passes"),
    ],
)
def test_what_cannot_be_followed_is_told(written, road_map, played, change):
    tune = tune_in(written(road_map))
    assert letters(tune) == played
    assert tune.changes[0].startswith(change)


@BOTH
@pytest.mark.parametrize(
    ("road_map", "form"),
    [
        ("C D E", ""),
        ("|: C D :| |: E :|", "A2 A2 B1 B1"),
        ("C |: D [1 E F :| [2 G ] A B", "A1 B3 B2 C2"),
        ('C D "Fine" E "D.C."', "A2 B1 A2"),
        ("<Verse> C D <Chorus> |: E :|", "Verse2 Chorus1 Chorus1"),
        ("|: <A> C <B> D :| E", "A1 B1 A1 B2"),
        ("<B> |: C :| |: D :|", "B1 B1 A1 A1"),
    ],
)
def test_form_comes_from_repeats_jumps_and_labels(written, road_map, form):
    tune = tune_in(written(road_map))
    assert " ".join(f"{name}{length // 8}" for name, _, length in tune.form) == form
    assert [section.start_step for section in tune.form[1:]] == [section.end_step for section in tune.form[:-1]]


@pytest.mark.parametrize(
    ("body", "form"),
    [
        ("G|:C2|D2:|", [("A", 8, 16), ("A", 24, 16)]),
        ("G|C2|D:|", [("A", 4, 16), ("A", 20, 16)]),
        ("P:A\nG|:C2|D2:|", [("A", 4, 20), ("A", 24, 16)]),
        ("z2|z2|:C2:|", [("A", 0, 8), ("A", 8, 8)]),
    ],
)
def test_form_counts_from_the_tunes_step_0(body, form):
    assert tune_in(abc(body)).form == form


def test_playback_marks_are_followed_without_words_and_by_name():
    measures = [
        note("C"),
        direction(sound='segno="one"') + note("D"),
        direction(sound='segno="two"') + note("E") + direction(sound='tocoda="end"'),
        note("F") + direction(sound='dalsegno="one"'),
        direction(sound='coda="other"') + note("G"),
        direction(sound='coda="end"') + note("A"),
    ]
    assert letters(tune_in(musicxml(measures))) == "CDEFDEA"


def test_a_repeat_can_ask_to_be_played_after_a_jump():
    first = note("C") + '<sound fine="yes"/>' + barline('<repeat direction="backward" after-jump="yes"/>')
    assert letters(tune_in(musicxml([first, note("D") + '<sound dacapo="yes"/>']))) == "CCDCC"


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("C2!fine!|D2!D.C.!|]", "CDC"),
        ('C2||"Fine"\nD2|]"D.C."', "CDC"),
        ("C2|SD2O|E2!D.S.!||OF2|]", "CDEDF"),
        ("C2!dacoda!|D2!D.C.alcoda!||\nP:Coda\nE2|]", "CDCE"),
        ("C2+fine+|D2!D.C. al fine!|]", "CDC"),
        ("C2:|D2||E2:|", "CCDEE"),
        ("C2||D2:|", "CDCD"),
        ("C2:: D2 :|: E2 :||: F2 : |", "CCDDEEFF"),
        ("C2|1 D2:| 2 E2|]", "CDCE"),
        ("1 C2| 1\n2 D2| 2", "CD"),
        ("C2|\nP:Fine\nD2|\nP:End\nE2|\nP:D.C.", "CDEC"),
        ("C2|[ D2:|[ E2|]", "CDCE"),
        ("C2|[1-3 D2:|[4 E2|]", "CDCDCDCE"),
    ],
)
def test_abcs_own_spellings(body, played):
    assert letters(tune_in(abc(body))) == played


@pytest.mark.parametrize(
    ("order", "played"),
    [("BA", "GDDC"), ("(AB)2.A", "GCDDCDDC"), ("A3B", "GCCCDD"), ("Play it twice", "GCDD"), ("ABC", "GCDD")],
)
def test_a_header_orders_the_parts(order, played):
    tune = tune_in(abc("G2|\nP:A\nC2|\nP:B\n|:D2:|", f"P:{order}\n"))
    assert letters(tune) == played
    assert bool(tune.changes) == (order == "ABC")


def test_signs_over_one_voice_hold_for_all():
    assert letters(tune_in(abc("V:1\nP:A\nc2|\nP:B\nd2:|\nV:2\nC2|D2|", "P:BA\n"), part=2)) == "DDC"
    assert letters(tune_in(abc("V:1\nc2!fine!|d2!D.C.!|\nV:2\nC2|D2|"), part=2)) == "CDC"
    signed = [note("C5") + barline('<repeat direction="backward"/>'), note("D5")]
    assert letters(tune_in(musicxml([note("C"), note("D")], signed), part=1)) == "CCD"


def test_a_voice_with_other_repeats_keeps_its_own():
    assert letters(tune_in(abc("V:1\n|:c2:|d2|\nV:2\nC2|E2|D2|"), part=2)) == "CED"


def test_chords_follow_the_repeats():
    tune = tune_in(abc('"C"C2|:D2|"G"E2|1 "F"F2:|2 G2|]'))
    assert tune.harmony == [("C", 0, 16), ("G", 16, 8), ("F", 24, 8), ("C", 32, 8), ("G", 40, 16)]


def signs_with(**fields):
    return st.fixed_dictionaries(fields).map(lambda chosen: Signs(**chosen))


ANY_SIGNS = signs_with(
    times=st.sampled_from([0, 0, 2, 3]),
    bracket_stops=st.booleans(),
    double=st.booleans(),
    opens=st.booleans(),
    ending=st.sampled_from(["", "", "0", "1", "2", "3", "12", "13", "24"]).map(lambda text: frozenset(map(int, text))),
    label=st.sampled_from(["", "A", "B"]),
)
ANY_JUMPS = signs_with(
    jump=st.sampled_from(["", DA_CAPO, UNNAMED]),
    fine=st.booleans(),
    **dict.fromkeys(["segno", "coda", "to_coda"], st.sampled_from(["", UNNAMED])),
)


@given(st.lists(ANY_SIGNS, min_size=2, max_size=9))
def test_no_repeat_or_ending_loses_a_bar(lines):
    turns, _ = playing_order(lines)
    assert {turn.bar for turn in turns} == set(range(len(lines) - 1))


@given(st.lists(st.builds(Signs.merged, ANY_SIGNS, ANY_JUMPS), min_size=2, max_size=9), st.sampled_from(["", "BAB"]))
def test_any_signs_come_to_an_end(lines, order):
    turns, _ = playing_order(lines, order)
    assert turns
    assert all(0 <= turn.bar < len(lines) - 1 for turn in turns)


@pytest.mark.parametrize(
    "text",
    [abc("C/999|" * 9000 + "C" + ":" * 31 + "|"), abc("C/9!D.C.!|" * 2000), abc("P:A\nC2|", "P:((A999)999)999\n")],
    ids=["repeats", "jumps", "parts"],
)
def test_signs_that_multiply_the_music_are_refused(text):
    with pytest.raises(rltuner.RLTunerError, match="too long, over 200,000 bars"):
        tune_in(text)
