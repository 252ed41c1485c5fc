"""Rules that real tunes obey. Each pays or charges up to about 1, on the step where the choice is made.

Rewards for notes balance near zero on real tunes, or are tied to beats, so more notes do not earn more.
"""

import numpy as np

from rltuner.music.arrays import Array, ByMelodyStep
from rltuner.music.events import HOLD, delayed, latest
from rltuner.music.meter import BEAT, DOWNBEAT, EIGHTH, STRONG_BEAT
from rltuner.rewards.rules.batch import Batch, contexts_of, count_since, extremes, note_before, once_a_batch
from rltuner.rewards.rules.built_in import built_in

_PHRASE_BARS = 4
# By semitones, from a repeated note up to anything over an octave.
_MOTION = np.array([0.1, 0.4, 0.3, -0.1, -0.1, -0.3, -1.0, -0.6, -0.7, -0.7, -1.0, -1.5, -0.7, -1.5])


@built_in(pays="{move} is smooth", charges="{move} is not a step")
def stepwise(batch: Batch) -> ByMelodyStep:
    """Move mostly by step."""
    moves = batch.is_note & (batch.previous_pitch >= 0)
    return moves * _MOTION[np.minimum(np.abs(batch.interval), len(_MOTION) - 1)]


@built_in(pays="{note} turns back after a leap", charges="{note} carries on in a leap's direction")
def leap_recovery(batch: Batch, leap: int = 5) -> ByMelodyStep:
    """After a leap, turn back by a small interval."""
    before = note_before(batch, batch.interval)
    after_leap, onward = batch.is_note & (np.abs(before) >= leap), before * batch.interval
    recovers = (onward < 0) & (np.abs(batch.interval) < leap)
    return after_leap * (0.5 * recovers - ((onward > 0) & (np.abs(before + batch.interval) > 7)))


@built_in(charges="{note} stretches the range past what a voice can sing")
def singable_range(batch: Batch, semitones: int = 19) -> ByMelodyStep:
    """Keep within an octave and a fifth."""
    lowest, highest = extremes(batch)
    return -1 * (
        (highest - lowest > semitones) & batch.is_note & ((batch.events == lowest) | (batch.events == highest))
    )


