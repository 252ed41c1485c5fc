"""One ABC voice while it is being read: its settings, and its notes, chords and signs in bars."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from rltuner.formats.abc.fields import ALTERS, Signature, note_length, octave_of
from rltuner.formats.arrangement import Part, Symbol, check_size
from rltuner.formats.bars import Signs
from rltuner.formats.staff import SLACK, Bar, Staff, Written, sounding_symbol
from rltuner.music.chords import Chord
from rltuner.music.key import LETTER_PITCHES, signature_alters
from rltuner.music.meter import Meter

_TUPLET_TIME = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_DEEPEST_TUPLET = 4


class Head(NamedTuple):
    """A note as typed."""

    accidental: str
    letter: str
    marks: str
    length: str
    tie: str


@dataclass(frozen=True)
class Settings:
    """What fields set. A voice starts from the header's."""

    meter: Meter | None = None
    unit: float = 0.0
    signature: Signature = field(default_factory=lambda: Signature(signature_alters(0)))
    shifts: dict[str, int] = field(default_factory=dict)
    accidentals_reach: str = "pitch"  # to the bar line in every octave; or only in their "octave"; or "not" at all
    program: int | None = None
    channel: int | None = None
    drum_clef: bool = False

    @property
    def semitones(self) -> int:
        return sum(self.shifts.values())


@dataclass
class _Sound:
    """A note, a chord or a rest. Signs after it may still change its length or tie it."""

    bar: Bar
    start: float
    length: float
    layer: int
    heads: list[tuple[int, int, bool, bool]]  # pitch, line, has an accidental, is tied
    has_length: bool
    tied: bool = False


