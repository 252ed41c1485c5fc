"""Each guide gives what it says it gives. Those in Python check their own results."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

import rltuner

DOCS = Path(__file__).parents[1] / "docs"
pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def follow(name, steps=0, paper_prior=None):
    """Gives the melodies that it wrote as MIDI."""
    page = re.sub(r"(num|decay)_steps=[\d_]+", rf"\1_steps={steps}", (DOCS / f"guides/{name}.md").read_text("utf-8"))
    runpy.run_path(str(DOCS / "make_pictures.py"))["follow"](page, paper_prior)
    return [rltuner.read(file) for file in sorted(Path().glob("midi_out/*.mid"))]


def test_a_tune_for_tonight():
    (reel,) = follow("tonight")
    assert (reel.title, [name for name, _, _ in reel.form]) == ("The Late Train", list("AABB")) and reel.harmony
    pages = [file.read_text("utf-8") for file in sorted(Path("midi_out").glob("*.html"))]
    assert [page.count("<article") for page in pages] == [1, 8, 3] and "E dorian" in pages[1]


def test_exercises():
    written = follow("exercises")
    in_four, in_three = written[:20], written[20:]
    assert len({str(melody.notes) for melody in in_four}) == 20 and len(in_three) == 5
    for pitches, _, lengths in (np.transpose(melody.notes) for melody in in_four):
        assert set(pitches) <= {67, 69, 71, 72, 74, 76} and abs(np.diff(pitches)).max() <= 4 and set(lengths) <= {4, 8}
    pitches, _, lengths = np.vstack([melody.notes for melody in in_three]).T
    assert set(pitches) <= {62, 64, 67, 69, 71, 74, 76} and set(lengths) <= {2, 4, 12}


def test_chords_and_a_bass():
    (trio,) = follow("chords-and-bass")
    duet = rltuner.read(next(Path("midi_out").glob("*.musicxml")))
    assert duet.notes == trio.notes == rltuner.read("my-tune.abc").notes
    assert duet.harmony[-1][0] == "G" and duet.voices["bass"][-1][0] % 12 == 7
    assert [symbol for symbol, _, _ in trio.harmony][-3:] == ["Am", "D7", "G"] and set(trio.voices) == {"bass", "alto"}


def scores():
    return [rltuner.read(file) for file in sorted(Path("midi_out").glob("*.musicxml"))]


def printed():
    return ["".join(page.extract_text() for page in PdfReader(file).pages) for file in sorted(Path().glob("*/*.pdf"))]


def test_a_hymn():
    (hymn,) = follow("hymn")
    assert set(hymn.voices) == {"alto", "tenor", "bass"} and len(hymn.lyrics) == 28 and str(hymn.key) == "D major"
    assert all(word in printed()[0] for word in ("O God, our help in ages past", "shel", "frame"))


def test_a_song():
    (song,) = follow("song")
    assert [name for name, _, _ in song.form] == ["Verse", "Chorus"] * 2 and song.lyrics[-1][0] == "blue."
    assert [each.name for each in song.to_pretty_midi().instruments] == ["Melody", "Piano", "Electric bass"]


def test_a_set():
    follow("set")
    assert [str(reel.key) for reel in scores()] == ["D major", "G major", "A mixolydian"]
    assert next(Path("midi_out").glob("*.abc")).read_text("utf-8").count("Guitar") == printed()[0].count("Guitar") == 3


def test_sight_reading():
    follow("sight-reading")
    (duet,), (_, exercises) = scores(), printed()
    assert [exercises.count(f"Grade {number}") for number in range(1, 5)] == [3] * 4
    assert all(note.pitch <= 68 for notes in (duet.notes, duet.voices["alto"]) for note in notes)  # under the break


def test_a_calm_loop_and_a_tense_one():
    calm, tense = follow("loop")
    assert calm.loop and tense.loop and (str(calm.key), str(tense.key)) == ("F major", "F minor")
    assert [each[0] for each in tense.harmony][:4] == ["Fm", "Db", "Bbm", "C"]
    new = {start: pitch for pitch, start, _ in tense.notes}
    assert np.mean([abs(new.get(start, 0) - pitch) <= 1 for pitch, start, _ in calm.notes]) > 0.7
    assert not {pitch % 12 for pitch in new.values()} & {9}
    assert [each.name for each in tense.to_pretty_midi().instruments] == ["Melody", "Piano", "Electric bass"]


def test_a_blues():
    follow("blues")
    (head,) = scores()
    assert head.swing and {pitch % 12 for pitch, _, _ in head.notes} <= {5, 8, 10, 11, 0, 3}
    assert head.length_steps == 12 * 16 and len(head.source.others) >= 45


@pytest.mark.parametrize(
    ("name", "steps"),
    [pytest.param("taste", 100_000, marks=pytest.mark.slow), ("reward", 130_000), ("algorithm", 20_000)],
)
def test_a_guide_that_trains(name, steps, few_samples):
    follow(name, steps)
    assert next(Path().glob(f"{name}.*")).stat().st_size


def test_the_paper(shared):
    follow("paper", 250_000, shared / "magenta/paper-prior/note_rnn.ckpt")
    assert Path("paper.png").stat().st_size
