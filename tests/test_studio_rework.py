"""Rewriting, arranging and changing a piece by hand, asked for as the page asks."""

import re

import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tunes import melodies
from studio_helpers import JIG, SONG, assert_command_makes, melody

import rltuner
from rltuner.api.melody import tune_of
from rltuner.formats.abc.writer import abc_text
from rltuner.music.moving import within
from rltuner.studio import editing

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


@pytest.fixture
def hymn(api):
    words = "The kettle sings, the sky is grey\nThe boats are in the bay\n\n"
    words += "The post has come, the day is new\nAnd I am on my way"
    return api.piece(lyrics=words, bars="", voices="satb")


@pytest.mark.parametrize(
    ("action", "fields"),
    [
        ("rewrite", {"bars": "3-4, 7-8", "count": 2}),
        ("rewrite", {"vary": "0.4"}),
        ("rewrite", {"keep_rhythm": True}),
        ("arrange", {"chords": "auto", "voices": "bass"}),
        ("arrange", {"accompaniment": "piano"}),
    ],
)
def test_a_reworked_pieces_command_makes_it_again(api, command, action, fields):
    original = api.upload(JIG)
    piece = api.rework(original, action, **fields)
    assert (piece["parent"], piece["title"]) == (original["id"], "A jig")
    assert tune_of(melody(piece)) != tune_of(melody(original))
    assert_command_makes(piece, command)


def test_bars_count_as_printed(api):
    piece = api.upload(JIG)["id"]
    bars = api("GET", f"pieces/{piece}/workings")["bars"]
    assert bars == list(range(9))
    assert "".join(api("GET", f"pieces/{piece}")["lines"]).count('class="measure') == len(bars)


def test_selected_bars_are_rewritten_in_several_ways_and_the_changed_ones_are_marked(api):
    original = api.upload(JIG)["id"]
    ways = api("POST", f"pieces/{original}/rewrite", {"bars": "5-8", "seed": 0})["pieces"]
    assert len({tuple(melody(way).notes) for way in ways}) == 3
    assert api("GET", f"pieces/{original}/workings")["ways"] == [way["id"] for way in ways]
    workings = api("GET", f"pieces/{ways[1]['id']}/workings")
    assert workings["changed"] and min(workings["changed"]) > 4
    assert [step["made"] for step in workings["history"]] == ["Opened tune.abc", "Rewrote bars 5-8 (way 2)"]
    assert api.refuses("POST", f"pieces/{original}/rewrite", {})["field"] == "bars"
    assert api.refuses("POST", f"pieces/{original}/rewrite", {"bars": "9"})["field"] == "bars"
    assert api.rework({"id": original}, "rewrite", bars="0-8")["made"] == "Rewrote bars 0-8"


def test_the_other_bars_of_a_hymn_stay_in_every_voice_with_their_words_and_fermatas(api, hymn, command):
    before, after = melody(hymn), melody(piece := api.rework(hymn, "rewrite", bars="1", seed=1))
    rest = before.pickup_steps + 16, before.length_steps
    for old, new in zip((before.notes, *before.voices.values()), (after.notes, *after.voices.values()), strict=True):
        assert within(old, *rest) == within(new, *rest)
    assert before.notes != after.notes and before.voices != after.voices
    assert within(before.markings, *rest) == within(after.markings, *rest) != []
    for name in ("harmony", "accompaniment", "lyrics", "verses"):
        assert getattr(before, name) == getattr(after, name)
    assert_command_makes(piece, command)


def test_a_part_song_with_no_chord_symbols_gets_none(api):
    text = "X:1\nM:4/4\nL:1/4\nK:C\nV:S name=Soprano\ne d c d|e e e2|d d e d|c4|\n"
    text += "V:B name=Bass clef=bass\nC G, A, G,|C C C2|G, G, C G,|C4|\n"
    original = api.upload(text)
    for action, fields in (
        ("rewrite", {"bars": "2"}),
        ("arrange", {"voices": "bass,alto"}),
        ("transpose", {"transpose": "C"}),
    ):
        after = melody(api.rework(original, action, **fields))
        assert not after.harmony and after.voices["bass"] == melody(original).voices["bass"]


