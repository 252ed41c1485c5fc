"""The bass of a dance or a standard: roots and fifths on the strong beats, with a step into the next phrase."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rltuner.arranging.repeats import repeated_steps
from rltuner.arranging.slots import second_half
from rltuner.arranging.voice_limits import NO_LIMITS, VoiceLimits
from rltuner.music.accompanied import SILENT, heard_line
from rltuner.music.arrays import Array, ByStep
from rltuner.music.best_path import best_path
from rltuner.music.chords import Chord
from rltuner.music.events import Note
from rltuner.music.tune import Tune, first_bar_line

_PITCHES = np.arange(28, 58)
_MIDDLE, _HALF_RANGE, _USUAL_GAP = 45, 7, 14
_FORBIDDEN, _NEVER, _PARALLEL = 10_000.0, 100.0, 4.0  # what was asked comes even before the chords
_PHRASE_BARS, _WALKS = 4, 0.6


class _Place(NamedTuple):
    start: int
    end: int  # where the next starts
    chord: Chord
    earlier: int  # how many notes this chord has had
    is_answer: bool  # the second of a pair, where players go to the fifth


def players_bass(tune: Tune, pattern: str, rng: np.random.Generator, asked: VoiceLimits = NO_LIMITS) -> list[Note]:
    places = list(_places(tune, pattern))
    if not places:
        return []
    melody, sources = heard_line(tune.notes, tune.length_steps).pitch, repeated_steps(tune)
    middle = min(_MIDDLE, int(np.mean([note.pitch for note in tune.notes])) - _USUAL_GAP)
    chance = 0.25 * rng.random((tune.length_steps, 12))
    is_closing, is_near = not tune.loop, asked.may_follow(_PITCHES)
    costs = [
        _costs(place, melody, middle, is_closing and place is places[-1]) + chance[sources[place.start], _PITCHES % 12]
        for place in places
    ]
    costs = [cost + _FORBIDDEN * ~asked.may_sound(_PITCHES, tune.key) for cost in costs]
    moves = [
        -_move_costs(melody[one.start], melody[other.start - 1], melody[other.start]) - _FORBIDDEN * ~is_near
        for one, other in itertools.pairwise(places)
    ]
    chosen = dict(zip((place.start for place in places), _PITCHES[best_path(-np.array(costs), moves)].tolist()))
    # A repeat is played as the first time. The path is found again around those notes.
    for place, cost in zip(places, costs):
        if sources[place.start] in chosen and not (is_closing and place is places[-1]):
            is_shared = (sources == sources[place.start]).sum() > 1
            cost += 0.5 * _NEVER * is_shared * (chosen[sources[place.start]] != _PITCHES)
    pitches = _PITCHES[best_path(-np.array(costs), moves)].tolist()
    walks = rng.random(tune.length_steps)[sources] < _WALKS
    notes = []
    for place, pitch, following in zip(places, pitches, [*pitches[1:], None]):
        beat, length = _pulse(tune), place.end - place.start
        is_held = pattern in ("jig", "swing") or (is_closing and following is None)
        step = _walking_note(tune, place, pitch, following, melody) if walks[place.start] else None
        step = step if step is None or is_near[pitch - _PITCHES[0], step - _PITCHES[0]] else None
        notes.append(Note(pitch, place.start, length - beat * (step is not None) if is_held else min(length, beat)))
        if step is not None:
            notes.append(Note(step, place.end - beat, beat))
    return notes


def _pulse(tune: Tune) -> int:
    """The steps of an "oom"."""
    beats = tune.meter.beat_lengths
    return 2 if beats[0] == 6 or beats == (4, 4) else 4 if len(beats) <= 2 else beats[0]


def _places(tune: Tune, pattern: str) -> Iterator[_Place]:
    meter, first = tune.meter, first_bar_line(tune)
    in_bar = meter.beat_starts if pattern == "jig" else (0, second_half(meter))
    if pattern == "waltz" or (len(meter.beat_starts) == 3 and pattern != "jig"):
        in_bar = meter.beat_starts if meter.beat_lengths == (12, 12) else (0,)
    last_note = tune.notes[-1].start_step if not tune.loop else tune.length_steps
    for span in tune.harmony:
        beats = (step for step in range(span.start_step, span.end_step) if (step - first) % meter.bar_steps in in_bar)
        starts = sorted({span.start_step, *(step for step in beats if step <= last_note)})
        for count, (start, end) in enumerate(zip(starts, [*starts[1:], span.end_step])):
            is_answer = count % 2 if len(in_bar) == 1 else count and (start - first) % meter.bar_steps in in_bar[1::2]
            if start >= first:
                yield _Place(start, end, span.chord, count, bool(is_answer))


def _costs(place: _Place, melody: ByStep, middle: int, is_last: bool) -> Array:
    """[pitches]"""
    chord, over = place.chord, melody[place.start : place.end]
    tones = dict.fromkeys((tone for tone in chord.pitch_classes[1:3]), 1.3 if place.earlier else 3.8)
    if 7 in chord.intervals:
        tones[(chord.root + 7) % 12] = 0.0 if place.is_answer else 1.0 if place.earlier else 5.0
    tones[chord.bass] = 1.6 * place.is_answer
    if is_last or chord.bass != chord.root:
        tones = {chord.bass: 0.0}
    costs = np.array([tones.get(pitch % 12, _NEVER) for pitch in _PITCHES.tolist()])
    costs += 0.6 * np.maximum(np.abs(_PITCHES - middle) - _HALF_RANGE, 0) + 0.02 * np.abs(_PITCHES - middle)
    costs += _NEVER * (np.where(over == SILENT, 128, over).min() <= _PITCHES)
    if over[0] != SILENT:
        gap = (over[0] - _PITCHES) % 12
        costs += (
            0.9 * np.isin(gap, (1, 2, 6, 10, 11))
            + 0.5 * (gap == 5)
            + 1.0 * ((gap == 0) & (chord.root != _PITCHES % 12))
        )
    return costs


def _move_costs(over_last: int, just_before: int, over_next: int) -> Array:
    """[from, to], under the melody's pitches at the two notes, and the one that leads to the second."""
    before, after = _PITCHES[:, None], _PITCHES
    leap = np.abs(after - before)
    costs = 0.04 * leap + 1.5 * ((leap > 7) & (leap != 12) | (leap == 6)) + 3.0 * (leap > 12)
    gap = (over_next - after) % 12
    for earlier in {over_last, just_before} - {SILENT}:
        is_parallel = np.isin(gap, (0, 7)) & (gap == (earlier - before) % 12) & (leap % 12 != 0)
        costs = costs + _PARALLEL * is_parallel * (over_next != SILENT)
    return costs


def _walking_note(tune: Tune, place: _Place, pitch: int, following: int | None, melody: ByStep) -> int | None:
    """A note of the scale on a phrase's last pulse, a step from the next bass note, if one sounds well."""
    beat, phrase = _pulse(tune), _PHRASE_BARS * tune.meter.bar_steps
    if following is None or (place.end - first_bar_line(tune)) % phrase or place.end - place.start < 2 * beat:
        return None
    if abs(following - pitch) < 3:
        return None
    toward, over = (1 if following > pitch else -1), melody[place.end - beat : place.end + 1]
    for step in (following - toward, following - 2 * toward):
        is_apart = all(each == SILENT or each > step for each in over)
        is_sweet = all(each == SILENT or (each - step) % 12 in (3, 4, 8, 9) for each in over[:1])
        is_parallel = (over[-2] - step) % 12 == (over[-1] - following) % 12 in (0, 7)
        if (step - tune.key.tonic) % 12 in tune.key.scale and is_apart and is_sweet and not is_parallel:
            return step
    return None
