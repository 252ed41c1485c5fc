"""Reading MusicXML as notation programs write it. Repeats are in test_repeats.py."""

import re

import pytest
from helpers import write
from notated import TWO_FOUR, backup, barline, direction, letters, musicxml, note, pitches, tune_in

import rltuner

HIDDEN = 'print-object="no"'
REPEAT = '<repeat direction="backward"/>'
FIRST, SECOND = (f'<ending number="{number}" type="start"/>' for number in (1, 2))


def on(staff, voice):
    return f"<voice>{voice}</voice><staff>{staff}</staff>"


def style(content):
    return f"<attributes><measure-style>{content}</measure-style></attributes>"


def harmony(root, kind="major", extra=""):
    return f"<harmony><root><root-step>{root}</root-step></root><kind>{kind}</kind>{extra}</harmony>"


def test_each_staff_is_a_line_and_the_scores_parts_keep_their_numbers():
    piano = [note("E5", 1, on(1, 1)) + note("z", 1, on(1, 1)) + backup() + 2 * note("C3", 1, on(2, 1))]
    score = musicxml(piano, [note("G")])
    assert [pitches(tune_in(score, part)) for part in (None, 1, 2, 3)] == [[76], [76], [67], [48, 48]]


def test_a_voice_that_crosses_staves_stays_one_line():
    right = note("G", 1, on(1, 1)) + note("C", 1, on(2, 1))
    assert letters(tune_in(musicxml([right + backup() + note("C3", 2, on(2, 5))]))) == "GC"


@pytest.mark.parametrize(
    ("measure", "change"),
    [
        (note("z") + backup() + note("C5", 2, attributes=HIDDEN), "1 note hidden in the score dropped"),
        (2 * note("B", 1, "<notehead>slash</notehead>"), "2 notes written as slashes dropped"),
        (style('<slash type="start"/>') + note("B") + style('<slash type="stop"/>'), "1 note written as slashes"),
        (note("B", 2, "<cue/>"), "1 note written as cues dropped"),
    ],
)
def test_notes_that_are_not_played_are_dropped_and_told(measure, change):
    tune = tune_in(musicxml([note("C"), measure, note("D")]))
    assert tune.notes == [(60, 0, 8), (62, 16, 8)]
    assert tune.changes[0].startswith(change)


def test_hidden_notes_count_where_nothing_is_printed():
    assert letters(tune_in(musicxml([note("C", attributes=HIDDEN)]))) == "C"


def test_a_percussion_staff_is_not_the_melody():
    drums = ["<attributes><clef><sign>percussion</sign></clef></attributes>" + note("G5")]
    assert letters(tune_in(musicxml(drums, [note("C")]))) == "C"


def test_a_bar_repeat_sign_fills_its_empty_bars():
    start, stop = style('<measure-repeat type="start">2</measure-repeat>'), style('<measure-repeat type="stop"/>')
    measures = [harmony("C") + note("C"), harmony("G") + note("D"), start, note("z"), note("z"), "", stop + note("z")]
    tune = tune_in(musicxml([*measures, note("E")]))
    assert (letters(tune), tune.notes[-1].start_step) == ("CDCDCDE", 56)
    assert "".join(span.symbol for span in tune.harmony) == "CGCGCG"


@pytest.mark.parametrize("resting", ["", note("z"), '<note><rest measure="yes"/><duration>2</duration></note>'])
def test_a_resting_part_does_not_lengthen_a_pickup(resting):
    tune = tune_in(musicxml([note("G", 1), note("C5")], [resting, note("C3")]))
    assert tune.notes == [(67, 4, 4), (72, 8, 8)]


def test_a_part_that_leaves_out_its_closing_rest_does_not_shorten_the_bar():
    tune = tune_in(musicxml([note("C"), note("D", 1), note("E")], [note("z")] * 3))
    assert tune.notes[-1] == (64, 16, 8)


def test_a_part_in_another_metre_is_fitted_to_the_top_ones_bars():
    three_four = "<attributes><time><beats>3</beats><beat-type>4</beat-type></time></attributes>"
    score = musicxml([note("C5"), note("D5")], [three_four + 3 * note("C", 1), note("D", 3)])
    assert tune_in(score).notes == [(72, 0, 8), (74, 8, 8)]
    assert (tune_in(score, part=2).notes[-1], tune_in(score, part=2).triplets) == ((62, 8, 8), [0, 4])


