"""The melodies that a user rated or compared, and the taste that a new run learns from them."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.corpus.collection import Entry, entries_of, entry_of
from rltuner.corpus.heard_context import heard_piece
from rltuner.errors import InputError, MissingError
from rltuner.files import MEGABYTE, PathLike, as_path, decode_text, read_limited
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import shift_into
from rltuner.model.sampling import sample
from rltuner.model.shipped import shipped_model
from rltuner.music.context import Context, Contexts, Written
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH
from rltuner.music.styles import STYLES
from rltuner.music.tune import Tune
from rltuner.parallel import single_threaded_blas
from rltuner.reading.reader import read_tune
from rltuner.rewards.taste.ratings import Ratings, Taste
from rltuner.settings.composing import DEFAULT_MODEL

PAIRS = "pairs"
RATING_SETTINGS = ("more_like", "less_like", PAIRS)
MOST_RATINGS = 5000
_BETTER, _WORSE = ("better", "preferred", "winner", "chosen"), ("worse", "loser", "rejected")
_NO_ROWS = ("#", "sep=", "```")  # a comment, Excel's hint, and a fence from pasted Markdown
Source = Tune | PathLike


def is_rated(settings: Mapping[str, Any]) -> bool:
    return any(settings.get(name) is not None for name in RATING_SETTINGS)


def _as_rated(entry: Entry) -> Written | None:
    """Reading centres a tune's octave. That is undone where the notes fit, or a high tune would pass for a low one."""
    if (piece := heard_piece(entry)) is None:
        return None
    is_note = piece.events >= FIRST_PITCH
    moved = piece.events + is_note * (entry.shift - shift_into(STYLES["reel"].span, entry.key.tonic))
    fits = moved[is_note].min() >= FIRST_PITCH and moved.max() < EVENT_COUNT
    return piece._replace(events=moved) if fits else piece


def _refuse_too_many(count: int) -> None:
    if count > MOST_RATINGS:
        raise InputError(f"{count:,} rated melodies are over {MOST_RATINGS:,}; give fewer, or use --like")


def rated_melodies(sources: Sequence[Source]) -> list[Written]:
    """From tunes, and from files, folders and archives of them."""
    entries = entries_of(sources)
    _refuse_too_many(len(entries))
    return [melody for melody in map(_as_rated, entries) if melody]


def compared_melodies(pairs: Sequence[Sequence[Source]]) -> list[Written]:
    """The better and the worse of each pair, in turn."""
    _refuse_too_many(2 * len(pairs))
    melodies = []
    for number, pair in enumerate(pairs, 1):
        for source in pair:
            tune = source if isinstance(source, Tune) else read_tune(source)
            if not (melody := tune.notes and _as_rated(entry_of(tune))):
                raise InputError(f"a melody of pair {number} is silent, or shorter than a bar; leave that pair out")
            melodies.append(melody)
    return melodies


def read_pairs(path: PathLike) -> list[tuple[Path, Path]]:
    """The rows of a CSV file. The files that it names are looked for beside it first."""
    file = as_path(path)
    rows = _rows(file, decode_text(read_limited(file, 4 * MEGABYTE)))
    # A header that names both columns may have a title above it.
    headers = ((place, _named_columns(cells)) for place, (_, cells) in enumerate(rows))
    header, named = next((each for each in headers if each[1]), (0, None))
    filled = sorted({column for _, cells in rows for column, cell in enumerate(cells) if cell})
    columns = named or [*filled, len(filled) + 1, len(filled) + 1][:2]

    def found(cell: str) -> Path | None:
        names = (as_path(each) for each in (cell, cell.replace("\\", "/")))
        return next((each for name in names for each in (file.parent / name, name) if os.path.isfile(each)), None)

    has_header = bool(named) or (len(rows) > 1 and not any("." in cell or found(cell) for cell in rows[0][1]))
    pairs = []
    for line, cells in rows[header + has_header :]:
        if len(cells) <= max(columns) or not all(cells[column] for column in columns):
            raise InputError(f"{file}, line {line}, does not name two files; write the better, a comma, and the worse")
        better, worse = (found(cells[column]) for column in columns)
        if better is None or worse is None:
            missing = cells[columns[better is not None]]
            raise MissingError(f"{file}, line {line}: no such file as {missing}; give its path from that folder")
        pairs.append((better, worse))
    if not pairs:
        raise InputError(f"{file} has no pair; write a line for each, such as better.mid,worse.mid")
    return pairs


def _named_columns(cells: list[str]) -> list[int] | None:
    found = [[place for place, cell in enumerate(cells) if cell.lower() in words] for words in (_BETTER, _WORSE)]
    return [places[0] for places in found] if all(found) else None


def _rows(file: Path, text: str) -> list[tuple[int, list[str]]]:
    """With their line numbers. Spreadsheets write semicolons in many countries, and tabs when pasted."""
    if "\0" in text:
        raise InputError(f"{file} is not text; save it as CSV, with two columns of files")
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith(_NO_ROWS)]
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{file} cannot be read as CSV ({error}); save it as CSV, with two columns") from None
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith(_NO_ROWS)]


def ratings_of(options: Mapping[str, Any], given: Mapping[str, list[Written]]) -> Ratings:
    """`given` has the melodies that came as objects; any other rating setting is a path."""

    def melodies(name: str) -> list[Written]:
        if name in given or options.get(name) is None:
            return given.get(name, [])
        return compared_melodies(read_pairs(options[name])) if name == PAIRS else rated_melodies([options[name]])

    more, less, compared = map(melodies, RATING_SETTINGS)
    return Ratings(more, less, list(zip(compared[::2], compared[1::2])))


def learned_taste(ratings: Ratings) -> Taste:
    return Taste.learned(ratings, partial(plain_samples, shipped_model(DEFAULT_MODEL)))


def plain_samples(model: NoteRNN, contexts: Iterable[Context]) -> list[Written]:
    with single_threaded_blas():
        drawn = sample(model, Contexts.of(list(contexts)), np.random.default_rng(0))
    return drawn.contexts.written(drawn.events)
