"""A MIDI file written down: a staff for each pitched part, in the bars that were found for it."""

import bisect
import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rltuner.formats.arrangement import Arrangement, Part
from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.harmony import chord_at
from rltuner.music.score import (
    MELODY,
    Bar,
    Credit,
    Head,
    Mark,
    Score,
    Setting,
    Signature,
    Staff,
    Swing,
    Tempo,
    Time,
    TimeSignature,
    WrittenNote,
    exact,
    nearest_step,
)
from rltuner.music.source import Heard, Played, PlayedBar
from rltuner.notation.accidentals import add_reminders
from rltuner.notation.clips import GridLine
from rltuner.notation.engraving import metronome_mark
from rltuner.notation.spelling import spell_line
from rltuner.notation.staves import bar_of_notes, clef_for
from rltuner.notation.symbols import symbols_of, with_symbols
from rltuner.notation.timeline import in_force
from rltuner.notation.words import lay_under
from rltuner.progress import counted

_DIVISIONS = (4, 3, 8, 6, 16)  # of a quarter, the plainest first
_TOLERANCE = 0.06  # of a step: more than a file's ticks round away, and less than a player strays
_LEGATO_FILL = 0.88
_MOST_LAYERS = 4
_PRINTED_CHANGE = 0.08  # of the tempo, if it then holds for two bars


class _Chord(NamedTuple):
    start: Time
    end: Time
    pitches: tuple[int, ...]
    velocity: int
    graces: tuple[int, ...] = ()


def transcribed(arrangement: Arrangement, lines: Mapping[str, Part], bars: Sequence[PlayedBar], heard: Heard) -> Score:
    """`lines` has the parts of the melody and of its voices."""
    parts = [part for part in arrangement.parts if part.notes and not part.is_accompaniment]
    score = Score(
        credits=[Credit(role, text) for role, text in (("title", heard.title), ("rights", arrangement.rights)) if text],
        format="midi",
    )
    for part in parts:
        names = [name for name, each in lines.items() if each.place == part.place]
        grid = _Grid(part.notes, bars, heard.triplets)
        chords = _chords(part.notes, grid)
        staff = _staff(_layers(chords), grid, bars, heard)
        staff.name = names[0].capitalize() if names and (part.name_is_title or not part.name) else part.name
        staff.program, staff.lines, staff.shows_name = part.program, dict.fromkeys(names), len(parts) > 1
        pitches = [note.pitch for note in part.notes]
        staff.bars[0].settings.append((0, clef_for(part.program, pitches, is_bass=names == ["bass"])))
        if MELODY in names and heard.lyrics:
            _add_words(staff, bars, part)
        score.staves.append(staff)
    _add_directions(score.staves[0], arrangement, bars, heard)
    drums = len(arrangement.recording.drums) if arrangement.recording else 0
    score.changes += counted(drums, "drum note", "left out of all but MIDI that keeps its own timeline")
    symbols = symbols_of(heard.harmony, bars, heard.end_step)
    return with_symbols(score, bars, symbols, GridLine([], heard.triplets)) if heard.harmony else score


class _Grid:
    """Each quarter's plainest division that its onsets keep to. A player's are sixteenths, or marked triplets."""

    def __init__(self, notes: Iterable[Played], bars: Sequence[PlayedBar], triplets: Sequence[int]) -> None:
        self._beats = [
            beat for bar in bars for beat in range(nearest_step(bar.start - bar.phase), bar.end_step, STEPS_PER_QUARTER)
        ]
        onsets = defaultdict(list)
        for note in notes:
            beat = self._beat(note.start + _TOLERANCE)
            onsets[beat].append(note.start - beat)
        self.divisions = dict.fromkeys(triplets, 6)
        for beat, offsets in onsets.items():
            fits = (each for each in _DIVISIONS if all(_misses(offset, each) <= _TOLERANCE for offset in offsets))
            if (division := next(fits, 0)) and (division != 4 or beat not in self.divisions):
                self.divisions[beat] = 6 if division == 3 else division
            elif not division and beat in self.divisions:
                self.divisions[beat] = 3
        self.triplets = sorted(beat for beat, division in self.divisions.items() if division % 3 == 0)

    def _beat(self, time: float) -> int:
        return self._beats[max(0, bisect.bisect_right(self._beats, time) - 1)]

    def nearest(self, time: float) -> Time:
        beat = self._beat(time + _TOLERANCE)
        division = self.divisions.get(beat, 4)
        return beat + exact(STEPS_PER_QUARTER * nearest_step((time - beat) * division / STEPS_PER_QUARTER), division)

    def after(self, time: Time) -> Time:
        return time + exact(STEPS_PER_QUARTER, self.divisions.get(self._beat(float(time)), 4))


