"""A piano part: chords for the right hand, each near the one before, and a bass for the left."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rltuner.accompanying.bass import roots
from rltuner.accompanying.segments import CLOSES, ENDS_PHRASE, Segment, Stroke, fifth_of, leading_note, nearest
from rltuner.music.best_path import best_path
from rltuner.music.chords import Chord
from rltuner.music.players import PLAYERS
from rltuner.music.tune import Tune
from rltuner.music.voicing import essential_tones

_LOWEST_BASS, _HIGHEST_ROOT = 36, 50
_LOWEST_CHORD, _MIDDLE = 56, 64
_QUICK_QPM = 126  # from here on, a broken chord moves in pulses and not in eighths
Hands = tuple[list[Stroke], list[Stroke]]


def piano(segments: Sequence[Segment], feel: str, tune: Tune) -> list[list[Stroke]]:
    line = roots(segments, _LOWEST_BASS, _HIGHEST_ROOT - 3 * (feel == "ballad"))
    has_bassist = any(PLAYERS[name].is_bass for name in tune.players)
    right, left = [], []
    for segment, chord, root, goal in zip(segments, _voice_led(segments), line, [*line[1:], line[0]]):
        if segment.role == CLOSES:
            hands = segment.held(*chord), segment.held(*(_octave(root)))
        elif feel == "ballad":
            hands = _ballad(segment, chord, root, tune.tempo_qpm)
        elif has_bassist and feel == "swing":
            hands = _comping(segment, chord), segment.held(root)
        elif segment.role == ENDS_PHRASE and feel != "block" and len(segment.pulses) > 1:
            step = leading_note(segment, root, goal, _LOWEST_BASS)
            hands = segment.held(*chord), segment.strokes((segment.start, segment.pulses[-1]), [(root,), (step,)])
        else:
            hands = _pattern(segment, feel, chord, root)
        right += hands[0]
        left += hands[1]
    again = [each for each in segments if each.earlier and each.place and each.role != CLOSES]
    if feel == "block":  # a phrase's last chord is not struck again
        right, left = (
            _held_through(hand, {each.start for each in again if each.role == ENDS_PHRASE}) for hand in (right, left)
        )
    elif has_bassist and feel == "swing":
        left = _held_through(left, {each.start for each in again if each.role != ENDS_PHRASE})
    return [right, left]


def _pattern(segment: Segment, feel: str, chord: tuple[int, ...], root: int) -> Hands:
    start, pulses, again = segment.start, segment.pulses, itertools.repeat(chord)
    answers = segment.earlier % 2 and feel != "block"
    bass = nearest(fifth_of(segment.chord), root - 2, _LOWEST_BASS, _HIGHEST_ROOT + 2) if answers else root
    if feel == "block" or len(pulses) < 2:
        return segment.held(*chord), segment.held(bass)
    if feel == "swing":
        return _comping(segment, chord), segment.held(bass)
    if feel == "jig" and len(pulses) == 3:
        return segment.strokes(pulses[2:], again), segment.held(bass)
    return segment.strokes(pulses[1:], again), segment.strokes([start], [(bass,)], most=segment.pulse)


def _comping(segment: Segment, chord: tuple[int, ...]) -> list[Stroke]:
    """The Charleston figure, and in every other bar the same an eighth later. A new chord is always struck."""
    again = itertools.repeat(chord)
    if segment.place:
        return segment.strokes([segment.start] if not (segment.earlier and segment.bar % 2) else [], again, most=4)
    if segment.bar % 2:
        return segment.strokes([segment.start, segment.start + 6], again, most=4)
    return segment.strokes([segment.start + 2], again, most=2)


def _ballad(segment: Segment, chord: tuple[int, ...], root: int, tempo_qpm: float) -> Hands:
    """A verse has a broken chord under held ones, and a chorus a chord on every pulse. A phrase ends with a fill."""
    step = segment.pulse if tempo_qpm >= _QUICK_QPM else min(segment.pulse, 2)
    flowing = range(segment.start, segment.end, step)
    if segment.role == ENDS_PHRASE and len(flowing) > 1:
        return segment.strokes(flowing, itertools.cycle(zip((*chord, *chord[-2:0:-1])))), segment.held(root)
    if segment.is_chorus:
        return segment.strokes(segment.pulses, itertools.repeat(chord)), segment.held(*_octave(root))
    tones = [pitch for pitch in range(root + 3, root + 12) if pitch % 12 in segment.chord.pitch_classes] or [root]
    middle = min(tones, key=lambda pitch: abs(pitch - root - 7))
    broken = itertools.chain([root], itertools.cycle((middle, root + 12 if root + 12 < chord[0] else root)))
    return segment.held(*chord), segment.strokes(flowing, zip(broken))


def _octave(root: int) -> tuple[int, int]:
    return (root - 12, root) if root - 12 >= _LOWEST_BASS else (root, root + 12)


def _held_through(strokes: list[Stroke], starts: set[int]) -> list[Stroke]:
    kept: list[Stroke] = []
    for stroke in strokes:
        if stroke.start in starts and kept and kept[-1].end == stroke.start:
            kept[-1] = kept[-1]._replace(end=stroke.end)
        else:
            kept.append(stroke)
    return kept


def _voice_led(segments: Sequence[Segment]) -> list[tuple[int, ...]]:
    """The inversions that move least, round the middle of the keyboard."""
    choices = [_inversions(segment.chord) for segment in segments]
    fits = [
        np.array([-0.5 * abs(np.mean(each) - _MIDDLE) - 3 * (each[-1] - each[-2:][0] == 1) for each in own])
        for own in choices
    ]
    moves = (
        np.array(
            [[-sum(min(abs(pitch - other) for other in one) for pitch in two) for two in later] for one in earlier]
        )
        for earlier, later in itertools.pairwise(choices)
    )
    return [own[index] for own, index in zip(choices, best_path(fits, moves))]


@lru_cache(maxsize=1024)
def _inversions(chord: Chord) -> list[tuple[int, ...]]:
    """In close position. The left hand has the root, so a chord of four notes leaves that out."""
    classes = essential_tones(chord, 3)
    lowest = (pitch for pitch in range(_LOWEST_CHORD, _LOWEST_CHORD + 12) if pitch % 12 in classes)
    return [tuple(sorted(pitch + (each - pitch) % 12 for each in classes)) for pitch in lowest]
