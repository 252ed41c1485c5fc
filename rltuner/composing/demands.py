"""What a spec demands of every note, and what it only prefers; and the words for demands that conflict."""

import dataclasses
import itertools

import numpy as np

from rltuner.composing.constraints import (
    EVENTS,
    IS_PITCH,
    SEMITONES_APART,
    Constraint,
    Solver,
    all_of,
    fewest_in_conflict,
    sounding_of,
    with_preferences,
)
from rltuner.composing.endings import ending_constraints, loop_preferences
from rltuner.composing.exercise_rhythm import easy_starts
from rltuner.composing.given import Given
from rltuner.composing.original import Original
from rltuner.composing.spec import Spec
from rltuner.errors import InputError, warn
from rltuner.music.arrays import Array, ByStep
from rltuner.music.events import FIRST_PITCH, HOLD, MIDDLE_C, MIDI_OFFSET, REST, encode
from rltuner.music.meter import DOWNBEAT
from rltuner.music.tune import Tune

_LEAST_ROOM = 2  # semitones that a melody keeps at the top of its range, however high the other lines go


def solver_of(spec: Spec, closes: bool, holds_last_note: bool) -> Solver:
    """`closes` prefers the best final note. A model that has learned cadences needs no `holds_last_note`."""
    demands, preferences = _demands(spec), _preferences(spec)
    if spec.request.end_on_tonic:
        *better, bare = ending_constraints(spec, holds_last_note=True)
        demands.append(dataclasses.replace(bare, name="--end-on-tonic"))
        preferences.insert(0, better)
    elif closes:
        preferences.insert(min(len(preferences), 1), ending_constraints(spec, holds_last_note))
    if spec.blank.loop and not spec.keeps_ending:
        preferences += loop_preferences(spec)
    if spec.original and spec.request.reworks:
        preferences = [*_fitting_the_score(spec, spec.original), *preferences, *_staying_on_top(spec, spec.original)]
    if spec.song and spec.request.max_leap is not None and (joined := spec.song.joined_steps):
        preferences.insert(0, _within_a_leap(spec, joined, spec.request.max_leap))
    solver = with_preferences(all_of(demands), preferences, spec.given.events)
    if not solver.is_possible:
        raise _conflict(spec, fewest_in_conflict(demands, spec.given.events))
    _warn_of_own_notes(spec)
    return solver


def _demands(spec: Spec) -> list[Constraint]:
    request, key, pitches = spec.request, spec.blank.key, EVENTS + MIDI_OFFSET + spec.shift
    demands = [_some_new_note(spec)] if spec.primer else []
    if spec.span:
        name = f"--range {request.range}" if request.range else "the instrument's range"
        demands.append(Constraint(name, may_sound=~IS_PITCH | ((spec.span[0] <= pitches) & (pitches <= spec.span[1]))))
    if key.custom_scale or request.scale:
        demands.append(
            Constraint(f"the scale {key}", may_sound=~IS_PITCH | np.isin((pitches - key.tonic) % 12, key.scale))
        )
    if request.max_leap is not None:
        is_near = request.max_leap >= SEMITONES_APART
        demands.append(Constraint(f"--max-leap {request.max_leap}", may_follow=is_near))
        if spec.blank.loop:
            demands.append(Constraint(f"--loop within --max-leap {request.max_leap}", may_join=is_near))
        elif spec.song and len(spec.song.playings) > 2 and not spec.song.joined_steps:
            demands.append(Constraint(f"--max-leap {request.max_leap} between sections", may_join=is_near))
    if spec.lengths:
        # Silence would meet any lengths, so every bar must start with a note.
        downbeats = (_strength(spec) == DOWNBEAT) & (not request.reworks)
        lengths = {length: np.array(True) for length in spec.lengths}
        demands.append(Constraint(f"--lengths {request.lengths}", may_sound=_no_rest(downbeats), lengths=lengths))
    if request.keep_rhythm and spec.primer:
        demands.append(_rhythm_of(spec.primer, spec.frame.steps))
    if spec.song:
        is_struck = np.isin(np.arange(spec.frame.steps), spec.song.onsets)
        demands.append(Constraint("the words", may_sound=EVENTS != REST, may_hold=~is_struck, may_change=is_struck))
    return demands


def _within_a_leap(spec: Spec, steps: list[int], leap: int) -> list[Constraint]:
    """Windows for the notes at these steps, of which one is always possible. Those round a middle tonic come first."""
    is_free = ~np.isin(np.arange(spec.frame.steps), steps)[:, None]
    lows = sorted(
        range(FIRST_PITCH, len(EVENTS)),
        key=lambda low: (-(low - MIDDLE_C) % 12 > leap, abs(low + leap / 2 - MIDDLE_C - 2)),
    )
    return [Constraint(may_sound=is_free | ((low <= EVENTS) & (low + leap >= EVENTS))) for low in lows]


def _some_new_note(spec: Spec) -> Constraint:
    """Silence around a primer would meet any constraint. So one late step must sound, where a note is natural."""
    steps, is_free, primer = spec.frame.steps, spec.given.is_free, spec.primer
    if primer and spec.request.reworks:
        places = [note.start_step for note in primer.notes if note.start_step < steps and is_free[note.start_step]]
    else:
        places = np.flatnonzero(is_free & (_strength(spec) == DOWNBEAT)).tolist() or [int(is_free.argmax())]
    return Constraint(may_sound=_no_rest(np.isin(np.arange(steps), places[-1:])))