def _misses(offset: float, division: int) -> float:
    unit = STEPS_PER_QUARTER / division
    return abs(offset - round(offset / unit) * unit)


def _chords(notes: Iterable[Played], grid: _Grid) -> list[_Chord]:
    """Notes that start and end together. One that is over before the next on its spot is a grace note."""
    spots: defaultdict[Time, list[Played]] = defaultdict(list)
    for note in sorted(notes):
        spots[grid.nearest(note.start)].append(note)
    chords, starts = [], sorted(spots)
    for start, following in zip(starts, [*starts[1:], None]):
        longest = max(spots[start], key=lambda note: note.end - note.start)
        graces = [note for note in spots[start] if note.end - longest.start < (note.end - note.start) / 2]
        next_onset = None if following is None else min(spots[following]).start
        ends: defaultdict[Time, list[Played]] = defaultdict(list)
        for note in (note for note in spots[start] if note not in graces[:16]):
            ends[_end(note, start, next_onset, following, grid)].append(note)
        for count, (end, own) in enumerate(sorted(ends.items(), key=lambda each: -max(n.pitch for n in each[1]))):
            pitches, before = tuple(sorted({note.pitch for note in own})), () if count else graces[:16]
            chords.append(_Chord(start, end, pitches, own[-1].velocity, tuple(note.pitch for note in before)))
    return chords


def _end(note: Played, start: Time, next_onset: float | None, following: Time | None, grid: _Grid) -> Time:
    """A player's release near the next onset, before or after it, is taken for legato."""
    end = max(grid.nearest(note.end), grid.after(start))
    if next_onset is None or following is None or abs(note.end - end) < 1e-6:
        return end
    fill = (note.end - note.start) / max(next_onset - note.start, 1e-6)
    return following if fill >= _LEGATO_FILL and note.end - next_onset < 0.9 else end


def _layers(chords: Iterable[_Chord]) -> list[list[_Chord]]:
    """Each chord goes to the first layer that is free. If none is, the last one's chord makes way or takes it in."""
    layers: list[list[_Chord]] = []
    for chord in chords:
        if free := next((layer for layer in layers if layer[-1].end <= chord.start), None):
            free.append(chord)
        elif len(layers) < _MOST_LAYERS:
            layers.append([chord])
        elif (held := layers[-1][-1]).start == chord.start:
            layers[-1][-1] = held._replace(pitches=tuple(sorted({*held.pitches, *chord.pitches})))
        else:
            layers[-1][-1:] = [held._replace(end=chord.start), chord]
    return layers


def _staff(layers: Sequence[Sequence[_Chord]], grid: _Grid, bars: Sequence[PlayedBar], heard: Heard) -> Staff:
    staff = Staff()
    for before, played in zip([None, *bars], bars):
        bar, end = Bar(played.meter, played.length, is_counted=not played.is_pickup), played.start + played.length
        if not before or before.key != played.key:
            bar.settings.append((0, Signature(played.key.signed.fifths, played.key.signed.mode, True)))
        if not before or before.meter != played.meter:
            bar.settings.append((0, TimeSignature(str(played.meter))))
        near = (bisect.bisect_left(grid.triplets, time) for time in (played.start - STEPS_PER_QUARTER + 1, end))
        beats = [beat - played.start for beat in grid.triplets[slice(*near)]]
        for number, layer in enumerate(layers):
            first = bisect.bisect_right(layer, played.start, key=lambda chord: chord.end)
            last = bisect.bisect_left(layer, end, key=lambda chord: chord.start)
            if first < last or not number:
                bar.layers[number] = _notes(layer[first : last + 2], last - first, played, bar, beats, heard)
                for note in bar.layers[number] if number else ():
                    note.is_hidden = not note.heads
        staff.bars.append(bar)
    staff.bars[-1].closing = "light-heavy"
    add_reminders(staff.bars)
    return staff


