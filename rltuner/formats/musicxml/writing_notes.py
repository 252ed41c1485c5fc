"""Writing one <note> for each head."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.formats.musicxml import names
from rltuner.formats.musicxml.tree import add, add_all
from rltuner.music.score import ELISION, Head, Syllable, Time, WrittenNote, exact
from rltuner.notation.values import TYPES, tuplet_groups, type_and_dots
from rltuner.progress import one_line

_ACCIDENTALS = {3: "triple-sharp", 2: "double-sharp", 1: "sharp", 0: "natural", -1: "flat", -2: "flat-flat"}
_ACCIDENTALS |= {-3: "triple-flat"}
HIGHEST_OCTAVE = 9
_MOST_SLURS = 16  # at once


class Context(NamedTuple):
    """What a note's neighbours and its part decide about it."""

    duration: int
    voice: int
    staff: int  # 0 in a part of one
    beams: list[str]
    unit: Time  # of its tuplet
    is_bracketed: bool
    accidentals: list[bool]  # by head
    instrument: str  # the id of its part's drum sounds, without the sound


class Slurs:
    """Numbers the slurs of one part in the order of the file, where an end may come before its start."""

    def __init__(self, whole: set[int]) -> None:
        self._whole, self._open = whole, dict[int, int]()

    def add(self, notations: Element, note: WrittenNote) -> None:
        for kind, slurs in (("stop", note.slurs_off), ("start", note.slurs_on)):
            for slur in (slur for slur in slurs if slur in self._whole):
                if (number := self._open.pop(slur, None)) is None:
                    free = (each for each in range(1, _MOST_SLURS) if each not in self._open.values())
                    number = self._open[slur] = next(free, _MOST_SLURS)
                add(notations, "slur", type=kind, number=str(number))


def add_note(measure: Element, note: WrittenNote, context: Context, slurs: Slurs) -> Iterator[Element]:
    for index, head in enumerate(note.heads or [None]):
        element = add(measure, "note", print_object="no" if note.is_hidden else "")
        if note.velocity:
            element.set("dynamics", f"{note.velocity / 0.9:.2f}")
        if note.grace:
            add(element, "grace", slash="yes" if note.grace == "slash" else "")
        if note.kind == "cue":
            add(element, "cue")
        if index:
            add(element, "chord")
        _add_sound(element, note, head, context)
        _add_look(element, note, head, context, index)
        notations = Element("notations")
        for tie in _ties(head):
            add(notations, "tied", type=tie)
        if not index:
            slurs.add(notations, note)
            _add_notations(notations, note, context)
        elif "arpeggio" in note.decorations:
            add(notations, "arpeggiate")
        element.extend([notations] if len(notations) else [])
        for syllable in () if index else note.syllables:
            _add_syllable(add(element, "lyric", number=str(syllable.verse)), syllable)
        yield element


def _ties(head: Head | None) -> list[str]:
    return ["stop"] * head.tied_back + ["start"] * head.tied_on if head else []


def _add_sound(element: Element, note: WrittenNote, head: Head | None, context: Context) -> None:
    octave = max(0, min(head.octave, HIGHEST_OCTAVE)) if head else 0
    if head is None:
        add(element, "rest", measure="" if note.value else "yes")
    elif note.kind == "drum":
        add_all(add(element, "unpitched"), display_step=head.letter, display_octave=octave)
    else:
        add_all(add(element, "pitch"), step=head.letter, alter=head.alter, octave=octave)
    if not note.grace:
        add(element, "duration", context.duration)
    for tie in _ties(head) if note.kind != "cue" else ():
        add(element, "tie", type=tie)
    if head and note.kind == "drum" and head.pitch:
        add(element, "instrument", id=f"{context.instrument}-{head.pitch}")
    add(element, "voice", context.voice)


