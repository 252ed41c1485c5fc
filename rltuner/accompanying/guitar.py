"""A guitar part, strummed or picked, on chord shapes that a hand can hold in standard tuning."""

import itertools
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rltuner.accompanying.segments import CLOSES, ENDS_PHRASE, Segment, Stroke, fifth_of, leading_note
from rltuner.music.chords import Chord
from rltuner.music.tune import Tune
from rltuner.music.voicing import essential_tones

STRINGS = (40, 45, 50, 55, 59, 64)
_REACH, _FINGERS, _HIGHEST_POSITION = 3, 4, 10  # frets from the first finger to the fourth
_QUICK_QPM = 144  # from here on, the hand moves in pulses and not in eighths


def strummed(segments: Sequence[Segment], feel: str, tune: Tune) -> list[list[Stroke]]:
    strokes = []
    for segment, following in zip(segments, [*segments[1:], segments[0]]):
        shape, pulses = shape_of(segment.chord), segment.pulses
        top, bass = itertools.repeat(shape[-3:]), _bass(segment)
        is_dance = feel in ("oom-pah", "waltz", "jig")
        if segment.role == ENDS_PHRASE and is_dance and len(pulses) > 1:
            step = leading_note(segment, shape[0], shape_of(following.chord)[0], STRINGS[0])
            strokes += segment.strokes((segment.start, pulses[-1]), [shape, (step,)])
        elif segment.role in (CLOSES, ENDS_PHRASE) or len(pulses) < 2:
            strokes += segment.held(*shape)
        elif is_dance:
            starts = pulses[::2] if feel == "jig" and len(pulses) == 3 else pulses
            strokes += segment.strokes(starts, itertools.chain([(bass,)], top))
        elif (
            feel == "ballad" and tune.tempo_qpm < _QUICK_QPM
        ):  # down, then down and up; a chorus goes on without a stop
            eighths = range(pulses[1], segment.end, min(segment.pulse, 2))
            strokes += segment.strokes(
                (segment.start, *(eighths if segment.place or segment.is_chorus else pulses[1:])),
                itertools.chain([shape], top),
            )
        else:
            strokes += segment.strokes(
                pulses, itertools.repeat(shape[:4]) if feel == "swing" else itertools.chain([shape], top)
            )
    return [strokes]


def picked(segments: Sequence[Segment], feel: str, tune: Tune) -> list[list[Stroke]]:
    """The thumb takes the bass, and the fingers the top three strings."""
    strokes = []
    for segment in segments:
        shape, step = shape_of(segment.chord), segment.pulse if tune.tempo_qpm >= _QUICK_QPM else min(segment.pulse, 2)
        if segment.role in (CLOSES, ENDS_PHRASE):
            strokes += segment.held(shape[0], *shape[-3:])
            continue
        low, middle, high = shape[-3:]
        fingers = (high, middle, low, middle) if segment.place else (low, middle, high, middle)
        plucked = itertools.chain([_bass(segment)], itertools.cycle(fingers))
        strokes += segment.strokes(range(segment.start, segment.end, step), zip(plucked))
    return [strokes]


def _bass(segment: Segment) -> int:
    """The root and the fifth in turn, where the shape has that on a low string."""
    shape = shape_of(segment.chord)
    return next(
        (pitch for pitch in shape[:-2] if segment.earlier % 2 and pitch % 12 == fifth_of(segment.chord)), shape[0]
    )


@lru_cache(maxsize=1024)
def shape_of(chord: Chord) -> tuple[int, ...]:
    """Its pitches on three to six strings in a row, its bass lowest: the easiest shape with most of its notes."""
    needed, tones = essential_tones(chord, 3), set(chord.pitch_classes)

    def cost(shape: tuple[int, tuple[int, ...]]) -> float:
        first, frets = shape
        classes = {(string + fret) % 12 for string, fret in zip(STRINGS[first:], frets)}
        stopped = [fret for fret in frets if fret] or [0]
        lacking = 8 * len(needed - classes) + 2 * len(tones - classes)
        is_barred = len(stopped) > _FINGERS
        stretch = max(stopped) - min(stopped)
        return (
            lacking
            + 0.6 * max(stopped)
            + 0.7 * stretch
            + 0.8 * (len(STRINGS) - len(frets))
            + is_barred
            + 0.3 * len(stopped)
        )

    first, frets = min(_shapes(chord), key=cost)
    return tuple(string + fret for string, fret in zip(STRINGS[first:], frets))


def _shapes(chord: Chord) -> Iterator[tuple[int, tuple[int, ...]]]:
    """The lowest string that sounds, and a fret for it and for each that follows."""
    tones = {*chord.pitch_classes, chord.bass}
    for position, first in itertools.product(range(1, _HIGHEST_POSITION + 1), range(3)):
        reach = (0, *range(position, position + _REACH + 1))
        options = [
            [fret for fret in reach if (string + fret) % 12 in (tones if number else {chord.bass})]
            for number, string in enumerate(STRINGS[first:])
        ]
        for count in range(3, len(options) + 1):
            for frets in itertools.product(*options[:count]):
                pitches = [string + fret for string, fret in zip(STRINGS[first:], frets)]
                if _can_be_held(frets) and pitches == sorted(set(pitches)):
                    yield first, frets


def _can_be_held(frets: tuple[int, ...]) -> bool:
    """With a finger for each stopped string, or with the first finger across all those on its fret."""
    stopped = [fret for fret in frets if fret]
    if len(stopped) <= _FINGERS:
        return True
    under_the_bar = frets[frets.index(min(stopped)) :]
    return 0 not in under_the_bar and sum(fret > min(stopped) for fret in stopped) < _FINGERS
