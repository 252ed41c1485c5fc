"""MusicXML: the score's parts, lined up bar by bar.

Parsed here, a bar at a time, because music21 is too slow for a corpus (see docs/figures.md).
"""

import io
import itertools
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.errors import InputError
from rltuner.formats.arrangement import MAX_PLAYED_BARS, Arrangement, Part, check_size, check_staves
from rltuner.formats.musicxml.alignment import line_up
from rltuner.formats.musicxml.part import HIDDEN, PartReader, StaffNotes
from rltuner.formats.remarks import MUSICXML_FIELD
from rltuner.formats.staff import Bar, Staff, counted
from rltuner.formats.timeline import perform
from rltuner.music.key import Key

_MAX_ELEMENTS = 2_000_000
_WATCHED = {"measure", "part", "score-part", "work-title", "movement-title", "miscellaneous-field"}


class _Listed(NamedTuple):
    """A part as the score's list describes it."""

    name: str = ""
    program: int = 0
    is_drums: bool = False


def parse_musicxml(data: bytes) -> Arrangement:
    markup = data.replace(b"\0", b"")  # so that UTF-16 is counted too
    _check_markup(markup)
    arrangement = Arrangement()
    try:
        parts = _read_parts(data, arrangement, is_timewise=b"<score-timewise" in markup)
    except InputError:
        raise
    except ElementTree.ParseError as error:
        raise InputError(f"truncated or damaged MusicXML ({error}); export it again") from None
    except (ValueError, LookupError, ArithmeticError) as error:
        cause = str(error)[:100]
        raise InputError(f"damaged MusicXML, with a value that makes no sense ({cause}); export it again") from None
    readers = [reader for _, reader in parts]
    _state_key_and_tempo(arrangement, parts)
    line_up(readers)
    staves = _staves(arrangement, parts)
    perform(arrangement, [sorted(staves, key=lambda staff: -len(staff.bars))])
    unread = sum(reader.unread_chords for reader in readers)
    arrangement.changes += counted(unread, "chord symbol", "that could not be read dropped")
    return arrangement


def _check_markup(markup: bytes) -> None:
    """Refuses by counting, before any time is spent on parsing."""
    if b"<!ENTITY" in markup:
        raise InputError("MusicXML that defines XML entities is not read; export it again from a notation program")
    if markup.count(b"<") - markup.count(b"</") > _MAX_ELEMENTS:
        raise InputError(f"too large, over {_MAX_ELEMENTS:,} XML elements; export the melody's part alone")
    check_staves(markup.count(b"<score-part "))
    check_size(0, markup.count(b"<note>") + markup.count(b"<note "))
    _check_measures(markup.count(b"<measure>") + markup.count(b"<measure ") + markup.count(b"<measure/"))


def _check_measures(count: int) -> None:
    if count > MAX_PLAYED_BARS:
        raise InputError(f"too large, over {MAX_PLAYED_BARS:,} bars in all its staves; export the melody's part alone")


def _read_parts(data: bytes, arrangement: Arrangement, is_timewise: bool) -> list[tuple[_Listed, PartReader]]:
    listed: dict[str, _Listed] = {}
    readers: dict[str, PartReader] = {}
    reader = PartReader()  # a part's id is seen only at its end
    notes = measures = 0
    for _, element in ElementTree.iterparse(io.BytesIO(data)):
        tag = element.tag
        if tag[0] == "{":
            tag = element.tag = tag.partition("}")[2]
        if tag not in _WATCHED:
            continue
        identifier = element.get("id", "")
        if tag == ("part" if is_timewise else "measure"):
            if is_timewise:
                reader = readers[identifier] = readers.get(identifier) or PartReader()
            notes -= reader.note_count
            reader.read_measure(element)
            check_size(0, notes := notes + reader.note_count)
            _check_measures(measures := measures + max(1, len(reader.staves)))
            element.clear()
        elif tag == "part":
            readers[identifier if identifier not in readers else f"{identifier} {len(readers)}"] = reader
            reader = PartReader()
        elif tag == "score-part":
            listed[identifier] = _listed(element)
            element.clear()
        elif tag == "miscellaneous-field" and element.get("name") == MUSICXML_FIELD:
            arrangement.remarks = element.text or ""
        elif tag.endswith("title"):
            arrangement.title = (element.text or "").strip() or arrangement.title
        check_staves(max(len(readers), len(listed)))
    return [(listed.get(each, _Listed()), readers[each]) for each in listed | readers if each in readers]


def _listed(element: Element) -> _Listed:
    program = min(127, max(0, int(element.findtext(".//midi-program") or 1) - 1))
    return _Listed((element.findtext("part-name") or "").strip(), program, element.findtext(".//midi-channel") == "10")


def _state_key_and_tempo(arrangement: Arrangement, parts: list[tuple[_Listed, PartReader]]) -> None:
    pitched = (reader for listed, reader in parts if not listed.is_drums and reader.note_count)
    if key := next((reader.key for reader in pitched if reader.key), None):
        arrangement.signature = key.fifths
        arrangement.likely_mode = "major" if key.mode == "major" else None
        arrangement.key = Key(key.fifths, key.mode) if key.is_chosen else None
    if tempos := [tempo for _, reader in parts for tempo in reader.tempos]:
        arrangement.tempo_qpm = min(tempos, key=lambda tempo: tempo[:2])[2]
    arrangement.swing = any(reader.swing for _, reader in parts)


def _staves(arrangement: Arrangement, parts: list[tuple[_Listed, PartReader]]) -> list[Staff]:
    """Each staff is a part of the arrangement. Lower staves come last, so that the score's parts keep their numbers."""
    any_printed = any(notes.bars for _, reader in parts for notes in reader.staves.values())
    staves: list[Staff] = []
    lower: list[Part] = []
    for number, (listed, reader) in enumerate(parts, 1):
        arrangement.has_drums |= listed.is_drums or reader.has_unpitched
        sounding = {line: notes for line, notes in sorted(reader.staves.items()) if notes.bars or notes.hidden}
        for rank, (line, notes) in enumerate(sounding.items() or [(1, StaffNotes())]):
            place = f"part {number}" + f", staff {line}" * (len(sounding) > 1)
            part = Part(listed.name, place=place, program=listed.program, grace_notes=notes.grace_notes)
            staves.append(_staff(part, reader.bars, notes, any_printed, has_marks=rank == 0))
            if not listed.is_drums:
                (lower if rank else arrangement.parts).append(part)
        check_staves(len(staves))
    arrangement.parts += lower
    return staves


def _staff(part: Part, bars: list[Bar], notes: StaffNotes, any_printed: bool, has_marks: bool) -> Staff:
    kept = notes.bars if any_printed else notes.hidden
    dropped = {**notes.dropped, HIDDEN: sum(map(len, notes.hidden.values())) if any_printed else 0}
    count = sum(map(len, kept.values()))
    part.sung = min(1.0, notes.syllables / max(count, 1))
    part.changes += itertools.chain.from_iterable(counted(lost, "note", why) for why, lost in dropped.items())
    blank = (bar if has_marks else Bar(bar.meter, bar.length) for bar in bars)
    return Staff(part, [replace(bar, notes=kept.get(index, [])) for index, bar in enumerate(blank)])
