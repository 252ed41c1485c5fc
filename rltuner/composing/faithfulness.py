"""Of several tries at one plan, the one that keeps to it best.

A network only leans toward the character that a part was planned to have. Now and then a reel turns into a hornpipe,
or a bridge restates the first part.
"""

import numpy as np

from rltuner.model.character import RANKS, character_of
from rltuner.music.arrays import Array, ByMelodyStep, ByStep
from rltuner.music.context import Context, Contexts
from rltuner.music.form import earlier_playing

_RANKS = np.array(list(RANKS.values()))


def _departure(events: ByStep, context: Context) -> float:
    """How far each new part is from its planned character, in shares of each trait's ranks, squared and added up."""
    total, before = 0.0, None
    for index, part in enumerate(context.form):
        own = events[part.start_step : part.end_step]
        if not earlier_playing(context.form, index):
            planned = np.array(part.character)
            total += (((character_of(own, context.frame, before) - planned) * (planned > 0) / _RANKS) ** 2).sum()
        before = own
    return total


def repeated(contexts: Contexts, tries: int) -> Contexts:
    return contexts.select(np.repeat(np.arange(len(contexts)), tries)) if tries > 1 else contexts


def most_faithful(events: ByMelodyStep, contexts: Contexts, tries: int) -> Array:
    """One row of each `tries` that follow each other."""
    if tries == 1:
        return np.arange(len(events))
    departures = np.array([_departure(row, contexts[number]) for number, row in enumerate(events)])
    return np.arange(0, len(events), tries) + departures.reshape(-1, tries).argmin(axis=1)
