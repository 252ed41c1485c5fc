"""Where the bar lines are, also in MIDI files that start a pickup at tick 0."""

import itertools
from collections import Counter

import numpy as np

from rltuner.formats.arrangement import Arrangement
from rltuner.music.events import Note
from rltuner.music.meter import DOWNBEAT, Meter
from rltuner.reading.melody_line import nearest_step

Sections = list[tuple[int, Meter]]
# How much better than bar lines from step 0 another placing must fit, where only note lengths speak for it.
_LENGTH_MARGIN = 0.08
_LEAST_BARS = 8


def written_sections(arrangement: Arrangement) -> Sections:
    """The steps where bar lines start afresh, with their metre. Of two metres on one step the later counts."""
    sections: Sections = []
    for step, meter in ({0: Meter()} | {nearest_step(time): meter for time, meter in arrangement.meters}).items():
        if not sections or sections[-1][1] != meter or (step - sections[-1][0]) % meter.bar_steps:
            sections.append((step, meter))
    return sections


def main_section(sections: Sections, end_step: int) -> tuple[int, Meter]:
    """The first section in the metre that lasts longest."""
    lengths: Counter[Meter] = Counter()
    for (start, meter), (end, _) in itertools.pairwise([*sections, (end_step, Meter())]):
        lengths[meter] += max(0, min(end, end_step) - start)
    longest = lengths.most_common(1)[0][0]
    return next(section for section in sections if section[1] == longest)


def heard_sections(notes: list[Note], velocities: list[int], meter: Meter, is_solo: bool) -> Sections:
    """Bar lines from accents where the file has them, otherwise from where the long notes fall."""
    return _from_accents(notes, velocities, meter) or [(pickup_from_lengths(notes, meter) if is_solo else 0, meter)]


def _from_accents(notes: list[Note], velocities: list[int], meter: Meter) -> Sections:
    bar, loudest = meter.bar_steps, max(velocities)
    accents = [note.start_step for note, velocity in zip(notes, velocities) if velocity == loudest]
    regular = [first for first, second in itertools.pairwise(accents) if second - first == bar]
    if len(accents) == len(notes) or len(regular) < max(2, 0.6 * len(accents)):
        return []
    sections = [(regular[0] % bar, meter)]
    for accent in regular:  # an uneven bar at a repeat moves every later bar line
        if (accent - sections[-1][0]) % bar:
            sections.append((accent, meter))
    return sections


def pickup_from_lengths(notes: list[Note], meter: Meter) -> int:
    bar = meter.bar_steps
    if notes[0].start_step > 0 or notes[-1].end_step < _LEAST_BARS * bar:
        return 0
    starts = np.array([note.start_step for note in notes])
    spans = np.minimum(np.diff(starts, append=notes[-1].end_step), bar // 2 + 1)
    weights = spans.astype(float) ** 2
    strength = meter.strength(bar) / DOWNBEAT
    fits = [weights @ strength[(starts - pickup) % bar] / weights.sum() for pickup in range(max(1, (bar + 1) // 2))]
    best = int(np.argmax(fits))
    return best if fits[best] > fits[0] + _LENGTH_MARGIN else 0
