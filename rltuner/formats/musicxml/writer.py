"""A score as MusicXML 4.0."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.formats.musicxml import names
from rltuner.formats.musicxml.header import add_header
from rltuner.formats.musicxml.measures import Part, PartWriter
from rltuner.formats.musicxml.tree import add, add_all
from rltuner.formats.musicxml.writing_marks import printed_symbol
from rltuner.formats.musicxml.writing_notes import HIGHEST_OCTAVE
from rltuner.formats.remarks import remarks_on
from rltuner.formats.repeats import signed_for
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.score import MELODY, NOT_PEOPLE, Bar, Clef, Score, Staff, Transposition, WrittenNote
from rltuner.music.timing import QUARTER_TICKS
from rltuner.music.tune import Tune
from rltuner.notation.numbering import bar_numbers
from rltuner.notation.rebarring import barred_apart, has_other_repeats, side_by_side
from rltuner.notation.staves import clef_for
from rltuner.notation.timeline import courses, settings_of
from rltuner.notation.transposing import printed_score
from rltuner.notation.values import printable
from rltuner.progress import counted, one_line

_DOCTYPE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_PRINTED_ROLES = ("subtitle", "work", "work number", "movement number", "words", "text")


def musicxml_bytes(tune: Tune) -> bytes:
    score = prepared(printed_score(tune))
    return score_bytes(score, remarks_on(tune, score, printed_symbol, _melody_place(score)))


def score_bytes(score: Score, remarks: str = "") -> bytes:
    """Of a score that is `prepared`."""
    root = musicxml_tree(score, remarks)
    ElementTree.indent(root, " ")
    return f"{_DOCTYPE}{ElementTree.tostring(root, encoding='unicode')}\n".encode()


def prepared(score: Score) -> Score:
    """The score as MusicXML can hold it: with the same bars and a clef in all staves, and a value for each note."""
    score = signed_for(side_by_side(score), "musicxml")
    return dataclasses.replace(score, staves=[_prepared(staff, score.format) for staff in score.staves])


def _prepared(staff: Staff, source_format: str) -> Staff:
    def with_values(bar: Bar) -> Bar:
        layers = {layer: [each for note in notes for each in printable(note)] for layer, notes in bar.layers.items()}
        return dataclasses.replace(bar, layers=layers)

    bars = list(map(with_values, staff.bars))
    octaves = {head.octave for note in staff.notes() for head in note.heads}
    # In MusicXML such a note is a stray one, and no reason to move the rest.
    if source_format != "musicxml" and min(octaves, default=0) < 0 and max(octaves) < HIGHEST_OCTAVE:
        bars = [_an_octave_up(bar, is_first=not index) for index, bar in enumerate(bars)]
    if source_format != "musicxml" and not any(isinstance(each, Clef) and not time for time, each in bars[0].settings):
        pitches = [head.pitch for note in staff.notes() for head in note.heads]
        bars[0].settings = [*bars[0].settings, (0, Clef("percussion") if staff.is_drums else clef_for(0, pitches))]
    return dataclasses.replace(staff, bars=bars)


def _an_octave_up(bar: Bar, is_first: bool) -> Bar:
    """It sounds as before. The standard has no octave under 0, where MIDI's pitches 0 to 11 are."""

    def raised(note: WrittenNote) -> WrittenNote:
        return dataclasses.replace(note, heads=tuple(head._replace(octave=head.octave + 1) for head in note.heads))

    settings = list(bar.settings)
    if is_first and not any(isinstance(each, Transposition) and not time for time, each in settings):
        settings.append((0, Transposition(0)))
    return dataclasses.replace(
        bar,
        layers={layer: list(map(raised, notes)) for layer, notes in bar.layers.items()},
        settings=[
            (time, Transposition(each.semitones - 12) if isinstance(each, Transposition) else each)
            for time, each in settings
        ],
    )


def parts_of(score: Score) -> list[Part]:
    """Staves that are joined make one part, if they are played alike."""
    parts: list[Part] = []
    for index, staff in enumerate(score.staves):
        above = score.staves[index - 1]
        is_alike = (
            settings_of(staff, Transposition) == settings_of(above, Transposition) and staff.is_drums == above.is_drums
        )
        if not (parts and staff.join and is_alike and [b.length for b in staff.bars] == [b.length for b in above.bars]):
            parts.append([[index]])
        elif staff.join == "brace":
            parts[-1].append([index])
        else:
            parts[-1][-1].append(index)
    return parts


def _melody_place(score: Score) -> tuple[int, int | None, int]:
    """As it is read back: its staff, its layer, and how many staves there are."""
    printed = [shared for part in parts_of(score) for shared in part]
    index, staff = score.melody_index, score.staves[score.melody_index]
    number, shared = next((number, shared) for number, shared in enumerate(printed) if index in shared)
    layers = [(each, layer) for each in shared for layer in _layers(score.staves[each])]
    own = staff.lines.get(MELODY)
    own = next(iter(_layers(staff)), 0) if own is None and len(shared) > 1 else own
    return number, next((at for at, each in enumerate(layers) if each == (index, own)), None), len(printed)


def _layers(staff: Staff) -> list[int]:
    return list(dict.fromkeys(layer for bar in staff.bars for layer, notes in bar.layers.items() if notes))


