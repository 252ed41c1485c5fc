"""MusicXML and compressed MusicXML.

Parsed here, a bar at a time, because music21 is too slow for a corpus (see docs/figures.md).
"""

import contextlib
import io
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.errors import InputError
from rltuner.files import MEGABYTE
from rltuner.formats.arrangement import MAX_FILE_BYTES, MAX_NOTES, Arrangement, Part, check_size
from rltuner.formats.bars import Bar, Written, play, timeline
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import LETTER_PITCHES, MODES, Key
from rltuner.music.meter import Meter

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)
_MAX_ELEMENTS = 2_000_000


@dataclass
class _Staff:
    """A part while it is being read."""

    part: Part
    bars: list[Bar] = field(default_factory=list)
    divisions: float = 1.0
    meter: Meter | None = None
    transpose: int = 0
    endings: frozenset[int] = frozenset()
    note_count: int = 0
    syllables: int = 0
    is_drums: bool = False


def unpack_mxl(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.startswith(("META-INF", "__MACOSX"))]
            scores = [name for name in names if name.lower().endswith((".xml", ".musicxml"))]
            if "META-INF/container.xml" in archive.namelist():
                with archive.open("META-INF/container.xml") as stream:
                    listed = re.findall(r"""full-path=["']([^"']+)""", stream.read(MEGABYTE).decode(errors="replace"))
                scores = [name for name in listed if name in names] or scores
            if scores:
                with archive.open(scores[0]) as stream:
                    text = stream.read(MAX_FILE_BYTES + 1)
    except ZIP_ERRORS as error:
        raise InputError(f"damaged or truncated .mxl archive ({error}); export it again") from None
    if not scores:
        raise InputError("a zip archive with no MusicXML score in it; unpack it and name one file")
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"too large unpacked, over {MAX_FILE_BYTES // MEGABYTE} MB; export the melody's part alone")
    return text


def parse_musicxml(data: bytes) -> Arrangement:
    if any("<!ENTITY".encode(encoding) in data for encoding in ("ascii", "utf-16-le")):
        raise InputError("MusicXML that defines XML entities is not read; export it again from a notation program")
    if data.count(b"<") > 2 * _MAX_ELEMENTS:
        raise InputError(f"too large, over {_MAX_ELEMENTS:,} XML elements; export the melody's part alone")
    arrangement = Arrangement()
    try:
        staves = _read_staves(data, arrangement)
    except InputError:
        raise
    except ElementTree.ParseError as error:
        raise InputError(f"truncated or damaged MusicXML ({error}); export it again") from None
    except (ValueError, LookupError, ArithmeticError) as error:
        raise InputError(f"damaged MusicXML, with a value that makes no sense ({error}); export it again") from None
    if staves:
        # Repeats and endings are often written in the top part alone, and a resting part may leave its bars empty.
        guide = max(staves, key=lambda staff: len(staff.bars)).bars
        for staff in staves:
            for lead, bar in zip(guide, staff.bars):
                lead.length = max(lead.length, bar.length)
        placed = timeline(arrangement, guide)
        for staff in staves:
            arrangement.has_drums |= staff.is_drums
            if not staff.is_drums:
                staff.part.notes = play(staff.bars, placed)
                staff.part.sung = staff.syllables / max(staff.note_count, 1)
                arrangement.parts.append(staff.part)
                check_size(0, sum(len(part.notes) for part in arrangement.parts))
    return arrangement


def _read_staves(data: bytes, arrangement: Arrangement) -> list[_Staff]:
    staves: dict[str, _Staff] = {}
    part_id, timewise, notes = "", False, 0
    for event, element in ElementTree.iterparse(io.BytesIO(data), events=("start", "end")):
        tag = element.tag
        if tag[0] == "{":
            tag = element.tag = tag.partition("}")[2]
        if event == "start":
            timewise |= tag == "score-timewise"
            if tag == "part":
                part_id = element.get("id", "")
        elif tag == "note":
            if (notes := notes + 1) > MAX_NOTES:
                check_size(0, notes)
        elif tag in ("work-title", "movement-title"):
            arrangement.title = (element.text or "").strip() or arrangement.title
        elif tag == "score-part":
            part = Part((element.findtext("part-name") or "").strip(), place=f"part {len(staves) + 1}")
            part.program = min(127, max(0, int(element.findtext(".//midi-program") or 1) - 1))
            staves[element.get("id", "")] = _Staff(part, is_drums=element.findtext(".//midi-channel") == "10")
        elif tag == ("part" if timewise else "measure"):
            staff = staves.setdefault(part_id, _Staff(Part("", place=f"part {len(staves) + 1}")))
            staff.bars.append(_read_bar(element, staff, arrangement))
            element.clear()
    return list(staves.values())


