"""Drawing whole melodies from a policy, a batch at a time."""

import dataclasses
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from rltuner.model.decoding import Decoder
from rltuner.model.network import log_softmax
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.arrays import ByEventMelody, ByMelody, ByMelodyStep, ByStepEventMelody, NamedArrays
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT
from rltuner.parallel import cores, single_threaded_blas

Result = TypeVar("Result")
# From the policy's log-probabilities to the weights that an event is drawn by.
Behaviour = Callable[[ByEventMelody], ByEventMelody]
_RUNNING_SUM = np.tri(EVENT_COUNT, dtype=np.float32)  # as a product it is several times faster than cumsum
_CHUNK_MELODIES, _CHUNK_STEPS = 512, 65_536


@dataclass(frozen=True)
class Samples:
    contexts: Contexts
    events: ByMelodyStep
    policy_table: ByStepEventMelody  # log-probabilities
    prior_table: ByStepEventMelody  # the policy's own where the prior was not asked for
    value: ByMelodyStep
    seen: NamedArrays = field(default_factory=dict)  # `Decoder.seen`, as [batch, steps, ...], if it was asked for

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

    def entropy_and_distance(self) -> tuple[ByMelody, ByMelody]:
        """In nats a step: the policy's entropy, and its KL divergence from the prior."""
        policy = np.exp(self.policy_table)
        entropy, crossed = (
            -np.einsum("teb,teb->b", policy, table) / len(table) for table in (self.policy_table, self.prior_table)
        )
        return entropy, crossed - entropy


def at_temperature(temperature: float) -> Behaviour:
    def weights(log_policy: ByEventMelody) -> ByEventMelody:
        if temperature < 1e-30:
            return (np.arange(EVENT_COUNT)[:, None] == log_policy.argmax(axis=0)).astype(np.float32)
        return np.exp((log_policy - log_policy.max(axis=0)) / np.float32(temperature))

    return np.exp if temperature == 1 else weights


def draw(weights: ByEventMelody, uniform: ByMelody) -> ByMelody:
    """One event for each column of `weights`; never one of weight 0."""
    running = _RUNNING_SUM @ weights
    return (running[:-1] <= running[-1] * (uniform * np.float32(1 - 1e-6))).sum(axis=0)


def with_primers(model: NoteRNN, contexts: Contexts, rng: np.random.Generator) -> Contexts:
    """A Magenta network starts from one random event, where the contexts give none."""
    if not model.primed or contexts.primers is not None:
        return contexts
    return dataclasses.replace(contexts, primers=rng.integers(EVENT_COUNT, size=len(contexts)))


def sample(
    model: NoteRNN,
    contexts: Contexts,
    rng: np.random.Generator,
    behaviour: Behaviour = np.exp,
    with_prior: bool = False,
    keep_seen: bool = False,
    before_step: Callable[[int, Decoder], None] = lambda step, decoder: None,
) -> Samples:
    """With the default behaviour these are plain samples. Melody i is the same whatever the count."""
    primers, draws = rng.spawn(2)
    contexts, count, steps = with_primers(model, contexts, primers), len(contexts), contexts.steps
    uniform, decoder = draws.random((count, steps), dtype=np.float32).T, Decoder(model, contexts, steps, with_prior)
    events, value = np.empty(uniform.shape, dtype=np.int64), np.empty(uniform.shape, dtype=np.float32)
    policy = np.empty((steps, EVENT_COUNT, count), dtype=np.float32)
    prior = np.empty_like(policy) if with_prior else policy
    seen = []
    for step in range(steps):
        before_step(step, decoder)
        outputs = decoder.outputs()
        if keep_seen:
            seen.append(decoder.seen)
        if with_prior:
            prior[step] = outputs.log_prior
        policy[step], value[step] = outputs.log_policy, outputs.value
        events[step] = draw(behaviour(outputs.log_policy), uniform[step])
        decoder.hear(events[step])
    kept = {name: np.moveaxis(np.stack([each[name] for each in seen]), -1, 0) for name in (seen[0] if seen else ())}
    return Samples(contexts, np.ascontiguousarray(events.T), policy, prior, value.T, kept)


def in_chunks(
    work: Callable[[int, np.random.Generator], Result], count: int, steps: int, seed: int | list[int], least: int = 1
) -> Iterator[Result]:
    """`work(size, rng)` over `least` or more chunks of `count`, on every core. Results do not depend on the cores."""
    size = max(1, min(_CHUNK_MELODIES, _CHUNK_STEPS // steps, -(-count // least)))
    sizes = [min(size, count - start) for start in range(0, count, size)]
    rngs = np.random.default_rng(seed).spawn(len(sizes))
    with single_threaded_blas():
        if len(sizes) == 1:
            yield work(sizes[0], rngs[0])
        else:
            pool = ThreadPoolExecutor(cores())
            try:
                yield from pool.map(work, sizes, rngs)
            finally:
                pool.shutdown(cancel_futures=True)
