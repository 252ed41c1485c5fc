"""The paper's statistics, as rates whose parts are spread over steps so that they can serve as rewards."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rltuner.music.arrays import Array
from rltuner.music.events import FIRST_PITCH, MIDDLE_C, delayed
from rltuner.music.frame import Frame
from rltuner.music.meter import STRONG_BEAT
from rltuner.rewards import voice_statistics
from rltuner.rewards.rules import faults, paper
from rltuner.rewards.rules.batch import Batch, as_played, count_since, increments

Parts = tuple[Array, Array]


@dataclass(frozen=True)
class Statistic:
    """A sum over melodies and steps, divided by another."""

    label: str
    parts: Callable[[Batch], Parts]  # each broadcasts to [batch, steps]
    is_share: bool = True
    # Counted beside a rate that rests on events too rare to learn from: something common that leads to them.
    hint: Callable[[Batch], Array] | None = None


def _of_steps(counted: Callable[[Batch], Array]) -> Callable[[Batch], Parts]:
    return lambda batch: (counted(batch), np.ones(len(batch.step)))


def _of_melodies(running: Callable[[Batch], Array]) -> Callable[[Batch], Parts]:
    return lambda batch: (increments(1 * running(batch)), batch.step == 0)


def _autocorrelation(lag: int) -> Statistic:
    def parts(batch: Batch) -> Parts:
        running = paper.running_autocorrelation(batch)[lag - 1]
        # The opening's wild coefficients are damped; the sum is the whole melody's all the same.
        damped = np.nan_to_num(running) * (batch.step + 1) / len(batch.step)
        return increments(damped), ~np.isnan(running[:, -1:]) * (batch.step == 0)

    return Statistic(f"Autocorrelation, lag {lag}", parts, is_share=False)


def _partly_repeated(batch: Batch) -> Array:
    """Pays for setting out to repeat the last window, but charges a loop of half its length: there are few of those."""
    window = paper.motif_steps(batch)
    same, same_sooner = (batch.events == delayed(batch.events, lag) for lag in (window, window // 2))
    run, looping = count_since(same, ~same), count_since(same_sooner, ~same_sooner) > window // 2
    paid = 0.25 * np.where(run <= window, run / window, 0) * (batch.is_note & (paper.motif_pitches(batch) > 0))
    return np.where(looping, -0.5, paid)


def _at_start(batch: Batch) -> Array:
    return np.asarray(batch.step == as_played(batch)[1].kinds[0].lead_steps)


def _at_end(batch: Batch) -> Array:
    return np.asarray(batch.step == batch.length - 1)


def _kinds_of_fault(batch: Batch) -> Array:
    return np.sum([np.logical_or.accumulate(fault(batch) < 0, axis=1) for fault in faults.FAULTS], axis=0)


def _on_chord(batch: Batch) -> Parts:
    strong = batch.is_sounding & (batch.strength >= STRONG_BEAT)
    return strong & batch.in_chord, strong


PAPER_STATISTICS = {
    "repeated": Statistic(
        "Excessively repeated",
        _of_steps(paper.excessive),
        hint=lambda batch: 0.04 * (count_since(~batch.is_note, batch.is_note) >= 2),
    ),
    **{f"autocorrelation_{lag}": _autocorrelation(lag) for lag in (1, 2, 3)},
    "not_in_key": Statistic("Not in key", _of_steps(paper.out_of_key)),
    "starts_on_tonic": Statistic(
        "Starts on the tonic", lambda batch: ((batch.events == MIDDLE_C) & _at_start(batch), batch.step == 0)
    ),
    "leaps_resolved": Statistic(
        "Leaps resolved",
        lambda batch: (paper.leap_up_back(batch) > 0, paper.leap_up_back(batch) != 0),
        # Doubled leaps thin out faster than resolved ones when all leaps do.
        hint=lambda batch: -0.06 * (np.abs(batch.interval) >= paper.LEAP_SEMITONES),
    ),
    "unique_highest": Statistic("Unique highest note", _of_melodies(lambda batch: paper.unique_extremes(batch)[0])),
    "unique_lowest": Statistic("Unique lowest note", _of_melodies(lambda batch: paper.unique_extremes(batch)[1])),
    "in_motif": Statistic("In a motif", _of_steps(lambda batch: paper.motif_pitches(batch) > 0)),
    "in_repeated_motif": Statistic("In a repeated motif", _of_steps(paper.in_repeated_motif), hint=_partly_repeated),
}
MELODY_STATISTICS = {
    **PAPER_STATISTICS,
    "on_chord": Statistic("Chord tones on strong beats", _on_chord),
    "ends_on_tonic": Statistic(
        "Ends on the tonic", lambda batch: ((batch.degree == 0) & (batch.step == batch.length - 1), batch.step == 0)
    ),
    "closes": Statistic(
        "Close with a cadence", lambda batch: (_at_end(batch) + faults.no_cadence(batch), _at_end(batch))
    ),
    "faults": Statistic("Kinds of fault, a melody", _of_melodies(_kinds_of_fault), is_share=False),
    "rests_and_holds": Statistic("Rests and holds", _of_steps(lambda batch: ~batch.is_note)),
}
VOICE_STATISTICS = {
    "consonant_beats": Statistic("Consonant beats", voice_statistics.consonant_beats),
    "parallels": Statistic("Parallel fifths and octaves, of joint moves", voice_statistics.parallels),
    "contrary_moves": Statistic("Contrary motion, of joint moves", voice_statistics.contrary_moves),
    "crossings": Statistic("Crossing", voice_statistics.crossings),
    "notes_a_bar": Statistic("Notes a bar", voice_statistics.notes_a_bar, is_share=False),
    "compass": Statistic("Range, in semitones", voice_statistics.compass, is_share=False),
}
STATISTICS = MELODY_STATISTICS | VOICE_STATISTICS
# Rates that need more than a melody's own events; whoever samples supplies them.
PRIOR_LOG_PROB, DIFFERENCE, DISTINCT = "prior_log_prob", "difference", "distinct"
DISTINCT_OF = 4000  # the share of distinct melodies falls with their number, so it is taken of at most this many


def totals(parts: Parts, shape: tuple[int, ...]) -> Array:
    """[2, batch]: each melody's numerator and denominator."""
    return np.array([np.broadcast_to(part.sum(axis=-1), shape[:1]) for part in parts], dtype=np.float64)


