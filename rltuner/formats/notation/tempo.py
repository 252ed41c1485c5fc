"""The metronome mark."""

from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.tune import Tune

DOTTED_QUARTER = 6


def metronome_mark(tune: Tune) -> tuple[int, float]:
    """A beat in steps, and how many a minute: dotted quarters where they are the beat and come out whole."""
    dotted = tune.tempo_qpm * STEPS_PER_QUARTER / DOTTED_QUARTER
    if set(tune.meter.beat_lengths) == {DOTTED_QUARTER} and dotted % 1 == 0:
        return DOTTED_QUARTER, dotted
    return STEPS_PER_QUARTER, tune.tempo_qpm
