"""What was asked of a new melody, and so holds for its further voices too."""

from dataclasses import dataclass

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.key import Key


@dataclass(frozen=True)
class VoiceLimits:
    max_leap: int | None = None
    keeps_to_scale: bool = False
    span: tuple[int, int] | None = None  # the lowest and the highest pitch; only for the second part of a duet
    moves_with_the_melody: bool = False  # so that its rhythm is no harder to count

    def may_sound(self, pitches: Array, key: Key) -> Array:
        low, high = self.span or (0, 127)
        in_scale = np.isin((pitches - key.tonic) % 12, key.scale) | (not self.keeps_to_scale)
        return np.asarray(in_scale & (low <= pitches) & (pitches <= high))

    def may_follow(self, pitches: Array) -> Array:
        """[earlier, later]"""
        return np.asarray(np.abs(pitches[:, None] - pitches) <= (127 if self.max_leap is None else self.max_leap))


NO_LIMITS = VoiceLimits()
