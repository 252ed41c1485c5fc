"""One MusicXML part while it is being read, a measure at a time."""

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from rltuner.formats.bars import meter_of
from rltuner.formats.musicxml import marks, names
from rltuner.formats.musicxml.notes import NoteReader, steps_of
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import LETTER_PITCHES, MODES
from rltuner.music.meter import Meter
from rltuner.music.score import (
    Bar,
    ChordSymbol,
    Clef,
    Mark,
    Markup,
    Setting,
    Signature,
    Time,
    TimeSignature,
    Transposition,
    WrittenNote,
)

_MOST_STAVES, _MOST_LAYERS = 16, 64  # of one part, and of one staff
_Run = list[tuple[WrittenNote, int]]  # a voice's notes between two backups, each with its staff


@dataclass
class StaffState:
    bars: dict[int, Bar] = field(default_factory=dict)  # by their indices; without lengths, signs or metres
    layers: dict[str, int] = field(default_factory=dict)  # by the file's names for its voices
    has_notes: bool = False
    drum_clef: bool = False
    slashes: bool = False  # a style that draws every note as a slash is in force
    bars_back: int = 0  # a bar-repeat sign is in force


class PartReader:
    def __init__(self, slur_numbers: Iterator[int], drum_sounds: dict[str, int]) -> None:
        self.bars: list[Bar] = []  # what holds for all its staves
        self.rest_lengths: list[Time] = []  # of whole-bar rests, which yield to any other part's length
        self.staves: defaultdict[int, StaffState] = defaultdict(StaffState)
        self.left_out: Counter[str] = Counter()
        self.note_count = 0
        self.notes = NoteReader(slur_numbers, drum_sounds)
        self._meter: Meter | None = None
        self._home_staves: dict[str, int] = {}

    def _bar_of(self, staff: int) -> Bar:
        bars, index = self.staves[staff].bars, len(self.bars)
        if index not in bars:
            bars[index] = Bar()
        return bars[index]

    def read_measure(self, measure: Element, numbered: Element) -> None:
        """In a timewise score, another element has the measure's number."""
        bar = Bar(number=numbered.get("number", "").strip(), is_counted=numbered.get("implicit") != "yes")
        self.notes.new_bar()
        time: Time = 0
        rest_length: Time = 0
        # Programs round durations, so the file's own count is kept beside the exact time, for backups to go by.
        count, times = 0.0, {0.0: time}
        runs: defaultdict[tuple[int, str], _Run] = defaultdict(list)
        backups, last = 0, None
        for child in measure:
            if child.tag == "note":
                children = {each.tag: each for each in child}
                duration = max(0.0, float(children["duration"].text or 0)) if "duration" in children else 0.0
                in_chord = "chord" in children and last is not None
                note = self.notes.read(child, children, last.start if in_chord and last else time, duration)
                if not note.length and not (note.grace and note.heads):
                    continue
                self.note_count += 1
                if in_chord and last and _joins(last, note):
                    continue
                if not in_chord:
                    count, time, last = count + duration * bool(note.length), note.end, note
                    times[count] = time
                if not note.heads and not note.start and self._is_bar_rest(children, note):
                    note.value, rest_length = 0, max(rest_length, note.length)
                elif time > bar.length:
                    bar.length = time
                voice = (children["voice"].text or "").strip() if "voice" in children else ""
                staff = _staff_number(children["staff"].text) if "staff" in children else 1
                if note.heads and not note.kind and (self.staves[staff].slashes or self.staves[staff].drum_clef):
                    note.kind = "slash" if self.staves[staff].slashes else "drum"
                runs[backups, voice].append((note, staff))
            elif child.tag in ("backup", "forward"):
                duration = max(0.0, float(child.findtext("duration") or 0))
                count, backups = (
                    (count + duration, backups) if child.tag == "forward" else (max(0.0, count - duration), backups + 1)
                )
                # Some round each note of a tuplet, and then go back by its exact length.
                if child.tag == "backup" and count not in times and time == steps_of(duration, self.notes.divisions):
                    count = 0.0
                time, last = times.setdefault(count, steps_of(count, self.notes.divisions)), None
                if child.tag == "forward":  # programs overshoot the bar with these, to place a direction
                    bar.length = max(bar.length, min(time, self._meter.bar_steps) if self._meter else time)
            else:
                self._read_mark(child, bar, time)
        for (_, voice), run in runs.items():
            self._add_run(voice, run)
        self._repeat_bars(bar)
        bar.meter = self._meter
        for staff_bar in (staff.bars.get(len(self.bars)) for staff in self.staves.values()):
            if staff_bar and len(staff_bar.chords) > 1:
                onsets = [note.start for run in runs.values() for note, _ in run if note.heads]
                staff_bar.chords = _spread(staff_bar.chords, [*onsets, max(bar.length, rest_length)])
        self.bars.append(bar)
        self.rest_lengths.append(rest_length)

    def _is_bar_rest(self, children: dict[str, Element], note: WrittenNote) -> bool:
        fills = self._meter is not None and note.length == self._meter.bar_steps
        is_said = "rest" in children and children["rest"].get("measure") == "yes"
        return is_said or (fills and ("type" not in children or children["type"].text == "whole"))

    def _add_run(self, voice: str, run: _Run) -> None:
        # A voice that crosses to the other staff for some notes stays one line.
        staves = {number for _, number in run}
        home = self._home_staves.setdefault(voice, run[0][1])
        for note, number in run:
            if voice and len(staves) > 1:
                note.staff_shift, number = number - home, home
            staff, layers = self.staves[number], self._bar_of(number).layers
            layer = staff.layers.setdefault(voice, len(staff.layers))
            for extra in range(_MOST_LAYERS):  # where one voice is given twice, the second is another
                if layer not in layers or layers[layer][-1].end <= note.start:
                    break
                layer = staff.layers.setdefault(f"{voice} {extra}", len(staff.layers))
            layers.setdefault(layer, []).append(note)
            staff.has_notes |= bool(note.heads)

    def _repeat_bars(self, bar: Bar) -> None:
        """Fills a bar that shows only a bar-repeat sign."""
        index = len(self.bars)
        for number, staff in self.staves.items():
            if 0 < staff.bars_back <= index and not any(note.heads for note in self._bar_of(number).notes()):
                own, source = self._bar_of(number), staff.bars.get(index - staff.bars_back, Bar())
                own.layers = {
                    layer: [dataclasses.replace(note, slurs_on=(), slurs_off=()) for note in notes]
                    for layer, notes in source.layers.items()
                }
                own.chords = own.chords or list(source.chords)
                bar.length = max(bar.length, self.bars[index - staff.bars_back].length)
                self.note_count += sum(map(len, own.layers.values())) + len(own.chords) + 1

    def _offset(self, element: Element, time: Time) -> Time:
        offset = float(element.findtext("offset") or 0)
        return max(0, time + steps_of(offset, self.notes.divisions)) if offset else time

    def _read_mark(self, element: Element, bar: Bar, time: Time) -> None:
        tag = element.tag
        if tag == "attributes":
            self._read_attributes(element, bar, time)
        elif tag == "harmony":
            own, start = self._bar_of(_staff_number(element.findtext("staff"))), self._offset(element, time)
            frame = element.find("frame")
            if chord := marks.harmony_chord(element):
                own.chords.append(
                    ChordSymbol(start, chord.symbol, markup="" if frame is None else names.markup_of(frame))
                )
            else:
                self.left_out["chord symbol"] += 1
                own.marks += [Mark(start, "words", text, "above")] if (text := marks.harmony_text(element)) else []
        elif tag == "barline":
            bar.signs += marks.barline_signs(element, time)
            offset, style = marks.barline_offset(element, time), (element.findtext("bar-style") or "").strip()
            self._bar_of(1).marks += marks.direction_marks(element, offset)[0]
            if style in names.BAR_STYLES and offset in (0, marks.BAR_END):
                if offset and (time or element.find("repeat[@direction='forward']") is None):
                    bar.closing = style
                else:
                    bar.opening = style
        elif tag in ("direction", "sound"):
            own, start = self._bar_of(_staff_number(element.findtext("staff"))), self._offset(element, time)
            found, settings = marks.direction_marks(element, start)
            own.marks += [mark._replace(start=time) if mark.signs else mark for mark in found]
            own.settings += [
                (start if element.find("offset[@sound='yes']") is not None else time, each) for each in settings
            ]
        elif tag == "print":
            bar.starts_line |= "yes" in (element.get("new-system"), element.get("new-page"))
        elif tag == "figured-bass":
            self._bar_of(1).marks.append(Mark(time, "markup", names.markup_of(element)))

    def _read_attributes(self, attributes: Element, bar: Bar, time: Time) -> None:
        for child in attributes:
            setting: Setting | None = None
            if child.tag == "divisions":
                self.notes.divisions = float(child.text or self.notes.divisions)
                if not self.notes.divisions > 0:
                    raise ValueError(f"a quarter has {self.notes.divisions:g} divisions")
            elif child.tag == "time" and (setting := _time_signature(child)):
                self._meter = meter_of(setting.text) if setting.text != "none" else None
                bar.settings.append((0, setting))
                continue
            elif child.tag == "transpose":
                octaves = int(child.findtext("octave-change") or 0)
                self.notes.semitones = round(float(child.findtext("chromatic") or 0)) + 12 * octaves
                setting = Transposition(self.notes.semitones)
            elif child.tag == "key":
                setting = _signature(child)
            elif child.tag == "clef":
                setting = _clef(child)
                self.staves[_staff_number(child.get("number"))].drum_clef = setting.sign == "percussion"
            elif child.tag in ("measure-style", "staff-details") and self._read_style(child):
                setting = Markup(names.markup_of(child))
            if setting and (child.get("number") or child.tag in ("clef", "staff-details")):
                self._bar_of(_staff_number(child.get("number"))).settings.append((time, setting))
            elif setting:
                (self._bar_of(1) if isinstance(setting, Markup) else bar).settings.append((time, setting))

    def _read_style(self, style: Element) -> bool:
        """Whether it is worth keeping. Bars of rest are printed one by one, as an added voice may sing in them."""
        numbers = [_staff_number(style.get("number"))] if style.get("number") else {1, *self.staves}
        for staff in (self.staves[number] for number in numbers):
            if (repeat := style.find("measure-repeat")) is not None:
                staff.bars_back = int((repeat.text or "").strip() or 1) if repeat.get("type") == "start" else 0
            if (slash := style.find("slash")) is not None:
                staff.slashes = slash.get("type") == "start" and slash.find("except-voice") is None
        return len(style) > 0 and style[0].tag not in ("multiple-rest", "measure-repeat", "beat-repeat", "staff-size")


