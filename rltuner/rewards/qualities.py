"""What a listener may like or dislike in a melody, with a musician's words for more and for less of it.

Runs store weights by these names, so a quality's meaning never changes: a new idea gets a new name.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.events import HOLD, MIDDLE_C, delayed, latest
from rltuner.music.frame import Frame
from rltuner.music.key import MODES
from rltuner.music.meter import BEAT, EIGHTH, STRONG_BEAT
from rltuner.rewards.rules import musical
from rltuner.rewards.rules.batch import (
    Batch,
    count_since,
    earliest_equal,
    extremes,
    note_before,
    once_a_batch,
    plain_batch,
)

_LEAST_SPREAD, _LEAST_RATE = 0.02, 0.003  # a share of the largest figure, and a rate a step
_DEGREES = ("tonic", "second", "third", "fourth", "fifth", "sixth", "seventh")


class Quality(NamedTuple):
    more: str
    less: str
    running: ByMelodyStep  # grows over the melody; its last step is the melody's own figure
    prominence: float = 1.0  # how likely a listener is to go by it, before any rating


class _Counter:
    def __init__(self, batch: Batch) -> None:
        self._length, self._progress = batch.length, (batch.step + 1) / batch.length

    def rate(self, counted: ByMelodyStep) -> ByMelodyStep:
        return np.cumsum(counted, axis=1) / self._length

    def so_far(self, figure: ByMelodyStep) -> ByMelodyStep:
        return figure * self._progress

    def mean(self, values: ByMelodyStep, among: ByMelodyStep) -> ByMelodyStep:
        return self.so_far(np.cumsum(values * among, axis=1) / np.maximum(np.cumsum(among, axis=1), 1))


def _rhythm(batch: Batch, count: _Counter) -> dict[str, Quality]:
    notes, held = batch.is_note, count_since(batch.is_sounding, batch.events != HOLD) + 1
    lasted = delayed(held, fill=0) * delayed(batch.is_sounding, fill=False) * (batch.events != HOLD)
    ends, length_before = lasted > 0, delayed(latest(lasted, lasted > 0))
    return {
        "density": Quality("more notes", "fewer notes", count.rate(notes), 5),
        "rests": Quality("more rests", "fewer rests", count.rate(~batch.is_sounding & (batch.bar >= 0)), 2),
        "long_notes": Quality("more long notes", "fewer long notes", count.rate(batch.is_sounding & (held == 4)), 2),
        "sixteenths": Quality("more quick notes", "fewer quick notes", count.rate(lasted == 1), 2),
        "dotted": Quality("more dotted rhythms", "fewer dotted rhythms", count.rate((lasted == 3) | (lasted == 6))),
        "rhythm_changes": Quality(
            "a more varied rhythm", "a more even rhythm", count.mean(lasted != length_before, ends), 2
        ),
        "syncopation": Quality("more syncopation", "less syncopation", count.rate(-musical.on_the_beat(batch))),
        "offbeats": Quality(
            "more notes off the beat", "more notes on the beat", count.mean(batch.strength < BEAT, notes)
        ),
        "long_ending": Quality(
            "a longer last note", "a shorter last note", np.minimum(held, 16) * (batch.step == batch.length - 1), 0.5
        ),
    }


def _motion(batch: Batch, count: _Counter) -> dict[str, Quality]:
    moves, size = batch.is_note & (batch.previous_pitch >= 0), np.abs(batch.interval)
    before = note_before(batch, batch.interval)
    onward, is_skip = batch.interval * before > 0, (size >= 3) & (size <= 5)
    return {
        "interval_size": Quality("wider intervals", "narrower intervals", count.mean(size, moves), 4),
        "steps": Quality(
            "more stepwise motion", "less stepwise motion", count.mean((size == 1) | (size == 2), moves), 3
        ),
        "repeated_notes": Quality("more repeated notes", "fewer repeated notes", count.mean(size == 0, moves), 2),
        "thirds": Quality("more thirds", "fewer thirds", count.mean((size == 3) | (size == 4), moves)),
        "leaps": Quality("more leaps", "fewer leaps", count.mean(size >= 5, moves), 3),
        "wide_leaps": Quality("wider leaps", "smaller leaps", count.so_far(np.maximum.accumulate(size, axis=1))),
        "semitones": Quality("more semitones", "fewer semitones", count.mean(size == 1, moves), 0.5),
        "rises": Quality("more rising moves", "more falling moves", count.mean(np.sign(batch.interval), moves), 2),
        "turns": Quality(
            "more twists and turns", "longer lines one way", count.mean(batch.interval * before < 0, moves), 2
        ),
        "runs": Quality(
            "more scale runs", "fewer scale runs", count.mean(onward & (size <= 2) & (np.abs(before) <= 2), moves)
        ),
        "arpeggios": Quality(
            "more arpeggios", "fewer arpeggios", count.mean(onward & is_skip & (np.abs(before) >= 3), moves)
        ),
        "returns": Quality(
            "more notes that return at once",
            "fewer notes that return at once",
            count.mean((batch.interval == -before) & (size > 0), moves),
            0.5,
        ),
    }


def _shape(batch: Batch, count: _Counter) -> dict[str, Quality]:
    lowest, highest = extremes(batch)
    has_begun = batch.last_pitch >= 0
    height, place = (batch.last_pitch - MIDDLE_C) * has_begun, (batch.step + 0.5) / batch.length
    centre = np.cumsum(height, axis=1) / np.maximum(np.cumsum(has_begun, axis=1), 1)
    variance = np.cumsum(height**2, axis=1) / np.maximum(np.cumsum(has_begun, axis=1), 1) - centre**2
    pitches = np.bitwise_count(np.bitwise_or.accumulate((1 << batch.events) * batch.is_note, axis=1))
    peak_place = latest(np.broadcast_to(batch.step, height.shape), highest > delayed(highest, fill=0)) / batch.length
    return {
        "height": Quality("a higher register", "a lower register", count.mean(height, batch.is_note), 5),
        "top": Quality("a higher top note", "a lower top note", count.so_far(highest)),
        "bottom": Quality("fewer low notes", "more low notes", count.so_far(lowest)),
        "range": Quality("a wider range", "a narrower range", count.so_far(highest - lowest), 3),
        "spread": Quality("a line that roams", "a line that stays put", count.so_far(np.sqrt(np.maximum(variance, 0)))),
        "pitches": Quality("more different notes", "fewer different notes", count.so_far(pitches), 2),
        "climb": Quality("a line that climbs", "a line that sinks", count.rate(height * -np.cos(np.pi * place)), 2),
        "arch": Quality(
            "an arch to the middle", "a dip in the middle", count.rate(height * -np.cos(2 * np.pi * place))
        ),
        "late_peak": Quality("a later peak", "an earlier peak", count.so_far(peak_place), 0.5),
    }


def _colour(batch: Batch, count: _Counter) -> dict[str, Quality]:
    notes, scale = batch.is_note, MODES[batch.key.mode]
    degrees = {
        f"degree_{number}": Quality(
            f"more of the {name}", f"less of the {name}", count.mean(batch.degree == degree, notes), 0.7
        )
        for number, (name, degree) in enumerate(zip(_DEGREES, scale), 1)
    }
    gapped = np.isin(batch.degree, scale) & np.isin((batch.degree + 6) % 12, scale)  # the scale's tritone
    strong = notes & (batch.strength >= STRONG_BEAT)
    return degrees | {
        "chord_notes": Quality(
            "more notes of the chord", "more notes outside the chord", count.mean(batch.in_chord, notes)
        ),
        "stable_beats": Quality(
            "steadier strong beats", "more tension on strong beats", count.mean(batch.in_chord, strong)
        ),
        "pentatonic": Quality("a more pentatonic sound", "a less pentatonic sound", count.mean(~gapped, notes)),
    }


def _repetition(batch: Batch, count: _Counter) -> dict[str, Quality]:
    notes, bar = batch.is_note, batch.meter.bar_steps
    same = {bars: musical.same_as(batch, bars) for bars in (1, 2, 4, 8)}
    bar_is_old = np.any([count_since(alike, ~alike) >= bar for alike in same.values()], axis=0)
    figures = (batch.events + 38 * (batch.previous_pitch + 38 * note_before(batch, batch.previous_pitch)) + 40) * notes
    same_rhythm = (notes == delayed(notes, bar, False)) & (batch.bar > 0) & (batch.strength >= EIGHTH)
    return {
        "repetition": Quality(
            "more repetition", "less repetition", count.mean(earliest_equal(figures) < batch.step, notes), 3
        ),
        "repeated_bars": Quality(
            "more bars that come back", "more new bars", count.rate(bar_is_old & (batch.step % bar == bar - 1)), 2
        ),
        "near_echoes": Quality(
            "more echoes of the last two bars",
            "fewer echoes of the last two bars",
            count.mean(same[1] | same[2], notes),
        ),
        "answers": Quality(
            "phrases that answer each other", "phrases that go their own way", count.mean(same[4], notes)
        ),
        "steady_pattern": Quality(
            "one rhythm from bar to bar", "a new rhythm in each bar", count.rate(same_rhythm), 0.5
        ),
    }


@once_a_batch
def qualities(batch: Batch) -> dict[str, Quality]:
    count = _Counter(batch)
    families = (_rhythm, _motion, _shape, _colour, _repetition)
    return {name: quality for family in families for name, quality in family(batch, count).items()}


def running_qualities(batch: Batch, names: Sequence[str] | None = None) -> Array:
    """[qualities, batch, steps]."""
    found = qualities(batch)
    return np.array([found[name].running for name in names or found], dtype=np.float32)


@cache
def described_qualities() -> dict[str, Quality]:
    """For their names and words."""
    return qualities(plain_batch(np.zeros((1, 16), dtype=np.int64), Frame(steps=16)))


def mean_and_spread(figures: Array) -> tuple[Array, Array]:
    """Of [melodies, qualities]. A quality that never varies among them still may be liked."""
    least = np.maximum(_LEAST_SPREAD * np.abs(figures).max(axis=0), _LEAST_RATE)
    return figures.mean(axis=0), np.maximum(figures.std(axis=0), least)
