"""Drawing whole melodies from a policy, a batch at a time."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from rltuner.model.decoding import Decoder, Outputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.softmax import log_softmax
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, ByMelodyStep, ByStepEventMelody, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, HOLD
from rltuner.parallel import cores, single_threaded_blas

Result = TypeVar("Result")
# From the policy's log-probabilities to the weights that an event is drawn by.
Behaviour = Callable[[ByEventMelody], ByEventMelody]
_RUNNING_SUM = np.tri(EVENT_COUNT, dtype=np.float32)  # as a product it is several times faster than cumsum
_UNDER_ONE = np.float32(1 - 1e-6)
NEVER = -60.0  # a log-probability
_STEPS_AT_ONCE = 64  # to save memory
_CHUNK_MELODIES, _CHUNK_STEPS = 512, 65_536


@dataclass(frozen=True)
class Samples:
    """Shorter melodies are filled out with holds, which are certain and have no value."""

    contexts: Contexts
    events: ByMelodyStep
    policy_table: ByStepEventMelody  # log-probabilities
    prior_table: ByStepEventMelody  # the policy's own where the prior was not asked for
    value: ByMelodyStep
    watched: NamedArrays = field(default_factory=dict)  # `Decoder.seen` by `_cells`, if it was asked for

    def seen(self, picked: Callable[[ByMelodyStep], Array] = np.asarray) -> NamedArrays:
        """`Decoder.seen` as [batch, steps, ...], at the steps that `picked` takes from such an array."""
        cells = picked(_cells(self.contexts.lengths, self.events.shape[1]))
        return {name: values[cells] for name, values in self.watched.items()}

    def _of_events(self, table: ByStepEventMelody) -> ByMelodyStep:
        return np.take_along_axis(table, self.events.T[:, None], axis=1)[:, 0].T

    @cached_property
    def log_policy(self) -> ByMelodyStep:
        return self._of_events(self.policy_table)

    @cached_property
    def log_prior(self) -> ByMelodyStep:
        return self._of_events(self.prior_table)

    def tempered(self, temperature: float) -> "Samples":
        """For samples that were drawn at a temperature: with the policy that they really came from."""
        if temperature == 1:
            return self
        return dataclasses.replace(self, policy_table=log_softmax(self.policy_table / np.float32(temperature), axis=1))

    def entropy_and_kl(self) -> tuple[ByMelody, ByMelody]:
        """In nats a melody: the policy's entropy, and its KL divergence from the prior."""
        entropy, kl = np.zeros((2, len(self.events)))
        for first in range(0, len(self.policy_table), _STEPS_AT_ONCE):
            own, prior = (table[first : first + _STEPS_AT_ONCE] for table in (self.policy_table, self.prior_table))
            entropy -= np.einsum("teb,teb->b", policy := np.exp(own), own)
            kl += np.einsum("teb,teb->b", policy, own - prior)
        return entropy, kl


def _cells(lengths: ByMelody, steps: int) -> ByMelodyStep:
    """Numbers the played steps from 1, and those past a melody's end 0. Whole pieces are mostly padding."""
    is_played = np.arange(steps) < lengths[:, None]
    return np.cumsum(is_played).reshape(is_played.shape) * is_played


def at_temperature(temperature: float) -> Behaviour:
    def weights(log_policy: ByEventMelody) -> ByEventMelody:
        if temperature < 1e-30:
            return (np.arange(EVENT_COUNT)[:, None] == log_policy.argmax(axis=0)).astype(np.float32)
        return np.exp((log_policy - log_policy.max(axis=0)) / np.float32(temperature))

    return np.exp if temperature == 1 else weights


def draw(weights: ByEventMelody, uniform: ByMelody) -> ByMelody:
    """One event for each column of `weights`; never one of weight 0."""
    running = _RUNNING_SUM @ weights
    return np.add.reduce(running[:-1] <= running[-1] * (uniform * _UNDER_ONE), dtype=np.intp)


def with_primers(model: NoteRNN, contexts: Contexts, rng: np.random.Generator) -> Contexts:
    """A Magenta network starts from one random event, where the contexts give none."""
    if not model.primed or contexts.primers is not None:
        return contexts
    return dataclasses.replace(contexts, primers=rng.integers(EVENT_COUNT, size=len(contexts)))


class Chooser(Protocol):
    """Chooses the events of some of a decoder's melodies."""

    def __len__(self) -> int:
        """How many it has now."""

    def survivors(self) -> Array | None:
        """Before each step: which of them go on, each as often as it is named. None is all; an empty array ends."""

    def choose(self, outputs: Outputs) -> ByMelody:
        """The events for the model to hear."""

    def melodies(self) -> ByMelodyStep:
        """Once all steps are chosen."""