def _joins(chord: WrittenNote, note: WrittenNote) -> bool:
    """Adds a note to its chord, unless it differs in more than its pitch."""
    alike = (chord.length, chord.is_hidden, chord.kind == "cue") == (note.length, note.is_hidden, note.kind == "cue")
    if not (alike and chord.heads and note.heads):
        return False
    chord.heads += note.heads
    chord.slurs_on, chord.slurs_off = chord.slurs_on + note.slurs_on, chord.slurs_off + note.slurs_off
    chord.decorations += tuple(name for name in note.decorations if name not in chord.decorations)
    chord.markup += tuple(each for each in note.markup if each not in chord.markup)
    verses = {syllable.verse for syllable in chord.syllables}
    chord.syllables += tuple(syllable for syllable in note.syllables if syllable.verse not in verses)
    return True


def _staff_number(text: str | None) -> int:
    return 1 if text == "1" or not (text and text.strip()) else max(1, min(int(text), _MOST_STAVES))


def _time_signature(time: Element) -> TimeSignature | None:
    is_shown = time.get("print-object") != "no"
    if time.find("senza-misura") is not None:
        return TimeSignature("none", is_shown)
    pairs = zip(time.findall("beats"), time.findall("beat-type"))
    stated = [(beats.text, unit.text) for beats, unit in pairs if beats.text and unit.text]
    text = "+".join("+".join(str(int(each)) for each in beats.split("+")) + f"/{int(unit)}" for beats, unit in stated)
    symbols = {("common", "4/4"): "C", ("cut", "2/2"): "C|"}
    return TimeSignature(symbols.get((time.get("symbol", ""), text), text), is_shown) if text else None


