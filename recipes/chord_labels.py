"""A tune's chords by the half bar, as the chord finder names them."""

import numpy as np

from rltuner.arranging.chord_network import KINDS
from rltuner.arranging.slots import slots_of
from rltuner.music.harmony import chord_at

NO_LABEL = -1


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
