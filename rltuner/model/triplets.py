"""Which quarter-note beats of a finished melody are played in three.

The head is a logistic model of a beat's rhythm and of its neighbours' within the bar, so a bar that comes back is
marked as before. Its weights are [1 + styles, HEAD_WIDTH]: a row for all styles, to which a style's own is added.
"""

import numpy as np

from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import Array, ByStep
from rltuner.music.context import Context
from rltuner.music.events import HOLD, STEPS_PER_QUARTER
from rltuner.music.styles import REPERTOIRES

_RHYTHMS = 2**STEPS_PER_QUARTER  # a bit for each sixteenth that starts a note or a rest
_SECOND, _THIRD, _FOURTH = 2, 4, 8
_NEIGHBOURS = _RHYTHMS + 1  # the last is a bar line
HEAD_WIDTH = _RHYTHMS * (1 + 2 * _NEIGHBOURS)


def candidate_beats(context: Context, events: ByStep) -> tuple[Array, Array]:
    """The first steps of the beats that could be in three, and for each its three columns of the head."""
    meter = context.frame.meter
    if any(beat % STEPS_PER_QUARTER for beat in meter.beat_lengths) or meter.denominator > 4:
        return np.zeros(0, dtype=np.int64), np.zeros((0, 3), dtype=np.int64)
    starts = np.arange(context.pickup_steps % STEPS_PER_QUARTER, len(events) - 3, STEPS_PER_QUARTER)
    own = (events[starts[:, None] + np.arange(STEPS_PER_QUARTER)] != HOLD) @ (1 << np.arange(STEPS_PER_QUARTER))
    opens_bar = ((starts - context.pickup_steps) % meter.bar_steps == 0) | (starts == starts[:1])
    before = np.where(opens_bar, _RHYTHMS, np.roll(own, 1))
    after = np.where(np.roll(opens_bar, -1), _RHYTHMS, np.roll(own, -1))
    first = own * (1 + 2 * _NEIGHBOURS)
    columns = np.stack([first, first + 1 + before, first + 1 + _NEIGHBOURS + after], axis=1)
    could = (own & _THIRD == 0) & (own & (_SECOND | _FOURTH) != 0)
    return starts[could], columns[could]


def triplets_of(model: NoteRNN, context: Context, events: ByStep) -> list[int]:
    """The beats' first steps. A model that has learned no triplets marks none."""
    if (head := model.triplet_head) is None:
        return []
    starts, columns = candidate_beats(context, np.asarray(events))
    style = REPERTOIRES.index(context.style or model.repertoire)
    weights = head[0] + head[style] if 0 < style < len(head) else head[0]
    marked: list[int] = starts[weights[columns].sum(axis=1) > 0].tolist()
    return marked
