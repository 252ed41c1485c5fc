"""From rated and compared melodies to a taste. Each is set against the real tunes of its nearest style."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.context import Context, Written
from rltuner.music.styles import STYLES
from rltuner.rewards.qualities import described_qualities, mean_and_spread, running_qualities
from rltuner.rewards.real_tunes import real_statistics
from rltuner.rewards.taste.belief import Belief, averaged, believe
from rltuner.rewards.trait_groups import whole_figures

Z_LIMIT = 3.0
_LEAST_OTHERS, _MOST_OTHERS = 24, 200
_MOST_SAID, _ALIKE = 3, 0.6
_SURENESS = {0.97: "sure", 0.85: "fairly sure", 0.7: "a guess"}


class Ratings(NamedTuple):
    more: Sequence[Written] = ()
    less: Sequence[Written] = ()
    pairs: Sequence[tuple[Written, Written]] = ()  # the better, and the worse

    def __str__(self) -> str:
        counts = {"rating": len(self.more) + len(self.less), "comparison": len(self.pairs)}
        return " and ".join(f"{n} {name}{'s' * (n != 1)}" for name, n in counts.items() if n) or "0 ratings"


def softly_limited(z: Array) -> Array:
    return Z_LIMIT * np.tanh(z / Z_LIMIT)


def _as_answered(z: Array) -> Array:
    """A yes or a no says which side a melody lies on, and little of how far. The variance stays near 1."""
    return 1.37 * np.tanh(1.5 * z)


class Placed(NamedTuple):
    """Melodies' qualities, beside those of the style that each is nearest to. Each is [melodies, qualities]."""

    figures: Array
    mean: Array
    spread: Array
    styles: list[str]

    @classmethod
    def of(cls, melodies: Sequence[Written]) -> "Placed":
        figures, known = whole_figures(melodies, running_qualities).T, real_statistics()["qualities"]
        mean, spread = (np.array([each[column] for each in known.values()]) for column in ("mean", "spread"))
        misfit = (np.log1p(((figures[:, None] - mean) / spread) ** 2) + np.log(spread)).mean(axis=2)
        beats = [STYLES[name].meter.beat_lengths for name in known]
        misfit += [[10 * (each != melody.context.frame.meter.beat_lengths) for each in beats] for melody in melodies]
        nearest = misfit.argmin(axis=1)
        return cls(figures, mean[nearest], spread[nearest], np.array(list(known))[nearest].tolist())

    def within_styles(self) -> Array:
        z = (self.figures - self.mean) / self.spread
        return softly_limited(z - np.median(z, axis=0))

    def across_styles(self) -> tuple[Array, Array]:
        """Standardised as one lot; and how many of these units make one within a style."""
        within = (self.spread**2).mean(axis=0)
        spread = np.sqrt(within + self.mean.var(axis=0))
        return softly_limited((self.figures - np.median(self.figures, axis=0)) / spread), np.sqrt(within) / spread