def musicxml_tree(score: Score, remarks: str = "", for_display: bool = False) -> Element:
    """`for_display` gives each note an `id`, and each chord symbol as it was typed."""
    root = Element("score-partwise", version="4.0")
    add_header(root, score, remarks)
    parts = parts_of(score)
    _add_part_list(add(root, "part-list"), score, parts)
    numbers, divisions, keys = list(_measure_numbers(score)), _divisions(score), itertools.count()
    for number, part in enumerate(parts, 1):
        writer = PartWriter(score, part, number, divisions, keys, for_display)
        element = add(root, "part", id=f"P{number}")
        for index, (name, is_counted) in enumerate(numbers):
            writer.add_measure(add(element, "measure", number=name, implicit="" if is_counted else "yes"), index)
    return root


def _divisions(score: Score) -> int:
    bars = [bar for staff in score.staves for bar in staff.bars]
    times = {time for bar in bars for note in bar.notes() for time in (note.start, note.length)}
    for bar in bars:
        times.update((bar.length,), (time for time, _ in bar.settings))
        times.update((chord.start for chord in bar.chords), (mark.start for mark in bar.marks))
    return math.lcm(QUARTER_TICKS, *(STEPS_PER_QUARTER * time.denominator for time in times))


def _measure_numbers(score: Score) -> Iterator[tuple[str, bool]]:
    """The file's own. Otherwise a pickup is 0, and the second half of a split bar has no number of its own."""
    staff = score.staves[score.melody_index]
    if all(bar.number for bar in staff.bars):
        yield from ((" ".join(one_line(bar.number).split()), bar.is_counted) for bar in staff.bars)
        return
    numbers, uncounted, last = (
        bar_numbers(courses(dataclasses.replace(score, staves=[staff]))[0]),
        itertools.count(1),
        0,
    )
    for start, _ in staff.timed_bars():
        yield (
            str(numbers[start]) if numbers[start] != last or not start else f"X{next(uncounted)}",
            numbers[start] != last,
        )
        last = numbers[start]


def _add_part_list(listing: Element, score: Score, parts: Sequence[Part]) -> None:
    numbered = enumerate(([score.staves[index] for shared in part for index in shared] for part in parts), 1)
    for group, members in itertools.groupby(numbered, lambda each: each[1][0].group):
        if is_group := len(listed := list(members)) > 1 and group:
            has_words = any(note.syllables for _, staves in listed for staff in staves for note in staff.notes())
            bracket = add(listing, "part-group", type="start")
            add_all(bracket, group_symbol="bracket", group_barline="no" if has_words else "yes")
        for number, staves in listed:
            _add_listed(add(listing, "score-part", id=f"P{number}"), staves, number)
        if is_group:
            add(listing, "part-group", type="stop")


def _add_listed(listed: Element, staves: Sequence[Staff], number: int) -> None:
    name, short = (
        one_line(", ".join(filter(None, dict.fromkeys(each))))
        for each in zip(*((s.name, s.short_name) for s in staves))
    )
    add(listed, "part-name", name, print_object="" if staves[0].shows_name else "no")
    if short:
        add(listed, "part-abbreviation", short)
    sounds = {head.pitch for staff in staves for note in staff.notes() if note.kind == "drum" for head in note.heads}
    instruments = {f"I{number}-{sound}": sound for sound in sorted(sounds - {0})} or {f"I{number}": 0}
    for identifier in instruments:
        add(add(listed, "score-instrument", id=identifier), "instrument-name", name)
    for identifier, sound in instruments.items():
        played = {"midi_channel": 10} if staves[0].is_drums else {}
        played |= {"midi_program": staves[0].program + 1} | ({"midi_unpitched": sound + 1} if sound else {})
        add_all(add(listed, "midi-instrument", id=identifier), **played)


def musicxml_losses(score: Score) -> list[str]:
    """What of the score MusicXML cannot say."""
    known = {*names.DECORATIONS, *names.FINGERS, *names.TREMOLOS, *names.ON_THEIR_OWN}
    bars = [bar for staff in score.staves for bar in staff.bars]
    odd = Counter(name for bar in bars for note in bar.notes() for name in note.decorations if name not in known)
    odd += Counter(
        mark.text for bar in bars for mark in bar.marks if mark.kind == "decoration" and "fermata" not in mark.text
    )
    roles = sorted({role for role, _ in score.credits if role in NOT_PEOPLE and role not in _PRINTED_ROLES})
    directives = len(score.abc_directives) + sum(mark.kind == "directive" for bar in bars for mark in bar.marks)
    octaves = [[head.octave for note in staff.notes() for head in note.heads] for staff in score.staves]
    too_low = sum(own.count(-1) for own in octaves if HIGHEST_OCTAVE in own)
    return [
        *counted(too_low, "note", "under C0 in a staff that also reaches C9, written an octave higher"),
        *counted(odd.total(), "decoration", f"that it has no sign for ({', '.join(sorted(odd)[:5])})"),
        *counted(barred_apart(score), "voice", "with other bar lines than the melody, so all now share the same bars"),
        *counted(directives, "directive", "for ABC programs"),
        *([f"the fields {', '.join(roles)}, which it holds but does not print"] if roles else []),
        *(
            [f"the order of parts {score.part_order[:40]}, which only rltuner follows there"]
            if score.part_order
            else []
        ),
        *(["repeats that differ from voice to voice, so they are written out"] if has_other_repeats(score) else []),
    ]
