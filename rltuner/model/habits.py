"""What a style's pieces are usually like, as counts over real tunes: their parts' characters and endings."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from statistics import NormalDist

import numpy as np

from rltuner.model.character import RANKS
from rltuner.music.arrays import Array
from rltuner.music.form import Character

HABITS_FILE = Path(__file__).parents[1] / "models" / "habits.json"
HABITS_FORMAT = 1
DENSITIES = ("sparse", "normal", "busy")
_TRAITS = len(RANKS)
_HEIGHT, _DENSITY = (Character._fields.index(trait) for trait in ("height", "density"))
# Where in the style's own spread each density lies, and the ranks that it goes beyond that.
_DENSITY_SCORES = {"sparse": (-1.3, -2), "normal": (0.0, 0), "busy": (1.3, 2)}
_NORMAL = NormalDist()


def _drawn(counts: Array, rng: np.random.Generator) -> int:
    return int(np.searchsorted(np.cumsum(counts), rng.random() * np.sum(counts), "right"))


@dataclass(frozen=True)
class Habits:
    """Characters are a Gaussian copula over the traits of a piece's first letter, and then of its second."""

    rank_counts: list[list[int]]  # [2 * traits, ranks]
    correlations: list[list[float]]  # [2 * traits, 2 * traits], of their normal scores
    first_endings: list[int]  # by ending, of a part that is about to be played again
    later_endings: list[list[int]]  # [the earlier playing's ending, this one's]
    own_quarter_bars: list[list[int]]  # [whether a repeat ends as its earlier playing did, its own ending's length]

    @cached_property
    def _root(self) -> Array:
        return np.linalg.cholesky(np.array(self.correlations))

    @cached_property
    def _thresholds(self) -> Array:
        """[2 * traits, ranks]: the normal score above which each rank is passed."""
        shares = np.cumsum(self.rank_counts, axis=1) / np.sum(self.rank_counts, axis=1, keepdims=True)
        return np.array([[_NORMAL.inv_cdf(min(max(share, 1e-12), 1 - 1e-12)) for share in row] for row in shares])

    def characters(self, letters: int, rng: np.random.Generator, density: str | None = None) -> list[Character]:
        """One for each letter. Every later one contrasts with the first as a real second part does."""
        noise, characters = rng.standard_normal(2 * _TRAITS), list[Character]()
        for letter in range(letters):
            noise[_TRAITS:] = rng.standard_normal(_TRAITS)
            scores, own = self._root @ noise, slice(_TRAITS, None) if letter else slice(_TRAITS)
            wanted, beyond = _DENSITY_SCORES[density or "normal"]
            if density:  # the other traits move along with it
                scores += np.array(self.correlations[_DENSITY]) * (wanted - scores[_DENSITY])
                scores[_TRAITS + _DENSITY] = wanted
            ranks = (scores[:, None] > self._thresholds).sum(axis=1)[own]
            ranks[_DENSITY] = np.clip(ranks[_DENSITY] + beyond, 1, RANKS["density"])
            if letter > 1:  # after the second part's rise, the way home
                ranks[_HEIGHT] = (ranks[_HEIGHT] + characters[0].height) // 2
            characters.append(Character(*ranks.tolist()))
        return characters

    def first_ending(self, rng: np.random.Generator) -> int:
        return _drawn(np.array(self.first_endings), rng)

    def ending_after(self, earlier: int, rng: np.random.Generator) -> int:
        return _drawn(np.array(self.later_endings[earlier]), rng)

    def own_bars(self, ends_alike: bool, rng: np.random.Generator) -> float:
        return _drawn(np.array(self.own_quarter_bars[ends_alike]), rng) / 4


@cache
def habits_of(style: str) -> Habits:
    return Habits(**json.loads(HABITS_FILE.read_bytes())["styles"][style])
