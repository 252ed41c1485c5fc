"""A cadence for the end of each phrase of a four-part setting."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltuner.arranging.chord_finder import root_name
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan, chord_at
from rltuner.music.key import MODES
from rltuner.music.meter import BEAT
from rltuner.music.moving import within
from rltuner.music.tune import Tune

_KINDS = {"": (0, 4, 7), "m": (0, 3, 7), "7": (0, 4, 7, 10)}
_TONIC, _SUBDOMINANT, _DOMINANT = 0, 5, 7
_MOST_BEATS = 4
_FOREIGN_NOTE, _PARALLEL, _EARLY = 1.3, 6.0, 1.5  # costs
_AS_FOUND, _HOME = 1.0, 12.0  # gains


class _Triad(NamedTuple):
    root: int  # semitones above the tonic
    kind: str
    degrees: set[int]


_TRIADS = [_Triad(root, kind, {(root + each) % 12 for each in _KINDS[kind]}) for root in range(12) for kind in _KINDS]


def approach_step(tune: Tune, step: int) -> int | None:
    """Where the chord before the one at this step starts: at the melody's last note on a beat, within two bars."""
    first, end = (
        bisect.bisect_left(tune.notes, at, key=lambda note: note.start_step)
        for at in (step - 2 * tune.meter.bar_steps, step)
    )
    return max(
        (note.start_step for note in tune.notes[first:end] if _strength(tune, note.start_step) >= BEAT), default=None
    )


def with_cadences(tune: Tune, harmony: list[ChordSpan], ends: Sequence[Note]) -> list[ChordSpan]:
    """`harmony`, with an authentic, plagal, half or deceptive cadence under each of `ends` that can have one."""
    sung, done = {note.start_step: (note.pitch - tune.key.tonic) % 12 for note in tune.notes}, -1
    for end in ends:
        beats = [end.start_step]
        while len(beats) <= _MOST_BEATS and (step := approach_step(tune, beats[-1])) is not None and step > done:
            beats.append(step)
        is_last, done = end.end_step >= tune.notes[-1].end_step and not tune.loop, end.start_step
        if end.start_step in sung and (
            changes := _cadence(tune, harmony, {step: sung[step] for step in beats}, is_last)
        ):
            stop = next((step for step in sung if step > end.start_step), tune.length_steps)
            spans = [
                ChordSpan(changes[start], start, until - start) for start, until in itertools.pairwise([*changes, stop])
            ]
            harmony = [*within(harmony, 0, spans[0].start_step), *spans, *within(harmony, stop, tune.length_steps)]
    return harmony


def _strength(tune: Tune, step: int) -> int:
    return tune.meter.strengths[(step - tune.pickup_steps) % tune.meter.bar_steps]


def _cadence(tune: Tune, harmony: list[ChordSpan], sung: dict[int, int], is_last: bool) -> dict[int, str]:
    """Chord symbols by step, for the degrees that are `sung` on a phrase's last beats, the last first.

    The chords that were found there are kept where they make a cadence. The last may come a note or two early.
    """
    key, scale, steps, degrees = tune.key, set(MODES[tune.key.mode]), list(sung), list(sung.values())
    found = [(chord_at(harmony, step).root - key.tonic) % 12 for step in steps]

    def merit(choice: tuple[int, float, _Triad, _Triad]) -> float:
        early, liking, first, second = choice
        foreign = sum(
            len(each.degrees - scale - ({11} if each.root == _DOMINANT else set())) for each in (first, second)
        )
        over = (degrees[early + 1] - first.root) % 12, (degrees[early] - second.root) % 12
        is_parallel = over[0] == over[1] and over[0] in (0, 7)
        agreement = (first.root == found[early + 1]) / 2 + (second.root == found[0])
        costs = _FOREIGN_NOTE * foreign**2 + _PARALLEL * is_parallel + _EARLY * early
        return liking + _HOME * (is_last and second.root == _TONIC) + _AS_FOUND * agreement - costs

    fitting = [
        (early, liking, first, second)
        for early in range(len(steps) - 1)
        for liking, first, second in _cadences(frozenset(scale))
        if degrees[early + 1] in first.degrees and second.degrees.issuperset(degrees[: early + 1])
    ]
    if not fitting:
        return {}
    early, _, first, second = max(fitting, key=merit)
    symbols = [root_name(key, each.root) + each.kind for each in (first, second)]
    changes = dict(zip(steps[early + 1 :: -1], symbols))
    if (first.root, second.root) == (_DOMINANT, _TONIC) and early + 2 < len(steps):
        is_stronger = _strength(tune, steps[early + 2]) > _strength(tune, steps[early + 1])
        if is_stronger and degrees[early + 2] in second.degrees - {_DOMINANT}:  # the cadential six-four
            changes = {steps[early + 2]: f"{symbols[1]}/{root_name(key, _DOMINANT)}"} | changes
    return changes


def _cadences(scale: frozenset[int]) -> Iterator[tuple[float, _Triad, _Triad]]:
    """Every pair of chords that makes one, with how much it is liked."""
    for first, second in itertools.product(_TRIADS, (each for each in _TRIADS if each.kind != "7")):
        move, is_major = (second.root - first.root) % 12, first.kind != "m"
        seventh = 0.4 * (first.kind == "7")
        if move == 5 and is_major:  # authentic, in the key or in another
            yield {_TONIC: 3.0, _DOMINANT: 2.4}.get(second.root, 1.2) - seventh, first, second
        elif second[:2] == (_DOMINANT, "") and first.root in (0, 2, 5, 8, 9) and not seventh:  # half
            yield 2.4, first, second
        elif (first.root, second.root) == (_SUBDOMINANT, _TONIC) and not seventh:  # plagal
            yield 1.8, first, second
        elif first.root == _DOMINANT and is_major and move in (1, 2):  # deceptive
            yield 0.8 - seventh, first, second
        elif second.root == _TONIC and first.root in (7, 10) and 11 not in scale and not seventh:  # a mode's own
            yield 0.8, first, second
        elif (
            move == 7 and second.kind == "" and first.degrees <= scale and not seventh
        ):  # half or plagal, in another key
            yield 0.0, first, second