@dataclass(frozen=True)
class Taste:
    belief: Belief  # its weights are for qualities that are standardised within a style
    ratings: Ratings

    @classmethod
    def learned(cls, ratings: Ratings, draw: Callable[[Sequence[Context]], list[Written]]) -> "Taste":
        """`draw` gives a model's own melodies, which ratings of only one kind are set against."""
        more, less = list(ratings.more), list(ratings.less)
        prominence = np.array([quality.prominence for quality in described_qualities().values()])
        if not (melodies := [*more, *less, *(melody for pair in ratings.pairs for melody in pair)]):
            return cls(believe(np.zeros((0, len(prominence))), np.zeros(0), 0, prominence), ratings)
        placed, liked = Placed.of(melodies), np.arange(len(more) + len(less)) < len(more)
        if bool(more) != bool(less):
            like = np.resize(np.arange(len(liked)), min(max(2 * len(liked), _LEAST_OTHERS), _MOST_OTHERS))
            others = draw([melodies[row].context.in_style(placed.styles[row]) for row in like])
            figures = whole_figures(others, running_qualities).T
            rows = np.append(like, np.arange(len(melodies)))
            placed = Placed(np.vstack([figures, placed.figures]), placed.mean[rows], placed.spread[rows], [])
            liked = np.append(np.full(len(like), bool(less)), liked)

        def belief_by(z: Array) -> Belief:
            rated, compared = np.split(z, [len(liked)])
            rated = _as_answered(rated)
            # Centring leaves out how hard the listener is to please.
            rows = [rated - rated.mean(axis=0)] if len(liked) else []
            answers = [2.0 * (liked - liked.mean())] if len(liked) else []
            rows.append(_as_answered((compared[::2] - compared[1::2]) / np.sqrt(2)))
            answers.append(np.ones(len(ratings.pairs)))
            freedom = max(len(liked) - 1, 0) + len(ratings.pairs)
            return believe(np.vstack(rows), np.concatenate(answers), freedom, prominence)

        # One listener likes a slow tune, and another a tune that is slow for a reel.
        across, scale = placed.across_styles()
        return cls(averaged(belief_by(placed.within_styles()), belief_by(across).scaled(scale)), ratings)

    def words(self) -> list[str]:
        """What the tuned melodies will have more of, the clearest first, and how sure that is."""
        covariance, described = np.array(real_statistics()["covariance"]), list(described_qualities().values())
        change, possible = covariance @ self.belief.weights, self.belief.draws @ covariance
        # A random listener's draw is all zero, and sides with neither way.
        sureness = (np.sign(possible * change) + 1).mean(axis=0) / 2
        deviation = np.sqrt(np.diag(covariance)) + 1e-9
        said: list[int] = []
        for index in np.argsort(-change * self.belief.weights)[: 2 * _MOST_SAID]:
            is_new = (np.abs(covariance[index, said]) < _ALIKE * deviation[index] * deviation[said]).all()
            if is_new and sureness[index] >= min(_SURENESS) and len(said) < _MOST_SAID:
                said.append(index)
        if not said:
            return [f"No clear taste shows in {self.ratings}, so the model will hardly move; rate more melodies"]
        liked = (
            f"{described[index].more if change[index] > 0 else described[index].less} "
            f"({next(words for least, words in _SURENESS.items() if sureness[index] >= least)})"
            for index in said
        )
        return [
            f"You seem to like {', '.join(liked)}",
            f"The chance that there is a pattern in your {self.ratings} is {min(self.belief.certainty, 0.99):.0%}",
        ]

    def to_json(self, untuned: Sequence[Written]) -> dict[str, Any]:
        """All that the reward needs. It counts from the `untuned` model's own melodies, style by style."""
        figures = whole_figures(untuned, running_qualities).T
        styles = np.array([melody.context.style or "" for melody in untuned])
        z, by_style = np.zeros_like(figures), {}
        for style in dict.fromkeys(styles.tolist()):
            mean, spread = mean_and_spread(figures[styles == style])
            if style:  # a few samples may all lack what real tunes sometimes have
                spread = np.maximum(spread, 0.7 * np.array(real_statistics()["qualities"][style]["spread"]))
                by_style[style] = {"mean": mean.tolist(), "spread": spread.tolist()}
            z[styles == style] = softly_limited((figures[styles == style] - mean) / spread)
        columns = dict(zip(("weight", "mean", "spread"), (self.belief.weights, *mean_and_spread(figures))))
        return {
            "ratings": len(self.ratings.more) + len(self.ratings.less) + len(self.ratings.pairs),
            "words": self.words(),
            "deviation": float((z @ self.belief.weights).std()),
            "certainty": self.belief.certainty,
            "qualities": {
                name: {column: float(values[index]) for column, values in columns.items()}
                for index, name in enumerate(described_qualities())
            },
            "styles": by_style,
        }
