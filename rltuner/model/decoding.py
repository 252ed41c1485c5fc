"""Running a model along a batch of melodies, in NumPy."""

import dataclasses
from typing import NamedTuple

import numpy as np

from rltuner.model.inputs import RunningInputs
from rltuner.model.network import NetworkState, log_softmax
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import Array, ByMelody, ByMelodyStep
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT


class Outputs(NamedTuple):
    """At one step each is [events, batch], and the value [batch]."""

    log_policy: Array
    log_prior: Array  # the policy's own where the prior was not asked for
    logits: Array
    value: Array


class Decoder:
    """A model working through a batch of melodies: `outputs`, then `hear`, once a step."""

    def __init__(self, model: NoteRNN, contexts: Contexts, steps: int, with_prior: bool = False) -> None:
        networks = [model.network]
        if model.prior_network is not None and (with_prior or model.adds_prior):
            networks.append(model.prior_network)
        self._adds_prior = model.adds_prior
        self._states = [NetworkState(network, contexts, steps) for network in networks]
        features = tuple(name for network in networks for name in network.layout.features)
        self._inputs = RunningInputs(features, contexts, steps)
        self.hear = self._inputs.hear

    def outputs(self) -> Outputs:
        with np.errstate(over="ignore"):  # a gate shut tight is 1 / inf
            (logits, value), *prior = [state.outputs(self._inputs) for state in self._states]
        if not prior:
            log_policy = log_softmax(logits)
            return Outputs(log_policy, log_policy, logits, value)
        log_prior = log_softmax(prior[0][0])
        return Outputs(log_softmax(logits + log_prior if self._adds_prior else logits), log_prior, logits, value)

    def select(self, rows: Array) -> None:
        """Go on with copies of these melodies only."""
        self._inputs.select(rows)
        for state in self._states:
            state.select(rows)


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
