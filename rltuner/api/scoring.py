"""`score` and `plot_probabilities`: one melody, as the rules and a model hear it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rltuner.analysis.explain import Explanation, explain
from rltuner.analysis.heat_map import plot_heat_maps
from rltuner.api.melody import Melody, composed_events, melody_of, read, tune_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.rules import Rules, rule_set_of
from rltuner.errors import InputError
from rltuner.files import PathLike
from rltuner.settings.tuning import SCORING_PRESET

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Scored(Explanation):
    """A melody, each rule's total, where each paid or charged, and the notes that most surprised the prior."""

    melody: Melody

    def to_json(self) -> dict[str, Any]:
        marks = {name: [mark._asdict() for mark in getattr(self, name)] for name in ("marks", "surprises")}
        return self.melody.to_json() | {"changes": self.changes, "rewards": self.rewards, "total": self.total, **marks}


def score(
    melody: Melody | PathLike,
    preset: Rules | PathLike = SCORING_PRESET,
    *,
    prior: Model | PathLike = "folk",
    key: str | None = None,
    chords: str | None = None,
) -> Scored:
    """Score a melody or a file. `key` overrides the one that was found, and `chords` are a chart to judge it by."""
    given = melody if isinstance(melody, Melody) else read(melody)
    if not given.notes:
        raise InputError("the melody is silent, so there is nothing to score; compose another")
    scored = melody_of(given, file=given.file, key=key or given.key, chords=chords or given.chords)
    as_composed = composed_events(given) if key is None else None
    return Scored(**vars(explain(scored, rule_set_of(preset), rnn_of(prior).prior, as_composed)))


def plot_probabilities(
    model: Model | PathLike, melody: Melody, axes: "Sequence[Axes] | None" = None
) -> "Sequence[Axes]":
    """The piano roll over heat maps of the prior's and the model's next-event probabilities.

    Takes and returns three axes.
    """
    if axes is None:
        from matplotlib import pyplot

        axes = list(pyplot.figure(figsize=(10, 7), layout="constrained").subplots(3, sharex=True))
    plot_heat_maps(rnn_of(model), tune_of(melody), axes)
    return axes
