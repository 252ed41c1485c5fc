"""The nine rules of Jaques et al. (arXiv 1611.02796), and the other reward modes of Magenta's RL Tuner.

Magenta's rules take event 0 for a rest and 1 for a hold, the opposite of what its networks play. The `magenta`
preset reads events that way too; the `classic` preset reads them as they sound. Each function gives the bare
measure, which the presets' weights scale to Magenta's rewards.
"""

from functools import cache

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, MIDDLE_C, delayed
from rltuner.rewards.rules.batch import Batch, MagentaBatch, count_since, earliest_equal, extremes, once_a_batch
from rltuner.rewards.rules.built_in import built_in

_REST, _HOLD = 0, 1
LEAP_SEMITONES = 7
_LEAP_PATIENCE_STEPS = 7
INTERVAL_REWARDS = {
    "other": 0.0,
    "strong hold": 1.5,
    "hold": 0.375,
    "strong rest": 0.75,
    "rest": 0.25,
    "key fifth": 0.5,
    "key third": 0.75,
    "second": 0.4,
    "third": 0.45,
    "fourth": 0.35,
    "fifth": 0.1,
    "sixth": 0.25,
    "seventh": -1.5,
    "over an octave": -5.0,
}
_PLAIN_INTERVALS = {2: "second", 4: "third", 5: "fourth", 7: "fifth", 9: "sixth", 11: "seventh"}


@once_a_batch
def _events(batch: Batch) -> Array:
    """Events with 0 for a rest and 1 for a hold."""
    return batch.events if isinstance(batch, MagentaBatch) else batch.events ^ ~batch.is_note


@cache
def _in_key_events(scale: tuple[int, ...]) -> Array:
    return np.array([event < FIRST_PITCH or (event - FIRST_PITCH) % 12 in scale for event in range(EVENT_COUNT)])


def out_of_key(batch: Batch) -> Array:
    return ~_in_key_events(batch.key.scale)[batch.events]


@built_in(charges="{note} is outside {key}")
def key(batch: Batch) -> ByMelodyStep:
    """Stay in the key."""
    return -1 * out_of_key(batch)


@built_in(pays="the tonic opens the melody, or its last beat is held")
def tonic(batch: Batch) -> ByMelodyStep:
    """Start on the tonic, and hold it through the last beat."""
    events, step = _events(batch), batch.step
    last_beat = batch.length - batch.meter.beat_lengths[-1]
    struck = (events == MIDDLE_C) & ((step == 0) | (step == last_beat))
    return struck | ((events == _HOLD) & (step > last_beat)) | ((events == _REST) & (step > last_beat + 1))


@once_a_batch
def excessive(batch: Batch) -> Array:
    events, is_note = _events(batch), batch.is_note
    rests, holds = count_since(events == _REST, is_note), count_since(events == _HOLD, is_note)
    too_long = ((events == _REST) & (rests > 2)) | ((events == _HOLD) & (holds > np.where(rests, 7, 5)))
    # A repeated pitch's stretch reaches back to just after the last different one.
    changes = is_note & (events != batch.previous_pitch)
    repeats = count_since(is_note, changes)
    after_note = delayed(np.maximum.accumulate((batch.step + 1) * is_note, axis=1), fill=0)
    stretch = batch.step - np.maximum.accumulate(after_note * changes, axis=1)
    return too_long | (is_note & (repeats >= np.where(stretch > repeats, 7, 5)))


@built_in(charges="{note}, or the silence after it, goes on too long")
def penalize_repeating(batch: Batch) -> ByMelodyStep:
    """Do not repeat or hold one thing for long."""
    return -1 * excessive(batch)


@once_a_batch
def running_autocorrelation(batch: Batch) -> Array:
    """[3 lags, batch, steps]: the coefficient of the melody so far; NaN while all its events are equal.

    Both sums are scaled to whole numbers, so a coefficient of exactly 0.15 is seen as that.
    """
    events = _events(batch).astype(np.float64)
    count, total = batch.step + 1.0, np.cumsum(events, axis=1)
    squared = total * total
    spread = count * (count * np.cumsum(events * events, axis=1) - squared)
    coefficients = np.zeros((3, *events.shape))
    for lag in range(1, min(4, events.shape[1])):
        products = np.cumsum(events[:, lag:] * events[:, :-lag], axis=1)
        both_ends = total[:, lag:] - total[:, lag - 1 : lag] + total[:, :-lag]
        so_far = count[lag:]
        coefficients[lag - 1, :, lag:] = (
            so_far * (so_far * products - total[:, lag:] * both_ends) + (so_far - lag) * squared[:, lag:]
        )
    spread[spread == 0] = np.nan
    coefficients /= spread
    return coefficients


@built_in(charges="the line so far is predictable from its last few steps")
def autocorrelation(batch: Batch, threshold: float = 0.15) -> ByMelodyStep:
    """Do not be predictable from the last three steps."""
    size = np.abs(running_autocorrelation(batch))
    return -np.where(size > threshold, size, 0).sum(axis=0)


def motif_steps(batch: Batch) -> int:
    """Two quarters, or one beat of a compound metre."""
    return 6 if batch.meter.is_compound else 8


@once_a_batch
def motif_pitches(batch: Batch) -> Array:
    """How many different pitches the window ending at each step has; 0 where that is no motif."""
    window = motif_steps(batch)
    bits = (1 << batch.events) * batch.is_note
    seen = bits.copy()
    for lag in range(1, window):
        seen[:, lag:] |= bits[:, :-lag]
    pitches = np.bitwise_count(seen).astype(np.int64)
    return pitches * ((pitches >= 3) & (batch.step >= window - 1))


