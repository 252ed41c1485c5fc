"""Tunes as a PDF, to print. Verovio engraves the lines, and Typst sets them on pages."""

import json
from collections.abc import Sequence
from importlib import resources

from rltuner.display.score import engraved_lines
from rltuner.display.tunebook import check_size, headings, titles_of, words_under
from rltuner.errors import InputError
from rltuner.music.tune import Tune
from rltuner.progress import printable


def tunebook_pdf(tunes: Sequence[Tune]) -> bytes:
    try:
        import typst
    except ImportError:
        raise InputError("a PDF needs Typst, which has no build for this system; print --format html instead") from None

    check_size(tunes)
    titles = list(map(printable, titles_of(tunes)))
    sheets = [
        {
            "title": title,
            "over": list(map(printable, headings(tune, title))),
            "lines": engraved_lines(tune),
            "under": list(map(printable, words_under(tune))),
        }
        for title, tune in zip(titles, tunes)
    ]
    book = {"title": titles[0] if len(tunes) == 1 else f"{len(tunes)} melodies", "tunes": sheets}
    template = (resources.files(__package__) / "assets" / "tunebook.typ").read_bytes()
    return typst.compile(template, sys_inputs={"book": json.dumps(book)}, timestamp=0)
