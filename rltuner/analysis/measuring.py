"""A model's figures over plain samples, with confidence intervals."""

import contextlib
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rltuner.composing.planner import Planner
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.sampling import at_temperature, chunk_size, in_chunks, on_every_core, sample
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts, Written, batched
from rltuner.music.events import EVENT_COUNT
from rltuner.parallel import single_threaded_blas
from rltuner.rewards.metric import Metric
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.statistics import (
    DIFFERENCE,
    DISTINCT,
    DISTINCT_OF,
    MELODY_STATISTICS,
    PRIOR_LOG_PROB,
    STATISTICS,
    VOICE_STATISTICS,
    magenta_statistics,
    totals,
)

_Z = 1.96
_SORTED_PIECES, _CHUNK_STEPS = 1000, 45_000
RULE_PREFIX = "rule:"
LABELS = {
    "net_reward": "Net reward (theory / c - KL), a melody",
    "kl": "KL divergence from the prior, a melody",
    "theory": "Theory reward, a melody",
    "objective": "The paper's objective, a melody",
    PRIOR_LOG_PROB: "Prior log-probability, a step",
    "entropy": "Entropy, nats a step",
    "distance": "Distance from the prior, nats a step",
    "distinct": "Distinct melodies",
    DIFFERENCE: "Steps at which two melodies differ",
    **{name: statistic.label for name, statistic in STATISTICS.items()},
    "auc": "Classifier's AUC against the real tunes",
    "auc_unrewarded": "The same, by features that nothing rewards",
    "copied": "Copies of a real tune",
}
SHARES = {"distinct", "copied", DIFFERENCE, *(name for name, statistic in STATISTICS.items() if statistic.is_share)}


class Figure(NamedTuple):
    """An estimate and its 95% interval. NaN where there was nothing to count."""

    value: float
    low: float
    high: float


NOT_AVAILABLE = Figure(math.nan, math.nan, math.nan)
_Chunk = tuple[dict[str, Array], list[Written]]
_NEED_EVERY_RULE = ("net_reward", "theory", "objective")


@dataclass(frozen=True)
class Measured:
    figures: dict[str, Figure]
    melodies: list[Written]  # the first DISTINCT_OF

    def __getitem__(self, name: str) -> float:
        return self.figures[name].value


def ratio(counted: Array, out_of: Array, is_share: bool) -> Figure:
    """Melodies are independent and their steps are not, so the error comes from each melody's own residual."""
    if not out_of.sum():
        return NOT_AVAILABLE
    value = float(counted.sum() / out_of.sum())
    variance = float(((counted - value * out_of) ** 2).sum() / out_of.sum() ** 2)
    if not is_share:
        return Figure(value, value - _Z * math.sqrt(variance), value + _Z * math.sqrt(variance))
    # Wilson's interval, at the effective sample size, stays inside 0-1 and has a width at either end.
    spread = max(value * (1 - value), 0.0)
    size = spread / variance if variance > 1e-20 and spread else int(np.count_nonzero(out_of))
    centre, half = value + _Z**2 / (2 * size), _Z * math.sqrt(spread / size + (_Z / (2 * size)) ** 2)
    low, high = ((centre + sign * half) / (1 + _Z**2 / size) for sign in (-1, 1))
    return Figure(value, max(0.0, min(low, value)), min(1.0, max(high, value)))


