"""Which of the melodies drawn to keep."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from rltuner.composing.endings import finals
from rltuner.composing.writer import Candidate, Seed, Writer, write
from rltuner.errors import warn
from rltuner.model.decoding import log_likelihood
from rltuner.music.arrays import ByMelody, ByMelodyStep, ByStep
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, latest
from rltuner.rewards.metric import Metric, metric_of
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.statistics import ends_settled

_NEAR_DUPLICATE = 0.6  # of the notes that two melodies were free to choose
_SPARSE = 0.8  # of the median number of notes among those drawn
_DRONE = 0.4  # of the time on one pitch
_REDRAWS = 6
_COMPARED_STEPS = 16  # with fewer free steps than this, any change makes a melody new
_MOST_COMPARED = 200  # more melodies than this are only told apart from exact copies


def all_different(writer: Writer, candidates: list[Candidate], seed: Seed) -> list[Candidate]:
    """`candidates`, with those drawn again that copy an earlier one, or bring back the tune that is being reworked."""
    for attempt in range(1, _REDRAWS + 1):
        is_last = attempt == _REDRAWS or writer.spec.request.temperature == 0
        stale = _stale(writer, candidates, only_exact=is_last or attempt > _REDRAWS // 2)
        if not stale or is_last:
            break
        candidates = list(candidates)
        for index, candidate in zip(stale, write([(writer, (*seed, attempt, index)) for index in stale])):
            candidates[index] = candidate
    if stale:
        warn(
            f"the request leaves so little room that {len(stale)} of {len(candidates)} melodies are not new; loosen it"
        )
    return candidates


def _stale(writer: Writer, candidates: Sequence[Candidate], only_exact: bool) -> list[int]:
    request, is_free, original = writer.spec.request, writer.spec.given.is_free, writer.original
    events = np.array([candidate.events for candidate in candidates])
    # Light variations are meant to be alike.
    is_graded = not only_exact and request.vary is None and is_free.sum() >= _COMPARED_STEPS
    seen, stale = {original.tobytes()} if original is not None else set(), []
    for index, row in enumerate(events):
        others = events[: index if writer.is_exercise and index < _MOST_COMPARED else 0]
        others = others if original is None else np.vstack([others, original])
        if row.tobytes() in seen or (is_graded and _is_near(row, others, is_free)):
            stale.append(index)
        seen.add(row.tobytes())
    return stale


def _is_near(events: ByStep, others: ByMelodyStep, is_free: ByStep) -> bool:
    is_note = (events >= FIRST_PITCH) & is_free
    notes = np.minimum(((others >= FIRST_PITCH) & is_free).sum(axis=1), is_note.sum())
    return bool((((others == events) & is_note).sum(axis=1) >= _NEAR_DUPLICATE * notes).any())


def best(writer: Writer, candidates: Sequence[Candidate], count: int, rules: RuleSet | None) -> list[Candidate]:
    """Those with the fewest failings, and among them the highest merit, passing over near duplicates."""
    spec, events = writer.spec, np.array([candidate.events for candidate in candidates])
    is_free, original, kept = spec.given.is_free, writer.original, list[int]()
    for index in np.lexsort((-_merit(writer, candidates, events, rules), _failings(writer, events))):
        row, others = events[index], events[kept] if original is None else np.vstack([events[kept], original])
        is_exact = spec.request.vary is not None or is_free.sum() < _COMPARED_STEPS
        is_old = (others == row).all(axis=1).any() if is_exact else _is_near(row, others, is_free)
        if (row >= FIRST_PITCH).any() and not is_old:
            kept.append(index)
        if len(kept) == count:
            break
    if len(kept) < count:
        warn(
            f"only {len(kept)} of the {len(events)} melodies drawn differ enough to keep; "
            "raise the temperature or best_of"
        )
    return [candidates[index] for index in kept or [0]]


def _merit(writer: Writer, candidates: Sequence[Candidate], events: ByMelodyStep, rules: RuleSet | None) -> ByMelody:
    """The model's objective, but with nothing for being more predictable than is usual: that favours loops."""
    metric, heard = metric_of(writer.model, rules), writer.as_heard(events)
    for warning in metric.warnings:
        warn(warning)
    likelihood, theory = np.zeros((2, len(candidates)))
    for rows in np.array_split(np.arange(len(candidates)), -(-len(candidates) // 512)):
        contexts = Contexts.of([candidates[row].context for row in rows])
        likelihood[rows] = log_likelihood(writer.model.prior, contexts, heard[rows]) @ writer.spec.given.is_free
        theory[rows] = _theory(metric, contexts, heard[rows])
    return np.asarray(metric.objective(np.minimum(likelihood, np.median(likelihood)), theory))


def _theory(metric: Metric, contexts: Contexts, events: ByMelodyStep) -> ByMelody:
    """Rules are given the notes as the model heard them: those of its mode."""
    frame = dataclasses.replace(contexts.frame, key=dataclasses.replace(contexts.frame.key, custom_scale=None))
    heard = dataclasses.replace(
        contexts, kinds=tuple(dataclasses.replace(kind, frame=frame) for kind in contexts.kinds)
    )
    return np.asarray(metric.rules.score(metric.rules.batch(events, heard))[1].sum(axis=1))


def _failings(writer: Writer, events: ByMelodyStep) -> ByMelody:
    """What rules and likelihood both overlook or even favour: few notes, a drone, the same bars, and no ending."""
    spec, is_note = writer.spec, events >= FIRST_PITCH
    notes = (is_note & spec.given.is_free).sum(axis=1)
    sounding = latest(events, events != HOLD)
    time_on = np.array([np.bincount(row[row >= FIRST_PITCH], minlength=EVENT_COUNT) for row in sounding])
    drone = time_on.max(axis=1) / events.shape[1]
    pitches, bar = (time_on > 0).sum(axis=1), spec.frame.meter.bar_steps
    starts = range(spec.context.pickup_steps, events.shape[1], bar)
    bars = np.array([len({row[start : start + bar].tobytes() for start in starts}) for row in events])
    failings = 4.0 * (notes < _SPARSE * np.median(notes))
    failings += drone > min(_DRONE, np.quantile(drone, 0.75))
    failings += pitches < np.quantile(pitches, 0.25)
    failings += bars < np.median(bars)
    if spec.request.end_on_tonic is None and not spec.blank.loop:
        last = (latest(events, is_note)[:, -1] + MIDI_OFFSET + spec.shift) % 12
        failings += 2 * ~(np.isin(last, finals(spec)) if spec.context.harmony else ends_settled(spec.frame, events))
    return np.asarray(failings)
