"""One ABC voice while it is being read: its settings, and its notes, chords and signs in bars."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from rltuner.formats.abc.fields import ALTERS, note_length, octave_of
from rltuner.formats.abc.lyrics import Verses
from rltuner.formats.bars import meter_of, without_empty_bars
from rltuner.music.key import LETTER_PITCHES
from rltuner.music.limits import check_size
from rltuner.music.meter import Meter
from rltuner.music.score import (
    Bar,
    ChordSymbol,
    Clef,
    Head,
    Mark,
    Setting,
    Signature,
    Time,
    TimeSignature,
    Transposition,
    Tuplet,
    WrittenNote,
    exact,
)
from rltuner.music.signs import Signs
from rltuner.notation.accidentals import alters_of
from rltuner.notation.values import value_of

_TUPLET_TIME = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_DEEPEST_TUPLET = 4
_ROUNDED_TRIPLETS = ("63/64", "65/64")  # a converter from MusicXML writes these where its source had rounded a third
_MOST_TIED = 32  # heads of one chord


class Typed(NamedTuple):
    """A note as it is typed."""

    accidental: str
    letter: str
    marks: str
    length: str
    tie: str


@dataclass(frozen=True)
class Settings:
    """What fields set. A voice starts from the header's."""

    time_signature: str = ""
    unit: Time = 0
    signature: Signature = Signature(None)  # noqa: RUF009
    clef: Clef | None = None
    shifts: dict[str, int] = field(default_factory=dict)
    accidentals_reach: str = "pitch"  # to the bar line in every octave; or only in their "octave"; or "not" at all
    stem: str = ""
    program: int | None = None
    channel: int | None = None

    @cached_property
    def meter(self) -> Meter | None:
        return meter_of(self.time_signature)

    @cached_property
    def alters(self) -> dict[str, int]:
        return alters_of(self.signature)

    @cached_property
    def octaves(self) -> int:
        """From the typed note to the written one."""
        return (self.shifts.get("clef", 0) + self.shifts.get("octave", 0)) // 12

    @cached_property
    def semitones(self) -> int:
        """From the written note to the sound."""
        return sum(self.shifts.values()) - 12 * self.octaves

    @cached_property
    def shown(self) -> dict[type, Setting]:
        time = TimeSignature(self.time_signature) if self.time_signature else None
        return {type(each): each for each in (self.signature, time, self.clef, Transposition(self.semitones)) if each}


@lru_cache(maxsize=1024)
def _steps(unit: Time, length: str, own_length: str) -> Time:
    return exact(unit * note_length(length) * note_length(own_length))


