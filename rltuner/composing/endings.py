"""How a melody ends: with a cadence, or by leading back into its start."""

import numpy as np

from rltuner.composing.constraints import EVENTS, IS_PITCH, SEMITONES_APART, Constraint
from rltuner.composing.spec import Spec
from rltuner.music.arrays import ByStep
from rltuner.music.cadences import APPROACHES
from rltuner.music.events import MIDI_OFFSET, REST, STEPS_PER_QUARTER
from rltuner.music.harmony import chord_at
from rltuner.music.meter import BEAT

_LONGEST_LAST_NOTE_BARS = 3
_WIDEST_JOIN = 7  # semitones from a loop's last note to its first


def last_beat(spec: Spec) -> int:
    """Where the last beat starts; the one before, if a pickup has cut it to less than an eighth."""
    steps = spec.frame.steps
    beats = np.flatnonzero(spec.context.strength(steps) >= BEAT)
    long_enough = beats[steps - beats >= min(STEPS_PER_QUARTER // 2, spec.frame.meter.beat_lengths[-1])]
    return int(long_enough[-1]) if len(long_enough) else 0


def pitch_classes(spec: Spec) -> ByStep:
    return (EVENTS + MIDI_OFFSET + spec.shift) % 12


def finals(spec: Spec) -> list[int]:
    """The pitch classes to end on, the best first: the tonic, unless the last chord lacks it."""
    key, chord = spec.blank.key, chord_at(spec.blank.harmony, spec.frame.steps - 1)
    if spec.request.end_on_tonic:
        return [key.tonic]
    if not chord.intervals:
        return [(key.tonic + degree) % 12 for degree in key.triad]
    return [each for each in dict.fromkeys((key.tonic, *chord.pitch_classes)) if each in chord.pitch_classes]


def ending_constraints(spec: Spec, holds_last_note: bool) -> list[Constraint]:
    """For each final, the best first: with a cadence; else reached on a beat; else only ended on."""
    step, beat, constraints = np.arange(spec.frame.steps), last_beat(spec), []
    # After a rest, the last note would sound like a pickup.
    may_rest = step[:, None] < spec.frame.steps - spec.frame.meter.bar_steps
    is_late = step >= spec.frame.steps - _LONGEST_LAST_NOTE_BARS * spec.frame.meter.bar_steps
    is_beat = is_late & (spec.context.strength(spec.frame.steps) >= BEAT)
    for final in finals(spec):
        is_final = IS_PITCH & (pitch_classes(spec) == final)
        reached = Constraint(may_end=is_final, may_change=step <= beat, may_close=is_beat)
        held = reached & Constraint(may_sound=np.where(EVENTS == REST, may_rest, is_final | (step[:, None] < beat)))
        approach = Constraint(may_arrive=np.isin((pitch_classes(spec) - final) % 12, APPROACHES)[:, None])
        best = held if holds_last_note else reached & Constraint(may_sound=(EVENTS != REST) | may_rest)
        constraints += [best & approach, best, reached, Constraint(may_end=is_final)]
    return constraints


def loop_preferences(spec: Spec) -> list[list[Constraint]]:
    """A loop starts at once, moves in its last beat, and ends near its first note but not on it."""
    step, is_end = np.arange(spec.frame.steps), np.arange(spec.frame.steps) >= last_beat(spec)
    is_near = SEMITONES_APART <= _WIDEST_JOIN
    is_smooth = is_near & (SEMITONES_APART > 0) & (SEMITONES_APART != 6)
    return [
        [Constraint(may_join=is_smooth), Constraint(may_join=is_near)],
        [Constraint(may_sound=~((is_end | (step == 0))[:, None] & (EVENTS == REST)))],
        [Constraint(may_hold=step != last_beat(spec))],
    ]
