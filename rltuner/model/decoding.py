"""Running a model along a batch of melodies, in NumPy."""

import dataclasses
from typing import NamedTuple

import numpy as np

from rltuner.model.form_inputs import REPEATED
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.running_inputs import RunningInputs
from rltuner.model.softmax import log_softmax
from rltuner.model.steering import AnyNetwork, Steered, SteeringState
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH

# What a form asks for is this much likelier, in nats. It is finite so that a user's own limits can overrule it.
_INSISTENCE = 45.0
_IMPLAUSIBLE = -5.0  # a log-probability; a lesson that is turned up makes nothing of differences below it


class Outputs(NamedTuple):
    """At one step each is [events, batch], and the value [batch]."""

    log_policy: Array
    log_prior: Array  # the policy's own where the prior was not asked for
    logits: Array
    value: Array


class Decoder:
    """A model working through a batch of melodies: `outputs`, then `hear`, once a step."""

    def __init__(self, model: NoteRNN, contexts: Contexts, steps: int, with_prior: bool = False) -> None:
        self._terms = model.blend or ((model, 1.0, 0.0),)
        self._policy, self._prior = self._terms[0][0].network, model.prior_network if with_prior else None
        heard = (each for term, *_ in self._terms for each in (term.network, term.adds_prior and term.prior_network))
        networks = [each for each in (*heard, self._prior) if each]
        features = tuple(name for each in networks for name in each.base.layout.features + each.layout.features)
        self._struck: Array | None = None  # [steps, kinds], where there is a form
        if any(kind.form for kind in contexts.kinds):
            self._struck = np.stack([kind.struck_steps(steps) for kind in contexts.kinds], axis=1)
            features += (REPEATED,)
        self._inputs = inputs = RunningInputs(features, contexts, steps)
        # A steered policy and its prior share one base network, which runs once.
        bases = dict.fromkeys(each.base for each in networks)
        self._bases = {base: base.start(contexts, steps, inputs) for base in bases}
        steered = [each for each in networks if isinstance(each, Steered)]
        self._steerings = {each: SteeringState(each, contexts, steps, inputs) for each in steered}
        self._bonus: Array | None = None  # the form's, at the latest step

    @property
    def seen(self) -> NamedArrays:
        """What it takes to give the latest outputs again while learning, beside the features. Each is [..., batch]."""
        seen = self._steerings[self._policy].seen if isinstance(self._policy, Steered) else {}
        if self._struck is not None:
            shape = (EVENT_COUNT, len(self._inputs.event))
            seen["insisted"] = np.zeros(shape, np.int8) if self._bonus is None else self._bonus.astype(np.int8)
        return seen

    def outputs(self) -> Outputs:
        with np.errstate(over="ignore"):  # a gate shut tight is 1 / inf
            found: dict[AnyNetwork, tuple[Array, Array]] = {
                base: state.outputs() for base, state in self._bases.items()
            }
        normalised: dict[AnyNetwork, Array] = {}

        def log_probabilities(network: AnyNetwork) -> Array:
            if network not in normalised:
                normalised[network] = log_softmax(found[network][0])
            return normalised[network]

        # Where a form dictates every melody's event, a steering with no memory of its own has nothing to add.
        is_dictated = self._prior is None and self._struck is not None and self._repeated.all()
        for steered, steering in self._steerings.items():
            if is_dictated and not steered.layout.counts:
                found[steered] = found[steered.base]
                steering.pass_over()
                continue
            hidden = self._bases[steered.base].hidden
            found[steered] = steering.outputs(hidden, log_probabilities(steered.base))

        def log_policy_of(model: NoteRNN) -> Array:
            if model.adds_prior and model.prior_network:
                return log_softmax(found[model.network][0] + log_probabilities(model.prior_network))
            return log_probabilities(model.network)

        def weighted(model: NoteRNN, weight: float, further: float) -> Array:
            own = log_policy_of(model)
            return weight * own + further * np.logaddexp(own, _IMPLAUSIBLE) if further else weight * own

        (logits, value), log_policy = found[self._policy], log_policy_of(self._terms[0][0])
        if len(self._terms) > 1:
            log_policy = log_softmax(np.sum([weighted(*term) for term in self._terms], axis=0))
        log_prior = log_probabilities(self._prior) if self._prior else log_policy
        self._bonus = None if self._struck is None else self._insisted(self._struck[self._inputs.step])
        if self._bonus is not None:
            log_policy = log_softmax(log_policy + self._bonus)
            log_prior = log_softmax(log_prior + self._bonus) if self._prior else log_policy
        return Outputs(log_policy, log_prior, logits, value)

    def pass_over(self) -> None:
        """In the place of `outputs`, on a step whose events are already decided."""
        if any(steered.layout.counts for steered in self._steerings):
            self.outputs()
            return
        with np.errstate(over="ignore"):
            for state in self._bases.values():
                state.pass_over()
        for steering in self._steerings.values():
            steering.pass_over()

    def hear(self, events: ByMelody) -> None:
        self._inputs.hear(events)
        for steering in self._steerings.values():
            steering.hear(events)

    @property
    def _repeated(self) -> ByMelody:
        return self._inputs.categories[self._inputs.names.index(REPEATED)]

    def _insisted(self, is_struck: Array) -> Array | None:
        """[events, batch]: what keeps any model to the form, whether it has learned to or not."""
        repeated = self._repeated
        if not (np.count_nonzero(repeated) or np.count_nonzero(is_struck)):
            return None
        bonus = np.zeros((1 + EVENT_COUNT, len(repeated)), dtype=np.float32)  # by category
        bonus[repeated, np.arange(len(repeated))] = _INSISTENCE
        bonus[1 : 1 + FIRST_PITCH, is_struck[self._inputs.kind_of_row]] = -_INSISTENCE
        return bonus[1:]

    def select(self, rows: Array) -> None:
        """Go on with copies of these melodies only."""
        self._inputs.select(rows)
        for state in self._bases.values():
            state.select(rows)
        for steering in self._steerings.values():
            steering.select(rows)


def outputs_along(model: NoteRNN, contexts: Contexts, events: ByMelodyStep) -> Outputs:
    """The outputs before each of `events`, as [batch, steps, events] and [batch, steps]."""
    decoder = Decoder(model, contexts, events.shape[1], with_prior=True)
    steps = []
    for column in events.T:
        steps.append(decoder.outputs())
        decoder.hear(column)
    return Outputs(*(np.moveaxis(np.stack(arrays), -1, 0) for arrays in zip(*steps)))


def log_likelihood(model: NoteRNN, contexts: Contexts, events: ByMelodyStep) -> ByMelodyStep:
    """The log-probability of each event under the model's policy."""
    decoder = Decoder(model, contexts, events.shape[1])
    result, rows = np.empty(events.shape, dtype=np.float32), np.arange(len(events))
    for step, column in enumerate(events.T):
        result[:, step] = decoder.outputs().log_policy[column, rows]
        decoder.hear(column)
    return result


def melody_log_probability(model: NoteRNN, contexts: Contexts, events: ByMelodyStep) -> ByMelody:
    """Of whole melodies. For a Magenta network it is the mean chance over the random events that it starts from."""
    if not model.primed or contexts.primers is not None:
        return log_likelihood(model, contexts, events).sum(axis=1, dtype=float)
    primed = (dataclasses.replace(contexts, primers=np.full(len(events), primer)) for primer in range(EVENT_COUNT))
    return np.logaddexp.reduce([melody_log_probability(model, each, events) for each in primed]) - np.log(EVENT_COUNT)
