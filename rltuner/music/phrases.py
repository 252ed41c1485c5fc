"""Where a melody's phrases end."""

from collections.abc import Collection

import numpy as np

from rltuner.music.events import Note
from rltuner.music.expression import FERMATA
from rltuner.music.meter import BEAT, STRONG_BEAT
from rltuner.music.tune import Tune

_USUAL_BAR_STEPS = 12  # shorter bars count in pairs
# What a phrase of so many bars costs, and what lies between is interpolated.
_BARS, _COSTS = (0, 1, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 6, 8, 12), (9, 5, 1.3, 0.6, 1.2, 1, 1, 0.3, 1, 1.4, 1.6, 6)
_FOR_A_FERMATA, _NEVER = 20.0, -20.0


def phrase_ends(tune: Tune, fermatas: Collection[Note] = ()) -> list[Note]:
    """The last note of each phrase: under a fermata, long or before a rest, and two to four bars after the last.

    `fermatas` are the notes that its score holds.
    """
    if len(tune.notes) < 2:
        return list(tune.notes)
    _, starts, lengths = np.array(tune.notes).T
    gaps = np.diff(starts, append=tune.length_steps + starts[0])
    strength = np.array(tune.meter.strengths)[(starts - tune.pickup_steps) % tune.meter.bar_steps]
    merit = (
        np.minimum(np.log2(gaps / np.median(gaps)), 2) + 0.7 * (gaps - lengths >= 2) + 0.3 * (strength >= STRONG_BEAT)
    )
    merit += _of_the_words(tune, starts) - 3.0 * (strength < BEAT)
    marked = [each.start_step for each in tune.markings if each.name == FERMATA]
    merit[np.isin(starts, marked + [note.start_step for note in fermatas])] = _FOR_A_FERMATA
    bar = tune.meter.bar_steps * (1 + (tune.meter.bar_steps < _USUAL_BAR_STEPS))
    # Phrase boundaries lie at the notes' starts and after the last, and are chosen by dynamic programming.
    edges = np.append(starts, starts[-1] + gaps[-1]) / bar
    best, before = np.zeros(len(edges)), np.zeros(len(edges), dtype=int)
    for edge in range(1, len(edges)):
        first = min(int(np.searchsorted(edges, edges[edge] - _BARS[-1])), edge - 1)
        totals = best[first:edge] - np.interp(edges[edge] - edges[first:edge], _BARS, _COSTS)
        best[edge], before[edge] = totals.max() + merit[edge - 1], first + totals.argmax()
    chosen = [len(starts)]
    while before[chosen[-1]]:
        chosen.append(before[chosen[-1]])
    return [tune.notes[edge - 1] for edge in reversed(chosen)]


def _of_the_words(tune: Tune, starts: np.ndarray) -> np.ndarray:
    """A phrase likes to end with punctuation, and never inside a word."""
    merit = np.zeros(len(starts))
    places = np.searchsorted(starts, [step for _, step in tune.lyrics]).tolist()
    for (text, _), first, end in zip(tune.lyrics, places, [*places[1:], len(starts)]):
        if end > first:
            merit[first : end - 1] = -1
            merit[end - 1] = _NEVER if text.endswith("-") else 0.6 * (not text[-1:].isalnum())
    return merit
