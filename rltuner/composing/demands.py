"""What a brief demands of every note, and what it only wishes for; and the words for demands that conflict."""

import dataclasses
import itertools

import numpy as np

from rltuner.composing.brief import Brief
from rltuner.composing.endings import ending_limits, loop_wishes
from rltuner.composing.exercise_rhythm import easy_starts
from rltuner.composing.given import Given
from rltuner.composing.limits import (
    EVENTS,
    IS_PITCH,
    SEMITONES_APART,
    Limit,
    Reach,
    all_of,
    fewest_in_conflict,
    sounding_of,
    with_wishes,
)
from rltuner.composing.original import Original
from rltuner.errors import InputError, warn
from rltuner.music.arrays import Array, ByStep
from rltuner.music.events import HOLD, MIDI_OFFSET, REST, encode
from rltuner.music.meter import DOWNBEAT
from rltuner.music.tune import Tune

_LEAST_ROOM = 2  # semitones that a melody keeps at the top of its range, however high the other lines go


def reach_of(brief: Brief, closes: bool, holds_last_note: bool) -> Reach:
    """`closes` wishes for the best final note. A model that has learned cadences needs no `holds_last_note`."""
    demands, wishes = _demands(brief), _wishes(brief)
    if brief.request.end_on_tonic:
        *better, bare = ending_limits(brief, holds_last_note=True)
        demands.append(dataclasses.replace(bare, name="--end-on-tonic"))
        wishes.insert(0, better)
    elif closes:
        wishes.insert(min(len(wishes), 1), ending_limits(brief, holds_last_note))
    if brief.blank.loop and not brief.keeps_ending:
        wishes += loop_wishes(brief)
    if brief.original and brief.request.reworks:
        wishes = [*_fitting_the_score(brief, brief.original), *wishes, *_staying_on_top(brief, brief.original)]
    reach = with_wishes(all_of(demands), wishes, brief.given.events)
    if not reach.is_possible:
        raise _conflict(brief, fewest_in_conflict(demands, brief.given.events))
    _warn_of_own_notes(brief)
    return reach


def _demands(brief: Brief) -> list[Limit]:
    request, key, pitches = brief.request, brief.blank.key, EVENTS + MIDI_OFFSET + brief.shift
    demands = [_some_new_note(brief)] if brief.primer else []
    if brief.span:
        name = f"--range {request.range}" if request.range else "the instrument's range"
        demands.append(Limit(name, may_sound=~IS_PITCH | ((brief.span[0] <= pitches) & (pitches <= brief.span[1]))))
    if key.custom_scale or request.scale:
        demands.append(Limit(f"the scale {key}", may_sound=~IS_PITCH | np.isin((pitches - key.tonic) % 12, key.scale)))
    if request.max_leap is not None:
        is_near = request.max_leap >= SEMITONES_APART
        demands.append(Limit(f"--max-leap {request.max_leap}", may_follow=is_near))
        if brief.blank.loop:
            demands.append(Limit(f"--loop within --max-leap {request.max_leap}", may_join=is_near))
    if brief.lengths:
        # Silence would meet any lengths, so every bar must start with a note.
        downbeats = (_strength(brief) == DOWNBEAT) & (not request.reworks)
        lengths = {length: np.array(True) for length in brief.lengths}
        demands.append(Limit(f"--lengths {request.lengths}", may_sound=_no_rest(downbeats), lengths=lengths))
    if request.keep_rhythm and brief.primer:
        demands.append(_rhythm_of(brief.primer, brief.frame.steps))
    return demands


def _some_new_note(brief: Brief) -> Limit:
    """Silence around a primer would meet any limit. So one late step must sound, where a note is natural."""
    steps, is_free, primer = brief.frame.steps, brief.given.is_free, brief.primer
    if primer and brief.request.reworks:
        places = [note.start_step for note in primer.notes if note.start_step < steps and is_free[note.start_step]]
    else:
        places = np.flatnonzero(is_free & (_strength(brief) == DOWNBEAT)).tolist() or [int(is_free.argmax())]
    return Limit(may_sound=_no_rest(np.isin(np.arange(steps), places[-1:])))


def _wishes(brief: Brief) -> list[list[Limit]]:
    """In order of importance."""
    strength, step, pickup = _strength(brief), np.arange(brief.frame.steps), brief.context.pickup_steps
    wishes = []
    if brief.lengths:  # an exercise is easy to count: no ties, no rests, and nothing held against the beat
        wishes.append([Limit(may_hold=strength != DOWNBEAT)])
        wishes.append([Limit(may_sound=_no_rest(step >= 0))])
        wishes.append([Limit(lengths={length: easy_starts(strength, length) for length in brief.lengths})])
    if pickup and not brief.keeps_ending:
        wishes.append([Limit(may_sound=_no_rest(step <= pickup), may_hold=step != pickup)])
    return wishes


