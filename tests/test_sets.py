"""Graded exercises, their markings, and sets of pieces."""

import itertools
import re
from pathlib import Path

import mido
import music21
import numpy as np
import pytest
from helpers import SCALE

import rltuner
from rltuner import Melody, RLTunerError
from rltuner.composing.sets import members
from rltuner.formats.abc.writer import abc_text
from rltuner.music.key import Key
from rltuner.music.transposition import transposed_fifths
from rltuner.settings.composing import Request


@pytest.fixture(scope="module")
def by_grade():
    melodies = rltuner.compose(grade="1-5", count=20, instrument="clarinet", seed=0)
    return [melodies[first : first + 4] for first in range(0, 20, 4)]


def pitches(melody):
    return np.array([note.pitch for note in melody.notes])


def test_each_grade_is_harder_in_range_rhythm_and_key_as_its_player_reads_it(by_grade):
    def hardness(melody):
        lengths = {note.length_steps for note in melody.notes}
        return np.ptp(pitches(melody)), len(lengths), abs(transposed_fifths(melody.key.fifths, 2))

    means = np.array([np.mean(list(map(hardness, grade)), axis=0) for grade in by_grade])
    assert (np.diff(means, axis=0) >= 0).all() and (means[2:] > means[:-2]).all()
    assert [grade[0].title for grade in by_grade] == [f"Grade {number}" for number in range(1, 6)]
    assert max(pitches(melody).max() for melody in by_grade[0]) + 2 <= 70  # the last note below the break


def test_every_grade_has_dynamics_and_slurs_and_no_slur_joins_a_repeated_note(by_grade):
    for number, grade in enumerate(by_grade, 1):
        names = {name for melody in grade for name, _, _ in melody.markings}
        assert "slur" in names and names & {"p", "f"} and bool(names & {"crescendo", "diminuendo"}) == (number > 2)
        for melody, (name, start, length) in ((each, mark) for each in grade for mark in each.markings):
            under = [note.pitch for note in melody.notes if start <= note.start_step < start + length]
            assert name != "slur" or (len(under) > 1 and all(a != b for a, b in itertools.pairwise(under)))


def test_what_is_asked_holds_against_the_grade():
    (melody,) = rltuner.compose(grade=5, key="C", meter="2/4", bars=4, range="C4-G4", lengths="4", title="Mine", seed=0)
    assert (str(melody.key), str(melody.meter), melody.length_steps, melody.title) == ("C major", "2/4", 32, "Mine")
    assert pitches(melody).min() >= 60 and pitches(melody).max() <= 67 and len(melody.notes) == 8


@pytest.mark.parametrize("instrument", ["violin", "cello", "flute", "trumpet", "tuba", "guitar", "recorder"])
def test_every_grade_can_be_written_for_an_instrument(instrument, recwarn):
    assert len(rltuner.compose(grade="1..5", instrument=instrument, bars=2, seed=0)) == 5 and not recwarn


def test_an_easy_duet_has_room_for_its_second_part_which_is_no_harder_to_count():
    duets = rltuner.compose(grade=1, instrument="clarinet", voices="alto", count=3, seed=0)
    for duet in duets:
        assert {note.start_step % 4 for note in duet.voices["alto"]} == {0}
        assert 50 <= min(note.pitch for note in duet.voices["alto"]) < pitches(duet).min()


def test_markings_are_printed_and_dynamics_are_played():
    markings = [("p", 0, 1), ("slur", 0, 8), ("crescendo", 4, 8), ("f", 16, 1)]
    melody = Melody(SCALE, markings=markings)
    assert "!p!(C2!crescendo(!D2)E2!crescendo)!F2|!f!G2" in abc_text(melody).replace(" ", "")
    score = music21.converter.parse(melody.save("marked.musicxml")).flatten()
    assert [(each.value, each.offset) for each in score["Dynamic"]] == [("p", 0), ("f", 4)]
    assert [each.name for each in score["Slur"][0]] == ["C", "D"] and len(score["Crescendo"]) == 1
    loud = [each.velocity for each in mido.MidiFile(melody.save("marked.mid")) if each.type == "note_on"]
    assert [later - earlier for earlier, later in zip(loud, loud[4:])] == [36] * 4
    with pytest.raises(RLTunerError, match="unknown marking 'loud'"):
        Melody(SCALE, markings=[("loud", 0, 1)])


