"""The harmony as a player would strike it: a pattern of bass notes and chords that suits the metre."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltuner.music.chords import Chord
from rltuner.music.harmony import ChordSpan
from rltuner.music.meter import Meter
from rltuner.music.players import PLAYERS
from rltuner.music.score import nearest_step
from rltuner.music.source import PlayedBar
from rltuner.music.timing import can_swing
from rltuner.music.tune import Tune
from rltuner.music.voicing import bass_pitch, voice_led

_BASS_VELOCITY, _CHORD_VELOCITY = 64, 52
_HIGHEST_CEILING = 69


class Stroke(NamedTuple):
    start: int  # steps into the bar
    steps: int
    is_bass: bool


class Struck(NamedTuple):
    pitch: int
    start_step: int
    end_step: int
    velocity: int


class _Bar(NamedTuple):
    line: int  # before a pickup, where its bar would start
    start: int
    end: int
    meter: Meter


def pattern_of(tune: Tune, meter: Meter) -> str:
    """The tune's accompaniment in bars of this metre, with "auto" decided."""
    if tune.accompaniment != "auto" and (meter == tune.meter or tune.accompaniment in ("none", "block", "swing")):
        return tune.accompaniment
    if tune.accompaniment == "auto" and (sum(map(bool, tune.voices.values())) > 1 or is_accompanied(tune)):
        return "none"  # three parts spell the chords themselves
    beats = meter.beat_lengths
    if tune.accompaniment == "auto" and any(tune.voices.values()):
        return "block"
    if tune.swing and can_swing(tune):
        return "swing"
    if beats == (4, 4, 4) or beats in ((6,), (12, 12)):
        return "waltz"
    if 6 in beats:
        return "jig"
    return "oom-pah" if beats in ((4, 4), (8, 8)) or tune.accompaniment != "auto" else "block"


def played_accompaniment(tune: Tune) -> str:
    """None is added to a written part that has the chords."""
    return "none" if any(not PLAYERS[name].is_bass for name in tune.players) else tune.accompaniment


def is_accompanied(tune: Tune) -> bool:
    return tune.source is not None and tune.source.is_accompanied


def accompany(tune: Tune, harmony: Sequence[ChordSpan], bars: Sequence[PlayedBar]) -> list[Struck]:
    """In order of their starts, on the steps of `harmony` and `bars`. A bass voice leaves it no bass to play."""
    if not harmony or played_accompaniment(tune) == "none" or pattern_of(tune, tune.meter) == "none":
        return []
    strokes = {meter: _strokes(pattern_of(tune, meter), meter) for meter in {bar.meter for bar in bars}}
    whole, has_bass = list(_whole_bars(bars)), bool(tune.voices.get("bass") or tune.players)
    starts, struck = [bar.start for bar in whole], []
    for span, voicing in zip(harmony, voice_led((span.chord for span in harmony), _ceiling(tune))):
        first = bisect.bisect_right(whole, span.start_step, key=lambda bar: bar.end)
        for line, start_step, end_step, meter in whole[first : bisect.bisect_left(starts, span.end_step)]:
            # The closing chord is held, unless the tune goes round again.
            closes = line == whole[-1].line > 0 and span is harmony[-1] and not tune.loop
            basses = 0
            first_step, last_step = max(span.start_step, start_step), min(span.end_step, end_step)
            for start, end, is_bass in _fitted([] if closes else strokes[meter], line, first_step, last_step):
                if not is_bass:
                    struck += [Struck(pitch, start, end, _CHORD_VELOCITY) for pitch in voicing]
                elif not has_bass:
                    struck.append(Struck(_bass(span.chord, basses), start, end, _BASS_VELOCITY))
                    basses += 1
    return struck


def _whole_bars(bars: Sequence[PlayedBar]) -> Iterator[_Bar]:
    """The parts of a split bar are one, and a bar that is too long is several."""
    for line, parts in itertools.groupby(bars, lambda bar: nearest_step(bar.start - bar.phase)):
        first, *others = parts
        end, steps = (others or [first])[-1].end_step, first.meter.bar_steps
        for start in range(line, end, steps):
            yield _Bar(start, max(start, first.start_step), min(start + steps, end), first.meter)


def _ceiling(tune: Tune) -> int:
    """Just under all but the melody's lowest notes."""
    pitches = sorted(note.pitch for note in tune.notes)
    return min(pitches[len(pitches) // 5] - 1, _HIGHEST_CEILING) if pitches else _HIGHEST_CEILING


def _bass(chord: Chord, count: int) -> int:
    """Root and fifth in turn; a slash chord keeps its own bass."""
    alternates = count % 2 and chord.bass == chord.root and 7 in chord.intervals
    return bass_pitch(chord.root + 7 if alternates else chord.bass)


def _fitted(strokes: list[Stroke], line: int, first: int, last: int) -> list[tuple[int, int, bool]]:
    """The strokes of the bar at `line` between two steps. Every chord is heard, and starts with its bass."""
    fitted = [
        (line + start, min(line + start + steps, last), is_bass)
        for start, steps, is_bass in strokes
        if first <= line + start < last
    ]
    next_bass = min((start for start, _, is_bass in fitted if is_bass), default=last)
    if next_bass > first:
        fitted.append((first, next_bass, True))
    if all(is_bass for _, _, is_bass in fitted):
        fitted.append((first, last, False))
    return sorted(fitted)


def _strokes(pattern: str, meter: Meter) -> list[Stroke]:
    if pattern == "block":
        return []
    if pattern == "swing" and meter.denominator <= 4:
        return list(_comping(meter.bar_steps))
    strokes = []
    for start, pulse, pulses in pulse_groups(meter):
        skips = pattern == "jig" and pulses == 3  # long-short: the bass holds through the second pulse
        strokes.append(Stroke(start, pulse * (1 + skips), True))
        length = pulse * 3 // 4 if pulse >= 8 else max(pulse // 2, min(pulse, 2))
        strokes += [Stroke(start + index * pulse, length, False) for index in range(1 + skips, pulses)]
    return strokes


def pulse_groups(meter: Meter) -> Iterator[tuple[int, int, int]]:
    """The bar as groups of two or three pulses, a bass note each: (start, steps a pulse, pulses)."""
    unit, beats = 16 // meter.denominator, meter.beat_lengths
    if max(beats) > unit or len(beats) <= 2:  # the beat itself divides: 6/8, 7/8, 2/4, 2/2
        for start, length in zip(meter.beat_starts, beats):
            pulses = 3 if length % 3 == 0 else min(2, length)
            yield start, length // pulses, pulses
    else:
        sizes = [3] * (len(beats) % 2) + [2] * (len(beats) // 2 - len(beats) % 2)
        for index, pulses in enumerate(sizes):
            yield sum(sizes[:index]) * unit, unit, pulses


def _comping(bar_steps: int) -> Iterator[Stroke]:
    """A bass in two, under the Charleston figure: the first beat, and the eighth before the third."""
    for start in range(0, bar_steps, 8 if bar_steps % 8 == 0 else 12):
        yield Stroke(start, 8 if bar_steps % 8 == 0 else 12, True)
    for start in range(0, bar_steps, 16 if bar_steps % 12 else 12):
        yield Stroke(start, 4, False)
        yield Stroke(start + 6, 2, False)
