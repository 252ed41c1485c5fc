"""The lead sheets, part-songs and dance tunes that the chord finder and the voices learn from, split three ways.

Settings of one tune stay together, across archives: those with one title, and those that share much of their melody.
Training tunes give the weights, development tunes choose settings and epochs, and test tunes choose nothing.
"""

import dataclasses
import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rltuner.arranging.sung_harmony import sung_harmony
from rltuner.corpus.collection import read_corpus
from rltuner.music.events import decode
from rltuner.music.tune import Tune
from rltuner.reading.key_finder import find_key

LEAD_SHEETS = ("anthology", "openewld", "pdmx")
PART_SONGS = ("bach", "openhymnal", "openpsalm", "partsongs", "mutopia", "polish")
# Of those two archives, the rest is mostly imitative or for instruments.
HOMOPHONIC = re.compile(r"mutopia/(hymn|folk|gospel|song)|gomolka-psalms")
TRADITIONAL = re.compile(r"folk-carols|pdmx/|__.*(traditional|anon|stephen_foster)", re.IGNORECASE)
TRAINING, DEVELOPMENT, TEST = "training", "development", "test"
RUN_NOTES, SHARED_RUNS, COMMONPLACE = 10, 0.2, 25


class Piece(NamedTuple):
    archive: str
    kind: str  # traditional, standard, part-song or dance
    split: str
    title: str
    melody_key: str  # as found from the melody alone; the tune's own also heard its harmony
    tune: Tune

    def melody(self):
        """All that an arranger is given."""
        return dataclasses.replace(self.tune, key=self.melody_key, harmony=[], voices={})


def tune_of(entry):
    """The entry's longest stretch of regular bars."""
    ends = [*(start for start, _ in entry.sections[1:]), len(entry.events)]
    (start, meter), end = max(zip(entry.sections, ends), key=lambda each: each[1] - each[0][0])

    def cut(spans):
        clipped = ((what, max(at, start), min(at + length, end)) for what, at, length in spans)
        return [(what, first - start, last - first) for what, first, last in clipped if last > first]

    notes = cut(decode(entry.events, entry.shift))
    voices = {name: cut(line.tolist()) for name, line in entry.voices.items()}
    form = entry.form if len(entry.sections) == 1 else []
    return Tune(notes, entry.key, meter, harmony=cut(entry.harmony), voices=voices, form=form)


def title_of(entry):
    name = entry.title or PurePath(entry.name).stem.split("__")[1 if "mutopia" in entry.name else 0]
    letters = unicodedata.normalize("NFKD", name.replace("_", " ").lower())
    return re.sub(r"^\W*\d*\W*(the|a|an)\b|[^a-z]", "", letters)[:24] if "polish" not in entry.name else entry.name


def groups_of(titles, tunes):
    """A number for each tune, the same for settings of one tune."""
    holders, sizes = defaultdict(list), []
    for number, tune in enumerate(tunes):
        moves = [move for move in np.diff([note.pitch for note in tune.notes]).tolist() if move]
        runs = {tuple(moves[start : start + RUN_NOTES]) for start in range(len(moves) - RUN_NOTES + 1)}
        sizes.append(len(runs))
        for run in runs:
            holders[run].append(number)
    shared = Counter(
        (a, b) for each in holders.values() if len(each) < COMMONPLACE for a in each for b in each if a < b
    )
    links = [(a, b) for (a, b), count in shared.items() if count >= SHARED_RUNS * min(sizes[a], sizes[b])]
    first = {}
    links += [(first.setdefault(title or number, number), number) for number, title in enumerate(titles)]
    return connected_components(coo_array((np.ones(len(links)), np.array(links).T), (len(tunes),) * 2), False)[1]


@cache
def _gathered(corpora):
    found = []
    for archive in (*LEAD_SHEETS, *PART_SONGS, "cre"):
        for entry in read_corpus([corpora / f"{archive}.tar.gz"]).entries:
            tune = tune_of(entry)
            if len(tune.notes) < 16 or (archive in ("mutopia", "polish") and not HOMOPHONIC.search(entry.name)):
                continue
            if archive in LEAD_SHEETS and len({span.symbol for span in tune.harmony}) > 1:
                kind = "traditional" if TRADITIONAL.search(entry.name) and "rag" not in entry.name else "standard"
            elif archive in PART_SONGS and tune.voices.get("bass") and tune.voices.get("alto"):
                kind, tune.harmony = "part-song", sung_harmony(tune)
            elif archive == "cre":
                kind = "dance"
            else:
                continue
            found.append((archive, kind, title_of(entry), tune))
    groups = groups_of([title for _, _, title, _ in found], [tune for *_, tune in found])
    names = {group: min(found[row][2] for row in np.flatnonzero(groups == group)) for group in set(groups)}
    pieces = []
    for (archive, kind, title, tune), group in zip(found, groups):
        lot = hashlib.sha256(names[group].encode()).digest()[0] / 256
        split = TEST if lot < 0.17 else DEVELOPMENT if lot < 0.3 else TRAINING
        pieces.append(Piece(archive, kind, split, title, str(find_key(tune.notes, tune.meter)), tune))
    return pieces


def harmonised(corpora, kinds=None, split=None):
    return [
        each for each in _gathered(corpora) if (kinds is None or each.kind in kinds) and split in (None, each.split)
    ]