def test_only_notes_overfill_a_bar_and_a_tie_holds_through_it():
    tied = [note("C5", 2, '<tie type="start"/>'), note("C5")]
    assert tune_in(musicxml(tied, [note("C", 3), note("D")])).notes == [(72, 0, 20)]
    assert tune_in(musicxml(tied, ["<forward><duration>3</duration></forward>", note("D")])).notes == [(72, 0, 16)]


def test_durations_that_end_a_tick_early_keep_the_bars_and_ties():
    thirds = note("C", 85) + note("D", 85) + note("E", 85) + note("F", 256, '<tie type="start"/>')
    tune = tune_in(musicxml([thirds, note("F", 511)] * 40, divisions=256))
    assert (tune.notes[-1], tune.pickup_steps, tune.triplets[-1]) == ((65, 628, 12), 0, 624)


def test_a_tie_stays_with_its_voice():
    first = note("C", 2, on(1, 1)) + backup() + note("C", 2, on(1, 2) + '<tie type="start"/>')
    second = note("C", 2, on(1, 1)) + backup() + note("C", 1, on(1, 2) + '<tie type="stop"/>')
    assert tune_in(musicxml([first, second, note("D", 2, on(1, 1))])).notes == [(60, 0, 8), (60, 8, 8), (62, 16, 8)]


@pytest.mark.parametrize(
    ("measures", "played"),
    [
        ([note("C") + barline(FIRST), note("D") + barline(SECOND + REPEAT), note("E")], "CDCE"),
        ([note("C"), barline(REPEAT, "left") + note("D")], "CCD"),
        ([note("C", 1) + barline('<repeat direction="forward"/>', "middle") + note("D", 1) + barline(REPEAT)], "CDD"),
        ([note("C"), direction(sound='forward-repeat="yes"') + note("D") + barline(REPEAT)], "CDD"),
        ([note("C"), f'<barline><repeat direction="forward"/></barline>{note("D")}<barline>{REPEAT}</barline>'], "CDD"),
    ],
)
def test_repeat_signs_stand_where_their_location_says(measures, played):
    assert letters(tune_in(musicxml(measures))) == played


@pytest.mark.parametrize(
    ("time", "meter"),
    [
        ("<beats>3+2</beats><beat-type>8</beat-type>", "5/8"),
        ("<beats>3</beats><beat-type>8</beat-type><beats>3</beats><beat-type>4</beat-type>", "9/8"),
    ],
)
def test_composite_metres_add_up(time, meter):
    assert str(tune_in(musicxml([note("C")], attributes=f"<time>{time}</time>")).meter) == meter


@pytest.mark.parametrize(
    ("mark", "sound", "tempo"),
    [
        ("<beat-unit>half</beat-unit><per-minute>40</per-minute>", "", 80),
        ("<beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 60-66</per-minute>", "", 90),
        ("<beat-unit>half</beat-unit><per-minute>40</per-minute>", 'tempo="72.5"', 72.5),
        ("<beat-unit>half</beat-unit><beat-unit>quarter</beat-unit>", "", 200),
    ],
)
def test_the_first_tempo_holds(mark, sound, tempo):
    opening = direction(f"<metronome>{mark}</metronome>", sound) + note("C")
    assert tune_in(musicxml([note("C"), '<sound tempo="200"/>' + note("D")], [opening, ""])).tempo_qpm == tempo


def test_chord_symbols_keep_their_kinds_and_places():
    flat_nine = "<degree><degree-value>9</degree-value><degree-alter>-1</degree-alter></degree>"
    bass = "<bass><bass-step>B</bass-step><bass-alter>-1</bass-alter></bass>"
    measures = [
        harmony("D", "minor-seventh") + harmony("G", "dominant", flat_nine + "<offset>1</offset>") + note("C"),
        harmony("C") + harmony("C", extra=bass) + note("D"),
        note("E", 1) + harmony("C", "none") + note("F", 1),
        "<harmony><function>V</function><kind>major</kind></harmony>" + note("G"),
    ]
    tune = tune_in(musicxml(measures))
    assert tune.harmony == [("Dm7", 0, 4), ("G7b9", 4, 4), ("C", 8, 4), ("C/Bb", 12, 8)]
    assert tune.changes == ["1 chord symbol that could not be read kept as text"]


