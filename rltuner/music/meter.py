"""Metres, and how strong each step of a bar is."""

import itertools
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltuner.errors import InputError
from rltuner.music.events import Array

MAX_BAR_STEPS = 128
DOWNBEAT, STRONG_BEAT, BEAT, EIGHTH, SIXTEENTH = 4, 3, 2, 1, 0


@dataclass(frozen=True, order=True)
class Meter:
    numerator: int = 4
    denominator: int = 4

    @property
    def is_compound(self) -> bool:
        """Whether every beat is of three eighths."""
        return set(self.beat_lengths) == {6}

    @classmethod
    def fitting(cls, numerator: int, denominator: int) -> "Meter | None":
        """The metre, or None where its bar is not a whole number of steps."""
        while denominator > 16 and numerator % 2 == 0:
            numerator, denominator = numerator // 2, denominator // 2
        if denominator in (1, 2, 4, 8, 16) and 1 <= numerator * 16 // denominator <= MAX_BAR_STEPS:
            return cls(numerator, denominator)
        return None

    @classmethod
    def lasting(cls, steps: int) -> "Meter":
        """The plainest metre whose bar has this many steps."""
        return next(cls(steps // unit, 16 // unit) for unit in (4, 2, 1) if steps % unit == 0)

    @classmethod
    def parse(cls, text: "str | Meter") -> "Meter":
        if isinstance(text, Meter):
            return text
        written = str(text).strip()
        match = re.fullmatch(r"(\d{1,3})\s*/\s*(\d{1,2})", {"C": "4/4", "C|": "2/2"}.get(written, written))
        if match and (meter := cls.fitting(int(match[1]), int(match[2]))):
            return meter
        raise InputError(
            f"{text!r} is not a metre; write one such as 3/4 or 6/8, over 1, 2, 4, 8 or 16, "
            f"with at most {MAX_BAR_STEPS} sixteenths a bar"
        )

    @property
    def bar_steps(self) -> int:
        return self.numerator * 16 // self.denominator

    @cached_property
    def beat_lengths(self) -> tuple[int, ...]:
        """Steps in each felt beat: 6/8 has two of six, and 7/8 is 2+2+3 eighths."""
        unit, count = 16 // self.denominator, self.numerator
        if count % 3 == 0 and (count > 3 or self.denominator >= 8):
            return (3 * unit,) * (count // 3)
        if self.denominator >= 8 and count > 3:
            return (2 * unit,) * (count // 2 - 1) + ((2 + count % 2) * unit,)
        return (unit,) * count

    @cached_property
    def beat_starts(self) -> tuple[int, ...]:
        return (0, *itertools.accumulate(self.beat_lengths[:-1]))

    @cached_property
    def strengths(self) -> tuple[int, ...]:
        """Of each step of one bar."""
        return tuple(self.strength(self.bar_steps).tolist())

    def strength(self, steps: int) -> Array:
        """[steps], from DOWNBEAT to SIXTEENTH. Strong beats are downbeats, and the middle of 4/4, 12/8 and 6/8."""
        bar = np.zeros(self.bar_steps, dtype=np.int64)
        bar[::2] = EIGHTH
        bar[list(self.beat_starts)] = BEAT
        if len(self.beat_starts) % 2 == 0 and self.bar_steps >= 12:
            bar[self.beat_starts[len(self.beat_starts) // 2]] = STRONG_BEAT
        bar[0] = DOWNBEAT
        return np.resize(bar, steps)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"
