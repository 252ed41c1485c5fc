"""Every piece in the folder, in brief: for searching, for a rework's history, and for removing and putting back."""

import contextlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rltuner.errors import MissingError, RLTunerError, warn
from rltuner.music.key import Key
from rltuner.studio import folder
from rltuner.studio.folder import Record
from rltuner.studio.pieces import PIECES, STARS, shelf_of

_MOST_REMEMBERED = 50_000


class Entry(NamedTuple):
    title: str
    about: str
    made: str
    shelf: str
    sheet: str | None
    parent: str | None
    place: tuple[int, int]
    words: str  # all that a search looks in
    starred: bool = False


def entries(is_removed: bool = False) -> dict[str, Entry]:
    """By id, oldest first. One that cannot be read draws a warning, and is left where it is."""
    found = {}
    for directory in (PIECES, STARS):
        for piece_id, file in _files(folder.in_bin(directory) if is_removed else directory):
            try:
                status = file.stat()
                entry = _entry(os.path.abspath(file), status.st_ino, status.st_mtime_ns, status.st_size)
                found[piece_id] = entry._replace(starred=directory == STARS)
            except FileNotFoundError:
                continue  # another tab has just removed it
            except RLTunerError as error:
                warn(str(error))
    return dict(sorted(found.items()))


def next_number() -> int:
    """For the name of a piece that has no title."""
    return 1 + sum(len(os.listdir(each)) for each in (PIECES, folder.in_bin(PIECES)) if each.is_dir())


def listed(found: dict[str, Entry], search: str = "") -> dict[str, Entry]:
    """Newest first, without the steps in the middle of a rework, which its history leads to."""
    parents, wanted = {entry.parent for entry in found.values()}, _searchable(search).split()
    return {
        piece_id: entry
        for piece_id, entry in reversed(found.items())
        if not (piece_id in parents and _is_a_step(entry)) and all(word in entry.words for word in wanted)
    }


def history(found: dict[str, Entry], piece_id: str | None) -> list[str]:
    """The piece and all that it came from, oldest first."""
    line: dict[str, None] = {}
    while piece_id in found and piece_id not in line:
        line[piece_id], piece_id = None, found[piece_id].parent
    return list(reversed(line))


def remove(piece_id: str) -> None:
    """Into the bin, with the steps that led only to it."""
    found = entries()
    children = Counter(entry.parent for entry in found.values())
    for each in reversed(history(found, piece_id)):
        if each != piece_id and (children[each] > 1 or children[piece_id] or not _is_a_step(found[each])):
            break
        for file in (folder.record_file(directory, each) for directory in (PIECES, STARS)):
            with contextlib.suppress(FileNotFoundError):
                folder.move(file, folder.in_bin(file))


def put_back(piece_id: str) -> None:
    if not (line := history(entries(is_removed=True), piece_id)):
        raise MissingError("that piece is not among the removed ones; reload the page")
    for file in (folder.record_file(directory, each) for each in line for directory in (PIECES, STARS)):
        with contextlib.suppress(FileNotFoundError):
            folder.move(folder.in_bin(file), file)


def _is_a_step(entry: Entry) -> bool:
    return entry.parent is not None and not entry.starred


def _files(directory: Path) -> Iterator[tuple[str, Path]]:
    names = os.listdir(directory) if folder.inside(directory).is_dir() else []
    return ((name[:-5], directory / name) for name in names if re.fullmatch(r"[0-9a-f]{18}\.json", name))


@lru_cache(maxsize=_MOST_REMEMBERED)
def _entry(path: str, *version: int) -> Entry:
    return folder.read_record(Path(os.path.relpath(path)), _in_brief)


def _in_brief(record: Record) -> Entry:
    """Its notes are not checked, which would take most of the time."""
    melody = record["melody"]
    title, style = str(melody["title"]).strip() or str(record["name"]), str(record["source"].get("style", ""))
    about = " · ".join(filter(None, [style.capitalize(), _printed_key(melody["key"]), melody["meter"]]))
    sung = "".join(text[:-1] if text.endswith("-") else f"{text} " for text, _ in melody.get("lyrics", ()))
    words = _searchable(f"{title} {about} {melody['key']} {record['made']} {sung}")
    made, place = str(record["made"]), (int(record["place"][0]), int(record["place"][1]))
    return Entry(title, about, made, shelf_of(record), record.get("sheet"), record["parent"], place, words)


@lru_cache
def _printed_key(key: str) -> str:
    return Key.parse(key).printed


def _searchable(text: str) -> str:
    """Without capitals, accents or curly apostrophes."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())).replace("\u2019", "'")
