"""A tune's score: its source with all that has changed since it was read, or else one made for it."""

import bisect
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rltuner.music.accompanied import TOP_DOWN
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.lines import Line, lines_of
from rltuner.music.moving import shifted, within
from rltuner.music.score import (
    MELODY,
    Bar,
    Credit,
    Score,
    Setting,
    Signature,
    Staff,
    Swing,
    Tempo,
    Time,
    TimeSignature,
    Transposition,
    WrittenNote,
)
from rltuner.music.signs import Signs
from rltuner.music.source import PlayedBar, Source
from rltuner.music.transposition import transposed_fifths
from rltuner.music.tune import Tune
from rltuner.notation.clips import GridLine
from rltuner.notation.close_score import in_close_score
from rltuner.notation.directions import swing_in_words
from rltuner.notation.editing import with_line
from rltuner.notation.engraving import engraved, metronome_mark
from rltuner.notation.fitting import bars_of, fitted, unfolded
from rltuner.notation.layout import signs_by_time
from rltuner.notation.numbering import playings
from rltuner.notation.player_staves import player_staves
from rltuner.notation.rebarring import closing_signs, opening_signs, with_own_notes
from rltuner.notation.staves import staff_for
from rltuner.notation.symbols import can_be_printed, symbols_of, with_opening, with_symbols
from rltuner.notation.timeline import in_force, settings_of
from rltuner.notation.words import set_verse


class Revision(NamedTuple):
    """A tune in the played time of its source, which has room for it."""

    source: Source
    lines: dict[str, list[Note]]  # the melody and the voices
    harmony: list[ChordSpan]
    triplets: list[int]
    end_step: int

    @property
    def own_bars(self) -> list[PlayedBar]:
        """In the tune's steps."""
        return [bar._replace(start=bar.start - self.source.origin) for bar in self.source.bars]

    def heard(self, name: str) -> list[Note] | None:
        """The line as the source has it, between the tune's start and end."""
        notes = self.source.heard.notes if name == MELODY else self.source.heard.voices.get(name)
        return None if notes is None else within(notes, self.source.bars[0].start_step, self.end_step)


def revision_of(tune: Tune) -> Revision:
    source = fitted(tune)
    origin = source.origin
    lines = {line.name: shifted(line.notes, origin) for line in lines_of(tune)}
    harmony = with_opening(source.opening, shifted(tune.harmony, origin), origin)
    return Revision(source, lines, harmony, [beat + origin for beat in tune.triplets], origin + tune.length_steps)


def score_of(tune: Tune) -> Score:
    if tune.source is None:
        score = engraved(tune)
        bars = bars_of(tune) if tune.players else []
    else:
        score, revision = revised(tune)
        bars = revision.own_bars
    if not tune.players:
        return score
    return dataclasses.replace(score, staves=[*score.staves, *player_staves(tune, _blank(score), bars)])


def revised(tune: Tune) -> tuple[Score, Revision]:
    """Without the staves of its players."""
    revision = revision_of(tune)
    if not _keeps_its_repeats(revision):
        revision = revision._replace(source=unfolded(revision.source))
    score = _with_harmony(revision.source.score, revision)
    for line in lines_of(tune):
        score = _with_line(score, line._replace(notes=revision.lines[line.name]), revision)
    for name in revision.source.heard.voices.keys() - revision.lines.keys():
        score = _without_line(score, name, revision)
    score = _with_details(score, tune, revision)
    is_alone = len(revision.source.score.staves) == 1
    return dataclasses.replace(score, staves=in_close_score(score.staves)) if is_alone else score, revision


def _keeps_its_repeats(revision: Revision) -> bool:
    """Whether all that is new is the same in every playing of a bar."""
    bars, end = revision.source.bars, revision.end_step
    repeated = [each for each in playings(bars).values() if len(each) > 1]
    for name, notes in revision.lines.items() if repeated else ():
        old, new = GridLine(revision.heard(name) or [], ()), GridLine(notes, ())
        if not all(new.agrees(each) or all(old.clips(bar) == new.clips(bar) for bar in each) for each in repeated):
            return False
    if not repeated or revision.harmony == within(revision.source.heard.harmony, 0, end):
        return True
    return can_be_printed(revision.harmony, bars, end)