def _read_bar(measure: Element, staff: _Staff, arrangement: Arrangement) -> Bar:
    bar = Bar(endings=staff.endings)
    time = onset = 0.0
    for child in measure:
        steps = float(child.findtext("duration") or 0) * STEPS_PER_QUARTER / staff.divisions
        check_size(abs(steps), 0)
        steps = max(steps, 0.0)
        if child.tag == "attributes":
            _read_attributes(child, staff, arrangement)
        elif child.tag == "backup":
            time = max(0.0, time - steps)
        elif child.tag == "forward":
            time += steps
        elif child.tag == "barline":
            _read_barline(child, staff, bar)
        elif child.tag == "note" and child.find("grace") is not None:
            staff.part.grace_notes += 1
        elif child.tag == "note":
            if child.find("chord") is None:
                onset, time = time, time + steps
            arrangement.has_drums |= child.find("unpitched") is not None
            if (pitch := child.find("pitch")) is not None and child.find("cue") is None and steps > 0:
                letter = LETTER_PITCHES[(pitch.findtext("step") or "").strip().upper()]
                midi = (
                    letter + round(float(pitch.findtext("alter") or 0)) + 12 * int(pitch.findtext("octave") or 4) + 12
                )
                tied = any(tie.get("type") == "start" for tie in (*child.iter("tie"), *child.iter("tied")))
                bar.notes.append(Written(onset, onset + steps, midi + staff.transpose, tied))
                staff.note_count += 1
                staff.syllables += child.find("lyric") is not None
        elif arrangement.tempo_qpm is None:
            for sound in child.iter("sound"):
                with contextlib.suppress(KeyError, ValueError):
                    arrangement.tempo_qpm = float(sound.attrib["tempo"])
        bar.length = max(bar.length, time)
    bar.meter = staff.meter
    if bar.length == 0 and staff.meter:
        bar.length = staff.meter.bar_steps
    return bar


def _read_attributes(attributes: Element, staff: _Staff, arrangement: Arrangement) -> None:
    staff.divisions = float(attributes.findtext("divisions") or staff.divisions)
    if (beats := attributes.findtext("time/beats")) and (unit := attributes.findtext("time/beat-type")):
        staff.meter = Meter.fitting(sum(map(int, beats.split("+"))), int(unit))
    if (transpose := attributes.find("transpose")) is not None:
        octaves = int(transpose.findtext("octave-change") or 0)
        staff.transpose = round(float(transpose.findtext("chromatic") or 0)) + 12 * octaves
    if arrangement.signature is None and (written := attributes.findtext("key/fifths")):
        fifths = int(written)
        if staff.transpose % 12 or abs(fifths) > 7:
            fifths = (fifths + 7 * staff.transpose + 5) % 12 - 5
        arrangement.signature = fifths
        mode = (attributes.findtext("key/mode") or "").strip()
        mode = {"aeolian": "minor", "ionian": "major"}.get(mode, mode)
        arrangement.likely_mode = "major" if mode == "major" else None
        # Notation programs write "major" when nobody chose, so only another mode, or our own mark, is a statement.
        if mode in MODES and (mode != "major" or attributes.find("key[@id='stated-key']") is not None):
            arrangement.key = Key(fifths, mode)


def _read_barline(barline: Element, staff: _Staff, bar: Bar) -> None:
    if (repeat := barline.find("repeat")) is not None:
        if repeat.get("direction") == "forward":
            bar.opens_repeat = True
        else:
            bar.passes = int(repeat.get("times") or 2)
    if (ending := barline.find("ending")) is not None:
        if ending.get("type") == "start":
            staff.endings = bar.endings = frozenset(map(int, re.findall(r"\d+", ending.get("number", ""))))
        else:
            staff.endings = frozenset()