def generate(decoder: Decoder, choosers: Sequence[Chooser]) -> None:
    """The one sampling loop. The decoder's melodies are those of each chooser in turn."""
    shares = _shares(choosers)
    while True:
        survivors = [each.survivors() for each in choosers]
        if any(rows is not None for rows in survivors):
            if not (choosers := [each for each, rows in zip(choosers, survivors) if rows is None or len(rows)]):
                return
            kept = (np.r_[share] if rows is None else share.start + rows for share, rows in zip(shares, survivors))
            decoder.select(np.concatenate(list(kept)))
            shares = _shares(choosers)
        outputs = decoder.outputs()
        if len(choosers) == 1:
            decoder.hear(choosers[0].choose(outputs))
        else:
            own = (Outputs(*(each[..., share] for each in outputs)) for share in shares)
            decoder.hear(np.concatenate([chooser.choose(each) for chooser, each in zip(choosers, own)]))


def _shares(choosers: Sequence[Chooser]) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(map(len, choosers), initial=0))]


class Unconstrained:
    """Draws by a behaviour, and keeps what the model gave at each step. Past its length a melody is sure to hold."""

    def __init__(
        self,
        uniform: Array,
        lengths: ByMelody,
        behaviour: Behaviour,
        with_prior: bool = False,
        watched: Decoder | None = None,
    ) -> None:
        """`uniform` is [steps, melodies]. What a `watched` decoder has seen is kept too."""
        self._uniform, self._lengths, self._behaviour, self._watched = uniform, lengths, behaviour, watched
        self.events, self.value = np.full(uniform.shape, HOLD), np.zeros(uniform.shape, dtype=np.float32)
        self.policy = np.full((len(uniform), EVENT_COUNT, len(lengths)), NEVER, dtype=np.float32)
        self.policy[:, HOLD] = 0
        self.prior = self.policy.copy() if with_prior else self.policy
        self.seen: NamedArrays = {}  # [cells, ...]
        self._cells = _cells(lengths, len(uniform))
        self._step, self._ends = 0, set(lengths.tolist())
        self._rows: Array | slice = slice(None)  # those still under way

    def __len__(self) -> int:
        return len(self._lengths[self._rows])

    def survivors(self) -> Array | None:
        if self._step not in self._ends:
            return None
        going_on = np.flatnonzero(self._lengths[self._rows] > self._step)
        self._rows = np.flatnonzero(self._lengths > self._step)
        return going_on

    def choose(self, outputs: Outputs) -> ByMelody:
        step, rows, self._step = self._step, self._rows, self._step + 1
        for name, values in self._watched.seen.items() if self._watched else ():
            if name not in self.seen:
                self.seen[name] = np.zeros((1 + self._lengths.sum(), len(values)), values.dtype)
            self.seen[name][self._cells[rows, step]] = values.T
        if self.prior is not self.policy:
            self.prior[step][:, rows] = outputs.log_prior
        self.policy[step][:, rows], self.value[step, rows] = outputs.log_policy, outputs.value
        self.events[step, rows] = events = draw(self._behaviour(outputs.log_policy), self._uniform[step, rows])
        return events

    def melodies(self) -> ByMelodyStep:
        return np.ascontiguousarray(self.events.T)


def sample(
    model: NoteRNN,
    contexts: Contexts,
    rng: np.random.Generator,
    behaviour: Behaviour = np.exp,
    with_prior: bool = False,
    keep_seen: bool = False,
) -> Samples:
    """With the default behaviour these are plain samples."""
    primers, draws = rng.spawn(2)
    contexts = with_primers(model, contexts, primers)
    decoder = Decoder(model, contexts, contexts.steps, with_prior)
    uniform = draws.random((len(contexts), contexts.steps), np.float32).T
    drawn = Unconstrained(uniform, contexts.lengths, behaviour, with_prior, decoder if keep_seen else None)
    generate(decoder, [drawn])
    return Samples(contexts, drawn.melodies(), drawn.policy, drawn.prior, drawn.value.T, drawn.seen)


def chunk_size(steps: int) -> int:
    """How many melodies of so many steps are worth drawing together."""
    return max(1, min(_CHUNK_MELODIES, _CHUNK_STEPS // steps))


def in_chunks(
    work: Callable[[int, np.random.Generator], Result], count: int, steps: int, seed: int | list[int], least: int = 1
) -> Iterator[Result]:
    """`work(size, rng)` over `least` or more chunks of `count`, on every core. Results do not depend on the cores."""
    size = max(1, min(chunk_size(steps), -(-count // least)))
    sizes = [min(size, count - start) for start in range(0, count, size)]
    rngs = np.random.default_rng(seed).spawn(len(sizes))
    return on_every_core(work, sizes, rngs)


def on_every_core(work: Callable[..., Result], *arguments: Sequence[Any]) -> Iterator[Result]:
    """As `map`."""
    with single_threaded_blas():
        if len(arguments[0]) == 1:
            yield from map(work, *arguments)
        else:
            pool = ThreadPoolExecutor(cores())
            try:
                yield from pool.map(work, *arguments)
            finally:
                pool.shutdown(cancel_futures=True)
