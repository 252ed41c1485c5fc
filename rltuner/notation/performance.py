"""How a tune is played: who plays each part, when, and how loud. MIDI, WAV and the page's player all play this."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from rltuner.accompanying.parts import written_parts
from rltuner.music.accompaniment import accompany
from rltuner.music.expression import DYNAMICS
from rltuner.music.harmony import ChordSpan
from rltuner.music.instruments import PIANO, family
from rltuner.music.lines import lines_of
from rltuner.music.meter import SIXTEENTH
from rltuner.music.moving import shifted
from rltuner.music.players import PLAYERS
from rltuner.music.score import MELODY, Credit, Score, Staff, Swing, Syllable, Tempo, Time, exact
from rltuner.music.source import PlayedBar
from rltuner.music.timing import QUARTER_TICKS, STEP_TICKS, Clock
from rltuner.music.tune import Tune, even_bars
from rltuner.notation.clips import GridLine
from rltuner.notation.fitting import bar_at, bars_of
from rltuner.notation.revision import Revision, revised
from rltuner.notation.timeline import (
    Course,
    Sounded,
    courses,
    in_force,
    played,
    played_changes,
    settings_of,
    sounded,
    timed_notes,
)
from rltuner.notation.words import sung_verses, syllables_of

CHORDS = "Chords"
_VELOCITIES = (76, 80, 86, 92, 100)  # by the strength of the step
_VOICES_SOFTER_BY, _CHORDS_SOFTER_BY = 16, 14
_ACCENTS, _ACCENT = {"accent", "marcato"}, 12
_GRACE_STEPS = exact(2, 5)  # for all of a note's grace notes: less than half a step, so that no reader moves the note


class Sound(NamedTuple):
    pitch: int
    start_tick: Time
    end_tick: Time
    velocity: int


class PlayedPart(NamedTuple):
    name: str
    program: int
    sounds: list[Sound]  # in order of their starts


@dataclass(frozen=True)
class Performance:
    """Its steps are the tune's plus `delay`, as a score may have bars before the melody."""

    parts: list[PlayedPart]  # the melody first, and last the accompaniment if there is one
    bars: Sequence[PlayedBar]
    harmony: Sequence[ChordSpan]
    delay: int
    end_tick: Time
    tick: Callable[[Time], Time]  # of an exact time in steps, as it is swung
    tempos: list[tuple[Time, float]]  # from each tick, quarters a minute
    swings: list[tuple[Time, Swing]]
    words: list[tuple[Time, Syllable]]
    triplets: Sequence[int]  # in the tune's steps
    credits: Sequence[Credit] = ()

    @cached_property
    def _clock(self) -> list[float]:
        spans = ((end - start) * 60 / qpm / QUARTER_TICKS for (start, qpm), (end, _) in itertools.pairwise(self.tempos))
        return list(itertools.accumulate(spans, initial=0.0))

    def seconds(self, tick: Time) -> float:
        index = max(0, bisect.bisect_right(self.tempos, tick, key=lambda tempo: tempo[0]) - 1)
        start, qpm = self.tempos[index]
        return self._clock[index] + float(tick - start) * 60 / qpm / QUARTER_TICKS

    def in_seconds(self, part: PlayedPart) -> list[tuple[int, float, float, int]]:
        """Its sounds, to the microsecond."""
        return [
            (pitch, round(self.seconds(start), 6), round(self.seconds(end), 6), velocity)
            for pitch, start, end, velocity in part.sounds
        ]

    def step_seconds(self, time: Time) -> float:
        """Of a time in the tune's steps."""
        return self.seconds(self.tick(time + self.delay))

    @property
    def duration_seconds(self) -> float:
        return self.seconds(self.end_tick)


def perform(tune: Tune) -> Performance:
    return _of_the_grid(tune) if tune.source is None else of_the_score(tune, *revised(tune))


def duration_seconds(tune: Tune) -> float:
    if tune.source is not None:
        return perform(tune).duration_seconds
    return Clock(tune).played(tune.length_steps) * 60 / tune.tempo_qpm / QUARTER_TICKS


def _of_the_grid(tune: Tune) -> Performance:
    clock, bars, bar = Clock(tune), even_bars(tune), tune.meter.bar_steps
    accents = [_VELOCITIES[strength] for strength in tune.meter.strengths]

    def timed(struck: Iterable[tuple[int, int, int, int]]) -> list[Sound]:
        sounds = (Sound(pitch, clock.played(start), clock.played(end), loud) for pitch, start, end, loud in struck)
        return [sound for sound in sounds if sound.end_tick > sound.start_tick]

    def velocity(step: int) -> int:
        return accents[(step - tune.pickup_steps) % bar] + in_force(dynamics, step, 0)

    dynamics = [(start, DYNAMICS[name]) for name, start, _ in tune.markings if name in DYNAMICS]
    parts: list[PlayedPart] = []
    for name, program, notes in lines_of(tune):
        softer = _VOICES_SOFTER_BY if parts else 0
        struck = ((pitch, at, at + steps, velocity(at) - softer) for pitch, at, steps in notes)
        parts.append(PlayedPart(name.capitalize(), program, timed(struck)))
    return Performance(
        [
            *parts,
            *_players(tune, bars_of(tune) if tune.players else [], clock.played),
            *_chords_part(tune, timed(accompany(tune, tune.harmony, bars))),
        ],
        bars,
        tune.harmony,
        0,
        clock.played(tune.length_steps),
        lambda time: time * STEP_TICKS if time % 1 else clock.swung(int(time)),
        [(0, tune.tempo_qpm)],
        [(0, Swing(2))] if tune.swing else [],
        [(clock.played(step), syllable) for step, syllable in syllables_of(tune.lyrics)],
        clock.triplets,
    )


