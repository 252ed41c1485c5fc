"""Reading one <note>."""

import itertools
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from rltuner.formats.musicxml import names
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import LETTER_PITCHES
from rltuner.music.limits import check_size
from rltuner.music.score import ELISION, Head, Syllable, Time, Tuplet, WrittenNote, exact, syllabic
from rltuner.notation.values import TYPES, dotted

SLACK = Fraction(1, 10)  # of a step: programs round triplets to their own divisions, and some end notes a tick early
_DECORATIONS = {tag: name for name, (_, tag) in names.DECORATIONS.items()}
_GROUPS = ("articulations", "ornaments", "technical")
_KEPT_AS_READ = ("glissando", "slide", "non-arpeggiate", "accidental-mark", "other-notation", "dynamics")
_SYLLABICS = ("single", "begin", "middle", "end")
_MOST_VERSES = 99


@lru_cache(maxsize=4096)
def steps_of(duration: float, divisions: float, value: Time = 0, actual: int = 1, normal: int = 1) -> Time:
    """A duration's exact length. One that was rounded is given that of its note's value, or else a plain one."""
    check_size(abs(duration * STEPS_PER_QUARTER / divisions), 0)
    stated = Fraction(duration) * STEPS_PER_QUARTER / Fraction(divisions)
    slack = min(SLACK, Fraction(101, 100) * STEPS_PER_QUARTER / Fraction(divisions) * (1 + (actual > 1)))
    if value and abs(stated - (written := exact(value * normal, actual))) <= slack:
        return written
    for parts in (1, 2, 3, 4, 6, 8, 12) if 24 % stated.denominator else ():
        if abs(stated - (near := Fraction(round(stated * parts), parts))) <= slack and near:
            return exact(near)
    return exact(stated)


@lru_cache(maxsize=256)
def _value(name: str, dots: int) -> Time:
    return dotted(TYPES.get(name.strip(), 0), min(dots, 4))


@lru_cache(maxsize=1024)
def _spelled(step: str, alter: str, octave: str) -> tuple[int, str, int, int]:
    letter, semitones = step.strip().upper(), round(float(alter or 0))
    if abs(semitones) > 3 or not -1 <= int(octave or 4) <= 9:
        raise ValueError(f"a note has the alteration {semitones} in octave {octave.strip()}")
    return LETTER_PITCHES[letter] + semitones + 12 * int(octave or 4) + 12, letter, semitones, int(octave or 4)


