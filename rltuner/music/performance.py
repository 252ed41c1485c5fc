"""How a tune is played: its timing, accents and accompaniment."""

from collections.abc import Iterator

from rltuner.music.chords import Chord
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.tune import Tune, lead_steps

_VELOCITIES = (76, 80, 86, 92, 100)  # by the strength of the step


def step_seconds(tune: Tune) -> float:
    return 60 / tune.tempo_qpm / STEPS_PER_QUARTER


def velocities(tune: Tune) -> list[int]:
    bar, lead = tune.meter.bar_steps, lead_steps(tune)
    strength = tune.meter.strength(bar).tolist()
    return [_VELOCITIES[strength[(note.start_step + lead) % bar]] for note in tune.notes]


def chord_spans(tune: Tune) -> Iterator[tuple[Chord, int, int]]:
    """Each chord, with its first step and its end."""
    for span in tune.harmony:
        yield span.chord, span.start_step, span.end_step