def _players(tune: Tune, bars: Sequence[PlayedBar], tick: Callable[[int], Time]) -> list[PlayedPart]:
    parts = []
    for name, staves in written_parts(tune, bars):
        sounds = [
            Sound(pitch, tick(start), tick(end), velocity)
            for start, end, pitches in sorted(itertools.chain(*staves))
            for strength in [tune.meter.strengths[(start - tune.pickup_steps) % tune.meter.bar_steps]]
            for velocity in [_VELOCITIES[strength] - _VOICES_SOFTER_BY - _CHORDS_SOFTER_BY * (len(pitches) > 1)]
            for pitch in pitches
        ]
        parts.append(PlayedPart(PLAYERS[name].title, PLAYERS[name].program, _without_unisons(sounds)))
    return parts


def _chords_part(tune: Tune, sounds: list[Sound]) -> list[PlayedPart]:
    plays_chords = family(tune.instrument) in ("piano", "organ", "guitar")
    return [PlayedPart(CHORDS, tune.instrument if plays_chords else PIANO, sounds)] if sounds else []


def of_the_score(tune: Tune, score: Score, revision: Revision) -> Performance:
    """It starts on a bar line, unless it is a loop, which starts with its pickup."""
    source, all_courses = revision.source, courses(score, revision.source.bars[0].start)
    first = source.bars[0]
    start = max(source.origin, first.start_step) if tune.loop else round(first.start - first.phase)
    all_courses = [
        course._replace(stretches=[each._replace(shift=each.shift - start) for each in course.stretches])
        for course in all_courses
    ]
    bars = [bar._replace(start=bar.start - start) for bar in source.bars]
    end = revision.end_step - start if tune.loop else max(bars[-1].start + bars[-1].length, revision.end_step - start)
    has_printed = any(
        note.heads and not note.is_hidden and not note.kind for each in score.staves for note in each.notes()
    )
    sounds = [
        [] if staff.is_drums else sounded(staff, course.stretches, not has_printed)
        for staff, course in zip(score.staves, all_courses)
    ]
    lead = all_courses[score.melody_index]
    swings = _changes(score, Swing, lead)
    tick = _swung(swings, bars, {time for staff in sounds for sound in staff for time in sound[:2]}, end)
    parts: dict[str, PlayedPart] = {}
    for index in sorted(range(len(sounds)), key=lambda index: index != score.melody_index):
        _add_parts(parts, score, index, all_courses[index], sounds[index], bars, tick)
    harmony, grid = shifted(revision.harmony, -start), GridLine([], [beat - start for beat in revision.triplets])
    chords = [
        Sound(pitch, tick(grid.time(at)), tick(grid.time(until)), loud)
        for pitch, at, until, loud in accompany(tune, harmony, bars)
    ]
    tempos = {0: tune.tempo_qpm} | {max(tick(time), 0): each.qpm for time, each in _changes(score, Tempo, lead)}
    words = sung_verses(score.staves[score.melody_index], lead.stretches)
    players = _players(tune, revision.own_bars, lambda step: tick(step + source.origin - start))
    return Performance(
        [_within(part, tick(end)) for part in (*parts.values(), *players, *_chords_part(tune, chords))],
        bars,
        harmony,
        source.origin - start,
        tick(end),
        tick,
        sorted(tempos.items()),
        [(tick(time), swing) for time, swing in swings],
        [(tick(time), syllable) for time, syllable in words],
        tune.triplets,
        score.credits,
    )


def _within(part: PlayedPart, end_tick: Time) -> PlayedPart:
    sounds = (
        each._replace(start_tick=max(each.start_tick, 0), end_tick=min(each.end_tick, end_tick)) for each in part.sounds
    )
    return part._replace(
        sounds=sorted((each for each in sounds if each.end_tick > each.start_tick), key=lambda each: each.start_tick)
    )


def _changes(score: Score, kind: type[Any], course: Course) -> list:
    """Of tempo or of swing, in any staff. The top one's hold."""
    written = [each for staff in reversed(score.staves) for each in settings_of(staff, kind)]
    return played_changes([each for each in written if kind is Swing or each[1].qpm], course.stretches)


