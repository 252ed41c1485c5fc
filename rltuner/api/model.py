"""`Model`: the public face of a note-RNN."""

import dataclasses
import numbers
import os
from collections.abc import Iterable, Sized
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rltuner import loading
from rltuner.api.melody import Melody, composed_context, composed_events, tune_of
from rltuner.errors import InputError, a_kind
from rltuner.files import PathLike, write_new
from rltuner.model.decoding import Outputs, melody_log_probability, outputs_along
from rltuner.model.file import model_bytes
from rltuner.model.note_rnn import NO_VALUES, RATIO_PLUS_VALUE, RAW_LOGITS, NoteRNN
from rltuner.music.arrays import ByMelody, ByStep, ByStepEvent
from rltuner.music.context import Context, Contexts, heard_tune
from rltuner.music.events import checked_events
from rltuner.music.tune import Tune
from rltuner.settings.declare import listed
from rltuner.settings.documenting import checked_call, checked_methods


@checked_methods
class Model:
    """A prior or a tuned network. Get one from `rltuner.load`."""

    def __init__(self, rnn: NoteRNN) -> None:
        self._rnn = rnn

    @property
    def name(self) -> str:
        """A shipped name, or that of its file or run."""
        return self._rnn.name

    @cached_property
    def prior(self) -> "Model":
        """The model that this one was tuned from; a prior's is itself."""
        return Model(self._rnn.prior) if self._rnn.is_tuned else self

    def next_probabilities(self, events: ArrayLike) -> ByStepEvent:
        """[len(events), 38]: row i is the policy after `events[: i + 1]`, in the model's own key, metre and length.

        No events give one row, for the first event. A batch [melodies, steps] gives [melodies, steps, 38].
        """
        probabilities = np.exp(self._after(events).log_policy.astype(np.float64))
        return probabilities / probabilities.sum(axis=-1, keepdims=True)

    def q_values(self, events: ArrayLike) -> ByStepEvent:
        """[len(events), 38]: Q, Psi or G after `events[: i + 1]`, whichever the model learned."""
        if self._rnn.values == NO_VALUES:
            raise InputError(f"{self.name} has no Q-values; they come from tuning with a Q-learning algorithm")
        outputs = self._after(events)
        if self._rnn.values == RAW_LOGITS:
            return outputs.logits
        q_values = outputs.log_policy + outputs.value[..., None]
        return q_values - outputs.log_prior if self._rnn.values == RATIO_PLUS_VALUE else q_values

    def log_probability(self, melodies: Melody | Iterable[Melody | ArrayLike]) -> ByMelody:
        """[melodies]: the log of the chance that a plain sample is each melody, its first event included.

        A `Melody` from `compose` is heard with the style and plan that it was written to, and any other in its own key,
        metre and length. A row of events is heard in the model's key and metre.
        """
        melodies = listed(melodies)
        if any(isinstance(each, numbers.Number) for each in melodies):
            raise InputError("a number is no melody; write [events] for one row of events")
        heard = [self._heard(melody) for melody in melodies]
        result = np.zeros(len(heard))
        for steps in {len(events) for _, events in heard}:
            rows = [row for row, (_, events) in enumerate(heard) if len(events) == steps]
            contexts, events = Contexts.of([heard[row][0] for row in rows]), np.array([heard[row][1] for row in rows])
            result[rows] = melody_log_probability(self._rnn, contexts, events)
        return result

    def save(self, path: PathLike) -> None:
        """Write a self-contained model file. An existing file is never replaced."""
        write_new(path, model_bytes(self._rnn))

    def _heard(self, melody: Melody | ArrayLike) -> tuple[Context, ByStep]:
        if isinstance(melody, Tune):
            if self._rnn.hears_form and (context := composed_context(melody)):
                return context, np.array(composed_events(melody))
            return heard_tune(tune_of(melody), composed_events(melody))
        events = checked_events(melody, ("steps",))
        return self._line(len(events)), events

    def _line(self, steps: int) -> Context:
        """The context of a plain sample of so many steps, without a style."""
        rnn, frame = self._rnn, dataclasses.replace(self._rnn.frame, steps=steps)
        if not rnn.hears_form:
            return Context(frame)
        from rltuner.composing.planner import Planner  # it loads the arranger, which a first melody need not wait for

        own = {name: value for name, value in rnn.request.items() if name in ("key", "scale", "chords")}
        plain = dataclasses.replace(rnn, frame=dataclasses.replace(frame, style=None), request=own, forms=())
        line = Planner(plain, bars=frame.bars).line
        return dataclasses.replace(line, frame=dataclasses.replace(line.frame, steps=steps, style=frame.style))

    def _after(self, events: ArrayLike) -> Outputs:
        rnn, context = self._rnn, self._line(self._rnn.frame.steps)
        if isinstance(events, Sized) and not len(events):
            if rnn.primed:
                raise InputError(f"{self.name} is Magenta's, and always hears one event first; give at least one")
            return Outputs(
                *(array[0] for array in outputs_along(rnn, Contexts.alike(context, 1), np.zeros((1, 1), int)))
            )
        is_batch = (
            isinstance(events, Iterable) and isinstance(next(iter(events)), Iterable) and not isinstance(events, str)
        )
        played = np.atleast_2d(checked_events(events, ("melodies", "steps") if is_batch else ("steps",)))
        following = np.pad(played, ((0, 0), (0, 1)))
        if rnn.primed:
            outputs = outputs_along(rnn, Contexts.alike(context, len(played), following[:, 0]), following[:, 1:])
        else:
            outputs = outputs_along(rnn, Contexts.alike(context, len(played)), following)
        return Outputs(*(array[slice(None) if is_batch else 0, -played.shape[1] :] for array in outputs))

    def __repr__(self) -> str:
        frame, layout = self._rnn.frame, self._rnn.network.base.layout
        return f"<Model {self.name}: {layout}, {frame.bars} bars of {frame.meter} in {frame.key}>"


@checked_call
def load(name_or_path: PathLike | Model) -> Model:
    """A shipped model by name, a model file, a run's newest checkpoint, or Magenta's checkpoint, run or bundle."""
    if isinstance(model := getattr(name_or_path, "model", name_or_path), Model):  # a tuner has one
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"{a_kind(model)} is no model; give a Model, a tuner, a shipped name or a path")
    return Model(loading.load(model))


def rnn_of(model: PathLike | Model) -> NoteRNN:
    return load(model)._rnn  # noqa: SLF001