def _signature(key: Element) -> Signature | None:
    if steps := [(each.text or "").strip() for each in key.findall("key-step")]:
        alters = [round(float(each.text or 0)) for each in key.findall("key-alter")]
        extras = tuple((step, alter) for step, alter in zip(steps, alters) if step in LETTER_PITCHES and abs(alter) < 3)
        return Signature(None, extras=extras)
    if not (fifths := key.findtext("fifths")):
        return None
    mode = (key.findtext("mode") or "").strip()
    if mode == "none" and not int(fifths):
        return Signature(None)
    mode = {"aeolian": "minor", "ionian": "major"}.get(mode, mode)
    is_stated = mode != "major" or key.get("id", "").startswith(names.STATED_KEY)
    return Signature(max(-14, min(int(fifths), 14)), *((mode, is_stated) if mode in MODES else ("", False)))


def _clef(clef: Element) -> Clef:
    sign = (clef.findtext("sign") or "G").strip()
    sign = sign if sign in names.CLEF_SIGNS else "G"
    line = int(clef.findtext("line") or {"G": 2, "F": 4, "C": 3}.get(sign, 0))
    return Clef(sign, max(0, min(line, 6)), max(-3, min(int(clef.findtext("clef-octave-change") or 0), 3)))


def _spread(chords: list[ChordSymbol], edges: list[Time]) -> list[ChordSymbol]:
    """Chord symbols that stand one after another before one note share its time."""
    if len({chord.start for chord in chords}) == len(chords):
        return chords
    following = dict(itertools.pairwise(sorted({*edges, *(chord.start for chord in chords)})))
    spread = []
    for start, group in itertools.groupby(sorted(chords, key=lambda chord: chord.start), lambda chord: chord.start):
        first, *later = {chord.symbol: chord for chord in group}.values()
        room = following.get(start, start) - start
        # On whole beats, the first taking what is left over; with under a beat each, the others are alternatives.
        share = room // (1 + len(later)) // STEPS_PER_QUARTER * STEPS_PER_QUARTER
        spread.append(first)
        for count, chord in zip(range(len(later), 0, -1), later):
            spread.append(
                chord._replace(start=start + room - count * share) if share else chord._replace(is_alternative=True)
            )
    return spread