def test_a_voice_is_added_beside_the_others_and_unticked_ones_go(api):
    with_bass = api.rework(api.upload(SONG), "arrange", voices="bass")
    both = api.rework(with_bass, "arrange", voices="alto,bass", accompaniment="guitar")
    assert both["made"] == "Added alto, guitar" and melody(both).voices["bass"] == melody(with_bass).voices["bass"]
    bare = api.rework(both, "arrange", voices="none", accompaniment="none")
    assert (bare["voices"], bare["players"], bare["made"]) == ([], [], "Took out bass, alto, guitar")
    assert not rltuner.read(write("bare.musicxml", api.file(bare, "musicxml").data)).voices
    assert "othing would change" in api.refuses("POST", f"pieces/{bare['id']}/arrange", {"voices": "none"})["error"]


def test_a_piece_is_transposed_and_written_for_an_instrument(api):
    piece = api.rework(api.upload(SONG), "transpose", transpose="Bb", instrument="Clarinet")
    assert piece["made"] == "Moved to B♭ major, written for Clarinet"
    assert [span.symbol for span in melody(piece).harmony] == ["Bb", "F7", "Bb"]
    assert "<fifths>0</fifths>" in api.file(piece, "musicxml").text
    assert "<fifths>-2</fifths>" in api.file(api.rework(piece, "transpose", concert_pitch="true"), "musicxml").text


def test_a_title_that_the_studio_gave_follows_the_key(api):
    assert api.rework(api.piece(), "transpose", transpose="F")["title"] == "Melody in F major, no. 1"


def test_a_dropped_song_keeps_its_words_and_credit_in_every_download(api):
    piece = api.rework(api.rework(api.upload(SONG), "rewrite", vary=0.3, seed=0), "arrange", accompaniment="piano")
    for name in ("abc", "musicxml", "mid", "mid0"):
        again = rltuner.read(write(f"got.{name.rstrip('0')}", (data := api.file(piece, name).data)))
        assert " ".join(text for text, _ in again.lyrics) == "The sun is up, and so am I" and b"Trad." in data
    assert all(word in api.file(piece, "html").text for word in (">sun<", "Trad."))


def test_the_history_goes_on_to_the_latest_change(api):
    steps = [api.upload(JIG)]
    for _ in range(2):
        steps.append(api.rework(steps[-1], "edit", step=10, semitones=1))
    ids = [step["id"] for step in steps]

    def history(latest):
        return [each["id"] for each in api("GET", f"pieces/{ids[0]}/workings?latest={latest}")["history"]]

    assert history(ids[2]) == ids and history(api.piece()["id"]) == ids[:1]


def test_each_note_has_what_score_says_of_it_in_words(api):
    text = "X:1\nM:4/4\nL:1/4\nK:C\nC D ^F G|E D C2|\n"
    piece = api.upload(text, key="C major")["id"]
    ((_, notes),) = (line.values() for line in api("GET", f"pieces/{piece}/notes")["lines"])
    assert [(note["name"], note["bar"], note["seconds"]) for note in notes[2:5:2]] == [("F#4", 1, 1.0), ("E4", 2, 2.0)]
    marks = api("GET", f"pieces/{piece}/remarks/melody")["marks"]
    assert [step for step, own in marks.items() for mark in own if mark["rule"] == "key"] == ["8"]
    scored = rltuner.score(write("tune.abc", text), key="C major")
    assert sorted(mark["text"] for own in marks.values() for mark in own) == sorted(
        mark.text.partition(": ")[2] for mark in scored.marks
    )


