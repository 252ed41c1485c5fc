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
    """Each bar's chord, with its first step and its end."""
    bar = tune.meter.bar_steps
    for number, start in enumerate(range(-lead_steps(tune), tune.length_steps, bar) if tune.chords else ()):
        yield tune.chords[number % len(tune.chords)], max(start, 0), min(start + bar, tune.length_steps)
