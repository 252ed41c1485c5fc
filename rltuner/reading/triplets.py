"""Which quarter-note beats are played in three. In such a beat, sixteenths 0, 1 and 3 sound at 0, 1/3 and 2/3."""

import bisect
import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from rltuner.formats.arrangement import Arrangement
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.meter import Meter
from rltuner.music.source import Played
from rltuner.reading.melody_line import Line, nearest_step

_THIRD = STEPS_PER_QUARTER / 3
_TOLERANCE = 0.1  # of a step: programs round a third to their own divisions
# In steps: how far even a sequencer's notes stray, and how far a swung note may lie from its third.
_LEAST_SPREAD, _SWING_SLACK = 0.03, 0.2
_THIRTY_SECOND_COST = 4.0  # log odds against a note's lying between two sixteenths
_STRAIGHT_BEATS = 8  # as if so many straight beats had been heard beforehand
_FIRST_SHARE = 0.02


def find_triplets(
    arrangement: Arrangement, melody: Line, voices: Iterable[Line], sections: Sequence[tuple[int, Meter]]
) -> list[int]:
    """The melody's beats in three, and those of the other voices where the melody has no sixteenth to lose."""
    find = triplet_beats if arrangement.bars_are_written else played_triplet_beats
    found = {*map(nearest_step, arrangement.triplets), *find(melody, sections)}
    edges = {nearest_step(time) for note in melody for time in (note.start, note.end)}
    found |= {beat for voice in voices for beat in find(voice, sections) if not edges & {beat + 1, beat + 3}}
    beats: list[int] = []
    for beat in sorted(found):  # beats may overlap where the bar lines start afresh
        if not beats or beat - beats[-1] >= STEPS_PER_QUARTER:
            beats.append(beat)
    return beats


def triplet_beats(line: Sequence[Played], sections: Sequence[tuple[int, Meter]]) -> list[int]:
    """The start steps of the beats in which a note starts or ends on a third, and none starts on a plain 16th."""
    onsets: defaultdict[int, list[float]] = defaultdict(list)
    in_three = set()
    for note in line:
        for time, is_onset in ((note.start, True), (note.end, False)):
            if (beat := _beat_at(time + _TOLERANCE, sections)) is None:
                continue
            if is_onset:
                onsets[beat].append(time - beat)
            if time - beat > _TOLERANCE and _on_a_third(time - beat):
                in_three.add(beat)
    middle = STEPS_PER_QUARTER / 2  # sounds the same either way
    return sorted(
        beat
        for beat in in_three
        if all(_on_a_third(offset) or abs(offset - middle) <= _TOLERANCE for offset in onsets[beat])
    )


def played_triplet_beats(line: Sequence[Played], sections: Sequence[tuple[int, Meter]]) -> list[int]:
    """The same from a performance, whose releases say nothing and whose onsets stray.

    A beat is in three where thirds fit its onsets better than sixteenths do, given how evenly the player keeps
    time and how many other beats are in three.
    """
    if all(abs(note.start - round(note.start)) < _LEAST_SPREAD for note in line):
        return []
    strays = [stray for note in line if abs(stray := (note.start + 1) % 2 - 1) < 0.4] or [0.0]
    lag = statistics.median(strays) * len(strays) / (len(strays) + 2)
    spread = max(_LEAST_SPREAD, math.sqrt(statistics.fmean((stray - lag) ** 2 for stray in strays)))
    inner: defaultdict[int, list[float]] = defaultdict(list)
    for note in line:
        beat = _beat_at(nearest_step(note.start), sections)
        if beat is not None and nearest_step(note.start) != beat and _divides_in_two(_section_at(beat, sections)[1]):
            inner[beat].append(note.start - lag - beat)
    odds = {beat: _odds_of_three(offsets, spread) for beat, offsets in inner.items()}
    share = _FIRST_SHARE
    for _ in range(6):
        chances = {beat: share * each / (share * each + 1 - share) for beat, each in odds.items()}
        share = (sum(chances.values()) + _FIRST_SHARE * _STRAIGHT_BEATS) / (len(odds) + _STRAIGHT_BEATS)
    return sorted(beat for beat, chance in chances.items() if chance > 0.5)


def _divides_in_two(meter: Meter) -> bool:
    return meter.denominator <= 4 or all(length % STEPS_PER_QUARTER == 0 for length in meter.beat_lengths)


def _odds_of_three(offsets: list[float], spread: float) -> float:
    thirds = [_nearest_third(offset) for offset in offsets]
    misses = [abs(offset - third) for offset, third in zip(offsets, thirds)]
    if len(set(thirds)) < len(thirds) or max(misses) > max(_SWING_SLACK, 3 * spread):
        return 0.0

    def cost(miss: float) -> float:
        return (miss / spread) ** 2 / 2

    straight = sum(
        min(cost(offset - round(offset)), cost(offset % 1 - 0.5) + _THIRTY_SECOND_COST) for offset in offsets
    )
    return math.exp(min(straight - sum(map(cost, misses)), 30))


def _nearest_third(offset: float) -> float:
    return _THIRD if offset < STEPS_PER_QUARTER / 2 else 2 * _THIRD


def on_thirds(line: list[Played], triplets: Collection[int]) -> list[Played]:
    """The line with each onset inside a marked beat on its third, so that none is taken for the beat's middle."""
    middles = {beat + STEPS_PER_QUARTER // 2: beat for beat in triplets}
    moved = []
    for index, note in enumerate(line):
        if (beat := middles.get(nearest_step(note.start))) is not None:
            start = beat + _nearest_third(note.start - beat)
            if all(nearest_step(other.start) != nearest_step(start) for other in line[max(0, index - 1) : index + 2]):
                note = note._replace(start=start)
        moved.append(note)
    return moved


def _on_a_third(offset: float) -> bool:
    return abs(offset - round(offset / _THIRD) * _THIRD) <= _TOLERANCE


def _beat_at(time: float, sections: Sequence[tuple[int, Meter]]) -> int | None:
    """Quarters count from each bar line; what is left over at the end of a bar such as 7/8 is no beat."""
    line, meter = _section_at(time, sections)
    bars, in_bar = divmod(time - line, meter.bar_steps)
    offset = int(in_bar // STEPS_PER_QUARTER) * STEPS_PER_QUARTER
    return line + int(bars) * meter.bar_steps + offset if offset + STEPS_PER_QUARTER <= meter.bar_steps else None


def _section_at(time: float, sections: Sequence[tuple[int, Meter]]) -> tuple[int, Meter]:
    return sections[max(0, bisect.bisect_right(sections, time, key=lambda section: section[0]) - 1)]