def _fitting_the_score(brief: Brief, original: Original) -> list[list[Limit]]:
    """No note starts where a short bar was padded, and every syllable keeps a note of its own."""
    struck, is_padding = (np.isin(range(brief.frame.steps), each) for each in (original.struck_steps, original.padding))
    return [[Limit(may_change=~is_padding)], [Limit(may_sound=_no_rest(struck), may_hold=~struck)]]


def _staying_on_top(brief: Brief, original: Original) -> list[list[Limit]]:
    """Above the lines that stay, or else in unison with them, or else at least until the cadence."""
    pitches = EVENTS + MIDI_OFFSET + brief.shift
    highest = min(pitches[-1], brief.span[1] if brief.span else 127) - _LEAST_ROOM
    floor = np.minimum(original.floor(brief.frame.steps), highest)[:, None]
    until_the_close = floor * (np.arange(len(floor)) < len(floor) - 2 * brief.frame.meter.bar_steps)[:, None]
    floors = (floor, floor - 1, until_the_close) if floor.any() else ()
    return [[Limit(may_sound=~IS_PITCH | (pitches >= each)) for each in floors]] if floors else []


def _strength(brief: Brief) -> ByStep:
    return brief.context.strength(brief.frame.steps)


def _no_rest(where: ByStep) -> Array:
    return ~(where[:, None] & (EVENTS == REST))


def _rhythm_of(primer: Tune, steps: int) -> Limit:
    """The primer's rhythm, over again where the melody is longer."""
    bar = primer.meter.bar_steps
    is_longer = steps >= primer.length_steps + bar
    events, _ = encode(primer.notes, -(-primer.length_steps // bar) * bar if is_longer else steps, 0)
    if steps > len(events):
        events[0] = events[0] or REST
    events = np.resize(events, steps)
    is_silent = sounding_of(events) == REST
    return Limit(
        "--keep-rhythm",
        may_sound=is_silent[:, None] == (EVENTS == REST),
        may_hold=events == HOLD,
        may_change=events != HOLD,
    )


def _conflict(brief: Brief, limits: list[Limit]) -> InputError:
    names, blank = [limit.name for limit in limits if limit.name], brief.blank
    if brief.given.notes and Reach(all_of(limits), Given.nothing(brief.frame.steps).events).is_possible:
        names.append("the primer's notes")
    if len(names) == 1 and all_of(limits).lengths:
        bars = f"{brief.frame.bars} bar{'s' * (brief.frame.bars > 1)}"
        names.append(f"{bars} of {blank.meter}")
    elif len(names) == 1:
        names.append(f"the three octaves that the model has for {'the primer' if brief.primer else blank.key}")
    listed = f"{', '.join(names[:-1])} and {names[-1]} conflict"
    if not (all_of(limits).may_sound & IS_PITCH).any():
        listed += ", so every pitch is ruled out"
    elif "--end-on-tonic" in names:
        listed += f": the tonic, {blank.key.tonic_name}, is out of reach, so the melody cannot end on it"
    return InputError(f"{listed}; loosen or drop one of them")


def _warn_of_own_notes(brief: Brief) -> None:
    request, notes, broken = brief.request, brief.given.notes, []
    if request.continuation_only and not request.reworks:
        return
    if request.range and brief.span and any(not brief.span[0] <= note.pitch <= brief.span[1] for note in notes):
        broken.append(f"--range {request.range}")
    key = brief.blank.key
    if request.scale and any((note.pitch - key.tonic) % 12 not in key.scale for note in notes):
        broken.append(f"--scale {request.scale}")
    if brief.lengths and any(note.length_steps not in brief.lengths for note in notes):
        broken.append(f"--lengths {request.lengths}")
    if request.max_leap is not None and any(
        abs(later.pitch - earlier.pitch) > request.max_leap
        for earlier, later in itertools.pairwise(notes)
        if not brief.given.is_free[earlier.start_step : later.start_step].any()
    ):
        broken.append(f"--max-leap {request.max_leap}")
    is_last_own = notes and not brief.given.is_free[notes[-1].start_step :].any()
    if request.end_on_tonic and is_last_own and notes[-1].pitch % 12 != key.tonic:
        broken.append("--end-on-tonic")
    if broken:
        warn(f"the primer's notes conflict with {' and '.join(broken)}; they stay as they are, and the new notes obey")