def _add_look(element: Element, note: WrittenNote, head: Head | None, context: Context, index: int) -> None:
    if value := type_and_dots(note.value):
        add(element, "type", value[0], size="cue" if note.is_small else "")
        element.extend(Element("dot") for _ in range(value[1]))
    if head and context.accidentals[index]:
        add(element, "accidental", _ACCIDENTALS[head.alter])
    if note.tuplet:
        modification = add(element, "time-modification")
        add_all(modification, actual_notes=note.tuplet.actual, normal_notes=note.tuplet.normal)
        if context.unit != note.value and (unit := type_and_dots(context.unit)):
            add(modification, "normal-type", unit[0])
            modification.extend(Element("normal-dot") for _ in range(unit[1]))
    if note.stem and head:
        add(element, "stem", note.stem)
    if shape := head and (head.shape or ("slash" if note.kind == "slash" else "")):
        add(element, "notehead", shape)
    if context.staff:
        add(element, "staff", context.staff)
    for number, beam in enumerate(() if index else context.beams, 1):
        add(element, "beam", beam, number=str(number))


def _add_notations(notations: Element, note: WrittenNote, context: Context) -> None:
    if note.tuplet and note.tuplet.starts:
        bracket = "yes" if context.is_bracketed and note.tuplet.is_shown else "no"
        add(notations, "tuplet", type="start", bracket=bracket, show_number="" if note.tuplet.is_shown else "none")
    if note.tuplet and note.tuplet.stops:
        add(notations, "tuplet", type="stop")
    for name in note.decorations:
        if name in names.DECORATIONS:
            add(add(notations, names.DECORATIONS[name][0]), names.DECORATIONS[name][1])
        elif name in names.FINGERS:
            add(add(notations, "technical"), "fingering", name)
        elif name in names.TREMOLOS:
            add(add(notations, "ornaments"), "tremolo", len(name), type="single")
        elif name == "arpeggio":
            add(notations, "arpeggiate")
        elif name in names.ON_THEIR_OWN:
            add(notations, "fermata", type="upright" if name == "fermata" else "inverted")
        else:
            add(add(notations, "articulations"), "other-articulation", one_line(name))
    notations.extend(map(ElementTree.fromstring, note.markup))


def _add_syllable(lyric: Element, syllable: Syllable) -> None:
    add(lyric, "syllabic", syllable.syllabic)
    for count, text in enumerate(syllable.text.split(ELISION)):
        if count:
            add(lyric, "elision", ELISION)
        add(lyric, "text", one_line(text))
    if syllable.extends:
        add(lyric, "extend")


def beams_of(notes: Sequence[WrittenNote]) -> dict[int, list[str]]:
    """By the notes' ids. Grace notes are beamed among themselves, and a beam passes over a rest."""
    groups: list[list[WrittenNote]] = []
    for is_grace in (False, True):
        is_open = False
        for note in (note for note in notes if bool(note.grace) == is_grace and note.heads):
            if is_open and note.beamed_back and _flags(note):
                groups[-1].append(note)
            else:
                groups.append([note])
            is_open = bool(_flags(note))
    return {
        id(note): list(_beams(group, index)) for group in groups if len(group) > 1 for index, note in enumerate(group)
    }


def _flags(note: WrittenNote) -> int:
    value = type_and_dots(note.value)
    return max(0, list(TYPES).index(value[0]) - list(TYPES).index("quarter")) if value else 0


def _beams(group: Sequence[WrittenNote], index: int) -> Iterator[str]:
    states = {(False, True): "begin", (True, True): "continue", (True, False): "end"}
    before, after = (_flags(group[near]) if 0 <= near < len(group) else 0 for near in (index - 1, index + 1))
    note = group[index]
    points_back = before and (not after or (note.length and note.start % (2 * note.length)))
    for level in range(1, _flags(note) + 1):
        yield states.get((before >= level, after >= level), "backward hook" if points_back else "forward hook")


def tuplets_of(notes: Sequence[WrittenNote]) -> dict[int, tuple[Time, bool]]:
    """By the notes' ids: the value that a tuplet counts in, and whether it needs a bracket, as no beam shows it."""
    found: dict[int, tuple[Time, bool]] = {}
    for group in tuplet_groups(notes):
        assert group[0].tuplet
        unit = exact(Fraction(sum(note.value for note in group)) / group[0].tuplet.actual)
        is_beamed = all(note.heads for note in group) and all(note.beamed_back for note in group[1:])
        is_even = len({note.value for note in group}) == 1 and not len(group) % group[0].tuplet.actual
        found |= {id(note): (note.value if is_even else unit, not is_beamed) for note in group}
    return found