def test_a_transposing_part_sounds_with_its_key_and_chords():
    clarinet = "<key><fifths>1</fifths><mode>minor</mode></key><transpose><chromatic>-2</chromatic></transpose>"
    tune = tune_in(musicxml([harmony("E", "minor") + note("E")], attributes=TWO_FOUR + clarinet))
    assert (pitches(tune), str(tune.key), tune.harmony) == ([62], "D minor", [("Dm", 0, 8)])


def test_a_timewise_score_with_a_namespace():
    head = f"<attributes><divisions>1</divisions>{TWO_FOUR}</attributes>"
    measures = "".join(
        f'<measure><part id="a">{head}{note("C3")}</part><part id="b">{head}{note(name)}</part></measure>'
        for name in "DE"
    )
    assert letters(tune_in(f'<score-timewise xmlns="urn:x">{measures}</score-timewise>')) == "DE"


@pytest.mark.parametrize("saved_as", ["iso-8859-2", "utf-8", "utf-16"])
def test_a_declared_encoding_holds_unless_the_file_was_saved_again_as_unicode(saved_as):
    score = musicxml([note("C")]).replace("<part-list>", "<movement-title>Łódź</movement-title><part-list>")
    assert tune_in(score.replace("?>", ' encoding="ISO-8859-2"?>').encode(saved_as)).title == "Łódź"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<a/>" * 2_000_001, "over 2,000,000 XML elements"),
        ('<score-part id="a"/>' * 1001, "too many parts"),
        ("<part/>" * 1001, "too many parts"),
        ("<part>" + "<measure/>" * 200_001, "over 200,000 bars"),
    ],
    ids=["elements", "listed parts", "parts", "bars"],
)
def test_a_score_past_a_limit_is_refused(content, cause):
    with pytest.raises(rltuner.RLTunerError, match=cause):
        tune_in(f"<score-partwise>{content}</score-partwise>")


def test_a_backup_by_the_exact_length_of_a_rounded_tuplet_reaches_the_bar_line():
    seven = "<type>16th</type><time-modification><actual-notes>7</actual-notes><normal-notes>4</normal-notes>"
    upper = note("G", 69, f"{seven}</time-modification>") * 14
    bar = upper + backup(960) + note("C", 960, "<voice>2</voice>")
    (staff,) = rltuner.read(write("run.musicxml", musicxml([bar], divisions=480))).source.score.staves
    assert [(each.start, each.length) for each in staff.bars[0].layers[1]] == [(0, 8)]


def in_abc(*measures, **options):
    melody = rltuner.read(write("source.musicxml", musicxml(list(measures), **options)))
    return melody, melody.save("out.abc")


def test_a_stray_tie_carries_no_accidental_in_abc():
    flat = note("D", 2, '<tie type="start"/>').replace("<octave>", "<alter>-1</alter><octave>")
    melody, file = in_abc(flat, note("D"))
    assert pitches(rltuner.read(file)) == pitches(melody) == [61, 62]


def test_a_third_of_a_beat_with_no_tuplet_gets_one_in_abc():
    thirds = "<note><rest/><duration>1</duration><type>eighth</type></note>" + note("C", 2) + note("D", 3)
    melody, file = in_abc(thirds, divisions=3)
    assert "/3" not in file.read_text() and rltuner.read(file).notes == melody.notes


def test_abc_says_that_it_has_no_tie_between_voices():
    second = backup(1) + note("E", 1, '<tie type="stop"/><voice>2</voice>')
    melody, _ = in_abc(note("E", 1, '<tie type="start"/>') + note("G", 1) + second)
    assert "ABC cannot hold 1 tie from one voice to another" in melody.changes


def test_a_works_number_comes_back_from_abc():
    text = musicxml([note("C")]).replace("<part-list>", "<work><work-number>Op. 1</work-number></work><part-list>")
    back = rltuner.read(rltuner.read(write("source.musicxml", text)).save("out.abc")).save("back.musicxml")
    assert "<work-number>Op. 1</work-number>" in back.read_text()


def test_a_stray_note_under_c0_moves_no_other(assert_valid):
    melody = rltuner.read(write("source.musicxml", musicxml([note("G"), note("C-1"), note("A")])))
    assert_valid((file := melody.save("out.musicxml")).read_bytes())
    assert re.findall(r"<octave>(.*)</octave>", file.read_text()) == ["4", "0", "4"]
    assert melody.changes[0].startswith("1 note under C0")