def _swung(
    swings: list[tuple[Time, Swing]], bars: Sequence[PlayedBar], edges: set[Time], end: Time
) -> Callable[[Time], Time]:
    """A pair of notes is played long-short unless something quicker happens in it."""

    def pair_of(time: Time) -> tuple[Time, Swing]:
        swing, bar = in_force(swings, time, Swing(0)), bars[max(0, bisect.bisect_right(starts, time) - 1)]
        if not swing.steps or 16 // bar.meter.denominator <= swing.steps:
            return time, Swing(0)
        return time - (time - bar.start + bar.phase) % (2 * swing.steps), swing

    def tick(time: Time) -> Time:
        start, swing = pair_of(time)
        if not swing.steps or time - start != swing.steps or start in busy or time >= end:
            return time * STEP_TICKS
        return (start + exact(2 * swing.steps * swing.first, swing.first + swing.second)) * STEP_TICKS

    if not any(swing.steps for _, swing in swings):
        return lambda time: time * STEP_TICKS
    starts = [bar.start for bar in bars]
    busy = {start for time in edges for start, swing in [pair_of(time)] if time - start not in (0, swing.steps)}
    return tick


def _add_parts(
    parts: dict[str, PlayedPart],
    score: Score,
    index: int,
    course: Course,
    sounds: list[Sounded],
    bars: Sequence[PlayedBar],
    tick: Callable[[Time], Time],
) -> None:
    """A part for each of the staff's lines that keeps to a layer, and one for all its other notes."""
    staff = score.staves[index]
    names = {layer: name.capitalize() for name, layer in reversed(staff.lines.items())}
    if None not in names:
        names[None] = staff.name or f"Staff {index + 1}"
    while names[None] in (*parts, CHORDS, *(name for layer, name in names.items() if layer is not None)):
        names[None] += f" {index + 1}"
    dynamics = played_changes(_dynamics(score, index), course.stretches)
    own: dict[str, list[Sound]] = {name.capitalize(): [] for name in staff.lines if name == MELODY}
    for sound in _with_graces(sounds, staff, course):
        name = names.get(sound.layer, names[None])
        bar = bar_at(bars, int(sound.start))
        place = sound.start - bar.start + bar.phase
        strength = SIXTEENTH if place % 1 else bar.meter.strengths[int(place) % bar.meter.bar_steps]
        loud = _VELOCITIES[strength] + in_force(dynamics, sound.start, 0) - _VOICES_SOFTER_BY * (name != "Melody")
        loud = sound.note.velocity or loud + _ACCENT * (not _ACCENTS.isdisjoint(sound.note.decorations))
        own.setdefault(name, []).append(Sound(sound.pitch, tick(sound.start), tick(sound.end), max(1, min(loud, 127))))
    parts |= {name: PlayedPart(name, staff.program, _without_unisons(each)) for name, each in own.items()}


def _without_unisons(sounds: list[Sound]) -> list[Sound]:
    """One channel cannot sound a pitch twice at once."""
    latest: dict[int, int] = {}
    sounds.sort(key=lambda sound: (sound.start_tick, sound.end_tick))
    for index, sound in enumerate(sounds):
        if (earlier := latest.get(sound.pitch)) is not None and sounds[earlier].end_tick > sound.start_tick:
            sounds[earlier] = sounds[earlier]._replace(end_tick=sound.start_tick)
        latest[sound.pitch] = index
    return sounds


def _dynamics(score: Score, index: int) -> list[tuple[Time, int]]:
    """Those of all the staves that are joined to this one."""
    first = last = index
    while first and score.staves[first].join:
        first -= 1
    while last + 1 < len(score.staves) and score.staves[last + 1].join:
        last += 1
    return [
        (start + mark.start, DYNAMICS[mark.text])
        for staff in score.staves[first : last + 1]
        for start, bar in staff.timed_bars()
        for mark in bar.marks
        if mark.kind == "dynamics" and mark.text in DYNAMICS
    ]


def _with_graces(sounds: list[Sounded], staff: Staff, course: Course) -> list[Sounded]:
    """Grace notes take their time from the note before."""
    graces = [each for each in timed_notes(staff) if each[1][1].grace and not each[1][1].kind]
    added, taken = [], dict[tuple[Time, int], Time]()
    for (time, layer), group in itertools.groupby(played(graces, course.stretches), lambda each: (each[0], each[1][0])):
        notes = [note for _, (_, note), _ in group]
        first = taken[time, layer] = max(time - _GRACE_STEPS, 0)
        each = exact(_GRACE_STEPS, len(notes))
        for count, note in enumerate(notes):
            start = first + count * each
            added += [Sounded(start, start + each, head.pitch, layer, note) for head in note.heads]
    if not added:
        return sounds
    shortened = ((sound, taken.get((sound.end, sound.layer), sound.end)) for sound in sounds)
    return [*(sound._replace(end=end) if end > sound.start else sound for sound, end in shortened), *added]
