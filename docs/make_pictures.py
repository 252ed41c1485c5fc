"""Run each guide as it is written, and keep the picture that it shows.

python docs/make_pictures.py PAPER_PRIOR [GUIDE ...]
"""

import contextlib
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import rltuner
from rltuner.api.melody import tune_of
from rltuner.cli import main
from rltuner.display.score import score_svg

DOCS = Path(__file__).resolve().parent


def follow(page, paper_prior=None):
    """In the current folder, as a reader would."""
    if paper_prior:
        shutil.copy(paper_prior, "note_rnn.ckpt")
    names = {}
    for language, text in re.findall(r"(?s)```(\w+)\n(.*?)```", page):
        if language == "abc":
            Path("my-tune.abc").write_text(text, encoding="utf-8")
        elif language == "text":
            Path("words.txt").write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        else:
            for line in text.replace("\\\n", "").splitlines():
                assert main(shlex.split(line)[1:]) == 0, line


def keep_picture(name):
    """The plot or the melody that a guide saves under its own name, or else the first that its commands write."""
    result = [*Path().glob(f"{name}.*"), *sorted(Path("midi_out").glob("*-001.m*"), reverse=True)][0]
    if result.suffix == ".png":
        shutil.copy(result, DOCS / "images")
    else:
        score = score_svg(tune_of(rltuner.read(result))).replace("<svg ", '<svg style="background:white" ', 1)
        (DOCS / "images" / f"{name}.svg").write_text(score, encoding="utf-8")


if __name__ == "__main__":
    prior = Path(sys.argv[1]).resolve()
    for guide in sys.argv[2:] or [page.stem for page in DOCS.glob("guides/*.md")]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            follow((DOCS / "guides" / f"{guide}.md").read_text(encoding="utf-8"), prior)
            keep_picture(guide)
