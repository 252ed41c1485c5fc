"""A feature that follows from other features at the same step."""

from collections.abc import Callable
from typing import NamedTuple

from rltuner.music.arrays import Array


class Derived(NamedTuple):
    size: int
    needs: tuple[str, ...]  # none of them derived
    value: Callable[..., Array]  # of their categories, element by element
