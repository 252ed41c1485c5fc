"""A listener's taste: the rating that they are expected to give."""

from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.rewards.qualities import running_qualities
from rltuner.rewards.rules.batch import Batch, increments
from rltuner.rewards.taste.ratings import softly_limited
from rltuner.rewards.term import SHORTFALL, Played, RewardTerm, Task
from rltuner.settings.declare import setting

# Nats for each standard deviation of the expected rating, once the taste is well known. A strong pull with a low limit
# moves what is hard to learn, such as repetition, about as far as what is easy, such as leaps.
_FULL_PULL = 22.0
_HALF_KNOWN = 0.18  # the deviation of the expected rating that gets half of that
_SURE = 0.95  # the chance that the ratings have a pattern
_MOST_GAIN = 2.4  # standard deviations: no more is paid for going further, where no rating was given
_FURTHEST, _EXCESS_COST = 4.0, 0.2  # standard deviations of a quality, and of the expected rating


def pull(deviation: float, certainty: float = 0.0) -> float:
    """The less the ratings foretell, the less they move the model.

    A taste for slow tunes foretells little within one style, however plain it is, so a sure one counts as well known.
    """
    foretold = deviation**4 / (deviation**4 + _HALF_KNOWN**4)
    return _FULL_PULL * max(foretold, (certainty - _SURE) / (1 - _SURE))


def gain_of(z: Array, direction: Array) -> Array:
    """Of standardised qualities [qualities, ...]. A caricature, with one far outside its style's, is charged for it."""
    expected = np.tensordot(direction, softly_limited(z), 1)
    excess = np.log1p(np.maximum(np.abs(z) - _FURTHEST, 0)).sum(axis=0)
    return _MOST_GAIN * np.tanh(expected / _MOST_GAIN) - _EXCESS_COST * excess


class TasteTerm(RewardTerm):
    place = 30

    more_like: str | None = setting(None, "melodies that you like: files, folders or archives", several=True)
    less_like: str | None = setting(None, "melodies that you do not like", several=True)
    pairs: str | None = setting(None, "a CSV file with two columns of melodies' files: the better, and the worse")

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        stored = task.references["taste"]
        self._names, self._pull = list(stored["qualities"]), pull(stored["deviation"], stored.get("certainty", 0.0))
        weight, mean, spread = (
            np.array([each[column] for each in stored["qualities"].values()], dtype=np.float32)
            for column in ("weight", "mean", "spread")
        )
        self._usual = {None: (mean, spread)} | {
            style: tuple(np.array(own[column], dtype=np.float32) for column in ("mean", "spread"))
            for style, own in stored.get("styles", {}).items()
        }
        self._direction = weight / max(stored["deviation"], 1e-6)
        self._latest = 0.0

    @classmethod
    def is_wanted(cls, task: Task) -> bool:
        return "taste" in task.references

    def gain(self, batch: Batch) -> ByMelodyStep:
        """The expected rating as it grows over each melody, in standard deviations above the untuned model's."""
        mean, spread = self._usual.get(batch.style, self._usual[None])
        usual = mean[:, None, None] * ((batch.step + 1) / batch.length).astype(np.float32)
        return gain_of((running_qualities(batch, self._names) - usual) / spread[:, None, None], self._direction)

    def reward(self, played: Played) -> ByMelodyStep:
        gain = self.gain(played.batch)
        self._latest = float(gain[:, -1].mean())
        return self._pull * increments(gain)

    def figures(self) -> dict[str, float]:
        return {"train/taste": self._latest}

    def evaluate(self, batches: Sequence[Batch], rates: Mapping[str, float]) -> dict[str, float]:
        gain = float(np.concatenate([self.gain(batch)[:, -1] for batch in batches]).mean())
        # In hundreds of nats, so that a missed target still counts for more.
        forgone = (self._pull * (_MOST_GAIN - gain) - rates["net_reward"]) / 100
        return {"taste": gain, SHORTFALL: forgone}
