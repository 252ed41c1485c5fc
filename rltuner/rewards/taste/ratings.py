"""From rated melodies to a taste: each is set against what a model usually writes in its metre, mode and length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep, ByStep
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.rewards.rules.batch import plain_batch
from rltuner.rewards.taste.belief import Belief, believe
from rltuner.rewards.taste.qualities import Quality, qualities, running_qualities

Z_LIMIT = 3.0
_MOST_BARS = 32  # of a rated tune
_USUAL_STEPS, _LEAST_USUAL = 48_000, 32  # sampled in all, and melodies of one frame
_MOST_FRAMES = 6
_LEAST_SPREAD = 0.02  # of a quality's largest figure: one that a model never varies still may be liked
_MOST_SAID, _ALIKE = 3, 0.6
_SURENESS = {0.97: "sure", 0.85: "fairly sure", 0.7: "a guess"}


class Rated(NamedTuple):
    """Whole bars, with the tonic on C."""

    frame: Frame
    events: ByStep

    @classmethod
    def of(cls, events: ByStep, shift: int, key: Key, meter: Meter) -> "Rated":
        """`events` begin on a bar line, and lie `shift` semitones below the notes."""
        bar, is_note = meter.bar_steps, events >= FIRST_PITCH
        # Reading centres a tune's octave. Undo that where the notes fit, or a high tune would pass for a low one.
        as_composed = np.where(is_note, events.astype(np.int64) + shift - key.shift, events)
        fits = ((as_composed[is_note] >= FIRST_PITCH) & (as_composed[is_note] < EVENT_COUNT)).all()
        events = as_composed if fits else events.astype(np.int64)
        if len(events) > bar and not is_note[: (bar + 1) // 2].any():
            events = events[bar:]  # a pickup's bar
        events = np.pad(events, (0, -len(events) % bar))[: _MOST_BARS * bar]
        return cls(Frame(Key.of(0, key.mode), meter, len(events)), events)


def figures_of(events: ByMelodyStep, frame: Frame) -> Array:
    """[batch, qualities]."""
    parts = np.array_split(events, 1 + events.size // 30_000)
    return np.concatenate([running_qualities(plain_batch(part, frame))[..., -1].T for part in parts if len(part)])


def softly_limited(z: Array) -> Array:
    return Z_LIMIT * np.tanh(z / Z_LIMIT)


class Usual:
    """A model's own melodies, as a measure of others. `draw` gives so many of them in a frame."""

    def __init__(self, draw: Callable[[Frame, int], ByMelodyStep], own_frame: Frame) -> None:
        self._draw, self.own_frame = draw, own_frame
        self._figures: dict[Frame, Array] = {}

    def figures(self, frame: Frame) -> Array:
        if frame not in self._figures:
            count = max(_LEAST_USUAL, min(400, _USUAL_STEPS // frame.steps // (1 if frame == self.own_frame else 3)))
            self._figures[frame] = figures_of(self._draw(frame, count), frame)
        return self._figures[frame]

    def mean_and_spread(self, frame: Frame) -> tuple[Array, Array]:
        figures = self.figures(frame)
        least = np.maximum(_LEAST_SPREAD * np.abs(figures).max(axis=0), 0.5 / frame.steps)
        return figures.mean(axis=0), np.maximum(figures.std(axis=0), least)

    def own_z(self) -> Array:
        mean, spread = self.mean_and_spread(self.own_frame)
        return softly_limited((self.figures(self.own_frame) - mean) / spread)

    def standardised(self, melodies: Sequence[Rated]) -> Array:
        """[melodies, qualities]. Those of a rare frame are set against the nearest of the commonest."""
        rows_of: dict[Frame, list[int]] = {}
        for row, melody in enumerate(melodies):
            rows_of.setdefault(melody.frame, []).append(row)
        common = sorted(rows_of, key=lambda frame: -len(rows_of[frame]))[:_MOST_FRAMES]
        z = np.zeros((len(melodies), self.figures(self.own_frame).shape[1]))
        for frame, rows in rows_of.items():
            nearest = min(
                common, key=lambda each: (each.meter != frame.meter, abs(each.steps - frame.steps), each != frame)
            )
            own = self.own_frame
            is_own = (nearest.meter, nearest.steps, nearest.key.mode) == (own.meter, own.steps, own.key.mode)
            mean, spread = self.mean_and_spread(own if is_own else nearest)
            z[rows] = (figures_of(np.array([melodies[row].events for row in rows]), frame) - mean) / spread
        return softly_limited(z)


@dataclass(frozen=True)
class Taste:
    belief: Belief
    usual: Usual
    ratings: int

    @classmethod
    def learned(cls, more: Sequence[Rated], less: Sequence[Rated], usual: Usual) -> "Taste":
        rated, liked = usual.standardised([*more, *less]), np.arange(len(more) + len(less)) < len(more)
        if bool(more) != bool(less):  # ratings of one kind are set against the model's own melodies
            others = usual.own_z()[: 2 * len(rated)]
            rated, liked = np.vstack([rated, others]), np.append(liked, np.full(len(others), bool(less)))
        prominence = np.array([quality.prominence for quality in _described().values()])
        return cls(believe(rated, liked, prominence), usual, len(more) + len(less))

    def words(self) -> list[str]:
        """What the tuned melodies will have more of, the clearest first, and how sure that is."""
        z, described = self.usual.own_z(), list(_described().values())
        covariance = z.T @ z / len(z)
        change, possible = covariance @ self.belief.weights, self.belief.draws @ covariance
        # A random listener's draw is all zero, and sides with neither way.
        sureness = (np.sign(possible * change) + 1).mean(axis=0) / 2
        deviation = np.sqrt(np.diag(covariance)) + 1e-9
        said: list[int] = []
        for index in np.argsort(-change * self.belief.weights)[: 2 * _MOST_SAID]:
            is_new = (np.abs(covariance[index, said]) < _ALIKE * deviation[index] * deviation[said]).all()
            if is_new and sureness[index] >= min(_SURENESS) and len(said) < _MOST_SAID:
                said.append(index)
        count = f"{self.ratings} rating{'s' * (self.ratings != 1)}"
        if not said:
            return [f"No clear taste shows in {count}, so the model will hardly move; rate more melodies"]
        liked = (
            f"{described[index].more if change[index] > 0 else described[index].less} "
            f"({next(words for least, words in _SURENESS.items() if sureness[index] >= least)})"
            for index in said
        )
        return [
            f"You seem to like {', '.join(liked)}",
            f"The chance that there is a pattern in these {count} is {min(self.belief.certainty, 0.99):.0%}",
        ]

    def to_json(self) -> dict[str, Any]:
        """All that the reward needs, for the run's own frame."""
        mean, spread = self.usual.mean_and_spread(self.usual.own_frame)
        columns = {"weight": self.belief.weights, "mean": mean, "spread": spread}
        return {
            "ratings": self.ratings,
            "words": self.words(),
            "deviation": float((self.usual.own_z() @ self.belief.weights).std()),
            "qualities": {
                name: {column: float(values[index]) for column, values in columns.items()}
                for index, name in enumerate(_described())
            },
        }


def _described() -> dict[str, Quality]:
    return qualities(plain_batch(np.zeros((1, 16), dtype=np.int64), Frame(steps=16)))