class NoteReader:
    """Reads the notes of one part, in the order of the file."""

    def __init__(self, slur_numbers: Iterator[int], drum_sounds: dict[str, int]) -> None:
        self.divisions, self.semitones = 1.0, 0
        self.microtones = 0
        self._slur_numbers, self._drum_sounds = slur_numbers, drum_sounds
        self._open_slurs: dict[str, int] = {}
        self._early_stops: dict[str, tuple[int, Time]] = {}  # a slur may end in a voice that is written first
        self._verses: dict[str, int] = {}

    def new_bar(self) -> None:
        self._early_stops = {}

    def read(self, element: Element, children: dict[str, Element], start: Time, duration: float) -> WrittenNote:
        """`children` are the element's, by their tags."""
        kind, modification = children.get("type"), children.get("time-modification")
        value = 0 if kind is None else _value(kind.text or "", len(element.findall("dot")) if "dot" in children else 0)
        tuplet = None if modification is None else _ratio(modification)
        note = WrittenNote(start, 0, value, tuplet=tuplet)
        if "grace" in children:
            note.grace, note.value = "slash" if children["grace"].get("slash") == "yes" else "plain", value or 2
        else:
            note.length = steps_of(duration, self.divisions, value, *(tuplet or (1, 1))[:2])
            note.value = value or (exact(note.length * tuplet.actual, tuplet.normal) if tuplet else note.length)
        if element.attrib:
            note.is_hidden = element.get("print-object") == "no"
            note.velocity = max(0, min(round(float(element.get("dynamics") or 0) * 0.9), 127))
        note.is_small = kind is not None and kind.get("size") == "cue"
        if "stem" in children and (stem := children["stem"].text) in ("up", "down", "none"):
            note.stem = stem
        if "beam" in children:
            note.beamed_back = element.findtext("beam") in ("continue", "end")
        ties = [tie.get("type") for tie in element.findall("tie")] if "tie" in children else []
        for notations in element.findall("notations") if "notations" in children else ():
            self._read_notations(notations, note, ties)
        if "lyric" in children:
            note.syllables = self._syllables(element.findall("lyric"))
        self._read_head(children, note, ties)
        return note

    def _read_head(self, children: dict[str, Element], note: WrittenNote, ties: list[str | None]) -> None:
        shape = (children["notehead"].text or "").strip() if "notehead" in children else ""
        if (pitch := children.get("pitch")) is not None:
            alter = pitch.findtext("alter") or ""
            midi, *spelling = _spelled(pitch.findtext("step") or "", alter, pitch.findtext("octave") or "")
            self.microtones += "." in alter and float(alter) % 1 != 0
            midi += self.semitones
        elif (pitch := children.get("unpitched")) is not None:
            _, *spelling = _spelled(pitch.findtext("display-step") or "B", "", pitch.findtext("display-octave") or "")
            sound = children["instrument"].get("id", "") if "instrument" in children else ""
            midi, note.kind = self._drum_sounds.get(sound, 0), "drum"
        else:
            return
        note.kind = "cue" if "cue" in children else "slash" if shape == "slash" else note.kind
        tied_on, tied_back = ("start" in ties or "continue" in ties, "stop" in ties or "continue" in ties)
        shape = shape if shape in names.HEAD_SHAPES else ""
        note.heads = (Head(midi, *spelling, tied_on, tied_back, "accidental" in children, shape),)  # type: ignore

    def _read_notations(self, notations: Element, note: WrittenNote, ties: list[str | None]) -> None:
        for child in notations:
            tag, kind = child.tag, child.get("type")
            if tag == "tied":
                ties.append(kind)
            elif tag == "slur":
                self._read_slur(child.get("number", "1"), kind, note)
            elif tag == "tuplet" and note.tuplet:
                is_shown = child.get("show-number") != "none" and notations.get("print-object") != "no"
                edge = {"starts": True, "is_shown": is_shown} if kind == "start" else {"stops": True}
                note.tuplet = note.tuplet._replace(**edge)
            elif tag == "fermata":
                note.decorations += ("invertedfermata" if kind == "inverted" else tag,)
            elif tag == "arpeggiate":
                note.decorations += ("arpeggio",)
            elif tag in _GROUPS:
                _read_group(child, note)
            elif tag in _KEPT_AS_READ:
                note.markup += (names.markup_of(child),)

    def _read_slur(self, number: str, kind: str | None, note: WrittenNote) -> None:
        if kind == "start":
            slur, time = self._early_stops.pop(number, (0, -1))
            if time <= note.start:
                slur = self._open_slurs[number] = next(self._slur_numbers)
            note.slurs_on += (slur,)
        elif kind == "stop":
            if not (slur := self._open_slurs.pop(number, 0)):
                self._early_stops[number] = (slur := next(self._slur_numbers), note.start)
            note.slurs_off += (slur,)

    def _syllables(self, lyrics: list[Element]) -> tuple[Syllable, ...]:
        verses: dict[int, Syllable] = {}
        for lyric in lyrics:
            texts = [each.text or "" for each in lyric.findall("text")]
            if not any(text.strip() for text in texts):
                continue
            places = [(each.text or "").strip() for each in lyric.findall("syllabic")]
            places = [place for place in places if place in _SYLLABICS] or ["single"]
            place = (
                places[0] if len(places) == 1 else syllabic(places[0] in _SYLLABICS[2:], places[-1] in _SYLLABICS[1:3])
            )
            extend = lyric.find("extend")
            own = self._verse(lyric.get("number", ""))
            verse = next(each for each in itertools.count(own) if each not in verses)
            glue = ELISION if lyric.find("elision") is not None else ""
            verses[verse] = Syllable(
                verse,
                glue.join(text.strip() for text in texts) if glue else "".join(texts).strip(),
                place,
                extend is not None and extend.get("type") != "stop",
            )
        return tuple(verses[verse] for verse in sorted(verses))

    def _verse(self, number: str) -> int:
        """Programs also write "part1verse2" or "chorus" for the number."""
        if number not in self._verses:
            digits = re.search(r"(\d{1,2})\D*$", number)
            self._verses[number] = min(max(int(digits[1]), 1), _MOST_VERSES) if digits else 1
        return self._verses[number]


def _ratio(modification: Element) -> Tuplet | None:
    actual, normal = (int(modification.findtext(name) or 1) for name in ("actual-notes", "normal-notes"))
    return (
        Tuplet(actual, normal) if actual != normal and 0 < min(actual, normal) <= max(actual, normal) < 1000 else None
    )


def _read_group(group: Element, note: WrittenNote) -> None:
    """Those that ABC has too are known by name. An ornament and the accidentals over it stay together."""
    others = []
    for child in group:
        text = (child.text or "").strip()
        if child.tag in _DECORATIONS and not (child.get("long") or group.find("accidental-mark") is not None):
            note.decorations += (_DECORATIONS[child.tag],)
        elif child.tag == "fingering" and text in names.FINGERS:
            note.decorations += (text,)
        elif child.tag == "tremolo" and child.get("type", "single") == "single" and text in ("1", "2", "3"):
            note.decorations += ("/" * int(text),)
        elif child.tag == "other-articulation" and re.fullmatch(r"[^!|\s]{1,40}", text):
            note.decorations += (text,)
        else:
            others.append(child)
    if others:
        group[:] = others
        note.markup += (names.markup_of(group),)
