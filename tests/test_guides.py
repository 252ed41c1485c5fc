"""Each guide gives what it says it gives. Those in Python check their own results."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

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


@pytest.mark.parametrize(("name", "steps"), [("taste", 100_000), ("reward", 130_000), ("algorithm", 20_000)])
def test_a_guide_that_trains(name, steps, few_samples):
    follow(name, steps)
    assert next(Path().glob(f"{name}.*")).stat().st_size


def test_the_paper(shared):
    follow("paper", 250_000, shared / "magenta/paper-prior/note_rnn.ckpt")
    assert Path("paper.png").stat().st_size