def _with_harmony(score: Score, revision: Revision) -> Score:
    bars, heard = revision.source.bars, revision.source.heard
    old, new = symbols_of(heard.harmony, bars, heard.end_step), symbols_of(revision.harmony, bars, revision.end_step)
    changed = {time: chords for time, chords in new.items() if chords != old[time]}
    return with_symbols(score, bars, changed, GridLine([], revision.triplets)) if changed else score


def _with_line(score: Score, line: Line, revision: Revision) -> Score:
    bars, staves, was = revision.source.bars, list(score.staves), revision.heard(line.name)
    if was is None:
        added = staff_for(line, _blank(score), bars, revision.triplets, revision.harmony)
        staves.insert(_place_for(line.name, staves), added)
        return dataclasses.replace(score, staves=staves)
    index = next(index for index, staff in enumerate(staves) if line.name in staff.lines)
    old, new = GridLine(was, revision.source.heard.triplets), GridLine(line.notes, revision.triplets)
    if line.name != MELODY and was == line.notes:  # whatever has become of the melody's triplets
        return score
    staves[index], lost = with_line(staves[index], line.name, bars, old, new, revision.harmony)
    said = [f"{lost} syllable{'s' * (lost > 1)} of the {line.name} left with no note dropped"] if lost else []
    return dataclasses.replace(score, staves=staves, changes=score.changes + said)


def _without_line(score: Score, name: str, revision: Revision) -> Score:
    index = next(index for index, staff in enumerate(score.staves) if name in staff.lines)
    staves, staff = list(score.staves), score.staves[index]
    if len(staff.lines) == 1 and len({layer for bar in staff.bars for layer in bar.layers}) == 1:
        del staves[index]
        if index < len(staves) and staves[index].join and not staff.join:
            staves[index] = dataclasses.replace(staves[index], join="")
        return dataclasses.replace(score, staves=staves)
    staff = _with_line(score, Line(name, 0, []), revision).staves[index]
    bars = [dataclasses.replace(bar, layers=_sounding_layers(bar)) for bar in staff.bars]
    lines = {each: layer for each, layer in staff.lines.items() if each != name}
    staves[index] = dataclasses.replace(staff, bars=bars, lines=lines)
    return dataclasses.replace(score, staves=[each for each in staves if any(note.heads for note in each.notes())])


def _sounding_layers(bar: Bar) -> dict[int, list[WrittenNote]]:
    sounding = {layer: notes for layer, notes in bar.layers.items() if any(note.heads for note in notes)}
    return sounding or dict(list(bar.layers.items())[:1])


def _blank(score: Score) -> Staff:
    """The melody's bars, with their signs and with their signatures as they sound."""
    melody = score.staves[score.melody_index]
    signs = signs_by_time([melody] if melody.has_own_repeats else [s for s in score.staves if not s.has_own_repeats])
    times, transpositions, bars = sorted(signs), settings_of(melody, Transposition), []
    for start, bar in melody.timed_bars():
        (semitones,), end = in_force(transpositions, start, Transposition(0)), start + bar.length
        settings = [(time, _as_it_sounds(each, semitones)) for time, each in bar.settings if _is_for_all(each)]
        own: list[tuple[Time, Signs]] = [(0, opening_signs(signs[start]))] if start in signs else []
        inner = times[bisect.bisect_right(times, start) : bisect.bisect_left(times, end)]
        own += [(time - start, signs[time]) for time in inner]
        own += [(bar.length, closing_signs(signs[end]))] if end in signs else []
        bars.append(dataclasses.replace(bar, settings=settings, signs=own))
    return Staff(bars, has_own_repeats=melody.has_own_repeats, group=melody.group)


def _is_for_all(setting: Setting) -> bool:
    return isinstance(setting, Signature | TimeSignature)