class Voice:
    def __init__(self, settings: Settings, slur_numbers: Iterator[int]) -> None:
        self.settings = settings
        self.opening: Settings | None = None  # as they were at the first note
        self.verses = Verses()
        self.has_music = False
        self.unread_chords = 0
        self.barred_steps: Time = 0  # up to the latest bar line
        self.open_chord: list[Typed] | None = None  # the notes since a [, which may be on an earlier line
        self.grace: str = ""  # inside { }
        self.is_beamed = False  # no space has come since the last note
        self.starts_line = False
        self.bars = [Bar()]
        self._time: Time = 0
        self._layer = 0  # counts the overlays of this bar
        self._last: WrittenNote | None = None  # in this bar and layer, and no grace note
        self._has_length = False  # whether that was typed with one
        self._latest: dict[int, WrittenNote] = {}  # in each layer, from any bar
        self._graces: list[WrittenNote] = []
        self._tied_into_endings: WrittenNote | None = None
        self._accidentals: dict[tuple[str, int | None], int] = {}
        self._shown: dict[type, Setting] = {Transposition: Transposition(0)}
        self._shown_from: Settings | None = None
        self._next_factor: Time = 1
        self._tuplets: list[tuple[int, int, int]] = []  # notes in the time of so many, and how many are left
        self._tuplet_starts = False
        self._slur_numbers, self._open_slurs, self._new_slurs = slur_numbers, list[int](), list[int]()
        self._decorations: list[str] = []  # these wait for their note
        self._symbols: list[ChordSymbol] = []
        self._overhang: tuple[Bar, WrittenNote, list[ChordSymbol]] | None = None  # between a note and the bar line

    def add(self, typed: list[Typed], length: str = "", is_hidden: bool = False) -> None:
        """A note, a chord, or with no heads a rest. A chord is as long as its first note."""
        own_length = typed[0].length if typed else ""
        if self.grace:
            self._add_grace(typed, _steps(1, length, own_length))
            return
        if self._tuplets and (length or own_length) in _ROUNDED_TRIPLETS:
            length = own_length = ""
        value = _steps(self.settings.unit, length, own_length)
        if self._next_factor != 1:
            value = exact(value * self._next_factor)
        if typed and self.opening is None:
            self.opening = self.settings
        note = WrittenNote(self._time, value, value, is_hidden=is_hidden)
        if self._tuplets:
            self._put_in_tuplet(note)
        self._place(note, typed)
        self._last, self._has_length, self._next_factor = note, bool(length or own_length), 1
        self._time += note.length

    def _put_in_tuplet(self, note: WrittenNote) -> None:
        """One inside another becomes a single tuplet of their product."""
        actual, normal = (math.prod(each[part] for each in self._tuplets) for part in (0, 1))
        left = [(*ratio, count - 1) for *ratio, count in self._tuplets if count > 1]
        if actual != normal:
            note.tuplet = Tuplet(actual, normal, self._tuplet_starts, len(left) < len(self._tuplets))
            note.length = exact(note.value * normal, actual)
        self._tuplet_starts = 0 < len(left) < len(self._tuplets)
        self._tuplets = left  # type: ignore[assignment]

    def _add_grace(self, typed: list[Typed], multiple: Time) -> None:
        if typed:
            self._place(note := WrittenNote(self._time, 0, multiple, grace=self.grace), typed)
            note.beamed_back = bool(self._graces)
            self._graces.append(note)

    def end_graces(self) -> None:
        """One alone is an eighth, and several are sixteenths."""
        if len(self._graces) == 1:
            self._graces[0].value *= 2
        self.grace, self._graces = "", []

    def _place(self, note: WrittenNote, typed: list[Typed]) -> None:
        bar, before = self.bars[-1], self._latest.get(self._layer)
        if self._shown_from is not self.settings or not bar.layers:
            self._show_settings(bar)
        if (self._symbols or self._overhang) and not note.grace:
            self._place_chord_symbols()
        if not note.grace:
            self._latest[self._layer] = note
            note.beamed_back = self.is_beamed and bool(typed) and note.value < 4 and self._is_beamable()
            self.is_beamed = True
        if typed:
            tied = [head for head in before.heads[:_MOST_TIED] if head.tied_on] if before and not note.grace else []
            note.heads = tuple(self._head(each, tied) for each in typed)
            note.stem = self.settings.stem
            if self._new_slurs:
                note.slurs_on, self._new_slurs = tuple(self._new_slurs), []
        if not (note.grace or self._layer):
            self.verses.add(note, len(self.bars))
        if self._decorations and not (note.grace and self._graces):
            note.is_hidden |= "invisible" in self._decorations
            note.decorations = tuple(dict.fromkeys(name for name in self._decorations if name != "invisible"))
            self._decorations = []
        if note.length or note.grace:
            bar.layers.setdefault(self._layer, []).append(note)
        self.has_music = True

    def _is_beamable(self) -> bool:
        """Whether a beam can come from the note before, perhaps over rests."""
        notes = (note for note in reversed(self.bars[-1].layers.get(self._layer, [])[-8:]) if not note.grace)
        return next((note.value < 4 for note in notes if note.heads or note.value >= 4), False)

    def _show_settings(self, bar: Bar) -> None:
        is_first = not bar.layers and not self._layer
        if is_first:
            bar.meter, bar.starts_line, self.starts_line = self.settings.meter, self.starts_line, False
        for kind, setting in self.settings.shown.items():
            if self._shown.get(kind) != setting and (is_first or kind is not TimeSignature) and not self._layer:
                self._shown[kind] = setting
                bar.settings.append((self._time, setting))
        self._shown_from = self.settings

    def _head(self, typed: Typed, tied: list[Head]) -> Head:
        """Without an accidental of its own, a note takes that of a tie that leads to it."""
        settings, letter = self.settings, typed.letter.upper()
        octave = octave_of(typed.letter, typed.marks) - 1 + settings.octaves
        reach = (letter, octave if settings.accidentals_reach == "octave" else None)
        earlier = [head.alter for head in tied if head[1:4:2] == (letter, octave)] if tied else ()
        if typed.accidental:
            alter = ALTERS[typed.accidental]
            if settings.accidentals_reach != "not":
                self._accidentals[reach] = alter
        else:
            alter = earlier[-1] if earlier else self._accidentals.get(reach, settings.alters[letter])
        pitch = 12 * (octave + 1) + LETTER_PITCHES[letter] + alter + settings.semitones
        return Head(pitch, letter, alter, octave, bool(typed.tie), alter in earlier, bool(typed.accidental))

    def rest_bars(self, count: int, is_hidden: bool = False) -> None:
        steps = (self.settings.meter or Meter()).bar_steps
        check_size(self.barred_steps + count * steps, 0)
        for number in range(count):
            if number:
                self.bar_line()
            self._place(note := WrittenNote(self._time, steps, steps if self._time else 0, is_hidden=is_hidden), [])
            self._last, self._has_length, self._time = note, True, self._time + steps

    def rest_through(self, bars: list[Bar], steps: Time) -> None:
        """For a voice that joins in late: another's bars, until it has been silent for so many steps."""
        time: Time = 0
        for bar in bars if self.barred_steps < steps and not self._time else ():
            if self.barred_steps < (time := time + bar.length) <= steps:
                self._place(WrittenNote(0, time - self.barred_steps, 0, is_hidden=True), [])
                self._time = time - self.barred_steps
                self.bar_line()

    def tie_last(self) -> None:
        if self.open_chord:
            self.open_chord[-1] = self.open_chord[-1]._replace(tie="-")
        elif (
            (note := self._latest.get(self._layer))
            and note.heads
            and not self.grace
            and not note.heads[0].tied_on * note.heads[-1].tied_on
        ):
            note.heads = tuple(head._replace(tied_on=True) for head in note.heads)

    def open_slur(self) -> None:
        self._open_slurs.append(slur := next(self._slur_numbers))
        self._new_slurs.append(slur)

    def close_slur(self) -> None:
        """On a note that also starts one, it closes the slur before."""
        notes = self.bars[-1].layers.get(self._layer)
        note = notes[-1] if notes and notes[-1].heads else self._latest.get(self._layer)
        if self.open_chord is not None or note is None:
            return
        earlier = (
            slur for slur in reversed(self._open_slurs[-8:]) if slur not in (*note.slurs_on[-8:], *self._new_slurs[-8:])
        )
        if slur := next(earlier, None):
            self._open_slurs.remove(slur)
            note.slurs_off += (slur,)
        elif note.slurs_on and note.slurs_on[-1] in self._open_slurs[-8:]:
            self._open_slurs.remove(note.slurs_on[-1])

    def decorate(self, name: str) -> None:
        self._decorations.append(name)

    def lengthen_last(self, length: str) -> None:
        """For a length that stands apart from its note."""
        if self.open_chord:
            self.open_chord[-1] = self.open_chord[-1]._replace(length=self.open_chord[-1].length or length)
        elif self._last and not self._has_length and not self.grace:
            self._has_length = True
            self._stretch_last(note_length(length))

    def break_rhythm(self, sign: str) -> None:
        if self._next_factor == 1 and not self.grace:
            short = Fraction(1, 2 ** len(sign))
            factor, self._next_factor = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
            self._stretch_last(factor)

    def _stretch_last(self, factor: Time) -> None:
        """What stands after it moves with its end."""
        if not (note := self._last) or not note.length or not factor:
            return
        note.length = exact(note.length * factor)
        note.value = value_of(note.length, note.tuplet)
        bar, was, self._time = self.bars[-1], self._time, note.end
        for later in reversed(bar.layers[self._layer]):
            if later is note:
                break
            later.start = self._time
        if bar.marks and bar.marks[-1].start == was:
            bar.marks = [mark._replace(start=self._time) if mark.start == was else mark for mark in bar.marks]

    def start_tuplet(self, count: int, time: int, notes: int) -> None:
        """`count` notes in the time of `time`, for the next `notes`; 0 stands for the usual."""
        if not count or (count == 1 and not time) or self.grace:
            return
        compound = self.settings.meter is not None and self.settings.meter.numerator in (6, 9, 12)
        time, notes = time or _TUPLET_TIME.get(count, 3 if compound else 2), notes or count
        around = [each for each in self._tuplets if each[2] > notes]
        if self._last and self._last.tuplet:
            self._last.tuplet = self._last.tuplet._replace(stops=True)
        self._tuplets, self._tuplet_starts = [*around, (count, time, notes)][-_DEEPEST_TUPLET:], True

    def chord_symbol(self, symbol: str, typed: str) -> None:
        """Of several over one note the first holds; the others are alternatives."""
        self._symbols.append(ChordSymbol(0, symbol, typed, is_alternative=bool(self._symbols)))

    def _place_chord_symbols(self) -> None:
        if self._overhang:
            bar, note, symbols = self._overhang
            if self._symbols and symbols[0].symbol != self._symbols[0].symbol:  # so it was for the rest of that note
                bar.chords += [each._replace(start=note.start + exact(note.length, 2)) for each in symbols]
            self._symbols, self._overhang = self._symbols or symbols, None
        self.bars[-1].chords += [each._replace(start=self._time) for each in self._symbols]
        self._symbols = []

    def sign(self, signs: Signs) -> None:
        self.bars[-1].signs.append((self._time, signs))
        if signs.ending and min(signs.ending) <= 1:
            self._tied_into_endings = self._latest.get(0)
        elif signs.ending and self._tied_into_endings:
            self._latest[0] = dataclasses.replace(self._tied_into_endings)

    def mark(self, kind: str, text: str = "", place: str = "", signs: Signs | None = None) -> None:
        self.bars[-1].marks.append(Mark(self._time, kind, text, place, signs))

    def set(self, setting: Setting) -> None:
        self.bars[-1].settings.append((self._time, setting))

    def style_line(self, style: str) -> None:
        """Of the bar line that has just been read."""
        if len(self.bars) > 1 and not (style == "heavy-light" and self.starts_line):
            self.bars[-2].closing = style
        else:
            self.bars[-1].opening = style

    def end_line(self) -> None:
        """Words such as D.C. after a line's last bar line belong to the bar before them."""
        bar = self.bars[-1]
        if bar.marks and not bar.layers and len(self.bars) > 1:
            closing = [
                mark for mark in bar.marks if mark.signs and (mark.signs.jump or mark.signs.fine or mark.signs.to_coda)
            ]
            self.bars[-2].marks += [mark._replace(start=self.bars[-2].length) for mark in closing]
            bar.marks = [mark for mark in bar.marks if mark not in closing]

    def overlay(self) -> None:
        self._end_layer()
        self._layer += 1

    def _end_layer(self) -> None:
        self.end_graces()
        unclosed, self.open_chord = self.open_chord or [], None
        for typed in unclosed:
            self.add([typed])
        bar = self.bars[-1]
        if self._last:
            if self._symbols:
                self._overhang, self._symbols = (bar, self._last, self._symbols), []
            bar.marks += [Mark(self._time, "decoration", name) for name in self._decorations]
            self._decorations = []
        check_size(self._time, 0)
        bar.length = max(bar.length, self._time if self._time % 1 else int(self._time))
        self._time, self._last, self.is_beamed = 0, None, False

    def bar_line(self) -> None:
        self._end_layer()
        self._layer, self._accidentals = 0, {}
        if self.bars[-1].length:
            self.barred_steps += self.bars[-1].length
            self.bars.append(Bar())

    def finish(self) -> list[Bar]:
        if self._time:
            self.bars[-1].closing = "none"
        self.bar_line()
        self.end_line()
        if self._overhang:
            bar, note, symbols = self._overhang
            bar.chords += [each._replace(start=note.start + exact(note.length, 2)) for each in symbols]
        self.verses.finish()
        return without_empty_bars(self.bars)