class Voice:
    def __init__(self, part: Part, settings: Settings) -> None:
        self.part, self.settings = part, settings
        self.opening: Settings | None = None  # as they were at the first note
        self.unread_chords = 0
        self.barred_steps = 0.0  # up to the latest bar line
        self.open_chord: list[Head] | None = None  # the notes since a [, which may be on an earlier line
        self._bars = [Bar()]
        self._sounds: list[_Sound] = []
        self._time = 0.0
        self._layer = 0  # counts the overlays of this bar
        self._last: _Sound | None = None  # in this bar and layer
        self._accidentals: dict[tuple[str, int | None], int] = {}
        self._next_factor = 1.0
        self._tuplets: list[tuple[float, int]] = []  # each one's factor, and how many notes it has left
        self._chord_symbol = ""  # waits for its note
        self._overhang: tuple[_Sound, str] | None = None  # a symbol between a note and the bar line

    @property
    def has_music(self) -> bool:
        return bool(self._sounds)

    def add(self, heads: list[Head], length: str = "") -> None:
        """A note, a chord, or with no heads a rest. A chord is as long as its first note."""
        own_length = heads[0].length if heads else ""
        steps = self.settings.unit * note_length(length) * note_length(own_length) * self._next_factor
        if self._tuplets:
            steps *= math.prod(factor for factor, _ in self._tuplets)
            self._tuplets = [(factor, left - 1) for factor, left in self._tuplets if left > 1]
        if heads and self.opening is None:
            self.opening = self.settings
        self._sound(steps, [self._pitched(head) for head in heads], bool(length or own_length))

    def rest_bars(self, count: int) -> None:
        self._sound(count * (self.settings.meter or Meter()).bar_steps, [], True)

    def rest_until(self, steps: float) -> None:
        if self.barred_steps + SLACK < steps and not self._time:
            self._sound(steps - self.barred_steps, [], True)
            self.bar_line()

    def _sound(self, steps: float, heads: list[tuple[int, int, bool, bool]], has_length: bool) -> None:
        bar = self._bars[-1]
        if not self._time and not self._layer:
            bar.meter = self.settings.meter
        self._place_chord_symbol()
        self._last = _Sound(bar, self._time, steps, self._layer, heads, has_length)
        self._sounds.append(self._last)
        self._time, self._next_factor = self._time + steps, 1.0

    def _pitched(self, head: Head) -> tuple[int, int, bool, bool]:
        name, octave, settings = head.letter.upper(), octave_of(head.letter, head.marks), self.settings
        reach = (name, octave if settings.accidentals_reach == "octave" else None)
        alter = self._accidentals.get(reach, settings.signature.alters[name])
        if head.accidental:
            alter = ALTERS[head.accidental]
            if settings.accidentals_reach != "not":
                self._accidentals[reach] = alter
        line = 12 * octave + LETTER_PITCHES[name] + settings.semitones
        return line + alter, line, bool(head.accidental), bool(head.tie)

    def tie_last(self) -> None:
        if self.open_chord:
            self.open_chord[-1] = self.open_chord[-1]._replace(tie="-")
        elif self._sounds:
            self._sounds[-1].tied = True

    def lengthen_last(self, length: str) -> None:
        """For a length that stands apart from its note."""
        if self.open_chord:
            self.open_chord[-1] = self.open_chord[-1]._replace(length=self.open_chord[-1].length or length)
        elif self._last and not self._last.has_length:
            self._last.has_length = True
            self._stretch_last(note_length(length))

    def break_rhythm(self, sign: str) -> None:
        if self._next_factor == 1:
            short = 0.5 ** len(sign)
            factor, self._next_factor = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
            self._stretch_last(factor)

    def _stretch_last(self, factor: float) -> None:
        if self._last:
            self._last.length *= factor
            self._time = self._last.start + self._last.length

    def start_tuplet(self, count: int, time: int, notes: int) -> None:
        """`count` notes in the time of `time`, for the next `notes`; 0 stands for the usual."""
        if not count or (count == 1 and not time):
            return
        compound = self.settings.meter is not None and self.settings.meter.numerator in (6, 9, 12)
        time, notes = time or _TUPLET_TIME.get(count, 3 if compound else 2), notes or count
        around = [(factor, left) for factor, left in self._tuplets if left > notes]
        self._tuplets = [*around, (time / count, notes)][-_DEEPEST_TUPLET:]

    def chord_symbol(self, chord: Chord) -> None:
        """Of several over one note the first holds; the others are alternatives."""
        fifths = self.settings.signature.fifths or 0
        self._chord_symbol = self._chord_symbol or sounding_symbol(chord, fifths, self.settings.semitones)

    def _place_chord_symbol(self) -> None:
        if self._overhang:
            sound, symbol = self._overhang
            if self._chord_symbol and symbol != self._chord_symbol:  # so it was meant for the rest of that note
                sound.bar.chords.append(Symbol(sound.start + sound.length / 2, symbol))
            self._chord_symbol, self._overhang = self._chord_symbol or symbol, None
        if self._chord_symbol:
            self._bars[-1].chords.append(Symbol(self._time, self._chord_symbol))
            self._chord_symbol = ""

    def sign(self, signs: Signs) -> None:
        self._bars[-1].signs.append((self._time, signs))

    def direction(self, signs: Signs) -> None:
        self._bars[-1].directions.append((self._time, signs))

    def end_line(self) -> None:
        """Words such as D.C. after a line's last bar line belong to the bar before them."""
        bar = self._bars[-1]
        if bar.directions and self._last is None and not bar.length and len(self._bars) > 1:
            closing = [signs for _, signs in bar.directions if signs.jump or signs.fine or signs.to_coda]
            self._bars[-2].directions += [(math.inf, signs) for signs in closing]
            bar.signs += [(0.0, signs) for _, signs in bar.directions if signs.segno or signs.coda]
            bar.directions.clear()

    def overlay(self) -> None:
        self._end_layer()
        self._layer += 1

    def _end_layer(self) -> None:
        unclosed, self.open_chord = self.open_chord or [], None
        for head in unclosed:
            self.add([head])
        if self._chord_symbol and self._last:
            self._overhang, self._chord_symbol = (self._last, self._chord_symbol), ""
        check_size(self._time, 0)
        bar = self._bars[-1]
        bar.length = max(bar.length, round(self._time) if abs(self._time - round(self._time)) < 1e-6 else self._time)
        self._time, self._last = 0.0, None

    def bar_line(self) -> None:
        self._end_layer()
        self._layer, self._accidentals = 0, {}
        if self._bars[-1].length:
            self.barred_steps += self._bars[-1].length
            self._bars.append(Bar())

    def finish(self) -> Staff:
        self.bar_line()
        self.end_line()
        for sound in self._sounds:
            end = sound.start + sound.length
            sound.bar.notes += [
                Written(sound.start, end, pitch, sound.layer, tied or sound.tied, False, line, has_accidental)
                for pitch, line, has_accidental, tied in sound.heads
                if sound.length
            ]
        return Staff(self.part, self._bars)
