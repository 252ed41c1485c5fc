"""Ratings, before any tuning: what they say, and what to rate next."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from typing import Any

from rltuner.api.melody import Melodies, Melody, tune_of
from rltuner.errors import InputError, a_kind
from rltuner.files import PathLike
from rltuner.music.context import Written
from rltuner.music.tune import Tune
from rltuner.rewards.taste.ratings import Placed, Taste
from rltuner.settings.declare import converted, listed
from rltuner.settings.documenting import checked_call
from rltuner.tuning.rated import (
    PAIRS,
    RATING_SETTINGS,
    Source,
    compared_melodies,
    learned_taste,
    rated_melodies,
    ratings_of,
    read_pairs,
)

Rated = Melody | PathLike | Iterable[Melody | PathLike]
Pairs = PathLike | Iterable[tuple[Melody | PathLike, Melody | PathLike]]


def _sources(given: Any) -> list[Source]:
    sources = listed(given)
    for source in sources:
        if not isinstance(source, Tune | str | os.PathLike):
            raise InputError(f"{a_kind(source)} cannot be rated; give melodies, or their files or folders")
    return [tune_of(source) if isinstance(source, Tune) else source for source in sources]


def opened_ratings(setting: str, given: Any) -> list[Written]:
    """The melodies of one of the rating settings."""
    if setting != PAIRS:
        return rated_melodies(_sources(given))
    if isinstance(given, str | os.PathLike):
        return compared_melodies(read_pairs(given))
    pairs = [_sources(pair) for pair in listed(given)]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("each of pairs is two melodies or files; write pairs=[(better, worse), ...]")
    return compared_melodies(pairs)


def label_of(rated: Sequence[Written]) -> str:
    """What a run stores for melodies that have no one path."""
    digest = hashlib.sha256(b"".join(melody.events.astype("i1").tobytes() for melody in rated)).hexdigest()
    return f"{len(rated)} melodies ({digest[:8]})"


def _taste(*given: Any) -> Taste:
    return learned_taste(
        ratings_of({}, {name: opened_ratings(name, each) for name, each in zip(RATING_SETTINGS, given)})
    )


@checked_call
def describe_taste(more_like: Rated = (), less_like: Rated = (), *, pairs: Pairs = ()) -> list[str]:
    """In a musician's words, what tuning on these ratings and (better, worse) pairs would bring out, and how surely."""
    return _taste(more_like, less_like, pairs).words()


@checked_call
def worth_rating(
    candidates: Sequence[Melody], more_like: Rated = (), less_like: Rated = (), count: int = 1, *, pairs: Pairs = ()
) -> list[int]:
    """The indices of the candidates whose ratings would teach most, given the ratings and pairs so far."""
    count, tunes = converted("count", count, int, 4), map(tune_of, Melodies(candidates))
    offered = {index: heard for index, tune in enumerate(tunes) for heard in rated_melodies([tune])}
    if not offered:
        return []
    qualities = Placed.of(list(offered.values())).within_styles()
    return [list(offered)[row] for row in _taste(more_like, less_like, pairs).belief.most_telling(qualities, count)]
