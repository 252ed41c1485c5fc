"""Any score that we write is read back the same, and its MusicXML is valid."""

import pytest
from helpers import SCALE, midi, track, write
from hypothesis import given, settings
from hypothesis import strategies as st
from made_scores import contents, made_score
from made_tunes import melodies

import rltuner
from rltuner.api.outputs import output_formats
from rltuner.formats.abc.reader import parse_abc
from rltuner.formats.abc.writer import score_text
from rltuner.formats.musicxml.reader import parse_musicxml
from rltuner.formats.musicxml.writer import prepared, score_bytes

scores = st.integers(0, 10**6).map(made_score)


def through_abc(score):
    return parse_abc(score_text(score))


def through_musicxml(score):
    return parse_musicxml(score_bytes(prepared(score)))


@pytest.mark.parametrize("through", [through_abc, through_musicxml])
@settings(max_examples=40)
@given(score=scores)
def test_a_score_comes_back_the_same(through, score):
    wanted = contents(score)
    # The second time it is a score that was read from that format, which a writer treats as its own.
    for _ in range(2):
        score = through(score)
        assert contents(score) == wanted and score.changes == []


@settings(max_examples=25)
@given(scores)
def test_a_score_goes_from_one_format_to_the_other_and_back(score):
    assert contents(through_abc(through_musicxml(through_abc(score)))) == contents(score)


@settings(max_examples=25)
@given(scores)
def test_arranging_any_score_changes_nothing_in_it(score):
    for name, data in (("abc", score_text(score).encode()), ("musicxml", score_bytes(prepared(score)))):
        source = rltuner.read(write(f"tune.{name}", data))
        written = output_formats()[name].bytes_of(rltuner.arrange(source, seed=0)[0])
        found, wanted = contents(rltuner.read(write(f"out.{name}", written)).source.score), contents(score)
        kept = [each for each in wanted if source.harmony or not each.startswith("chords")]
        assert {each: found[each] for each in kept} == {each: wanted[each] for each in kept}


@settings(max_examples=25)
@given(scores)
def test_any_scores_musicxml_is_valid(assert_valid, score):
    assert_valid(score_bytes(prepared(score)))


@settings(max_examples=25)
@given(melodies())
def test_any_melodys_musicxml_is_valid(assert_valid, melody):
    assert_valid(output_formats()["musicxml"].bytes_of(melody))


def test_a_quarter_in_a_triplet_of_eighths_says_what_the_triplet_counts():
    melody = rltuner.Melody([(60, 0, 3), (62, 3, 1), (64, 4, 12)], triplets=[0])
    assert output_formats()["musicxml"].bytes_of(melody).count(b"<normal-type>eighth</normal-type>") == 1


def test_the_lowest_pitches_of_midi_keep_their_sound_in_musicxml(assert_valid):
    notes = [(pitch - 60, start, length) for pitch, start, length in SCALE]
    for melody in (rltuner.Melody(notes), rltuner.read(write("low.mid", midi(track(notes))))):
        assert_valid(data := output_formats()["musicxml"].bytes_of(melody))
        assert rltuner.read(write("low.musicxml", data)).notes == notes
