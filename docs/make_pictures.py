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

from rltuner.cli import main

DOCS = Path(__file__).resolve().parent


def follow(page, paper_prior=None):
    """In the current folder, as a reader would."""
    if paper_prior:
        shutil.copy(paper_prior, "note_rnn.ckpt")
    names = {}
    for language, text in re.findall(r"(?s)```(\w+)\n(.*?)```", page):
        if language == "abc":
            Path("my-tune.abc").write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        else:
            for line in text.replace("\\\n", "").splitlines():
                assert main(shlex.split(line)[1:]) == 0, line


def keep_picture(name):
    """A guide saves it under its own name, or it is the first score that its commands write."""
    picture = [*Path().glob(f"{name}.*"), *sorted(Path("midi_out").glob("*.svg"))][0]
    on_white = picture.read_bytes().replace(b"<svg ", b'<svg style="background:white" ', 1)
    (DOCS / "images" / (name + picture.suffix)).write_bytes(on_white)


if __name__ == "__main__":
    prior = Path(sys.argv[1]).resolve()
    for guide in sys.argv[2:] or [page.stem for page in DOCS.glob("guides/*.md")]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            follow((DOCS / "guides" / f"{guide}.md").read_text(encoding="utf-8"), prior)
            keep_picture(guide)
