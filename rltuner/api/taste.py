"""Ratings, before any tuning: what they say, and what to rate next."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from rltuner.api.melody import Melody, tune_of
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.loading import load
from rltuner.music.frame import Frame
from rltuner.music.tune import Tune
from rltuner.rewards.taste.ratings import Rated, Taste, Usual
from rltuner.settings.tuning import Settings
from rltuner.tuning.rated import rated_melodies, usual_of

Ratings = Melody | PathLike | Iterable[Melody | PathLike]


def opened_ratings(given: Any) -> list[Rated]:
    is_one = isinstance(given, Tune | str | os.PathLike) or not isinstance(given, Iterable)
    sources = [given] if is_one else list(given)
    for source in sources:
        if not isinstance(source, Tune | str | os.PathLike):
            raise InputError(f"a {type(source).__name__} cannot be rated; give melodies, or their files or folders")
    return rated_melodies([tune_of(source) if isinstance(source, Tune) else source for source in sources])


def label_of(rated: Sequence[Rated]) -> str:
    """What a run stores for melodies that have no one path."""
    digest = hashlib.sha256(b"".join(melody.events.astype("i1").tobytes() for melody in rated)).hexdigest()
    return f"{len(rated)} melodies ({digest[:8]})"


@lru_cache(maxsize=8)
def _usual(frame: Frame) -> Usual:
    return usual_of(load(Settings.prior), frame)


def _taste(more: list[Rated], less: list[Rated], others: Sequence[Rated] = ()) -> Taste:
    frames = [melody.frame for melody in (*others, *more, *less)]
    return Taste.learned(more, less, _usual(frames[0] if frames else Frame()))


def describe_taste(more_like: Ratings = (), less_like: Ratings = ()) -> list[str]:
    """In a musician's words, what tuning on these ratings would bring out, and how sure that is."""
    return _taste(opened_ratings(more_like), opened_ratings(less_like)).words()


def worth_rating(
    candidates: Sequence[Melody], more_like: Ratings = (), less_like: Ratings = (), count: int = 1
) -> list[int]:
    """The indices of the candidates whose ratings would teach most, given the ratings so far."""
    sounding = [index for index, melody in enumerate(candidates) if melody.notes]
    offered = opened_ratings([candidates[index] for index in sounding])
    taste = _taste(opened_ratings(more_like), opened_ratings(less_like), offered)
    return [sounding[row] for row in taste.belief.most_telling(taste.usual.standardised(offered), count)]
