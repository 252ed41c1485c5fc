"""Writing the measures of one MusicXML part."""

import functools
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from rltuner.formats.musicxml import writing_marks as marks
from rltuner.formats.musicxml.tree import add
from rltuner.formats.musicxml.writing_notes import Context, Slurs, add_note, beams_of, tuplets_of
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.score import (
    Bar,
    ChordSymbol,
    Clef,
    Mark,
    Markup,
    Score,
    Setting,
    Signature,
    Swing,
    Tempo,
    Time,
    WrittenNote,
)
from rltuner.music.signs import NO_SIGNS, Signs
from rltuner.notation.accidentals import Accidentals
from rltuner.notation.directions import pace_words
from rltuner.notation.slurs import whole_slurs

Part = list[list[int]]  # for each of its printed staves, the score's staves that share it
_Pace = tuple[Tempo | None, Swing | None]
_Item = tuple[Time, int, ChordSymbol | Mark | Setting | _Pace]  # its time and its printed staff
_VOICES_A_STAFF = 4  # as notation programs number them


def note_id(staff: int, bar: int, layer: int, index: int, head: int) -> str:
    return f"n{staff}-{bar}-{layer}-{index}-{head}"


class PartWriter:
    def __init__(
        self, score: Score, part: Part, number: int, divisions: int, keys: Iterator[int], for_display: bool
    ) -> None:
        self._staves, self._part, self._number = score.staves, part, number
        self._divisions, self._keys, self._for_display = divisions, keys, for_display
        own = [score.staves[index] for shared in part for index in shared]
        self._slurs = Slurs(whole_slurs(note for staff in own for note in staff.notes()))
        self._accidentals = [Accidentals() for _ in part]
        self._ending: frozenset[int] = frozenset()
        self._voices: dict[tuple[int, int], int] = {}
        for line, shared in enumerate(part):
            voices = itertools.count(max([line * _VOICES_A_STAFF, *self._voices.values()]) + 1)
            for index in shared:
                layers = sorted({layer for bar in score.staves[index].bars for layer in bar.layers} or {0})
                self._voices |= {(index, layer): next(voices) for layer in layers}

    def _ticks(self, time: Time) -> int:
        return int(time * self._divisions // STEPS_PER_QUARTER)

    def add_measure(self, measure: Element, index: int) -> None:
        top = self._staves[self._part[0][0]].bars[index]
        opening, closing = (
            functools.reduce(Signs.merged, (signs for time, signs in top.signs if time == at), NO_SIGNS)
            for at in (0, top.length)
        )
        if index and top.starts_line:
            add(measure, "print", new_system="yes")
        marks.add_opening_line(measure, top, opening)
        self._ending = opening.ending or self._ending
        self._add_attributes(measure, index)
        shown = self._shown_accidentals(index)
        time: Time = 0
        for line, shared in enumerate(self._part, 1):
            for staff in shared:
                bar = self._staves[staff].bars[index]
                items = deque(sorted(self._items(bar, line, is_first=staff == shared[0]), key=lambda item: item[0]))
                layers = {layer: notes for layer, notes in bar.layers.items() if notes}
                for layer, notes in layers.items() or ([(0, [])] if items or staff == self._part[0][0] else []):
                    if time:
                        add(add(measure, "backup"), "duration", self._ticks(time))
                    time = self._add_layer(measure, notes, items, shown, (staff, index, layer), line, bar.length)
        longest = max(self._staves[staff].bars[index].length for shared in self._part for staff in shared)
        self._forward(measure, time, longest)
        marks.add_closing_line(measure, top, closing, self._ending)
        self._ending = frozenset() if closing.bracket_stops else self._ending

    def _add_attributes(self, measure: Element, index: int) -> None:
        attributes, is_one = Element("attributes"), len(self._part) == 1
        if not index:
            add(attributes, "divisions", self._divisions)
            attributes.extend([] if is_one else [add(Element("holder"), "staves", len(self._part))])
        by_staff = [
            {(type(each), isinstance(each, Markup) and each): each for time, each in bar.settings if not time}
            for bar in (self._staves[shared[0]].bars[index] for shared in self._part)
        ]
        for line, settings in enumerate(by_staff, 1):
            for kind, setting in settings.items():
                is_own = kind[0] is Clef or (
                    kind[0] is Signature and any(each.get(kind) != setting for each in by_staff)
                )
                if is_own or line == 1 or kind[0] is Markup:
                    marks.add_setting(attributes, setting, line * (is_own and not is_one), self._keys)
        measure.extend([attributes] if len(attributes) else [])

    def _items(self, bar: Bar, line: int, is_first: bool) -> Iterator[_Item]:
        """All but its notes and what opens it. Of staves that share five lines, the first has the clefs and keys."""
        paces = {time: (None, each) for time, each in bar.settings if isinstance(each, Swing)}
        tempos: dict[Time, _Pace] = {
            time: (each, paces.get(time, (None, None))[1]) for time, each in bar.settings if isinstance(each, Tempo)
        }
        yield from ((time, line, pace) for time, pace in (paces | tempos).items())
        for time, setting in bar.settings if is_first else ():
            if time and not isinstance(setting, Tempo | Swing):
                yield time, line, setting
        yield from ((mark.start, line, mark) for mark in bar.marks)
        yield from ((chord.start, line, chord) for chord in bar.chords)

    def _shown_accidentals(self, index: int) -> dict[int, list[bool]]:
        """By the notes' ids. Voices that share five lines share their accidentals."""
        shown = {}
        for shared, accidentals in zip(self._part, self._accidentals):
            bars = [self._staves[staff].bars[index] for staff in shared]
            keys = deque(each for each in bars[0].settings if isinstance(each[1], Signature))
            accidentals.new_bar()
            for note in sorted((note for bar in bars for note in bar.notes()), key=lambda note: note.start):
                while keys and keys[0][0] <= note.start:
                    accidentals.change_key(keys.popleft()[1])  # type: ignore[arg-type]
                is_plain = note.kind == "drum" or note.is_hidden or note.staff_shift
                shown[id(note)] = [
                    head.accidental or (not (head.tied_back or is_plain) and accidentals.is_needed(head))
                    for head in note.heads
                ]
                for head in itertools.compress(note.heads, shown[id(note)]):
                    accidentals.show(head)
            for _, signature in keys:
                accidentals.change_key(signature)  # type: ignore[arg-type]
        return shown

    def _add_layer(
        self,
        measure: Element,
        notes: Sequence[WrittenNote],
        items: deque[_Item],
        shown: dict[int, list[bool]],
        place: tuple[int, int, int],
        line: int,
        bar_length: Time,
    ) -> Time:
        """Takes all the `items` with it. Returns the time that it has reached."""
        beams, tuplets, voice = beams_of(notes), tuplets_of(notes), self._voices.get(place[::2], 1)
        bar = self._staves[place[0]].bars[place[1]]
        time: Time = 0
        for index, note in enumerate(notes):
            while items and items[0][0] < note.start:
                time = self._forward(measure, time, items[0][0])
                self._add_item(measure, items.popleft(), time, bar)
            time = self._forward(measure, time, note.start)
            waiting = [
                items.popleft() for _ in range(sum(item[0] < max(note.end, time) or item[0] == time for item in items))
            ]
            for item in waiting:
                if item[0] > time and isinstance(item[2], Signature | Clef):  # these have no offset
                    items.appendleft((note.end, *item[1:]))
                else:
                    self._add_item(measure, item, time, bar)
            staff = 0 if len(self._part) == 1 else max(1, min(line + note.staff_shift, len(self._part)))
            unit, is_bracketed = tuplets.get(id(note), (note.value, False))
            context = Context(
                self._ticks(note.length),
                voice,
                staff,
                beams.get(id(note), []),
                unit,
                is_bracketed,
                shown[id(note)],
                f"I{self._number}",
            )
            for head, element in enumerate(add_note(measure, note, context, self._slurs)):
                if self._for_display:
                    element.set("id", note_id(*place, index, head))
            time = max(time, note.end)
        while items:
            time = self._forward(measure, time, min(items[0][0], bar_length))
            self._add_item(measure, items.popleft(), time, bar)
        return time

    def _forward(self, measure: Element, time: Time, goal: Time) -> Time:
        if goal > time:
            add(add(measure, "forward"), "duration", self._ticks(goal - time))
        return max(time, goal)

    def _add_item(self, measure: Element, item: _Item, time: Time, bar: Bar) -> None:
        start, line, content = item
        offset, staff = self._ticks(max(0, start - time)), line * (len(self._part) > 1)
        if isinstance(content, ChordSymbol) and content.is_alternative and content.typed:  # or it would be played
            marks.add_mark(measure, Mark(start, "words", f"({content.typed.strip('()')})", "above"), offset, staff)
        elif isinstance(content, ChordSymbol):
            marks.add_chord(measure, content, offset, staff, self._for_display)
        elif isinstance(content, Mark):
            marks.add_mark(measure, content, offset, staff)
        elif isinstance(content, Setting):
            marks.add_setting(add(measure, "attributes"), content, staff, self._keys)
        else:
            marks.add_pace(measure, *content, pace_words(bar, start, *content), offset, staff)