def _as_it_sounds(setting: Setting, semitones: int) -> Setting:
    if isinstance(setting, Signature) and semitones % 12:
        return setting._replace(fifths=transposed_fifths(setting.fifths or 0, semitones), extras=())
    return setting


def _place_for(name: str, staves: Sequence[Staff]) -> int:
    """Under the staves of the lines that lie above it, and whatever is joined to them."""
    above = TOP_DOWN[: TOP_DOWN.index(name)] if name in TOP_DOWN else TOP_DOWN[:-1]
    place = 1 + max(index for index, staff in enumerate(staves) if staff.lines.keys() & set(above))
    while place < len(staves) and staves[place].join:
        place += 1
    return place


def _with_details(score: Score, tune: Tune, revision: Revision) -> Score:
    source, index = revision.source, score.melody_index
    heard, staves, credits = source.heard, list(score.staves), score.credits
    if tune.title != heard.title:
        others = [credit for credit in credits if credit.text != score.title]
        credits = [Credit("title", tune.title), *others] if tune.title.strip() else others
        score = dataclasses.replace(score, page_markup=[])  # which places the old title on the page
    if tune.instrument != heard.instrument:
        staves[index] = dataclasses.replace(staves[index], program=tune.instrument)
    if tune.tempo_qpm != heard.tempo_qpm:
        staves = _in_tempo(staves, tune, tune.tempo_qpm / heard.tempo_qpm)
    if tune.swing != heard.swing:
        staves = _with_opening([_without_swing(staff) for staff in staves], [Swing(2)] * tune.swing)
    lyrics = [(text, step + source.origin) for text, step in tune.lyrics]
    if lyrics != [each for each in heard.lyrics if each[1] < revision.end_step]:
        changed = {step for _, step in set(lyrics) ^ set(heard.lyrics)}
        staves[index] = _each_bar(staves[index], with_own_notes)
        bars = [bar for bar in source.bars if changed.intersection(range(bar.start_step, bar.end_step))]
        set_verse(staves[index], bars, lyrics)
    return dataclasses.replace(score, staves=staves, credits=credits)


def _each_bar(staff: Staff, change: Callable[[Bar], Bar]) -> Staff:
    return dataclasses.replace(staff, bars=list(map(change, staff.bars)))


def _in_tempo(staves: list[Staff], tune: Tune, factor: float) -> list[Staff]:
    """Changes of tempo keep their proportions."""

    def scaled(tempo: Tempo) -> Tempo:
        count = str(round(tempo.qpm * factor * 4 / tempo.beat)) if tempo.beat else ""
        return tempo._replace(qpm=round(tempo.qpm * factor, 4), per_minute=count)

    def change(bar: Bar) -> Bar:
        settings = [(time, scaled(each) if isinstance(each, Tempo) else each) for time, each in bar.settings]
        return dataclasses.replace(bar, settings=settings)

    has_tempo = any(tempo.qpm for staff in staves for _, tempo in settings_of(staff, Tempo))
    opening = [] if has_tempo else [metronome_mark(tune.tempo_qpm, tune.meter)]
    return _with_opening([_each_bar(staff, change) for staff in staves], opening)


def _without_swing(staff: Staff) -> Staff:
    def change(bar: Bar) -> Bar:
        settings: list[tuple[Time, Setting]] = [
            (time, each._replace(words="") if isinstance(each, Tempo) and swing_in_words(each.words) else each)
            for time, each in bar.settings
            if not isinstance(each, Swing)
        ]
        marks = [mark for mark in bar.marks if not (mark.kind == "words" and swing_in_words(mark.text))]
        return dataclasses.replace(bar, settings=settings, marks=marks)

    return _each_bar(staff, change)


def _with_opening(staves: list[Staff], settings: Iterable[Setting]) -> list[Staff]:
    first, *later = staves[0].bars
    first = dataclasses.replace(first, settings=[*first.settings, *((0, setting) for setting in settings)])
    return [dataclasses.replace(staves[0], bars=[first, *later]), *staves[1:]]
