"""What a teacher would mark in a whole piece. Each rule charges 1 for a fault, on the step where it is certain.

None pays for a virtue, since "the more the better" is best answered by a loop. The limits lie where few real tunes do.
"""

from collections.abc import Iterator

import numpy as np

from rltuner.music.arrays import Array, ByMelody, ByMelodyStep
from rltuner.music.cadences import APPROACHES
from rltuner.music.context import Context
from rltuner.music.events import FIRST_PITCH, STEPS_PER_QUARTER, delayed, latest
from rltuner.music.form import EARLIER_PART, FULL_CADENCE, HALF_CADENCE, what_follows
from rltuner.music.meter import BEAT
from rltuner.music.styles import DANCES, SONGS, STYLES
from rltuner.rewards.rules.batch import Batch, contexts_of, count_since, extremes, note_before, once_a_batch
from rltuner.rewards.rules.built_in import built_in

_WIDEST_SUNG, _WIDEST_PLAYED = 19, 24  # semitones
_MOST_ALIKE, _MOST_ROCKING = 7, 11  # notes in a row: on one pitch, and on two
_FOURTH, _MAJOR_SEVENTH = 5, 11
_SAME_HEIGHT = 1.0  # semitones between two parts' mean pitches


def _rows_by_kind(batch: Batch) -> Iterator[tuple[Array, Context]]:
    contexts = contexts_of(batch)
    for number, kind in enumerate(contexts.kinds):
        yield np.flatnonzero(contexts.kind_of_row == number), kind


def _family(batch: Batch) -> str | None:
    style = STYLES.get(batch.style or "")
    return style.family if style else None


@once_a_batch
def _steps_held(batch: Batch) -> ByMelodyStep:
    """Since the latest note was struck, its own step included."""
    return count_since(~batch.is_note, batch.is_note) + 1


@once_a_batch
def _is_foreign(batch: Batch) -> ByMelodyStep:
    """Whether the latest note is in neither the key nor the chord. A sixth or a seventh may be raised in minor, and a
    seventh lowered in major."""
    usual = (*batch.key.scale, 10, 11, *((9,) if 3 in batch.key.triad else ()))
    return np.asarray(~np.isin(batch.degree, usual) & ~batch.in_chord & (batch.degree >= 0))


@built_in(charges="the piece ends without a cadence, on {note}")
@once_a_batch
def no_cadence(batch: Batch) -> ByMelodyStep:
    """End on the tonic, struck on a beat, held for a quarter, and reached from the second, third, fifth or seventh."""
    charged = np.zeros(batch.events.shape)
    if len(batch.step) == batch.length:
        held, approach = _steps_held(batch)[:, -1], latest(batch.degree, batch.degree > 0)[:, -1]
        closes = (batch.degree[:, -1] == 0) & np.isin(approach, APPROACHES)
        closes &= batch.strength[-np.minimum(held, batch.length)] >= BEAT
        closes &= held >= min(STEPS_PER_QUARTER, batch.meter.beat_lengths[-1])
        charged[:, -1] -= ~closes & ~contexts_of(batch).per_row(lambda kind: np.array([kind.loop]))[:, 0]
    return charged


@built_in(charges="this part ends weakly")
def weak_phrase_end(batch: Batch) -> ByMelodyStep:
    """Do not rest outside the key at a part's end. Where a cadence is planned, do not run on or stop on the fourth."""
    bar, held, charged = batch.meter.bar_steps, _steps_held(batch), np.zeros(batch.events.shape)
    for rows, kind in _rows_by_kind(batch):
        for part in (part for part in kind.form[:-1] if part.end_step <= len(batch.step)):
            longest = part.end_step - 1 - held[rows, part.end_step - bar : part.end_step][:, ::-1].argmax(axis=1)
            rests = held[rows, longest] >= min(STEPS_PER_QUARTER, bar)
            is_weak = _is_foreign(batch)[rows, longest] & (2 * held[rows, longest] >= bar)
            if part.ending in (FULL_CADENCE, HALF_CADENCE):
                is_weak |= ~rests | ((batch.degree[rows, longest] == _FOURTH) & (2 * held[rows, longest] >= bar))
            charged[rows, part.end_step - 1] -= is_weak
    return charged