def _notes(
    chords: Sequence[_Chord], count: int, played: PlayedBar, bar: Bar, triplets: Sequence[Time], heard: Heard
) -> list[WrittenNote]:
    """Of the first `count` chords. Those after them only show where the line is going."""

    def heads(pitches: Iterable[int], chord: _Chord, following: Sequence[_Chord]) -> Iterable[Head]:
        ahead = [Note(each.pitches[-1], 0, 1) for each in following]
        for pitch in pitches:
            line = [Note(pitch, nearest_step(chord.start), 1), *ahead]
            yield Head(pitch, *spell_line(line, played.key, lambda step: chord_at(heard.harmony, step))[0])

    spans, graces = [], []
    for index, chord in enumerate(chords[:count]):
        start, end = chord.start - played.start, chord.end - played.start
        spelled = heads(chord.pitches, chord, chords[index + 1 : index + 3])
        own = tuple(head._replace(tied_back=start < 0, tied_on=end > played.length) for head in spelled)
        spans.append((max(start, 0), min(end, played.length), own))
        for place, head in enumerate(heads(chord.graces, chord, [chord]) if start >= 0 else ()):
            graces.append(WrittenNote(start, 0, 1 + (len(chord.graces) == 1), (head,), None, "slash", bool(place)))
    notes, starts = bar_of_notes(spans, bar, played.phase, triplets), [span[0] for span in spans]
    for note in notes:
        note.velocity = chords[bisect.bisect_right(starts, note.start) - 1].velocity if note.heads else 0
    return sorted([*graces, *notes], key=lambda note: (note.start, not note.grace))


def _add_words(staff: Staff, bars: Sequence[PlayedBar], part: Part) -> None:
    notes = [
        (dataclasses.replace(note, start=played.start + note.start), note)
        for played, bar in zip(bars, staff.bars)
        for note in bar.layers[0]
    ]
    lay_under([timed for timed, _ in notes], [(exact(round(time * 12), 12), syllable) for time, syllable in part.words])
    for timed, note in notes:
        note.syllables = timed.syllables


def _add_directions(staff: Staff, arrangement: Arrangement, bars: Sequence[PlayedBar], heard: Heard) -> None:
    """Each bar has the tempo that gives it its length in the file. Only a clear and lasting change is printed."""
    tempos = [_tempo_in(arrangement, bar, heard.tempo_qpm) for bar in bars]
    printed, starts = 0.0, [bar.start_step for bar in bars]
    for index, (played, bar, qpm) in enumerate(zip(bars, staff.bars, tempos)):
        lasts = all(abs(later - qpm) <= 0.02 * qpm for later in tempos[index : index + 2])
        settings: list[Setting] = []
        if not index or (lasts and abs(qpm - printed) > _PRINTED_CHANGE * printed):
            settings.append(metronome_mark(printed := qpm, played.meter))
        elif qpm != tempos[index - 1]:
            settings.append(Tempo(qpm))
        swung, was_swung = (
            in_force(arrangement.swings, at, False) for at in (played.start, starts[index - 1] if index else -1)
        )
        bar.settings += [(0, each) for each in (*settings, *[Swing(2 * swung)] * (swung != was_swung))]
    for name, start, _ in arrangement.form if len(arrangement.form) > 1 else ():
        index = min(bisect.bisect_left(starts, nearest_step(start)), len(bars) - 1)
        staff.bars[index].marks.append(Mark(0, "label", name, "above"))


def _tempo_in(arrangement: Arrangement, bar: PlayedBar, otherwise: float) -> float:
    tempos = arrangement.recording.tempos if arrangement.recording else []
    inside = tempos[
        bisect.bisect_right(tempos, (bar.start_step, float("inf"))) : bisect.bisect_left(tempos, (bar.end_step,))
    ]
    edges = [bar.start_step, *(time for time, _ in inside), bar.end_step]
    minutes = sum((end - start) / in_force(tempos, start, otherwise) for start, end in itertools.pairwise(edges))
    return round((bar.end_step - bar.start_step) / minutes, 2)
