"""Where a tune says again what it said before, so that its chords and voices can too, and the score can fold."""

import itertools

import numpy as np

from rltuner.arranging.slots import slots_of
from rltuner.music.accompanied import heard_line
from rltuner.music.arrays import ByStep
from rltuner.music.tune import Tune, first_bar_line

_PHRASE_BARS, _LEAST_BARS = 4, 2
_MOST_COMPARED = 16  # of the earlier sections that open alike


def section_starts(tune: Tune) -> list[int]:
    """The bar lines on which its sections start; with no form, every fourth."""
    bar, first = tune.meter.bar_steps, first_bar_line(tune)
    starts = {max(first, section.start_step + (first - section.start_step) % bar) for section in tune.form}
    return sorted(
        start for start in starts or range(first, tune.length_steps, _PHRASE_BARS * bar) if start < tune.length_steps
    )


def repeated_steps(tune: Tune) -> ByStep:
    """For each step, the first one with the same melody and chords since the start of its section; else itself."""
    pitch, is_note = heard_line(tune.notes, tune.length_steps)
    music = 2 * pitch.astype(np.int64) + is_note
    numbers: dict[str, int] = {}
    for span in tune.harmony:
        music[span.start_step : span.end_step] += 512 * numbers.setdefault(span.symbol, len(numbers) + 1)
    sources, opening = np.arange(tune.length_steps), _LEAST_BARS * tune.meter.bar_steps
    cuts = np.append(slots_of(tune).start_steps, tune.length_steps)
    earlier: dict[bytes, list[int]] = {}
    for start, end in itertools.pairwise([*section_starts(tune), tune.length_steps]):
        alike = earlier.setdefault(music[start : start + opening].tobytes(), [])
        lengths = [_common_length(music[start:end], music[first:start]) for first in alike]
        if alike:
            first = alike[int(np.argmax(lengths))]
            length = cuts[cuts <= start + max(lengths)].max() - start
            sources[start : start + length] = sources[first : first + length]
        if len(alike) < _MOST_COMPARED:
            alike.append(start)
    return sources


def _common_length(one: ByStep, other: ByStep) -> int:
    steps = min(len(one), len(other))
    return int(np.argmax(np.append(one[:steps] != other[:steps], True)))
