"""Writing one voice of ABC, which is one layer of a staff."""

import dataclasses
import functools
import itertools
import re
from collections import deque
from collections.abc import Iterator, Sequence

from rltuner.formats.abc import names
from rltuner.formats.abc import writing_fields as fields
from rltuner.formats.abc.chord_names import abc_symbol
from rltuner.formats.abc.lyrics import LyricWriter
from rltuner.formats.abc.text import escaped
from rltuner.formats.abc.writing_notes import NoteWriter
from rltuner.music.chords import NO_CHORD, parse_chord
from rltuner.music.score import (
    TREBLE,
    Bar,
    ChordSymbol,
    Clef,
    Mark,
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
from rltuner.music.signs import DA_CAPO, NO_SIGNS, UNNUMBERED, Signs
from rltuner.notation.directions import pace_words, signs_in_words, words_for
from rltuner.notation.layout import signs_by_time
from rltuner.notation.slurs import whole_slurs
from rltuner.notation.staves import clef_for
from rltuner.notation.values import cut, printable, value_of
from rltuner.notation.words import joined
from rltuner.progress import one_line

_LINES = {"light-light": "||", "light-heavy": "|]", "heavy-light": "[|", "heavy-heavy": "|]", "heavy": "|]"}
_LINES |= {"none": "[|]", "dotted": ".|", "dashed": ".|"}
_JUMPS = {"D.C.": "!D.C.!", "D.S.": "!D.S.!", "Fine": "!fine!"}
_PREFIXES = {place: sign for sign, place in names.PLACES.items()} | {names.AS_TITLE: "^"}


class VoiceWriter:
    def __init__(self, score: Score, staff: Staff, layer: int, header: dict[type, Setting]) -> None:
        self._staff, self._layer, self._is_own = staff, layer, score.format == "abc"
        self._starts = [start for start, _ in staff.timed_bars()]
        self._signs, self._header = signs_by_time([staff]), header
        notes = [note for bar in staff.bars for note in bar.layers.get(layer, [])]
        self._notes = NoteWriter(score.abc_unit, whole_slurs(notes), self._is_own)
        self._notes.accidentals.change_key(header.get(Signature, Signature(None)))  # type: ignore[arg-type]
        self._set: dict[type, Setting] = {Transposition: Transposition(0), Clef: TREBLE, **header}
        self._lyrics, self._wedge = LyricWriter(), "crescendo"
        self._sung_until = max((index for index, bar in enumerate(staff.bars) if self._has_words(bar)), default=-1)
        self._is_strummed = not layer and any(bar.chords for bar in staff.bars)
        self._is_strummed &= not any(each.startswith("MIDI gchord") for each in _directives(score, staff))
        self._has_silence = any(parse_chord(each.symbol) == NO_CHORD for bar in staff.bars for each in bar.chords)
        self._may_be_silenced = False  # by the N.C. before, or by one that a repeat or jump comes from
        stems = {note.stem for note in notes if note.heads}
        self._stem = stems.pop() if len(stems) == 1 and self._is_own else ""

    def _has_words(self, bar: Bar) -> bool:
        return any(note.syllables for note in bar.layers.get(self._layer, []))

    def fields(self, identifier: str, is_alone: bool) -> Iterator[str]:
        staff, is_first = self._staff, not self._layer
        opening = {type(each): each for time, each in staff.bars[0].settings if not time}
        named = (("name", staff.name), ("subname", staff.short_name)) if staff.shows_name and is_first else ()
        words = [f"{kind}={fields.quoted(name)}" for kind, name in named if name]
        usual = clef_for(0, [head.pitch for note in staff.notes() for head in note.heads]) if is_alone else None
        if isinstance(clef := opening.get(Clef), Clef) and not clef == usual == TREBLE:
            words += [self._changed(clef)]
        if isinstance(semitones := opening.get(Transposition), Transposition):
            words += [self._changed(semitones)]
        words += [f"stem={self._stem}"] if self._stem in ("up", "down") else []
        words += [] if is_first else ["merge"]
        if words or not is_alone:
            yield " ".join([f"V:{identifier}", *filter(None, words)])
        if staff.is_drums:
            yield "%%MIDI channel 10"
        elif staff.program or not is_alone:
            yield f"%%MIDI program {staff.program}"

    def _changed(self, setting: Clef | Transposition) -> str:
        self._set[type(setting)] = setting
        if isinstance(setting, Transposition):
            return f"transpose={setting.semitones}"
        self._notes.octaves = fields.typed_octaves(setting)
        return fields.clef_text(setting)

    def label(self, index: int) -> list[str]:
        return [
            f"P:{escaped(one_line(mark.text))}"
            for mark in self._staff.bars[index].marks
            if self._is_part(mark) and not mark.start
        ]

    def _is_part(self, mark: Mark) -> bool:
        """Players of ABC take only capitals for parts."""
        return mark.kind == "label" and not self._layer and (self._is_own or bool(re.match("[A-Z]", mark.text)))

    def _is_title(self, mark: Mark, bar: Bar) -> bool:
        """One before the first bar would be read as the header's."""
        return mark.place == names.AS_TITLE and not (mark.start or self._layer or bar is self._staff.bars[0])

    def music(self, first: int, end: int | None, has_labels: bool) -> Iterator[str]:
        """Fields stand on lines of their own where they can, since music21 reads no others."""
        bars = self._staff.bars
        text, sung = "", list[WrittenNote]()
        for index in range(first, len(bars) if end is None else end):
            bar, time = bars[index], self._starts[index]
            own = [*(self.label(index) if has_labels or index > first else []), *self._opening_fields(bar, index)]
            own[:0] = [f"T:{escaped(one_line(mark.text))}" for mark in bar.marks if self._is_title(mark, bar)]
            is_new = index == first or bar.starts_line or (bool(own) and (not self._is_own or own[0][0] == "T"))
            signs = self._signs.get(time, NO_SIGNS)
            self._may_be_silenced |= self._has_silence and (signs != NO_SIGNS or not index)
            if index > first:
                text += " " + _bar_line(bars[index - 1], signs, None if is_new else bar)
            if is_new and text:
                yield from self._line(text + " \\" * (not bar.starts_line), sung, index)
                text, sung = "", []
            if is_new:
                yield from (f"%%{field[2:]}" if field.startswith("I:") else field for field in own)
                text = _opening_line(bar, signs)
            else:
                text += "".join(f" {_inline(field)}" for field in own)
            notes = self._filled(bar)
            text += f" {self._bar_text(bar, notes)}"
            sung += _sung(notes)
        last = bars[index]
        closing = _bar_line(last, self._signs.get(time + last.length, NO_SIGNS), None)
        is_open = last.closing == "none" and closing == "[|]" and last is bars[-1]
        yield from self._line(text + f" {closing}" * (not is_open), sung, index + 1)

    def _line(self, text: str, sung: Sequence[WrittenNote], end: int) -> Iterator[str]:
        yield text.strip()
        verses = list(self._lyrics.lines(sung)) if sung else []
        # Without one, the next words could be taken for this line's.
        yield from verses or (["w: *"] if end <= self._sung_until else [])

    def _opening_fields(self, bar: Bar, index: int) -> list[str]:
        found = self._fields(bar, 0, skips_pace=not index)
        is_new_meter = not index or bar.meter != self._staff.bars[index - 1].meter
        return found + [f"I:{each}" for each in fields.strumming(bar.meter) if self._is_strummed and is_new_meter]

    def _fields(self, bar: Bar, time: Time, skips_pace: bool = False) -> list[str]:
        """Those of the settings and directives at one time."""
        settings = {type(each): each for at, each in bar.settings if at == time}
        tempo, swing = settings.pop(Tempo, None), settings.pop(Swing, None)
        new = {kind: each for kind, each in settings.items() if self._set.get(kind) != each}
        self._set |= new
        found = [f"M:{fields.meter_text(new[TimeSignature])}"] if TimeSignature in new else []
        key = [self._changed(each) for each in new.values() if isinstance(each, Clef | Transposition)]
        if isinstance(signature := new.get(Signature), Signature):
            self._notes.accidentals.change_key(signature, ends_the_bar=False)
            key.insert(0, fields.key_text(signature))
        found += [f"K:{' '.join(key)}"] if key else []
        if self._layer:
            return found
        if not skips_pace and (pace := fields.tempo_text(tempo, pace_words(bar, time, tempo, swing))):  # type: ignore
            found.append(f"Q:{pace}")
        return found + [
            f"I:{one_line(mark.text)}" for mark in bar.marks if mark.kind == "directive" and mark.start == time
        ]

    def _filled(self, bar: Bar) -> list[WrittenNote]:
        """The layer's notes, with unseen rests in its gaps. They are cut at chords, which can stand only on a note."""
        notes: list[WrittenNote] = []
        time: Time = 0
        for note in (*bar.layers.get(self._layer, []), None):
            if (gap := (note.start if note else bar.length) - time) > 0:
                notes += printable(WrittenNote(time, gap, gap, is_hidden=True))
            if note and (note.start >= time or note.grace):
                # ABC has only the length to go by, which a file may have given without its tuplet.
                value = note.value if note.grace else value_of(note.length, note.tuplet)
                whole = note if value == note.value else dataclasses.replace(note, value=value)
                notes += [whole] if self._is_own and note.value else printable(whole)
                time = note.end
        # One that was typed between the last note and the bar line goes back there.
        last = notes[-1]
        starts = {each.start for each in bar.chords if not (each.typed and 2 * each.start == last.start + last.end)}
        for start in () if self._layer else sorted(starts):
            notes = [part for note in notes for part in _cut_at(note, start)]
        return notes

    def _bar_text(self, bar: Bar, notes: list[WrittenNote]) -> str:
        self._notes.accidentals.new_bar()
        marks = [] if self._layer else [mark for mark in bar.marks if mark.start or not self._is_part(mark)]
        marks = [mark for mark in marks if not self._is_title(mark, bar)]
        items = [
            (time, "field")
            for time in {at for at, _ in bar.settings} | {m.start for m in marks if m.kind == "directive"}
            if time
        ]
        items += [
            (time, f"[{_passes(signs.ending)} ") for time, signs in bar.signs if signs.ending and 0 < time < bar.length
        ]
        waiting = deque(sorted([*items, *((mark.start, mark) for mark in marks)], key=lambda item: item[0]))
        chords = deque([] if self._layer else sorted(bar.chords, key=lambda chord: (chord.start, chord.is_alternative)))

        def before(note: WrittenNote | None) -> tuple[str, str]:
            fields_text = text = ""
            while waiting and (note is None or waiting[0][0] <= note.start or _is_in(waiting[0], note, notes[-1])):
                time, item = waiting.popleft()
                if item == "field":
                    fields_text += "".join(map(_inline, self._fields(bar, time)))
                elif isinstance(item, Mark) and not self._is_part(item):
                    text += self._mark_text(item)
                else:
                    fields_text += self._mark_text(item) if isinstance(item, Mark) else str(item)
            symbols = ""
            while chords and (note is None or chords[0].start <= note.start):
                fields_text += self._switch(chords[0].symbol)
                symbols += _chord_text(chords.popleft())
            return fields_text, symbols + text

        return (self._notes.text(notes, before) + "".join(before(None))).strip()

    def _switch(self, symbol: str) -> str:
        """A player of ABC strums on through N.C. unless it is told to stop, and then has to be told to start."""
        is_silent = parse_chord(symbol) == NO_CHORD
        switch = "gchordoff" if is_silent else "gchordon" if self._may_be_silenced else ""
        self._may_be_silenced = is_silent
        return f"[I:MIDI={switch}]" if switch else ""

    def _mark_text(self, mark: Mark) -> str:
        kind, text = mark.kind, mark.text
        if kind == "dynamics":
            written = f"!{text}!" if text in names.DYNAMICS else fields.quoted(f"_{text}")
        elif kind == "wedge":
            self._wedge = self._wedge if text == "stop" else text
            written = f"!{self._wedge}{')' if text == 'stop' else '('}!"
        elif kind in ("segno", "coda", "decoration"):
            written = f"!{one_line(text) if kind == 'decoration' else kind}!"
        elif self._is_part(mark):
            written = _inline(f"P:{escaped(one_line(text))}")
        elif kind in ("words", "label"):
            prefix = _PREFIXES.get(mark.place, "" if self._is_own else "^")
            written = _JUMPS.get(text, "") if mark.signs else ""
            written = written or fields.quoted(prefix + text)
        else:
            written = ""
        return _unsaid(mark) + written


def _directives(score: Score, staff: Staff) -> Iterator[str]:
    yield from score.abc_directives
    yield from (mark.text for bar in staff.bars for mark in bar.marks if mark.kind == "directive")


def _is_in(item: tuple[Time, object], note: WrittenNote, last: WrittenNote) -> bool:
    """Words in the middle of a note go before it. Other things wait for the next note, or for the bar line."""
    time, content = item
    return (
        isinstance(content, Mark)
        and time < note.end
        and (content.kind == "words" or (note is last and content.kind == "dynamics"))
    )


def _unsaid(mark: Mark) -> str:
    """The words or the sign for a jump that its file only stated for playback."""
    if not (signs := mark.signs) or mark.kind == "label":
        return ""
    said = signs_in_words(mark.text if mark.kind == "words" else mark.kind) or NO_SIGNS
    if words_for(signs) and (bool(said.jump), said.jump == DA_CAPO, said.fine, bool(said.to_coda)) != (
        bool(signs.jump),
        signs.jump == DA_CAPO,
        signs.fine,
        bool(signs.to_coda),
    ):
        return _JUMPS.get(words_for(signs)) or fields.quoted(f"^{words_for(signs)}")
    return "".join(f"!{kind}!" for kind in ("segno", "coda") if getattr(signs, kind) and not getattr(said, kind))


def _chord_text(chord: ChordSymbol) -> str:
    return f'"{one_line(chord.typed) or abc_symbol(parse_chord(chord.symbol))}"'


def _inline(field: str) -> str:
    return "[" + field.replace("[", "(").replace("]", ")") + "]"


def _cut_at(note: WrittenNote, time: Time) -> list[WrittenNote]:
    return [each for part in cut(note, time) for each in printable(part)] if note.start < time < note.end else [note]


def _sung(notes: Sequence[WrittenNote]) -> Iterator[WrittenNote]:
    """The notes that `w:` counts. A grace note's syllable goes to the note that it leads to."""
    early: list = []
    for note in (note for note in notes if note.heads):
        if note.grace:
            early += note.syllables
            continue
        by_verse = itertools.groupby(
            sorted([*early, *note.syllables], key=lambda each: each.verse), lambda each: each.verse
        )
        yield (
            dataclasses.replace(note, syllables=tuple(functools.reduce(joined, each) for _, each in by_verse))
            if early
            else note
        )
        early = []


def _passes(ending: frozenset[int]) -> str:
    return "" if ending == UNNUMBERED else ",".join(map(str, sorted(ending)))


def _bar_line(bar: Bar, signs: Signs, following: Bar | None) -> str:
    """`following` is the next bar, if it is on the same line."""
    line = ":" * (signs.times - 1) + "|" if signs.times > 1 else _LINES.get(bar.closing, "|")
    if following is None:
        return line
    if signs.opens:
        line = line + (" |:" if line != "|" and not line.startswith(":") else "|:" * line.startswith(":") or ":")
    elif following.opening and line == "|":
        line = _LINES.get(following.opening, line)
    if not signs.ending:
        return line
    return line + (
        _passes(signs.ending) if line in ("|", ":|") and signs.ending != UNNUMBERED else f"[{_passes(signs.ending)}"
    )


def _opening_line(bar: Bar, signs: Signs) -> str:
    line = "|:" if signs.opens else _LINES.get(bar.opening, "")
    return line + (
        "|" * (signs.ending == UNNUMBERED and not line) + f"[{_passes(signs.ending)}" if signs.ending else ""
    )
