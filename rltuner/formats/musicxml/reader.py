"""MusicXML as a score.

Parsed here, a bar at a time, because music21 is too slow for a corpus (see docs/figures.md).
"""

import io
import itertools
from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.errors import InputError
from rltuner.formats.bars import without_empty_bars
from rltuner.formats.musicxml.alignment import line_up
from rltuner.formats.musicxml.header import Listed, listed_parts, read_header
from rltuner.formats.musicxml.part import PartReader, StaffState
from rltuner.music.limits import MAX_PLAYED_BARS, check_size, check_staves
from rltuner.music.score import Bar, Score, Setting, Staff, Tempo, Time
from rltuner.progress import counted

_MAX_ELEMENTS = 2_000_000
_HEADER = {"work", "movement-number", "movement-title", "identification", "defaults", "credit"}
_WATCHED = {"measure", "part", "part-list", *_HEADER}


def parse_musicxml(data: bytes) -> Score:
    markup = data.replace(b"\0", b"")  # so that UTF-16 is counted too
    _check_markup(markup)
    score = Score(format="musicxml")
    try:
        parts = _read_parts(data, score, is_timewise=b"<score-timewise" in markup)
        line_up([reader for _, reader in parts])
    except InputError:
        raise
    except ElementTree.ParseError as error:
        raise InputError(f"truncated or damaged MusicXML ({error}); export it again") from None
    except (ValueError, LookupError, ArithmeticError) as error:
        cause = str(error)[:100]
        raise InputError(f"damaged MusicXML, with a value that makes no sense ({cause}); export it again") from None
    for number, (listed, reader) in enumerate(parts, 1):
        score.staves += _staves(listed, reader, number)
        check_staves(len(score.staves))
    left_out = sum((reader.left_out for _, reader in parts), Counter[str]())
    score.changes += counted(left_out["chord symbol"], "chord symbol", "that could not be read kept as text")
    score.changes += counted(left_out["metre"], "bar", "in another metre than the top part's written as tuplets")
    score.changes += counted(sum(reader.notes.microtones for _, reader in parts), "microtone", "rounded to a semitone")
    too_low = sum(head.octave < 0 for staff in score.staves for note in staff.notes() for head in note.heads)
    score.changes += counted(too_low, "note", "under C0, which MusicXML does not allow, moved up in its scores")
    return score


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


def _read_parts(data: bytes, score: Score, is_timewise: bool) -> list[tuple[Listed, PartReader]]:
    listed: dict[str, Listed] = {}
    readers: dict[str, PartReader] = {}
    header: list[Element] = []
    slurs, drum_sounds = itertools.count(1), dict[str, int]()
    reader = PartReader(slurs, drum_sounds)  # a part's id is seen only at its end
    notes = measures = 0
    for _, element in ElementTree.iterparse(io.BytesIO(data)):
        tag = element.tag
        if tag[0] == "{":
            tag = element.tag = tag.partition("}")[2]
        if tag not in _WATCHED:
            continue
        if tag == "measure":
            for content in element.findall("part") if is_timewise else [element]:
                if is_timewise:
                    identifier = content.get("id", "")
                    reader = readers[identifier] = readers.get(identifier) or PartReader(slurs, drum_sounds)
                notes -= reader.note_count
                reader.read_measure(content, element)
                check_size(0, notes := notes + reader.note_count)
                _check_measures(measures := measures + max(1, len(reader.staves)))
                check_staves(len(readers))
            element.clear()
        elif tag == "part" and not is_timewise:
            identifier = element.get("id", "")
            readers[identifier if identifier not in readers else f"{identifier} {len(readers)}"] = reader
            reader = PartReader(slurs, drum_sounds)
            check_staves(len(readers))
        elif tag == "part-list":
            listed |= listed_parts(element, drum_sounds)
        elif tag in _HEADER:
            header.append(element)
    read_header(header, score)
    return [(listed.get(each, Listed()), readers[each]) for each in listed | readers if each in readers]


def _staves(listed: Listed, reader: PartReader, number: int) -> list[Staff]:
    states = [reader.staves.get(line, StaffState()) for line in range(1, max(reader.staves, default=1) + 1)]
    staves = []
    for line, state in enumerate(states, 1):
        bars = without_empty_bars([_bar(whole, state.bars.get(index)) for index, whole in enumerate(reader.bars)])
        _carry_chords(bars)
        place = f"part {number}" + f", staff {line}" * (sum(each.has_notes for each in states) > 1)
        staff = Staff(bars, listed.name, listed.short_name, listed.program, "brace" * (line > 1), listed.group)
        staff.is_drums, staff.shows_name, staff.place = listed.is_drums, listed.shows_name, place
        staves += [staff] if bars else []
    return staves


def _with_one_tempo(settings: list[tuple[Time, Setting]]) -> list[tuple[Time, Setting]]:
    """Programs give a tempo's words and its metronome mark a tempo each. The first holds."""
    tempos: dict[Time, Tempo] = {}
    for time, tempo in settings:
        if isinstance(tempo, Tempo):
            first = tempos.get(time, tempo)
            words = " ".join(filter(None, dict.fromkeys((first.words, tempo.words))))
            tempos[time] = Tempo(first.qpm, *(first if first.beat else tempo)[1:3], words)
    return [*(each for each in settings if not isinstance(each[1], Tempo)), *tempos.items()] if tempos else settings


def _carry_chords(bars: list[Bar]) -> None:
    """A symbol after a bar's last note is the next bar's, unless that has its own there."""
    for bar, following in zip(bars, [*bars[1:], Bar()]):
        if late := [
            chord._replace(start=chord.start - bar.length) for chord in bar.chords if chord.start >= bar.length
        ]:
            bar.chords, taken = (
                [chord for chord in bar.chords if chord.start < bar.length],
                {chord.start for chord in following.chords},
            )
            following.chords = [
                chord._replace(is_alternative=chord.is_alternative or chord.start in taken)
                for chord in late
                if chord.start < following.length
            ] + following.chords


def _bar(whole: Bar, own: Bar | None) -> Bar:
    """One staff's bar, with what holds for its whole part. Whatever was placed past its end stands at its end."""
    bar, length = own or Bar(), whole.length
    bar.meter, bar.length, bar.opening, bar.closing = whole.meter, length, whole.opening, whole.closing
    bar.number, bar.is_counted, bar.starts_line = whole.number, whole.is_counted, whole.starts_line
    if whole.signs:
        bar.signs = [(min(offset, length), signs) for offset, signs in whole.signs]
    if whole.settings or bar.settings:
        settings = [(min(offset, length), setting) for offset, setting in (*whole.settings, *bar.settings)]
        bar.settings = _with_one_tempo(sorted(settings, key=lambda each: each[0]))
    if bar.marks:
        bar.marks = [mark._replace(start=length) if mark.start > length else mark for mark in bar.marks]
    if len(bar.layers) > 1:
        bar.layers = dict(sorted(bar.layers.items()))
    return bar
