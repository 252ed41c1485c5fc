"""A model's figures over plain samples, with confidence intervals."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rltuner.arranging.practice import plain_contexts
from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import usual_contexts
from rltuner.model.sampling import at_temperature, in_chunks, sample
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT
from rltuner.music.frame import Frame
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
}
SHARES = {"distinct", DIFFERENCE, *(name for name, statistic in STATISTICS.items() if statistic.is_share)}


class Figure(NamedTuple):
    """An estimate and its 95% interval. NaN where there was nothing to count."""

    value: float
    low: float
    high: float


NOT_AVAILABLE = Figure(math.nan, math.nan, math.nan)
_NEED_EVERY_RULE = ("net_reward", "theory", "objective")


@dataclass(frozen=True)
class Measured:
    figures: dict[str, Figure]
    events: Array  # the first samples, [at most DISTINCT_OF, steps]
    contexts: Contexts  # of the first chunk of them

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
    frame: Frame,
    metric: Metric,
    count: int,
    seed: int | list[int],
    on_melodies: Callable[[int], None] = lambda done: None,
    rates: Iterable[str] | None = None,
    temperature: float = 1.0,
) -> Measured:
    """The net reward and its parts, variety, the targets' rates, and `rates`."""
    rules = metric.rules
    if rates is None:
        rates = (PRIOR_LOG_PROB, *([*VOICE_STATISTICS, "rests_and_holds"] if frame.voice else MELODY_STATISTICS))
    wanted = [name for name in dict.fromkeys([*rates, *rules.targets]) if name not in (DIFFERENCE, DISTINCT)]

    # Chunks run on several threads, which a user's judge need not expect.
    scoring = threading.Lock() if rules.own_rules else contextlib.nullcontext()

    def work(size: int, rng: np.random.Generator) -> tuple[dict[str, Array], Array, Contexts]:
        drawn = sample(model, plain_contexts(frame, size, rng), rng, at_temperature(temperature), with_prior=True)
        samples = drawn.tempered(temperature)
        events, batch = samples.events, rules.batch(samples.events, samples.contexts)
        with scoring:
            scores, theory = rules.score(batch)
        entropy, distance = samples.entropy_and_distance()
        means = {
            "net_reward": metric.net_reward(theory.sum(axis=1), distance * frame.steps),
            "kl": distance * frame.steps,
            "objective": metric.objective(samples.log_prior, theory).sum(axis=1),
            "theory": theory.sum(axis=1),
            "log_prior": samples.log_prior.sum(axis=1),
            "entropy": entropy,
            "distance": distance,
            **{RULE_PREFIX + name: values.sum(axis=1) for name, values in scores.items()},
        }
        log_prior = samples.log_prior
        if model.primed and frame.steps > 1 and PRIOR_LOG_PROB in wanted:
            # A random primer is no part of a melody, so the comparable likelihood starts from its first event.
            log_prior = log_likelihood(model.prior, Contexts.alike(frame, size, events[:, 0]), events[:, 1:])
        parts = {name: np.stack([values, np.ones(size)]) for name, values in means.items()}
        parts |= {name: totals(rules.rate_parts(name, batch, log_prior), events.shape) for name in wanted}
        return parts, events.astype(np.int8), samples.contexts

    chunks, kept, drawn_in, done = [], [], [], 0
    for parts, events, contexts in in_chunks(work, count, frame.steps, seed, least=2):
        chunks.append(parts)
        drawn_in.append(contexts)
        kept.append(events[: max(0, DISTINCT_OF - done)].copy())
        on_melodies(done := done + len(events))
    figures = {}
    for name in chunks[0]:
        counted, out_of = np.concatenate([chunk[name] for chunk in chunks], axis=1)
        figures[name] = ratio(counted, out_of, name in SHARES and name not in rules.rules)
    if rules.left_out:
        figures |= dict.fromkeys(_NEED_EVERY_RULE, NOT_AVAILABLE)
    first = np.concatenate(kept)
    return Measured(figures | _variety(first), first, drawn_in[0])


def _variety(events: Array) -> dict[str, Figure]:
    count, steps = events.shape
    is_first = np.zeros(count)
    is_first[list({row.tobytes(): index for index, row in enumerate(events)}.values())] = 1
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
    frame = model.frame.changed(key)

    def work(size: int, rng: np.random.Generator) -> dict[str, Array]:
        contexts = usual_contexts(frame, size, rng)
        return magenta_statistics(rules.batch(sample(model, contexts, rng).events, contexts))

    chunks = list(in_chunks(work, max(count, 1), frame.steps, seed))
    joined = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    found = {
        name: values.tolist() if name.startswith("autocorrelation") else int(values.sum())
        for name, values in joined.items()
    }
    return found | {"num_compositions": count, "total_notes": count * frame.steps}
