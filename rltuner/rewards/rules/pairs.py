"""A further voice against one other line: what the counterpoint rules and statistics both count."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltuner.music.accompanied import SILENT, VOICES, HeardLine, is_above
from rltuner.music.arrays import ByMelodyStep
from rltuner.music.events import delayed, latest
from rltuner.rewards.rules.batch import Batch, once_a_batch

_CONSONANT = np.isin(np.arange(12), (0, 3, 4, 7, 8, 9))  # over the lowest voice


def last_sounded(pitch: ByMelodyStep) -> ByMelodyStep:
    """The pitch before each step, over any rest."""
    return delayed(latest(pitch, pitch != SILENT))


@dataclass(frozen=True, eq=False)
class Pair:
    """[batch, steps] each."""

    upper: HeardLine
    lower: HeardLine

    @cached_property
    def both_sound(self) -> ByMelodyStep:
        return (self.upper.pitch != SILENT) & (self.lower.pitch != SILENT)

    @cached_property
    def is_struck(self) -> ByMelodyStep:
        """Both sound, and one or both begin a note."""
        return self.both_sound & (self.upper.is_note | self.lower.is_note)

    @cached_property
    def gap(self) -> ByMelodyStep:
        return self.upper.pitch - self.lower.pitch

    @cached_property
    def interval(self) -> ByMelodyStep:
        """Within the octave."""
        return np.abs(self.gap) % 12

    @cached_property
    def is_consonant(self) -> ByMelodyStep:
        return self.both_sound & _CONSONANT[self.interval]

    @cached_property
    def moves(self) -> tuple[ByMelodyStep, ByMelodyStep]:
        """The upper and the lower line's semitones since they last sounded; 0 unless both sound."""
        befores = [last_sounded(line.pitch) for line in (self.upper, self.lower)]
        known = self.both_sound & (befores[0] != SILENT) & (befores[1] != SILENT)
        return known * (self.upper.pitch - befores[0]), known * (self.lower.pitch - befores[1])

    @cached_property
    def direction(self) -> ByMelodyStep:
        """Where both move: 1 the same way, -1 in contrary motion."""
        return np.sign(self.moves[0]) * np.sign(self.moves[1])

    @cached_property
    def is_perfect(self) -> ByMelodyStep:
        return self.both_sound & ((self.interval == 0) | (self.interval == 7))

    @cached_property
    def is_parallel(self) -> ByMelodyStep:
        """A fifth after a fifth, or an octave after an octave, on other notes. Contrary motion does not excuse it."""
        upper, lower = self.moves
        return self.is_perfect & ((upper - lower) % 12 == 0) & (upper % 12 != 0)


@once_a_batch
def own_line(batch: Batch) -> HeardLine:
    return HeardLine(batch.pitch, batch.is_note)


@once_a_batch
def under_melody(batch: Batch) -> Pair:
    return Pair(batch.melody, own_line(batch))


@once_a_batch
def other_voices(batch: Batch) -> dict[str, HeardLine]:
    """Those that sound in any row."""
    lines = {name: getattr(batch, name) for name in VOICES if batch.voice}
    return {name: line for name, line in lines.items() if (line.pitch != SILENT).any()}


@once_a_batch
def neighbours(batch: Batch) -> list[Pair]:
    """With the melody, and then with each of the other voices."""
    own = own_line(batch)
    others = other_voices(batch).items()
    return [
        under_melody(batch),
        *(Pair(it, own) if is_above(name, batch.voice) else Pair(own, it) for name, it in others),
    ]