def expected_distinct(log_policy: Array) -> Parts:
    """The share of DISTINCT_OF samples that would be distinct, from each melody's own probability.

    A round is far too small to hold a duplicate, but a melody that is drawn n times on average counts
    (1 - exp(-n)) / n. The charge builds up over the steps for as long as a melody stays that predictable.
    """
    draws = DISTINCT_OF * np.exp(np.cumsum(log_policy, axis=1, dtype=float)) + 1e-12
    progress = np.arange(1, log_policy.shape[1] + 1) / log_policy.shape[1]
    return increments(1 - (1 + np.expm1(-draws) / draws) * progress**2), np.arange(len(progress)) == 0


def ends_settled(frame: Frame, events: Array) -> Array:
    """[batch]: whether the last note is the tonic, or one of its chord struck a quarter or more before the end."""
    from_end = np.argmax(events[:, ::-1] >= FIRST_PITCH, axis=1)
    degree = (events[np.arange(len(events)), -1 - from_end] - FIRST_PITCH) % 12
    return (degree == 0) | (np.isin(degree, frame.key.triad) & (from_end >= 3))


def differing(events: Array) -> Array:
    """[batch, steps]: the share of the other melodies that have another event at this step."""
    cells = events + np.arange(events.shape[1]) * (events.max() + 1)
    return (len(events) - np.bincount(cells.ravel())[cells]) / max(len(events) - 1, 1)


_INTERVAL_COUNTS = {
    "num_rest_intervals": "rest",
    "num_special_rest_intervals": "strong rest",
    "num_octave_jumps": "over an octave",
    "num_in_key_preferred_intervals": "key fifth",
    **{f"num_{name}s": name for name in ("second", "third", "fourth", "fifth", "sixth", "seventh")},
}


def magenta_statistics(batch: Batch) -> dict[str, Array]:
    """[batch] for each of Magenta's per-melody statistics, under its names."""
    classes, leaps, (high, low) = paper.interval_classes(batch), paper.leap_up_back(batch), paper.unique_extremes(batch)
    counted = {
        "notes_not_in_key": paper.out_of_key(batch),
        "num_starting_tonic": batch.events[:, :1] == MIDDLE_C,
        "num_repeated_notes": paper.excessive(batch),
        "notes_in_motif": paper.motif_pitches(batch) > 0,
        "notes_in_repeated_motif": paper.in_repeated_motif(batch),
        "num_resolved_leaps": leaps > 0,
        "num_leap_twice": leaps < 0,
        "num_high_unique": high[:, -1:],
        "num_low_unique": low[:, -1:],
        **{name: classes == list(paper.INTERVAL_REWARDS).index(kind) for name, kind in _INTERVAL_COUNTS.items()},
    }
    lags = {
        f"autocorrelation{lag}": running[:, -1] for lag, running in enumerate(paper.running_autocorrelation(batch), 1)
    }
    return {name: steps.sum(axis=1) for name, steps in counted.items()} | lags