def measure(
    model: NoteRNN,
    planner: Planner,
    metric: Metric,
    count: int,
    seed: int | list[int],
    on_melodies: Callable[[int], None] = lambda done: None,
    rates: Iterable[str] | None = None,
    temperature: float = 1.0,
) -> Measured:
    """Of plain samples: the net reward and its parts, variety, the targets' rates, and `rates`."""
    tally = _Tally(model.prior, metric, rates)

    def work(contexts: Contexts, rng: np.random.Generator) -> _Chunk:
        drawn = sample(model, contexts, rng, at_temperature(temperature), with_prior=True)
        samples = drawn.tempered(temperature)
        parts, melodies = tally.of(samples.contexts, samples.events, samples.log_prior)
        (entropy, kl), each, steps = samples.entropy_and_kl(), np.ones(len(contexts)), contexts.lengths
        own = {"net_reward": (metric.net_reward(parts["theory"][0], kl), each), "kl": (kl, each)}
        own |= {"entropy": (entropy, steps), "distance": (kl, steps)}
        return {name: np.stack(both) for name, both in own.items()} | parts, melodies

    if not planner.writes_pieces:
        lines = in_chunks(lambda size, rng: work(planner.contexts(size, rng), rng), count, planner.usual_steps, seed, 2)
        return tally.figures(lines, on_melodies)
    with single_threaded_blas():  # and on one thread: a second would double the memory, and mostly wait for Python
        found = tally.figures(itertools.starmap(work, _of_like_lengths(planner, count, seed)), on_melodies)
    order = np.random.default_rng(0).permutation(len(found.melodies))
    return Measured(found.figures, [found.melodies[place] for place in order])