@pytest.mark.parametrize(
    ("change", "bar"),
    [
        ({"scale_steps": 1}, "GBBdBG"),
        ({"scale_steps": -2}, "GFBdBG"),
        ({"semitones": 1}, r"G\^ABdBG|G_B=BdBG"),
        ({"semitones": 12}, "GaBdBG"),
        ({"length": 4}, "GA2dBG"),
        ({"split": True}, "GA/A/BdBG"),
        ({"rest": True}, "GzBdBG"),
        ({"chord": "D7"}, 'G"D7"ABdBG'),
    ],
)
def test_an_edit_is_made_in_both_playings_so_the_repeat_signs_stay(api, change, bar):
    text = api.file(api.rework(api.upload(JIG), "edit", step=14, **change), "abc").text.replace(" ", "")
    assert re.search(rf"\|:({bar})\|ABcecA\|GABdBG\|", text), text
    assert text.count(":|") + text.count("::") == 2


def test_chords_and_syllables_are_changed_and_taken_away(api, hymn):
    piece = api.rework(api.upload(SONG), "edit", step=12, syllable="moon")
    piece = api.rework(api.rework(piece, "edit", step=36, chord=""), "edit", step=24, chord="Em")
    again = rltuner.read(write("got.musicxml", api.file(piece, "musicxml").data))
    assert [span.symbol for span in again.harmony] == ["G", "Em", "G"] and again.lyrics[1][0] == "moon"
    assert api.refuses("POST", f"pieces/{piece['id']}/edit", {"step": 12, "chord": "H7"})["field"] == "chord"
    assert api.rework(piece, "edit", step=24, chord="Em")["id"] == piece["id"]  # no change, so no step to undo

    second = melody(api.rework(hymn, "edit", step=0, verse=2, syllable="A"))
    assert (second.lyrics[0][0], second.verses[0][0][0]) == ("The", "A")


def test_a_syllable_whose_note_becomes_a_rest_joins_the_one_before(api):
    piece = api.rework(api.upload(SONG), "edit", step=20, rest=True)
    for name in ("abc", "musicxml"):
        again = rltuner.read(write(f"got.{name}", api.file(piece, name).data))
        assert again.lyrics[:4] == [("The", 8), ("sun is", 12), ("up,", 24), ("and", 32)]


def test_a_voice_that_was_edited_by_hand_is_not_written_anew(api, hymn):
    edited = api.rework(hymn, "edit", line="alto", step=0, semitones=-1)
    assert melody(edited).voices["alto"][0].pitch == melody(hymn).voices["alto"][0].pitch - 1
    assert melody(api.rework(edited, "rewrite", bars="0-2")).voices["alto"] == melody(edited).voices["alto"]


@settings(max_examples=40)
@given(melodies(), st.integers(0, 999), st.integers(1, 20), st.sampled_from(["lasting", "moved_by", "split"]))
def test_an_edit_touches_only_its_own_time_and_gives_a_tune_that_can_be_written(whole, number, amount, name):
    tune = tune_of(whole)
    note = tune.notes[number % len(tune.notes)]
    if (name == "split" and note.length_steps == 1) or (name == "moved_by" and not 21 <= note.pitch + amount <= 108):
        return
    edited = getattr(editing, name)(tune, "melody", note, *([] if name == "split" else [amount]))
    reach = max(note.length_steps, amount * (name == "lasting"))
    touched = {start + step for start in editing.playings_of(tune, note.start_step) for step in range(reach)}
    kept = [each for each in tune.notes if each.start_step not in touched]
    assert set(kept) <= set(edited.notes) and (edited.harmony, edited.voices) == (tune.harmony, tune.voices)
    assert rltuner.read(write("edited.abc", abc_text(edited))).notes == edited.notes


def test_another_tune_of_a_tunebook_can_be_opened(api):
    book = JIG + "\n" + JIG.replace("X:1", "X:2").replace("A jig", "Another")
    assert api.upload(book, tune=2)["title"] == "Another"
    assert api.refuses("POST", "uploads", book.encode(), query_string={"tune": 3})["field"] == "tune"