@built_in(pays="{note} is a new peak, late in the melody", charges="the top note {note} has been used in too many bars")
def one_climax(batch: Batch) -> ByMelodyStep:
    """Reach the highest note late, and do not wear it out."""
    _, highest = extremes(batch)
    new_peak = highest > delayed(highest, fill=0)
    late_peak = new_peak & (batch.step >= batch.length // 2) & (batch.step < batch.length - batch.meter.bar_steps)
    at_peak = batch.is_note & (batch.events == highest)
    in_new_bar = at_peak & (delayed(latest(np.broadcast_to(batch.bar, at_peak.shape), at_peak)) != batch.bar)
    worn = in_new_bar & (count_since(in_new_bar, new_peak) >= max(2, batch.length // batch.meter.bar_steps // 4))
    return 1.0 * (late_peak & (np.cumsum(late_peak, axis=1) == 1)) - 0.5 * worn


@built_in(
    pays="{note}, a note of the chord, is on a strong beat", charges="{note} is on a strong beat but not in the chord"
)
def stable_beats(batch: Batch) -> ByMelodyStep:
    """Put notes of the chord on strong beats."""
    strong = batch.is_note & (batch.strength >= STRONG_BEAT)
    return strong * np.where(batch.in_chord, 1.0, -0.5)


@built_in(pays="{note} fits the chord", charges="{note} is not in the chord")
def chord_tones(batch: Batch) -> ByMelodyStep:
    """Sound a note of the given chord on every strong beat."""
    has_chords = contexts_of(batch).per_row(lambda context: np.array([bool(context.harmony or context.frame.chords)]))
    strong = batch.is_sounding & (batch.strength >= STRONG_BEAT) & has_chords
    return strong * np.where(batch.in_chord, 0.25, -1.0)


@built_in(charges="{note} starts off the beat and is held across it")
def on_the_beat(batch: Batch) -> ByMelodyStep:
    """Start long notes and rests on the beat: do not hold a weak step over a stronger one."""
    changes = batch.events != HOLD
    started = latest(np.broadcast_to(batch.strength, changes.shape), changes)
    # Two beats of a bar are alike here, so that a dotted half may start on either.
    weight = np.where(batch.strength == DOWNBEAT, STRONG_BEAT, np.minimum(batch.strength, BEAT))
    crosses = ~changes & (started >= 0) & (weight > started) & batch.is_sounding
    first = crosses & (count_since(crosses, changes) == 1)
    return first * np.where(weight == EIGHTH, -0.5, -1.0)


def same_as(batch: Batch, bars: int) -> Array:
    return batch.events == delayed(batch.events, bars * batch.meter.bar_steps)


def _echoes(batch: Batch, bars: int) -> Array:
    """Notes on eighths that, with the note before, have the timing and intervals of so many bars earlier."""
    lag = bars * batch.meter.bar_steps
    alike = batch.is_note & delayed(batch.is_note, lag, False) & (batch.interval == delayed(batch.interval, lag))
    return alike & note_before(batch, alike).astype(bool) & (batch.strength >= EIGHTH) & (batch.interval != 0)


@built_in(pays="{note} echoes a figure of a bar or two ago", charges="{note} repeats the same figure a third time")
def motif_echo(batch: Batch) -> ByMelodyStep:
    """Bring back a figure of one or two bars ago, at any pitch, but vary it the third time."""
    one, two = _echoes(batch, 1), _echoes(batch, 2)
    third_time = one & same_as(batch, 1) & same_as(batch, 2)
    return 1.0 * (one | two) - 2.0 * third_time


@built_in(pays="this bar has the rhythm of an earlier one")
def rhythm_echo(batch: Batch) -> ByMelodyStep:
    """Give a bar the rhythm of one of the four before it."""
    bar = batch.meter.bar_steps
    ends = batch.step % bar == bar - 1
    starts = np.broadcast_to(batch.step % bar == 0, batch.events.shape)

    def in_bar(counted: Array) -> Array:
        return count_since(counted, starts) + latest(1 * counted, starts)

    echoed = [
        (in_bar(batch.is_note != delayed(batch.is_note, back * bar, False)) == 0) & (batch.bar >= back)
        for back in (1, 2, 3, 4)
    ]
    return ends & np.any(echoed, axis=0) & (in_bar(batch.is_note) > 1)


@built_in(pays="{note} recalls how the last phrase opened", charges="this phrase ends just as the last did")
def answer(batch: Batch) -> ByMelodyStep:
    """Open an answering phrase as its question opened, and close it differently."""
    bars = _PHRASE_BARS if batch.length >= 2 * _PHRASE_BARS * batch.meter.bar_steps else _PHRASE_BARS // 2
    place = batch.bar % (2 * bars) - bars
    same = same_as(batch, bars)
    recalled = same & batch.is_note & (batch.strength >= EIGHTH)
    unchanged = count_since(same, ~same) >= (bars - 1) * batch.meter.bar_steps
    return recalled * (1.0 * ((place >= 0) & (place < bars // 2)) - 1.0 * ((place == bars - 1) & unchanged))


@built_in(
    pays="the melody comes to rest on the tonic, {note}",
    charges="the last beat has not settled on the tonic: it has {note}",
)
def cadence(batch: Batch) -> ByMelodyStep:
    """End on the tonic, by the last beat, and stay there."""
    beat = min(batch.meter.beat_lengths[-1], batch.length)
    into_beat = batch.step - (batch.length - beat)
    home = np.where(batch.degree == 0, 1.0, np.where(np.isin(batch.degree, batch.key.triad), 0.0, -1.0))
    return (into_beat >= 0) * (home / beat - 0.5 * (batch.is_note & (into_beat > 0)))


@built_in(charges="the melody is stuck in a loop, a scale or a silence")
@once_a_batch
def keep_moving(batch: Batch) -> ByMelodyStep:
    """Do not get stuck: in a loop, in an endless scale, or for more than two bars with no new note."""
    # Work note by note: each row's notes moved to its front.
    order = np.argsort(~batch.is_note, axis=1, kind="stable")[:, : max(1, batch.is_note.sum(axis=1).max())]
    pitches, moves = (np.take_along_axis(values, order, axis=1) for values in (batch.events, batch.interval))
    stuck = np.zeros(pitches.shape, dtype=bool)
    for period in range(1, 9):
        loops = pitches == delayed(pitches, period)
        stuck |= count_since(loops, ~loops) > max(8, 2 * period)
    by_step = (moves != 0) & (np.abs(moves) <= 2)
    onward = by_step & (moves * delayed(moves, fill=0) > 0)
    stuck |= (count_since(onward, ~onward) >= 6) | (count_since(by_step, ~by_step) > 16)
    charged = np.zeros(batch.events.shape, dtype=bool)
    np.put_along_axis(charged, order, stuck, axis=1)
    stalled = (count_since(~batch.is_note, batch.is_note) > 2 * batch.meter.bar_steps) & (batch.strength >= BEAT)
    return -1 * ((charged & batch.is_note) | stalled)
