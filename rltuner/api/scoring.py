"""`score` and `plot_probabilities`: one melody, as the rules and a model hear it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from rltuner.analysis.explain import Explanation, explain
from rltuner.analysis.heat_map import plot_heat_maps
from rltuner.api.melody import Melody, composed_events, melody_of, read, tune_of
from rltuner.api.model import Model, rnn_of
from rltuner.api.rules import Rules, rule_set_of
from rltuner.corpus.sources import music_files
from rltuner.errors import InputError, a_kind
from rltuner.files import PathLike, as_path
from rltuner.loading import shipped_voice
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.accompanied import SATB
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.arranging import VOICE_PRESET
from rltuner.settings.declare import checked
from rltuner.settings.documenting import checked_call
from rltuner.settings.tuning import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Scored(Explanation):
    """A melody, each rule's total, where each paid or charged, and the notes that most surprised the prior."""

    melody: Melody

    def to_json(self) -> dict[str, Any]:
        """As `rltuner score --json` gives each file."""
        marks = {name: [mark._asdict() for mark in getattr(self, name)] for name in ("marks", "surprises")}
        return self.melody.to_json() | {"changes": self.changes, "rewards": self.rewards, "total": self.total, **marks}


class ScoreOptions(TypedDict, total=False):
    prior: Model | PathLike | None
    key: str | None
    chords: str | None
    voice: str | None


@overload
def score(
    melody: Melody | PathLike, preset: Rules | PathLike | None = None, **options: Unpack[ScoreOptions]
) -> Scored: ...


@overload
def score(
    melody: list[Any] | tuple[Any, ...], preset: Rules | PathLike | None = None, **options: Unpack[ScoreOptions]
) -> list[Scored]: ...


@checked_call
def score(
    melody: Melody | PathLike | list[Any] | tuple[Any, ...],
    preset: Rules | PathLike | None = None,
    *,
    prior: Model | PathLike | None = None,
    key: str | None = None,
    chords: str | None = None,
    voice: str | None = None,
) -> Scored | list[Scored]:
    """Score a melody or a file; a list of them, or a folder, gives a list.

    `key` overrides the one that was found, and `chords` are a chart to judge it by.
    With `voice`, it is that voice that is scored, under the melody. The preset and the prior are `natural` and `melody`
    unless named; for a voice, `counterpoint` and the voice's own.
    """
    if isinstance(melody, list | tuple) or (isinstance(melody, str | os.PathLike) and as_path(melody).is_dir()):
        several = melody if isinstance(melody, list | tuple) else music_files(as_path(melody))
        return [score(each, preset, prior=prior, key=key, chords=chords, voice=voice) for each in several]
    if not isinstance(melody, Melody | str | os.PathLike):
        raise InputError(f"{a_kind(melody)} cannot be scored; give a Melody or a file, or use Rules.score for events")
    rules, rnn = _rules_and_prior(preset, prior, voice)
    given = melody if isinstance(melody, Melody) else read(melody)
    if not given.notes:
        raise InputError("the melody is silent, so there is nothing to score; compose another")
    if rnn.frame.voice and not given.voices.get(rnn.frame.voice):
        raise InputError(
            f"{given.file or 'the melody'} has no {rnn.frame.voice} to score; "
            f"write one with arrange --voices {rnn.frame.voice}, or name that part {rnn.frame.voice.capitalize()}"
        )
    scored = melody_of(given, file=given.file, key=key or given.key, chords=chords, style=given.style)
    as_composed = composed_events(given) if key is None else None
    return Scored(**vars(explain(scored, rules, rnn, as_composed, given.style)))


def _rules_and_prior(
    preset: Rules | PathLike | None, prior: Model | PathLike | None, voice: str | None
) -> tuple[RuleSet, NoteRNN]:
    """Any of the three may say that a further voice is meant."""
    rules, rnn = None if preset is None else rule_set_of(preset), None if prior is None else rnn_of(prior).prior
    voice = checked(Settings, {"voice": voice}).get("voice") or (rnn.frame.voice if rnn else None)
    voice = voice or (rules.common_settings.get("voice") if rules else None)
    rnn = rnn or (shipped_voice(voice).prior if voice else rnn_of(Settings.prior))
    if (rnn := rnn.for_voice(voice)).frame.voice == SATB:
        raise InputError("one voice is scored at a time; name it with --voice bass, alto or tenor")
    if voice and rnn.frame.voice != voice:
        raise InputError(f"{rnn.name} is no prior of the {voice}; leave it out")
    return rules or rule_set_of(VOICE_PRESET if voice else Settings.preset), rnn


@checked_call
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
