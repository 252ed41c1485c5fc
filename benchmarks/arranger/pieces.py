"""The tunes that the arranger learns from and is measured on, and their chords by the half bar."""

import dataclasses
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rltuner.arranging.chord_network import KINDS
from rltuner.arranging.slots import slots_of
from rltuner.music.harmony import chord_at
from rltuner.music.tune import Tune

TRAINING, DEVELOPMENT, TEST = "training", "development", "test"
NO_LABEL = -1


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


def save(pieces, path):
    def plain(tune):
        lists = {name: getattr(tune, name) for name in ("notes", "harmony", "voices", "form")}
        return lists | {"key": str(tune.key), "meter": str(tune.meter)}

    Path(path).write_text(json.dumps([[*piece[:-1], plain(piece.tune)] for piece in pieces]))


def load(path, kinds=None, split=None):
    rows = json.loads(Path(path).read_text())
    wanted = (row for row in rows if (kinds is None or row[1] in kinds) and split in (None, row[2]))
    return [Piece(*row[:-1], Tune(**row[-1])) for row in wanted]


def kind_of(chord):
    """The nearest of the network's kinds."""
    has = set(chord.intervals)
    if 4 not in has and 3 in has:
        return ("m7b5" if 10 in has else "dim") if 6 in has and 7 not in has else "m7" if 10 in has else "m"
    return "7" if 10 in has else "maj7" if 11 in has else "6" if 9 in has else ""


def labels(tune):
    """[slots]: root * len(KINDS) + kind, of the chord on each slot's first step; roots count from the tonic."""
    chords = [chord_at(tune.harmony, start) for start in slots_of(tune).start_steps.tolist()]
    return np.array(
        [
            (chord.root - tune.key.tonic) % 12 * len(KINDS) + list(KINDS).index(kind_of(chord))
            if chord.intervals
            else NO_LABEL
            for chord in chords
        ]
    )
