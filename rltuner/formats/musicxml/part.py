"""One MusicXML part while it is being read, a measure at a time."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rltuner.formats.arrangement import Symbol, check_size
from rltuner.formats.musicxml import marks
from rltuner.formats.staff import Bar, Written, sounding_fifths, sounding_symbol, summed_meter
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import LETTER_PITCHES, MODES
from rltuner.music.meter import Meter

HIDDEN, SLASH, CUE = "hidden in the score dropped", "written as slashes dropped", "written as cues dropped"
_MOST_STAVES = 16  # of one part


class StatedKey(NamedTuple):
    fifths: int
    mode: str
    is_chosen: bool  # notation programs write "major" when nobody chose


@dataclass
class StaffNotes:
    bars: defaultdict[int, list[Written]] = field(default_factory=lambda: defaultdict(list))  # by the bar's index
    hidden: defaultdict[int, list[Written]] = field(default_factory=lambda: defaultdict(list))
    voices: dict[str, int] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    syllables: int = 0
    grace_notes: int = 0
    drum_clef: bool = False
    slashes: bool = False  # a style that draws every note as a slash is in force
    bars_back: int = 0  # a bar-repeat sign is in force


class _Found(NamedTuple):
    element: Element
    start: float
    end: float
    staff: int
    in_slashes: bool


class PartReader:
    def __init__(self) -> None:
        self.bars: list[Bar] = []  # without notes, which are in `staves`
        self.rest_lengths: list[float] = []  # of whole-bar rests, which yield to any other part's length
        self.staves: defaultdict[int, StaffNotes] = defaultdict(StaffNotes)
        self.key: StatedKey | None = None
        self.tempos: list[tuple[int, bool, float]] = []  # the bar, whether it is only printed, quarters a minute
        self.has_unpitched = self.swing = False
        self.unread_chords = self.note_count = 0
        self._divisions = 1.0
        self._meter: Meter | None = None
        self._fifths = self._semitones = 0
        self._home_staves: dict[str, int] = {}

    def read_measure(self, measure: Element) -> None:
        bar = Bar()
        time = onset = rest_length = 0.0
        runs: defaultdict[tuple[int, str], list[_Found]] = defaultdict(list)  # a voice's notes between two backups
        backups = 0
        for child in measure:
            if child.tag == "note" and child.find("grace") is not None:
                self.staves[_staff_number(child.findtext("staff"))].grace_notes += 1
            elif child.tag == "note":
                steps = self._duration(child)
                if child.find("chord") is None:
                    onset, time = time, time + steps
                if not onset and self._is_bar_rest(child, steps):
                    rest_length = max(rest_length, steps)
                    continue
                bar.length = max(bar.length, time)
                if child.find("pitch") is not None and steps > 0:
                    voice = (child.findtext("voice") or "").strip()
                    number = _staff_number(child.findtext("staff"))
                    runs[backups, voice].append(
                        _Found(child, onset, onset + steps, number, self.staves[number].slashes)
                    )
                elif child.find("unpitched") is not None and child.findtext("notehead") != "slash":
                    self.has_unpitched = True
            elif child.tag == "backup":
                time, backups = max(0.0, time - self._duration(child)), backups + 1
            elif child.tag == "forward":
                time += self._duration(child)  # programs overshoot the bar with these, to place a direction
                bar.length = max(bar.length, min(time, self._meter.bar_steps) if self._meter else time)
            else:
                self._read_mark(child, bar, time)
        for (_, voice), run in runs.items():
            self._add_run(voice, run)
        self._repeat_bars(bar)
        bar.meter = self._meter
        bar.chords = _spread(bar, [found.start for run in runs.values() for found in run], rest_length)
        self.bars.append(bar)
        self.rest_lengths.append(rest_length)

    def _steps(self, divisions: str | None) -> float:
        steps = float(divisions or 0) * STEPS_PER_QUARTER / self._divisions
        check_size(abs(steps), 0)
        return steps

    def _duration(self, element: Element) -> float:
        return max(0.0, self._steps(element.findtext("duration")))

    def _is_bar_rest(self, note: Element, steps: float) -> bool:
        if (rest := note.find("rest")) is None:
            return False
        fills = self._meter is not None and steps == self._meter.bar_steps
        return rest.get("measure") == "yes" or (fills and note.findtext("type") in (None, "whole"))

    def _add_run(self, voice: str, run: list[_Found]) -> None:
        # A voice that crosses to the other staff for some notes stays one line.
        home = self._home_staves.setdefault(voice, run[0].staff)
        crosses = bool(voice) and any(found.staff != run[0].staff for found in run)
        self.note_count += len(run)
        for note, start, end, number, in_slashes in run:
            staff = self.staves[home if crosses else number]
            if note.find("cue") is not None:
                staff.dropped[CUE] += 1
            elif in_slashes or (note.findtext("notehead") or "").strip() == "slash":
                staff.dropped[SLASH] += 1
            elif staff.drum_clef:
                self.has_unpitched = True
            else:
                ties = [tie.get("type") for tie in (*note.iter("tie"), *note.iter("tied"))]
                index = staff.voices.setdefault(voice, len(staff.voices))
                tied_on = "start" in ties or "continue" in ties
                written = Written(start, end, _pitch(note) + self._semitones, index, tied_on, bool(ties))
                is_hidden = note.get("print-object") == "no"
                (staff.hidden if is_hidden else staff.bars)[len(self.bars)].append(written)
                staff.syllables += note.find("lyric") is not None

    def _repeat_bars(self, bar: Bar) -> None:
        """Fills a bar that shows only a bar-repeat sign."""
        index = len(self.bars)
        for staff in self.staves.values():
            if 0 < staff.bars_back <= index and index not in staff.bars:
                source = self.bars[index - staff.bars_back]
                staff.bars[index] = staff.bars.get(index - staff.bars_back, [])
                bar.length, bar.chords = max(bar.length, source.length), bar.chords or source.chords
                self.note_count += len(staff.bars[index]) + len(bar.chords) + 1

    def _read_mark(self, element: Element, bar: Bar, time: float) -> None:
        if element.tag == "attributes":
            self._read_attributes(element)
        elif element.tag == "harmony" and (chord := marks.harmony_chord(element)):
            start = max(0.0, time + self._steps(element.findtext("offset")))
            bar.chords.append(Symbol(start, sounding_symbol(chord, self._fifths, self._semitones)))
        elif element.tag == "harmony":
            self.unread_chords += 1
        elif element.tag == "barline":
            bar.signs += marks.barline_signs(element, time)
            if signs := marks.direction_signs(element):
                bar.directions.append((marks.barline_offset(element, time), signs))
        elif element.tag in ("direction", "sound"):
            if signs := marks.direction_signs(element):
                bar.directions.append((time, signs))
            if not self.tempos or self.tempos[0][0] == len(self.bars):
                found = (marks.played_tempo(element), marks.printed_tempo(element))
                self.tempos += [(len(self.bars), bool(rank), tempo) for rank, tempo in enumerate(found) if tempo]
            self.swing |= any(swing.findtext("first") != swing.findtext("second") for swing in element.iter("swing"))

    def _read_attributes(self, attributes: Element) -> None:
        self._divisions = float(attributes.findtext("divisions") or self._divisions)
        if (time := attributes.find("time")) is not None:
            pairs = zip(time.findall("beats"), time.findall("beat-type"))
            if stated := [(beats.text, unit.text) for beats, unit in pairs if beats.text and unit.text]:
                self._meter = summed_meter(stated)
        if (transpose := attributes.find("transpose")) is not None:
            octaves = int(transpose.findtext("octave-change") or 0)
            self._semitones = round(float(transpose.findtext("chromatic") or 0)) + 12 * octaves
        if written := attributes.findtext("key/fifths"):
            self._fifths = int(written)
            mode = (attributes.findtext("key/mode") or "").strip()
            mode = {"aeolian": "minor", "ionian": "major"}.get(mode, mode)
            is_chosen = mode in MODES and (mode != "major" or attributes.find("key[@id='stated-key']") is not None)
            self.key = self.key or StatedKey(sounding_fifths(self._fifths, self._semitones), mode, is_chosen)
        for clef in attributes.findall("clef"):
            self.staves[_staff_number(clef.get("number"))].drum_clef = clef.findtext("sign") == "percussion"
        for style in attributes.findall("measure-style"):
            self._read_style(style)

    def _read_style(self, style: Element) -> None:
        numbers = [_staff_number(style.get("number"))] if style.get("number") else {1, *self.staves}
        for staff in (self.staves[number] for number in numbers):
            if (repeat := style.find("measure-repeat")) is not None:
                staff.bars_back = int((repeat.text or "").strip() or 1) if repeat.get("type") == "start" else 0
            if (slash := style.find("slash")) is not None:
                staff.slashes = slash.get("type") == "start" and slash.find("except-voice") is None


def _staff_number(text: str | None) -> int:
    return max(1, min(int(text), _MOST_STAVES)) if text and text.strip() else 1


def _pitch(note: Element) -> int:
    pitch = note.find("pitch")
    assert pitch is not None
    letter = LETTER_PITCHES[(pitch.findtext("step") or "").strip().upper()]
    return letter + round(float(pitch.findtext("alter") or 0)) + 12 * int(pitch.findtext("octave") or 4) + 12


def _spread(bar: Bar, onsets: list[float], rest_length: float) -> list[Symbol]:
    """Chord symbols that stand one after another before one note share its time."""
    if len({start for start, _ in bar.chords}) == len(bar.chords):
        return bar.chords
    edges = sorted({*onsets, *(start for start, _ in bar.chords), max(bar.length, rest_length)})
    following = dict(itertools.pairwise(edges))
    spread = []
    for start, group in itertools.groupby(sorted(bar.chords, key=lambda chord: chord.start), lambda chord: chord.start):
        texts = list(dict.fromkeys(text for _, text in group))
        room = following.get(start, start) - start
        # On whole beats, the first taking what is left over; with under a beat each, the others are alternatives.
        share = room // len(texts) // STEPS_PER_QUARTER * STEPS_PER_QUARTER
        later = list(enumerate(reversed(texts[1:]), 1)) if share else []
        spread += [Symbol(start, texts[0]), *(Symbol(start + room - count * share, text) for count, text in later)]
    return sorted(spread)
