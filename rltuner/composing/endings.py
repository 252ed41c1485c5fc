"""How a melody ends: with a cadence, or by leading back into its start."""

import numpy as np

from rltuner.composing.brief import Brief
from rltuner.composing.limits import EVENTS, IS_PITCH, SEMITONES_APART, Limit
from rltuner.music.arrays import ByStep
from rltuner.music.events import MIDI_OFFSET, REST, STEPS_PER_QUARTER
from rltuner.music.harmony import chord_at
from rltuner.music.meter import BEAT

_WIDEST_JOIN = 7  # semitones from a loop's last note to its first


def last_beat(brief: Brief) -> int:
    """Where the last beat starts; the one before, if a pickup has cut it to less than a quarter."""
    steps = brief.frame.steps
    beats = np.flatnonzero(brief.context.strength(steps) >= BEAT)
    long_enough = beats[steps - beats >= min(STEPS_PER_QUARTER, brief.frame.meter.beat_lengths[-1])]
    return int(long_enough[-1]) if len(long_enough) else 0


def pitch_classes(brief: Brief) -> ByStep:
    return (EVENTS + MIDI_OFFSET + brief.shift) % 12


def finals(brief: Brief) -> list[int]:
    """The pitch classes to end on, the best first: the tonic, unless the last chord lacks it."""
    key, chord = brief.blank.key, chord_at(brief.blank.harmony, brief.frame.steps - 1)
    if brief.request.end_on_tonic:
        return [key.tonic]
    if not chord.intervals:
        return [(key.tonic + degree) % 12 for degree in key.triad]
    return [each for each in dict.fromkeys((key.tonic, *chord.pitch_classes)) if each in chord.pitch_classes]


def ending_limits(brief: Brief, holds_last_note: bool) -> list[Limit]:
    """For each final, the best first: held through the last beat; else reached on a beat by then; else only ended on."""
    step, beat, limits = np.arange(brief.frame.steps), last_beat(brief), []
    # After a rest, the last note would sound like a pickup.
    may_rest = step[:, None] < brief.frame.steps - brief.frame.meter.bar_steps
    is_beat = brief.context.strength(brief.frame.steps) >= BEAT
    for final in finals(brief):
        is_final = IS_PITCH & (pitch_classes(brief) == final)
        reached = Limit(may_end=is_final, may_change=step <= beat, may_close=is_beat)
        held = reached & Limit(may_sound=np.where(EVENTS == REST, may_rest, is_final | (step[:, None] < beat)))
        limits += [*[held] * holds_last_note, reached, Limit(may_end=is_final)]
    return limits


def loop_wishes(brief: Brief) -> list[list[Limit]]:
    """A loop starts at once, moves in its last beat, and ends near its first note but not on it."""
    step, is_end = np.arange(brief.frame.steps), np.arange(brief.frame.steps) >= last_beat(brief)
    is_near = SEMITONES_APART <= _WIDEST_JOIN
    is_smooth = is_near & (SEMITONES_APART > 0) & (SEMITONES_APART != 6)
    return [
        [Limit(may_join=is_smooth), Limit(may_join=is_near)],
        [Limit(may_sound=~((is_end | (step == 0))[:, None] & (EVENTS == REST)))],
        [Limit(may_hold=step != last_beat(brief))],
    ]