@built_in(pays="the last two beats have three or more pitches")
def motif(batch: Batch) -> ByMelodyStep:
    """Use three or more pitches in two beats."""
    pitches = motif_pitches(batch)
    return (pitches > 0) * (0.7 + 0.1 * pitches)


@once_a_batch
def in_repeated_motif(batch: Batch) -> Array:
    window = motif_steps(batch)
    codes = batch.events.copy()
    for lag in range(1, window):
        codes[:, lag:] |= batch.events[:, :-lag] << 6 * lag
    codes[:, : window - 1] = -1
    return (batch.step - earliest_equal(codes) >= window) & (motif_pitches(batch) > 0)


@built_in(pays="the figure ending on {note} has been heard before")
def repeated_motif(batch: Batch) -> ByMelodyStep:
    """Play an earlier motif again."""
    return in_repeated_motif(batch) * (motif_pitches(batch) + 1) / 4


def _interval_class(previous: int, event: int, triad: tuple[int, ...]) -> str:
    if previous < FIRST_PITCH:
        return "other"
    degree, size = (previous - FIRST_PITCH) % 12, abs(event - previous)
    strong = degree in (0, triad[2])
    if event < FIRST_PITCH:
        return "strong " * strong + ("hold" if event == _HOLD else "rest")
    if size == 7 and strong:
        return "key fifth"
    if size == triad[1] and degree in triad[:2]:
        return "key third"
    return "over an octave" if size > 12 else _PLAIN_INTERVALS.get(size, "other")


@cache
def _interval_table(triad: tuple[int, ...]) -> Array:
    names, events = list(INTERVAL_REWARDS), range(EVENT_COUNT)
    return np.array([[names.index(_interval_class(previous, event, triad)) for event in events] for previous in events])


@once_a_batch
def interval_classes(batch: Batch) -> Array:
    """Indices into INTERVAL_REWARDS."""
    return _interval_table(batch.key.triad)[np.maximum(batch.previous_pitch, 0), _events(batch)]


@built_in(pays="{move} is a favoured move", charges="{move} is an awkward leap")
def preferred_intervals(batch: Batch) -> ByMelodyStep:
    """Prefer small and consonant intervals."""
    return np.array(list(INTERVAL_REWARDS.values()))[interval_classes(batch)]


@built_in(pays="{note} comes back from a leap", charges="{move} is a second leap the same way")
@once_a_batch
def leap_up_back(batch: Batch) -> ByMelodyStep:
    """Come back after a leap, and do not leap the same way twice."""
    leaps = (np.sign(batch.interval) * (np.abs(batch.interval) >= LEAP_SEMITONES)).T
    rested = (delayed(count_since(leaps.T == 0, leaps.T != 0), fill=0) >= _LEAP_PATIENCE_STEPS).T
    events, previous, is_leap = batch.events.T, batch.previous_pitch.T, leaps != 0
    walks = batch.is_note.T & ~is_leap
    outcome = np.zeros(leaps.shape, dtype=np.int64)
    pending, origin = np.zeros((2, len(batch.events)), dtype=np.int64)
    for step in np.flatnonzero(batch.is_note.any(axis=0)):
        agreement, idle = pending * leaps[step], pending == 0
        returned = walks[step] & ~idle & (pending * (events[step] - origin) <= 0)
        reversed_ = agreement < 0
        outcome[step] = returned | (reversed_ & rested[step])
        outcome[step] -= agreement > 0
        origin = np.where(idle, previous[step], origin)
        pending = np.where(idle, leaps[step], pending * ~(returned | reversed_))
    return outcome.T


@once_a_batch
def unique_extremes(batch: Batch) -> tuple[Array, Array]:
    """Whether, so far, the largest event and the lowest pitch have each occurred exactly once."""
    events = _events(batch)

    def unique(extreme: Array) -> Array:
        return count_since(events == extreme, extreme != delayed(extreme)) == 0

    lowest, _ = extremes(batch)
    return unique(np.maximum.accumulate(events, axis=1)), unique(lowest) & (lowest > 0)


@built_in(pays="the highest or the lowest note is heard only once")
def high_low_unique(batch: Batch) -> ByMelodyStep:
    """Have one highest and one lowest note."""
    high, low = unique_extremes(batch)
    return (1 * high + low) * (batch.step == batch.length - 1)


@built_in()
def key_share(batch: Batch) -> ByMelodyStep:
    """Magenta's `key` mode: an equal share for every event in the key."""
    return ~out_of_key(batch) / _in_key_events(batch.key.scale).sum()


@built_in()
def non_repeating(batch: Batch) -> ByMelodyStep:
    """Magenta's `non_repeating` mode: any step that is not excessive."""
    return ~excessive(batch)


@built_in()
def rising_scale(batch: Batch) -> ByMelodyStep:
    """Magenta's `scale` mode: climb two octaves of the scale."""
    events = _events(batch)
    before = delayed(events, fill=EVENT_COUNT)
    if batch.primer is not None:
        before[:, 0] = batch.primer if isinstance(batch, MagentaBatch) else batch.primer ^ (batch.primer < FIRST_PITCH)
    ladder = [event for event in range(FIRST_PITCH, MIDDLE_C + 13) if _in_key_events(batch.key.scale)[event]]
    above = np.full(EVENT_COUNT + 1, -1)
    above[ladder] = np.roll(ladder, -1)
    rises = np.isin(events - before, (1, 2))
    return 0.1 * (events == _HOLD) + 0.05 * rises + 0.01 * np.isin(events, ladder) + 0.8 * (events == above[before])
