"""Reworking a score changes only what was asked."""

import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from made_scores import contents, made_score

import rltuner
from rltuner.formats.musicxml.writer import prepared, score_bytes

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")

HYMN = """X:1
T:Evening
C:A. Composer
M:4/4
L:1/4
%%score (S A) (T B)
K:G
V:S
D|:G G A B|c B A2|B c d c|1 B A G D:|2 B A G2|]
w:The day is done, the sun has set, and all the birds are now gone. The birds are gone.
w:* night is long, the stars are few, and I will wait un-til it's day. *
V:A
D|:D D F G|G G F2|G G G G|1 G F D D:|2 G F D2|]
V:T clef=bass
A,|:B, B, D D|E D D2|D E D E|1 D C B, A,:|2 D C B,2|]
V:B clef=bass
F,|:G, G, D, G,|C, G, D,2|G, C B, C|1 D D, G, F,:|2 D D, G,2|]
"""
REWORKS = [{"vary": 0.3}, {"vary": 0.9}, {"keep_rhythm": True}, {"keep_bars": "1-2"}]
HEADER = "X:1\nM:4/4\nL:1/4\nK:C\n"


def through_a_file(melody, suffix):
    return rltuner.read(rltuner.Melodies([melody]).save("results", suffix)[0])


def words(melody):
    """Of every verse, in the order of the score."""
    return [syllable[:2] for *_, syllable in contents(melody.source.score)["words of staff 0"]]


@pytest.mark.parametrize("suffix", ["abc", "musicxml"])
@pytest.mark.parametrize("rework", REWORKS, ids=str)
def test_the_credits_verses_repeats_and_voices_stay(rework, suffix):
    source = rltuner.read(write("hymn.abc", HYMN))
    (melody,) = rltuner.compose(primer=source, seed=0, **rework)
    result = through_a_file(melody, suffix)
    assert result.notes == melody.notes != source.notes
    assert (result.voices, result.form, result.harmony) == (source.voices, source.form, [])
    assert sorted(words(result)) == sorted(words(source))
    assert contents(result.source.score)["credits"] == [("composer", "A. Composer"), ("title", "Evening")]
    assert [bar.number for bar in result.source.bars] == [0, 1, 2, 3, 4, 1, 2, 3, 5]


@pytest.mark.parametrize("rework", REWORKS, ids=str)
def test_a_new_melody_stays_above_the_alto(rework):
    source = rltuner.read(write("hymn.abc", HYMN))
    alto = {step: note.pitch for note in source.voices["alto"] for step in range(note.start_step, note.end_step)}
    for melody in rltuner.compose(primer=source, seed=0, count=4, **rework):
        assert all(pitch >= alto[step] for pitch, start, steps in melody.notes for step in range(start, start + steps))


def test_a_continuation_follows_the_whole_score():
    source = rltuner.read(write("hymn.abc", HYMN))
    result = through_a_file(rltuner.compose(primer=source, seed=0, bars=10)[0], "abc")
    assert result.notes[: len(source.notes)] == source.notes and len(result.notes) > len(source.notes)
    assert (result.title, words(result), result.voices) == (source.title, words(source), source.voices)
    assert [bar.number for bar in result.source.bars] == [0, 1, 2, 3, 4, 1, 2, 3, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    "music",
    [
        "C D E G-|:G A G E|F E D2|1 C D E F:|2 D2 C2|]",
        "C D E G-|:G A G E|F E D2|1 C D E G-:|2 D2 C2|]",
        "|:C D E F|G A G E-|1 E D C D:|2 F D C2|]",
    ],
)
def test_a_tie_at_a_repeat_sign_keeps_its_rhythm(music):
    source = rltuner.read(write("tied.abc", HEADER + music))
    for melody in rltuner.compose(primer=source, keep_rhythm=True, seed=0, count=4):
        result = through_a_file(melody, "musicxml")
        assert [note[1:] for note in result.notes] == [note[1:] for note in source.notes]
        assert result.notes == melody.notes and result.form == source.form


def test_a_syllable_in_the_last_beat_keeps_its_note():
    source = rltuner.read(
        write("sung.abc", HEADER + "C D E F|G E D C/C/|]\nw:One two three four five six se-ven eight")
    )
    for melody in rltuner.compose(primer=source, keep_bars="1", seed=0, count=4):
        assert melody.lyrics == source.lyrics


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_a_variation_of_any_score_keeps_its_bars_and_its_other_staves(seed):
    source = rltuner.read(write("tune.musicxml", score_bytes(prepared(made_score(seed)))))
    result = through_a_file(rltuner.compose(primer=source, vary=0.3, seed=0)[0], "musicxml")
    wanted, found = contents(source.source.score), contents(result.source.score)
    for name in ("notes", "decorations", "slurs", "words", "chords", "marks"):
        was, now = (each.pop(f"{name} of staff {source.source.score.melody_index}") for each in (wanted, found))
        if name in ("chords", "marks"):  # those in a tuplet that has gone move onto the new notes' divisions
            assert [(pytest.approx(float(time), abs=0.5), text) for time, text in was] == now
    assert found == wanted


def test_voices_stay_unless_others_or_none_are_asked_for():
    source = rltuner.read(write("hymn.abc", HYMN))
    kept, new, none = (rltuner.arrange(source, seed=0, voices=voices)[0] for voices in (None, "bass", "none"))
    assert through_a_file(kept, "abc").voices == source.voices
    assert through_a_file(new, "musicxml").voices == source.voices | {"bass": new.voices["bass"]} != source.voices
    alone = rltuner.read(none.save("alone.abc"))
    assert (alone.voices, alone.notes, words(alone)) == ({}, source.notes, words(source))


def test_without_its_source_a_melody_is_saved_alone():
    melody = rltuner.read(write("hymn.abc", HYMN))
    assert "A. Composer" in melody.save("whole.abc").read_text()
    melody.source, melody.voices = None, {}
    alone = rltuner.read(melody.save("alone.abc"))
    assert alone.notes == melody.notes and len(alone.source.score.staves) == 1


def test_a_chord_that_is_found_cuts_no_note_of_an_overfull_bar():
    music = "M:3/4\nL:1/8\nK:Eb\nB4 (3Bcd|e2 d2z2|c2 B2zEF/ (3GFG A2D2|E4 E>F|(3GGG G2E2|B4 E>F|F4 (3Bcd|E6|]"
    source = rltuner.read(write("slip.abc", f"X:1\n{music}"))
    for seed in range(4):
        result = through_a_file(rltuner.arrange(source, seed=seed)[0], "abc")
        assert contents(result.source.score)["notes of staff 0"] == contents(source.source.score)["notes of staff 0"]