def _preferences(spec: Spec) -> list[list[Constraint]]:
    """In order of importance."""
    strength, step, pickup = _strength(spec), np.arange(spec.frame.steps), spec.context.pickup_steps
    preferences = []
    if spec.lengths:  # an exercise is easy to count: no ties, no rests, and nothing held against the beat
        preferences.append([Constraint(may_hold=strength != DOWNBEAT)])
        preferences.append([Constraint(may_sound=_no_rest(step >= 0))])
        preferences.append([Constraint(lengths={length: easy_starts(strength, length) for length in spec.lengths})])
    if pickup and not spec.keeps_ending:
        preferences.append([Constraint(may_sound=_no_rest(step <= pickup), may_hold=step != pickup)])
    return preferences


def _fitting_the_score(spec: Spec, original: Original) -> list[list[Constraint]]:
    """No note starts where a short bar was padded, and every syllable keeps a note of its own."""
    struck, is_padding = (np.isin(range(spec.frame.steps), each) for each in (original.struck_steps, original.padding))
    return [[Constraint(may_change=~is_padding)], [Constraint(may_sound=_no_rest(struck), may_hold=~struck)]]


def _staying_on_top(spec: Spec, original: Original) -> list[list[Constraint]]:
    """Above the lines that stay, or else in unison with them, or else at least until the cadence."""
    pitches = EVENTS + MIDI_OFFSET + spec.shift
    highest = min(pitches[-1], spec.span[1] if spec.span else 127) - _LEAST_ROOM
    floor = np.minimum(original.floor(spec.frame.steps), highest)[:, None]
    until_the_close = floor * (np.arange(len(floor)) < len(floor) - 2 * spec.frame.meter.bar_steps)[:, None]
    floors = (floor, floor - 1, until_the_close) if floor.any() else ()
    return [[Constraint(may_sound=~IS_PITCH | (pitches >= each)) for each in floors]] if floors else []


def _strength(spec: Spec) -> ByStep:
    return spec.context.strength(spec.frame.steps)


def _no_rest(where: ByStep) -> Array:
    return ~(where[:, None] & (EVENTS == REST))


def _rhythm_of(primer: Tune, steps: int) -> Constraint:
    """The primer's rhythm, over again where the melody is longer."""
    bar = primer.meter.bar_steps
    is_longer = steps >= primer.length_steps + bar
    events, _ = encode(primer.notes, -(-primer.length_steps // bar) * bar if is_longer else steps, 0)
    if steps > len(events):
        events[0] = events[0] or REST
    events = np.resize(events, steps)
    is_silent = sounding_of(events) == REST
    return Constraint(
        "--keep-rhythm",
        may_sound=is_silent[:, None] == (EVENTS == REST),
        may_hold=events == HOLD,
        may_change=events != HOLD,
    )


def _conflict(spec: Spec, constraints: list[Constraint]) -> InputError:
    names, blank = [constraint.name for constraint in constraints if constraint.name], spec.blank
    if spec.given.notes and Solver(all_of(constraints), Given.nothing(spec.frame.steps).events).is_possible:
        names.append("the primer's notes")
    if len(names) == 1 and all_of(constraints).lengths:
        bars = f"{spec.frame.bars} bar{'s' * (spec.frame.bars > 1)}"
        names.append(f"{bars} of {blank.meter}")
    elif len(names) == 1:
        names.append(f"the three octaves that the model has for {'the primer' if spec.primer else blank.key}")
    listed = f"{', '.join(names[:-1])} and {names[-1]} conflict"
    if not (all_of(constraints).may_sound & IS_PITCH).any():
        listed += ", so every pitch is ruled out"
    elif "--end-on-tonic" in names:
        listed += f": the tonic, {blank.key.tonic_name}, is out of reach, so the melody cannot end on it"
    return InputError(f"{listed}; loosen or drop one of them")


def _warn_of_own_notes(spec: Spec) -> None:
    request, notes, broken = spec.request, spec.given.notes, []
    if request.continuation_only and not request.reworks:
        return
    if request.range and spec.span and any(not spec.span[0] <= note.pitch <= spec.span[1] for note in notes):
        broken.append(f"--range {request.range}")
    key = spec.blank.key
    if request.scale and any((note.pitch - key.tonic) % 12 not in key.scale for note in notes):
        broken.append(f"--scale {request.scale}")
    if spec.lengths and any(note.length_steps not in spec.lengths for note in notes):
        broken.append(f"--lengths {request.lengths}")
    if request.max_leap is not None and any(
        abs(later.pitch - earlier.pitch) > request.max_leap
        for earlier, later in itertools.pairwise(notes)
        if not spec.given.is_free[earlier.start_step : later.start_step].any()
    ):
        broken.append(f"--max-leap {request.max_leap}")
    is_last_own = notes and not spec.given.is_free[notes[-1].start_step :].any()
    if request.end_on_tonic and is_last_own and notes[-1].pitch % 12 != key.tonic:
        broken.append("--end-on-tonic")
    if broken:
        warn(f"the primer's notes conflict with {' and '.join(broken)}; they stay as they are, and the new notes obey")
