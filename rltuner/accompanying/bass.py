"""A pop bass on the roots, and a walking bass."""

import itertools
from collections.abc import Sequence

import numpy as np

from rltuner.accompanying.segments import CLOSES, ENDS_PHRASE, Segment, Stroke, fifth_of, leading_note, scale_over
from rltuner.music.arrays import Array
from rltuner.music.best_path import best_path
from rltuner.music.tune import Tune

LOWEST, _HIGHEST_ROOT, _HIGHEST = 28, 45, 50  # the open E string; and no higher than the first positions reach
_PITCHES = np.arange(LOWEST, _HIGHEST + 1)
_APART = np.abs(_PITCHES[:, None] - _PITCHES)
_NEVER, _TURN = 100.0, 0.8
# For a walking bass, by semitones moved.
_MOVE_COSTS = np.array([6, 0.1, 0, 0.3, 0.3, 0.6, 3, 0.8, 2.5, 2.5, 6, 6, 2, *[_NEVER] * len(_PITCHES)])


def roots(segments: Sequence[Segment], lowest: int, highest: int) -> list[int]:
    """Each segment's bass note, in the octave that makes the smoothest line near the middle of the range."""
    pitches = np.arange(lowest, highest + 1)
    fits = [-_NEVER * (pitches % 12 != each.chord.bass) - 0.3 * np.abs(pitches - pitches.mean()) for each in segments]
    moves = itertools.repeat(-np.abs(pitches[:, None] - pitches).astype(float))
    return list(pitches[best_path(np.array(fits), moves)].tolist())


def pop_bass(segments: Sequence[Segment], feel: str, tune: Tune) -> list[list[Stroke]]:
    line, strokes = roots(segments, LOWEST, _HIGHEST_ROOT), []
    for segment, root, goal in zip(segments, line, [*line[1:], line[0]]):
        start, pulse, length = segment.start, segment.pulse, segment.end - segment.start
        if segment.role == CLOSES:
            strokes += segment.held(root)
        elif segment.role == ENDS_PHRASE and length >= 2 * pulse:
            strokes += segment.strokes(
                (start, segment.pulses[-1]), [(root,), (leading_note(segment, root, goal, LOWEST),)]
            )
        elif feel == "ballad":
            eighth = segment.end - min(pulse, 2)  # it leads into the next strong beat
            starts = (start, eighth) if eighth > start and (segment.is_chorus or not segment.place) else (start,)
            strokes += segment.strokes(starts, itertools.repeat((root,)))
        else:
            strokes += segment.strokes([start], [(root,)], most=pulse * (feel in ("oom-pah", "waltz")))
    return [strokes]


def walking_bass(segments: Sequence[Segment], feel: str, tune: Tune) -> list[list[Stroke]]:
    """A note a beat: the root where a chord starts, its notes on strong beats, and a step into the next root."""
    beats = [
        (segment, stroke) for segment in segments for stroke in segment.strokes(_beats(segment), itertools.repeat(()))
    ]
    fits, moves = [], []
    for number, (segment, stroke) in enumerate(beats):
        following = beats[number + 1] if number + 1 < len(beats) else None
        leads = following is not None and _is_root(*following)
        # A slow wave keeps it from walking on the spot.
        wave = _PITCHES.mean() + 6 * np.sin(number * np.pi / 13)
        fits.append(-_costs(segment, stroke, leads) - 0.12 * np.abs(_PITCHES - wave))
        is_near = np.isin(_APART, (1, 2, 5, 7))
        is_foreign = ~np.isin(_PITCHES % 12, list(scale_over(segment)))[:, None]
        is_passing = ~np.isin(_PITCHES % 12, segment.chord.pitch_classes)[:, None]
        moves.append(
            -_MOVE_COSTS[_APART]
            - 2.0 * (leads & ~is_near)
            - _NEVER * (is_foreign & (_APART != 1))
            - 3.0 * (is_passing & (_APART > 2))
        )
    line = _PITCHES[best_path(np.tile(fits, 2), map(_with_turns, moves)) % len(_PITCHES)].tolist()
    return [[stroke._replace(pitches=(pitch,)) for (_, stroke), pitch in zip(beats, line)]]


def _with_turns(move: Array) -> Array:
    """For states that also say whether a note was reached from above or from below. To turn round costs."""
    rises = _PITCHES[:, None] < _PITCHES
    down, up = move - _NEVER * rises, move - _NEVER * ~rises
    return np.block([[down, up - _TURN], [down - _TURN, up]])


def _beats(segment: Segment) -> list[int]:
    """In compound time a group of pulses is one beat. A phrase ends with a skip into the next."""
    step = segment.pulse if segment.pulse >= 4 else segment.end - segment.start
    beats = [segment.start] if segment.role == CLOSES else list(range(segment.start, segment.end, step))
    return beats + [segment.end - 2] * (segment.role == ENDS_PHRASE and segment.end - beats[-1] >= 4)


def _is_root(segment: Segment, stroke: Stroke) -> bool:
    return stroke.start == segment.start and (not segment.earlier or segment.role == CLOSES)


def _costs(segment: Segment, stroke: Stroke, leads: bool) -> Array:
    chord, classes = segment.chord, _PITCHES % 12
    if _is_root(segment, stroke):
        return np.asarray(_NEVER * (classes != chord.bass))
    in_chord, in_scale = np.isin(classes, chord.pitch_classes), np.isin(classes, list(scale_over(segment)))
    if stroke.start == segment.start and not segment.place:
        return np.asarray(
            _NEVER * ~in_chord + 1.0 * (classes != chord.bass) + 0.5 * ~np.isin(classes, (chord.bass, fifth_of(chord)))
        )
    is_strong = stroke.start == segment.start and not leads
    return np.asarray(np.where(in_chord, 0, np.where(in_scale, 0.2, 0.3 if leads else 2.0) + 1.5 * is_strong))
