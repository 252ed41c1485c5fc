"""Which tunes are versions of one another, by title or by content. A split keeps each family on one side."""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from pathlib import PurePath

import numpy as np

from rltuner.corpus.collection import Entry
from rltuner.music.arrays import Array
from rltuner.music.events import FIRST_PITCH

_RUN_MOVES = 10
_SHARED_RUNS = 0.25  # of the shorter tune's
_MOST_HOLDERS = 8  # a title or a run that more tunes have, such as "Minuet" or a scale, says nothing
_IDLE_WORDS = re.compile(r"\b(the|a|an|reel|jig|hornpipe|polka|slide)\b|\d+")


def _title(entry: Entry) -> str:
    written = unicodedata.normalize("NFKD", entry.title or PurePath(entry.name).stem).casefold().replace("_", " ")
    return "".join(filter(str.isalpha, _IDLE_WORDS.sub("", written)))


def _runs(entry: Entry) -> set[bytes]:
    """Its stretches of intervals, without repeated notes, so that key, rhythm and words make no difference."""
    moves = np.diff(entry.events[entry.events >= FIRST_PITCH]).astype(np.int8)
    line = moves[moves != 0].tobytes()
    return {line[start : start + _RUN_MOVES] for start in range(len(line) - _RUN_MOVES + 1)}


def _pairs(marks: Sequence[set[bytes] | set[str]]) -> Counter[tuple[int, int]]:
    """How many telling marks each two tunes share."""
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    for tune, own in enumerate(marks):
        for mark in own:
            holders[mark].append(tune)
    groups = (tunes for tunes in holders.values() if 1 < len(tunes) <= _MOST_HOLDERS)
    return Counter(pair for tunes in groups for pair in itertools.combinations(tunes, 2))


def families(entries: Sequence[Entry]) -> Array:
    """[entries]: a number that versions of one tune share."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    runs = [_runs(entry) for entry in entries]
    links = [pair for pair, count in _pairs(runs).items() if count >= _SHARED_RUNS * min(len(runs[t]) for t in pair)]
    links += _pairs([{_title(entry)} - {""} for entry in entries])
    rows, columns = np.array(links, dtype=np.int64).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(rows)), (rows, columns)), (len(entries),) * 2), directed=False)[
        1
    ]


def split_places(entries: Sequence[Entry]) -> Array:
    """[entries], from 0 to 1 and the same within a family. Content decides, so the files' order does not."""
    family = families(entries)
    least: dict[int, bytes] = {}
    for number, entry in zip(family.tolist(), entries):
        least[number] = min(least.get(number, entry.digest), entry.digest)
    return np.array([least[number][-1] / 256 for number in family.tolist()])
