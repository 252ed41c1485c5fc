"""Sight-reading in five grades: what each asks of a player, and how its exercises are marked."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rltuner.composing.options import parse_range
from rltuner.music.expression import CRESCENDO, DIMINUENDO, DYNAMICS, SLUR, Marking
from rltuner.music.instruments import family, parse_instrument, playable_range, written_transposition
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style
from rltuner.music.transposition import Interval
from rltuner.music.tune import Tune
from rltuner.settings.arranging import is_auto, parse_voices
from rltuner.settings.composing import Request


class Grade(NamedTuple):
    signs: tuple[int, ...]  # how many sharps or flats the player may meet
    modes: tuple[str, ...]
    meters: tuple[str, ...]
    compass: tuple[int, int]  # semitones from the tonic
    max_leap: int
    lengths: tuple[int, ...]  # in steps, where beats are of two
    compound_lengths: tuple[int, ...]  # and where they are of three
    bars: int
    dynamics: tuple[str, ...]


_MAJOR, _EITHER, _ANY = ("major",), ("major", "major", "minor"), ("major", "harmonic minor")
_WIDE = ("pp", "p", "mp", "mf", "f", "ff")
GRADES = {
    1: Grade((0, 1), _MAJOR, ("4/4",), (0, 7), 4, (4, 8), (2, 6), 8, ("p", "f")),
    2: Grade((1, 2), _EITHER, ("4/4", "3/4"), (0, 9), 5, (2, 4, 8), (2, 4, 6), 8, ("p", "mf", "f")),
    3: Grade((2, 3), _EITHER, ("4/4", "3/4", "2/4"), (-1, 12), 7, (2, 4, 6, 8), (2, 4, 6), 8, _WIDE[1:-1]),
    4: Grade((3, 4), _ANY, ("4/4", "3/4", "6/8"), (-3, 14), 9, (1, 2, 4, 6, 8), (1, 2, 4, 6), 12, _WIDE[1:-1]),
    5: Grade((4, 5), _ANY, ("4/4", "3/4", "6/8", "9/8"), (-5, 19), 12, (1, 2, 3, 4, 6), (1, 2, 3, 4, 6), 16, _WIDE),
}
_TEMPO_QPM, _PHRASE_BARS, _LAST_FOR_BEGINNERS = 84, 4, 2
_PARTNER_ROOM = 5  # semitones under the melody, for the second part of a duet
_FAR_SEMITONES = 3
_CLARINET, _VIOLA = 71, 41
# Where a beginner's notes lie, as they are written.
_USUAL_MIDDLE, _LOW_MIDDLE, _EASY_MIDDLES = 67, 62, {"reed": 71, "pipe": 71, "brass": 65}


def graded(asked: Request, number: int, rng: np.random.Generator) -> Request:
    """One exercise's request. Whatever was `asked` holds. The key is as hard as the grade's in the player's part."""
    usual = parse_style(asked.style).instrument if asked.style else 0
    grade, program = GRADES[number], parse_instrument(asked.instrument or str(usual))
    transposition = 0 if asked.concert_pitch else written_transposition(program)
    # A bowed string's first keys have sharps, for its open strings.
    side = 1 if family(program) == "strings" and number <= _LAST_FOR_BEGINNERS else int(rng.choice([-1, 1]))
    mode = Key.parse(f"C {rng.choice(grade.modes)}")
    has_partner = bool(parse_voices(asked.voices))
    signs = [side * int(rng.choice(grade.signs)), *(way * each for each in grade.signs for way in (1, -1))]
    keys = [Interval.under(fifths, transposition).key(dataclasses.replace(mode, fifths=fifths)) for fifths in signs]
    # The second part of a duet may push the first too high for a beginner, unless the key is well chosen.
    drawn = min(keys, key=lambda key: has_partner and _span(key, number, program, True)[1] > _FAR_SEMITONES)
    key = Key.parse(asked.key) if asked.key else drawn
    meter = asked.meter or (None if asked.style else str(rng.choice(grade.meters)))
    own: dict[str, Any] = {"max_leap": grade.max_leap, "title": f"Grade {number}", "meter": meter}
    own |= {} if asked.form else {"bars": grade.bars * (1 + (meter == "2/4"))}
    own |= {} if asked.style else {"tempo": _TEMPO_QPM}
    # A chart or a scale's own notes say where the tonic is.
    if asked.key or not (asked.scale or (asked.chords and not is_auto(asked.chords))):
        own |= {"key": str(key), "range": "{}-{}".format(*_span(key, number, program, has_partner)[0])}
    return dataclasses.replace(
        asked, grade=str(number), **{name: own[name] for name in own if getattr(asked, name) is None}
    )


