"""Which real tunes teach which style, and which are held out."""

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rltuner.corpus.collection import Entry, read_corpus
from rltuner.corpus.families import split_places
from rltuner.corpus.pieces import Piece, pieces_of
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET

ARCHIVES = (
    *("cre", "anthology", "openewld", "pdmx", "openhymnal", "bach"),
    *("openpsalm", "partsongs", "mutopia", "polish", "lieder"),
)
_TEST_SHARE, _VALIDATION_SHARE = 0.1, 0.05
_SUNG = ("waltz", "hymn", "song", "standard")
# The mean pitch of a tune lies in the octave above this, so that one key suits all the tunes of a style.
_LOWEST_MEAN = {"sung": 59, "played": 61}


@dataclass
class Tunes:
    entries: list[Entry]  # all of them; a piece's `strain.tune` is its place here
    training: list[Piece]
    validation: list[Piece]  # chooses settings
    test: list[Piece]  # chooses nothing


def style_of(entry: Entry) -> str | None:
    """By archive, metre and name. Tunes of no style teach melody at large."""
    path, meter = entry.name.rpartition(".tar.gz/")[2].lower(), str(entry.meter)
    if path.startswith("cre/"):
        if re.search("h(orn)?pipe", path) and meter in ("4/4", "2/2"):
            return "hornpipe"
        return "reel" if "reel" in path and meter == "4/4" else "jig" if meter in ("6/8", "9/8", "12/8") else None
    if path.startswith(("openhymnal/", "openpsalm/", "bach/", "mutopia/hymn/")):
        return "hymn"
    if path.startswith("mutopia/baroque/"):
        return "baroque"
    if path.startswith(("lieder/", "mutopia/song/")):
        return "song"
    is_lead_sheet = path.startswith(("openewld/", "anthology/", "pdmx/lead-sheets/"))
    if meter == "3/4":
        is_dance = path.startswith(("polish/dances/", "mutopia/folk/")) and _sixteenths(entry) < 0.1
        return "waltz" if is_lead_sheet or is_dance or re.search("waltz|walc|valse|walzer", path) else None
    return "standard" if path.startswith(("openewld/", "anthology/jazz-blues/")) and meter in ("4/4", "2/2") else None


def _sixteenths(entry: Entry) -> float:
    return float(np.mean(np.flatnonzero(entry.events >= FIRST_PITCH) % 2))


def _in_its_octave(piece: Piece) -> Piece:
    line = np.concatenate([piece.pickup, piece.strain.events])
    pitches = line[line >= FIRST_PITCH]
    lowest = _LOWEST_MEAN["sung" if piece.style in _SUNG else "played"]
    move = -12 * int((pitches.mean() + MIDI_OFFSET - lowest) // 12)
    if pitches.min() + move < FIRST_PITCH or pitches.max() + move >= EVENT_COUNT:
        return piece
    line = np.where(line >= FIRST_PITCH, line + move, line).astype(np.int8)
    strain = dataclasses.replace(piece.strain, events=line[len(piece.pickup) :])
    return dataclasses.replace(piece, strain=strain, pickup=line[: len(piece.pickup)])


def _dotted(piece: Piece) -> Piece:
    """The hornpipes' files play each pair of eighths as a triplet. Tune books print such pairs dotted."""
    events = piece.strain.events
    return dataclasses.replace(piece, triplets=tuple(beat for beat in piece.triplets if events[beat + 1] != HOLD))


def read_entries(corpora: Path) -> list[Entry]:
    return [entry for archive in ARCHIVES for entry in read_corpus([corpora / f"{archive}.tar.gz"]).entries]


def split(entries: list[Entry]) -> Tunes:
    tunes = Tunes(entries, [], [], [])
    for number, (entry, place) in enumerate(zip(entries, split_places(entries))):
        held_out = tunes.test if place < _TEST_SHARE else tunes.validation
        side = held_out if place < _TEST_SHARE + _VALIDATION_SHARE else tunes.training
        for piece in pieces_of(entry, number, style_of(entry)):
            if (piece.strain.events >= FIRST_PITCH).sum() >= piece.strain.bars:
                side.append(_in_its_octave(_dotted(piece) if piece.style == "hornpipe" else piece))
    return tunes