@pytest.mark.parametrize(
    ("given", "is_folded"),
    [
        ({"markings": [("slur", 0, 8), ("slur", 32, 8)]}, True),
        ({"markings": [("p", 0, 1), ("f", 32, 1)]}, False),
        ({"lyrics": [("one", 0), ("two", 32)]}, False),
    ],
)
def test_a_part_is_printed_once_only_if_its_words_and_markings_come_again(given, is_folded):
    twice = [*SCALE, *((pitch, start + 32, length) for pitch, start, length in SCALE)]
    assert (":|" in abc_text(Melody(twice, form=[("A", 0, 32), ("A", 32, 32)], **given))) == is_folded


@pytest.mark.parametrize("key", ["D, G, Em", "D G Em", "D; G and E minor", "d major,g major,e minor,"])
def test_keys_may_be_listed_as_people_do(key):
    keys = [Key.parse(each.key) for each in members(Request(key=key), 0)]
    assert list(map(str, keys)) == ["D major", "G major", "E minor"]


@pytest.mark.parametrize("grade", ["2-4", "2..4", "2, 3, 4", "2 to 4", "2\N{EN DASH}3 4"])
def test_grades_may_be_listed_as_people_do(grade):
    assert [int(each.grade) for each in members(Request(grade=grade, count=6), 0)] == [2, 2, 3, 3, 4, 4]


def test_a_key_with_a_comma_or_a_space_in_it_is_one_key():
    assert not any(members(Request(key=key), 0) for key in ("A minor, harmonic", "C: C, D, E, G", "B flat", "E minor"))


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"grade": 6}, "give 1 to 5"),
        ({"grade": "3-1"}, "give 1 to 5"),
        ({"grade": 1, "primer": "C4 D4"}, "leave out --primer"),
        ({"key": "D, H"}, "'H' is not a key"),
        ({"style": ["reel", "jog"]}, "unknown style 'jog'"),
        ({"key": "D G A", "count": 2}, "the set has 3 pieces"),
        ({"grade": 1, "count": 501}, "at most 500"),
    ],
)
def test_a_set_that_cannot_be_is_refused(asked, said):
    with pytest.raises(RLTunerError, match=said):
        rltuner.compose(**asked)


def test_a_set_comes_in_order_on_one_page_and_in_one_abc_file_and_its_seed_gives_it_again(command):
    flags = ("--style", "reel", "--key", "D", "--key", "G, Ador", "--bars", 4, "--format", "abc,html")
    said = command.json("compose", *flags)
    (book,), (page,) = (list(Path("midi_out").glob(pattern)) for pattern in ("*.abc", "*.html"))
    titles = ["Reel in D major", "Reel in G major", "Reel in A dorian"]
    assert re.findall(r"<h2>(.*?)</h2>", page.read_text("utf-8")) == titles
    again = rltuner.compose(style="reel", key=["D", "G", "A dorian"], bars=4, seed=said["seed"])
    for number, melody in enumerate(again, 1):
        read = rltuner.read(book, tune=number)
        assert (read.title, read.notes) == (titles[number - 1], melody.notes)


def test_a_set_is_one_pdf_with_its_titles_as_text(command):
    from pypdf import PdfReader

    title = '#panic("x") *Reels* <b> $1'
    command.json("compose", "--style", "reel", "--key", "D, G, Bb", "--title", title, "--seed", 0, "--format", "pdf")
    (file,) = Path("midi_out").iterdir()
    text = "".join(page.extract_text() for page in PdfReader(file).pages)
    assert file.name == "melody-all-001.pdf" and text.count(title) == 3 and "G major" in text and "♭" in text