def _of_like_lengths(
    planner: Planner, count: int, seed: int | list[int]
) -> Iterator[tuple[Contexts, np.random.Generator]]:
    """Chunks of whole pieces. A chunk takes as long as its longest piece."""
    rng = np.random.default_rng(seed)
    for first in range(0, count, _SORTED_PIECES):
        contexts = planner.contexts(min(_SORTED_PIECES, count - first), rng)
        chunks = min(len(contexts), -(-int(contexts.lengths.sum()) // _CHUNK_STEPS))
        for rows in np.array_split(np.argsort(contexts.lengths, kind="stable"), chunks):
            yield contexts.select(rows), rng.spawn(1)[0]


def measure_given(melodies: Sequence[Written], prior: NoteRNN, metric: Metric) -> Measured:
    """The figures that need no policy, of melodies from anywhere."""
    tally, ordered = _Tally(prior, metric, None), sorted(melodies, key=lambda melody: len(melody.events))
    size = chunk_size(len(ordered[-1].events))

    def work(first: int) -> _Chunk:
        contexts, events = batched(ordered[first : first + size])
        is_played = np.arange(contexts.steps) < contexts.lengths[:, None]
        return tally.of(contexts, events, log_likelihood(prior, contexts, events) * is_played)

    return tally.figures(on_every_core(work, range(0, len(ordered), size)), lambda done: None)


class _Tally:
    """Each figure is a sum over melodies divided by another: its parts are [2, melodies]."""

    def __init__(self, prior: NoteRNN, metric: Metric, rates: Iterable[str] | None) -> None:
        self._prior, self._metric, self._rules = prior, metric, metric.rules
        if rates is None:
            of_voice = [*VOICE_STATISTICS, "rests_and_holds"]
            rates = (PRIOR_LOG_PROB, *(of_voice if prior.frame.voice else MELODY_STATISTICS))
        named = dict.fromkeys([*rates, *metric.rules.targets])
        self._rates = [name for name in named if name not in (DIFFERENCE, DISTINCT)]
        # Chunks run on several threads, which a user's judge need not expect.
        self._scoring = threading.Lock() if metric.rules.own_rules else contextlib.nullcontext()

    def of(self, contexts: Contexts, events: Array, log_prior: Array) -> _Chunk:
        parts: dict[str, Array] = {}
        for rows, alike in contexts.by_frame():
            for name, values in self._of_one_frame(alike, events[rows], log_prior[rows, : alike.steps]).items():
                parts.setdefault(name, np.zeros((2, len(events))))[:, rows] = values
        return parts, contexts.written(events.astype(np.int8))

    def _of_one_frame(self, contexts: Contexts, events: Array, log_prior: Array) -> dict[str, Array]:
        rules, batch = self._rules, self._rules.batch(events, contexts)
        with self._scoring:
            scores, theory = rules.score(batch)
        means = {
            "objective": self._metric.objective(log_prior.sum(axis=1), theory.sum(axis=1)),
            "theory": theory.sum(axis=1),
            "log_prior": log_prior.sum(axis=1),
            **{RULE_PREFIX + name: values.sum(axis=1) for name, values in scores.items()},
        }
        if self._prior.primed and contexts.steps > 1 and PRIOR_LOG_PROB in self._rates:
            # A random primer is no part of a melody, so the comparable likelihood starts from its first event.
            primed = Contexts.alike(contexts.frame, len(events), events[:, 0])
            log_prior = log_likelihood(self._prior, primed, events[:, 1 : contexts.steps])
        parts = {name: np.stack([values, np.ones(len(events))]) for name, values in means.items()}
        return parts | {name: totals(rules.rate_parts(name, batch, log_prior), events.shape) for name in self._rates}

    def figures(self, chunks: Iterable[_Chunk], on_melodies: Callable[[int], None]) -> Measured:
        every, kept, done = [], list[Written](), 0
        for parts, melodies in chunks:
            every.append(parts)
            kept += melodies[: max(0, DISTINCT_OF - done)]
            on_melodies(done := done + len(melodies))
        figures = {}
        for name in every[0]:
            counted, out_of = np.concatenate([parts[name] for parts in every], axis=1)
            figures[name] = ratio(counted, out_of, name in SHARES and name not in self._rules.rules)
        if self._rules.left_out:
            figures |= {name: NOT_AVAILABLE for name in _NEED_EVERY_RULE if name in figures}
        return Measured(figures | _variety(kept), kept)


def _variety(melodies: Sequence[Written]) -> dict[str, Figure]:
    """Steps are compared as far as the shortest melody goes."""
    count, steps = len(melodies), min(len(melody.events) for melody in melodies)
    is_first, events = np.zeros(count), np.array([melody.events[:steps] for melody in melodies])
    is_first[list({melody.events.tobytes(): index for index, melody in enumerate(melodies)}.values())] = 1
    alike = np.zeros(count)
    for column in events.T:
        alike += np.bincount(column, minlength=EVENT_COUNT)[column] - 1
    differs = 1 - alike / (steps * max(count - 1, 1))
    # Each melody is in two places in the mean over pairs, which doubles its effect on the error.
    mean, half = float(differs.mean()), 2 * _Z * float(differs.std()) / math.sqrt(count)
    return {
        "distinct": ratio(is_first, np.ones(count), True),
        DIFFERENCE: Figure(mean, max(0.0, mean - half), min(1.0, mean + half)),
    }


def collapse_warnings(before: dict[str, float], after: dict[str, float]) -> list[str]:
    """What tuning has squeezed out of the samples, from the two sets of figures."""

    def change(name: str) -> str:
        return (
            f"{before[name]:.1%} before, {after[name]:.1%} after"
            if name in SHARES
            else f"{before[name]:.2f} before, {after[name]:.2f} after"
        )

    mend = "raise c, or use the natural preset or targets"
    found = []
    if (
        after["distinct"] < min(0.9, before["distinct"] - 0.05)
        or after[DIFFERENCE] < 0.35 * before[DIFFERENCE]
        or after["entropy"] < 0.2 * before["entropy"]
    ):
        figures = (
            f"distinct: {change('distinct')}; steps that differ: {change(DIFFERENCE)}; entropy: {change('entropy')}"
        )
        found.append(f"the melodies have collapsed toward the same few bars ({figures}); {mend}")
    if after["rests_and_holds"] < 0.15 * before["rests_and_holds"]:
        found.append(f"tuning has removed nearly all rests and holds ({change('rests_and_holds')}); {mend}")
    return found


def magenta_totals(model: NoteRNN, rules: RuleSet, count: int, key: str | None, seed: int) -> dict[str, Any]:
    """Magenta's per-melody statistics over plain samples, added up as its evaluation does."""
    planner = Planner(model, key=key, bars=model.frame.bars)
    frame = planner.frame

    def work(size: int, rng: np.random.Generator) -> dict[str, Array]:
        contexts = Contexts.alike(planner.line, size)
        return magenta_statistics(rules.batch(sample(model, contexts, rng).events, contexts))

    chunks = list(in_chunks(work, max(count, 1), frame.steps, seed))
    joined = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    found = {
        name: values.tolist() if name.startswith("autocorrelation") else int(values.sum())
        for name, values in joined.items()
    }
    return found | {"num_compositions": count, "total_notes": count * frame.steps}