def lengths_of(number: int, meter: Meter) -> str:
    grade = GRADES[number]
    lengths = grade.compound_lengths if meter.is_compound else grade.lengths
    return ",".join(str(length) for length in lengths if length <= meter.bar_steps)


def _span(key: Key, number: int, program: int, has_partner: bool) -> tuple[tuple[int, int], float]:
    """The grade's compass, in the octave where the instrument has all of it and finds it easiest.

    Also the semitones by which it lies above the easiest place.
    """
    (low, high), (below, above) = playable_range(program), GRADES[number].compass
    low += _PARTNER_ROOM * has_partner
    # A clarinettist stays below the break at first.
    reads_low = program == _VIOLA or (program == _CLARINET and number <= _LAST_FOR_BEGINNERS)
    middle = _LOW_MIDDLE if reads_low else _EASY_MIDDLES.get(family(program), _USUAL_MIDDLE)
    middle = min(middle + written_transposition(program), (low + high) // 2 + 3)
    spans = [(tonic + below, tonic + above) for tonic in range(key.tonic, 128, 12)]
    best = min(spans, key=lambda span: (max(low - span[0], span[1] - high, 0), abs(sum(span) / 2 - middle)))
    return (max(best[0], low), min(best[1], high)), sum(best) / 2 - middle


def partners_range(request: Request) -> str | None:
    """Of a duet's second part, under a melody whose range the grade chose."""
    if request.range is None:
        return None
    low, high = parse_range(request.range)
    return f"{low - _PARTNER_ROOM}-{high}"


def marked(tune: Tune, number: int, rng: np.random.Generator) -> list[Marking]:
    return [*_dynamics(tune, number, rng), *_slurs(tune, number)]


def _dynamics(tune: Tune, number: int, rng: np.random.Generator) -> Iterator[Marking]:
    """One for each phrase, and never the same twice running. A hairpin leads from one to the next."""
    bar, level = tune.meter.bar_steps, ""
    lines = range(tune.pickup_steps, tune.length_steps, _PHRASE_BARS * bar)
    for line in (0, *lines[1:]):
        if not (notes := [note for note in tune.notes if note.start_step >= line]):
            return
        before, level = level, str(rng.choice([each for each in GRADES[number].dynamics if each != level]))
        leading = [note.start_step for note in tune.notes if line - 2 * bar <= note.start_step < line]
        if number > _LAST_FOR_BEGINNERS and before and len(leading) > 1:
            name = CRESCENDO if DYNAMICS[level] > DYNAMICS[before] else DIMINUENDO
            yield Marking(name, leading[0], leading[-1] - leading[0])
        yield Marking(level, notes[0].start_step, 1)


def _slurs(tune: Tune, number: int) -> Iterator[Marking]:
    """Over notes that move smoothly within one strong beat's time. Beginners slur two, and only from a bar line."""
    meter, is_beginner = tune.meter, number <= _LAST_FOR_BEGINNERS
    unit = 6 if meter.is_compound else 8 if meter.bar_steps % 8 == 0 else meter.bar_steps
    for place, group in itertools.groupby(tune.notes, lambda note: (note.start_step - tune.pickup_steps) // unit):
        notes = list(group)[: 2 if is_beginner else None]
        is_smooth = all(
            first.end_step == second.start_step and 0 < abs(first.pitch - second.pitch) <= (2 if is_beginner else 4)
            for first, second in itertools.pairwise(notes)
        )
        if len(notes) > 1 and is_smooth and not (is_beginner and place * unit % meter.bar_steps):
            yield Marking(SLUR, notes[0].start_step, notes[-1].start_step + 1 - notes[0].start_step)
