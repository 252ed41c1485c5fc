"""A performance as a player would shape it, for listening. MIDI files stay in strict time, for sequencers."""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Sequence

from rltuner.music.expression import CRESCENDO, DIMINUENDO
from rltuner.music.phrases import phrase_ends
from rltuner.music.score import Time, exact
from rltuner.music.timing import QUARTER_TICKS, STEP_TICKS
from rltuner.music.tune import Tune
from rltuner.notation.clips import GridLine
from rltuner.notation.fermatas import fermatas_of
from rltuner.notation.performance import Performance, Sound, perform
from rltuner.notation.timeline import in_force

_SWELL, _HAIRPIN = 12, 14  # in MIDI velocity
_BREATH_SECONDS, _MOST_OF_A_NOTE = 0.14, 0.3
_MOST_HELD_SECONDS = 1.2  # that a fermata adds; a shorter note is doubled
_FEWEST_BARS_TO_SLOW, _SLOWING_SECONDS, _LAST_TEMPO, _SLOWING_STAGES = 4, 3.5, 0.68, 8

Span = tuple[Time, Time]  # in ticks


def phrased(tune: Tune) -> Performance:
    """Each phrase swells and ends in a breath, fermatas are held, and the end slows down.

    A loop keeps its pulse. A MIDI file is a performance already, and is left as it is.
    """
    strict = perform(tune)
    if not tune.notes or (tune.source and tune.source.format == "midi"):
        return strict
    grid = GridLine([], strict.triplets)

    def span(start_step: int, end_step: int) -> Span:
        return strict.tick(grid.time(start_step) + strict.delay), strict.tick(grid.time(end_step) + strict.delay)

    held = fermatas_of(tune)
    ends = [span(note.start_step, note.end_step) for note in phrase_ends(tune, held)]
    hairpins = [
        (*span(each.start_step, each.end_step), _HAIRPIN * (1 if each.name == CRESCENDO else -1))
        for each in tune.markings
        if each.name in (CRESCENDO, DIMINUENDO)
    ]
    edges = [0, *(end for _, end in ends)]
    breaths = {end: _breath(strict, start, end) for start, end in ends[:-1]}

    def shaped(sound: Sound) -> Sound:
        start, end = sound.start_tick, sound.end_tick
        louder = _swell(edges, start) + sum(
            by * (start - at) / (to - at) for at, to, by in hairpins if at <= start < to
        )
        breath = min(breaths[end], exact(end - start, 2)) if end in breaths else 0
        return Sound(sound.pitch, start, end - breath, max(1, min(round(sound.velocity + louder), 127)))

    paces = [] if tune.loop else [_fermata(strict, *span(each.start_step, each.end_step)) for each in held]
    paces += [] if tune.loop else _ritardando(strict, ends[-1])
    parts = [part._replace(sounds=list(map(shaped, part.sounds))) for part in strict.parts]
    return dataclasses.replace(strict, parts=parts, tempos=_paced(strict.tempos, paces))


def _swell(edges: Sequence[Time], tick: Time) -> float:
    index = bisect.bisect_right(edges, tick)
    if not 0 < index < len(edges):
        return -_SWELL / 2
    return _SWELL * (math.sin(math.pi * (tick - edges[index - 1]) / (edges[index] - edges[index - 1])) - 0.5)


def _ticks_in(strict: Performance, seconds: float, at: Time) -> float:
    return seconds * in_force(strict.tempos, at, strict.tempos[0][1]) / 60 * QUARTER_TICKS


def _breath(strict: Performance, start: Time, end: Time) -> Time:
    """It is taken from the note, so that the pulse goes on."""
    return exact(round(16 * min(_ticks_in(strict, _BREATH_SECONDS, end), _MOST_OF_A_NOTE * (end - start))), 16)


def _fermata(strict: Performance, start: Time, end: Time) -> tuple[Time, Time, float]:
    """Only once every part has come to rest."""
    last = max((each.start_tick for part in strict.parts for each in part.sounds if each.start_tick < end), default=0)
    added, resting = min(float(end - start), _ticks_in(strict, _MOST_HELD_SECONDS, start)), max(last, start)
    return resting, end, float((end - resting) / (end - resting + added))


def _ritardando(strict: Performance, last_note: Span) -> list[tuple[Time, Time, float]]:
    if strict.end_tick < _FEWEST_BARS_TO_SLOW * strict.bars[-1].meter.bar_steps * STEP_TICKS:
        return []
    arrival = last_note[0]
    length = int(min(_ticks_in(strict, _SLOWING_SECONDS, arrival), arrival / 4))
    edges = [arrival - exact(length * left, _SLOWING_STAGES) for left in range(_SLOWING_STAGES, -1, -1)]
    stages = enumerate(itertools.pairwise([*edges, strict.end_tick]), 1)
    return [(*each, 1 - (1 - _LAST_TEMPO) * min(stage / _SLOWING_STAGES, 1) ** 2) for stage, each in stages]


def _paced(tempos: list[tuple[Time, float]], paces: list[tuple[Time, Time, float]]) -> list[tuple[Time, float]]:
    """A pace multiplies the tempo between two ticks. Where two overlap, the slower holds."""
    ticks = sorted({tick for tick, _ in tempos} | {tick for pace in paces for tick in pace[:2] if tick >= 0})
    factors = [1.0] * len(ticks)
    for start, end, factor in paces:
        for index in range(bisect.bisect_left(ticks, start), bisect.bisect_left(ticks, end)):
            factors[index] = min(factors[index], factor)
    return [(tick, in_force(tempos, tick, tempos[0][1]) * factor) for tick, factor in zip(ticks, factors)]