@built_in(charges="nothing happens for a whole bar")
def dead_bar(batch: Batch) -> ByMelodyStep:
    """Do not rest for a bar, or go for more than two without a new note before the close."""
    bar, is_silent = batch.meter.bar_steps, ~batch.is_sounding & (batch.bar >= 0)
    is_stalled = (_steps_held(batch) == 2 * bar + 1) & (batch.step < batch.length - bar) & batch.is_sounding
    return -1 * ((count_since(is_silent, ~is_silent) == bar) | is_stalled)


@built_in(charges="the melody drones on {note}")
def drone(batch: Batch) -> ByMelodyStep:
    """Do not play one pitch eight times running, or twelve notes on two pitches."""
    moves = batch.is_note & (batch.events != batch.previous_pitch)
    alike = count_since(batch.is_note, moves) + 1
    # A third pitch is one that differs from the last pitch that was left.
    left = delayed(latest(batch.previous_pitch, moves))
    is_third = moves & (batch.events != left)
    rocking = count_since(batch.is_note, is_third) + 1 + latest(note_before(batch, alike), is_third)
    return -1 * (batch.is_note & ((alike > _MOST_ALIKE) | (rocking > _MOST_ROCKING)))


@built_in(charges="{note} is out of range")
def out_of_range(batch: Batch) -> ByMelodyStep:
    """Keep to the style's or the instrument's notes, within an octave and a fifth if sung, or two octaves if played."""
    (lowest, highest), is_sung = extremes(batch), _family(batch) == SONGS and batch.style != "waltz"
    is_wide = highest - lowest > (_WIDEST_SUNG if is_sung else _WIDEST_PLAYED)
    low, high = contexts_of(batch).per_row(lambda kind: np.array(kind.span or (FIRST_PITCH, 99))).T[..., None]
    stretches = is_wide & (highest - lowest > delayed(highest - lowest, fill=0))
    return -1 * (batch.is_note & (stretches | (batch.events < low) | (batch.events > high)))


@built_in(charges="the bridge never leaves the notes and the height of the opening")
def timid_bridge(batch: Batch) -> ByMelodyStep:
    """A new part that leads back to an earlier one needs a pitch that the first part lacked, or another height."""
    charged = np.zeros(batch.events.shape)
    for rows, kind in _rows_by_kind(batch):
        for index, part in enumerate(kind.form):
            is_new = index and all(part.letter != each.letter for each in kind.form[:index])
            if is_new and what_follows(kind.form, index, False) == EARLIER_PART and part.end_step <= len(batch.step):
                (own, height), (first, first_height) = (
                    _pitches_and_height(batch.events[rows, each.start_step : each.end_step])
                    for each in (part, kind.form[0])
                )
                charged[rows, part.end_step - 1] -= (own & ~first == 0) & (abs(height - first_height) < _SAME_HEIGHT)
    return charged


def _pitches_and_height(events: ByMelodyStep) -> tuple[ByMelody, ByMelody]:
    """A bit for each pitch that is struck, and their mean."""
    is_note = events >= FIRST_PITCH
    height = (events * is_note).sum(axis=1) / np.maximum(is_note.sum(axis=1), 1)
    return np.bitwise_or.reduce((1 << events.astype(np.int64)) * is_note, axis=1), height


@built_in(charges="{move} is an awkward leap")
def awkward_leap(batch: Batch) -> ByMelodyStep:
    """Do not leap over a tenth, at once or in two leaps, nor a major seventh. A dance may, up to a twelfth."""
    size, before = np.abs(batch.interval), note_before(batch, batch.interval)
    goes_on = (batch.interval * before > 0) & (np.minimum(size, np.abs(before)) > 2)
    is_played = _family(batch) == DANCES
    is_awkward = ((size == _MAJOR_SEVENTH) & (not is_played)) | (size + goes_on * np.abs(before) > 16 + 3 * is_played)
    return -1 * (is_awkward & (delayed(_steps_held(batch)) < STEPS_PER_QUARTER + 1))  # after a breath, any note will do


@built_in(charges="{move} leaves an accidental unresolved")
def stray_note(batch: Batch) -> ByMelodyStep:
    """Leave a note outside the key and the chord by step. In a standard or a waltz, such notes imply chords."""
    leaves = delayed(_is_foreign(batch), fill=False) & (np.abs(batch.interval) > 2)
    return -1 * (leaves & (batch.style not in ("standard", "waltz")))


FAULTS = (no_cadence, weak_phrase_end, dead_bar, drone, out_of_range, timid_bridge, awkward_leap, stray_note)
