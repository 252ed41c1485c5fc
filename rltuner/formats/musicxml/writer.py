"""Tunes as MusicXML 4.0."""

import itertools
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.formats.notation.rhythm import Symbol
from rltuner.formats.notation.score import Bar, Score, Staff, one_line, score_of
from rltuner.formats.notation.tempo import metronome_mark
from rltuner.formats.remarks import MUSICXML_FIELD, remarks_on
from rltuner.music.chord_kinds import kind_suffix
from rltuner.music.chords import NO_CHORD, Chord
from rltuner.music.timing import QUARTER_TICKS, STEP_TICKS, can_swing
from rltuner.music.tune import Tune

_TYPES = {1: "16th", 2: "eighth", 4: "quarter", 8: "half", 16: "whole"}
_ACCIDENTALS = {2: "double-sharp", 1: "sharp", 0: "natural", -1: "flat", -2: "flat-flat"}
_CLEFS = {"treble": ("G", 2), "alto": ("C", 3), "bass": ("F", 4)}
_BAR_STYLES = {"double": "light-light", "repeat": "light-heavy", "final": "light-heavy"}
_DOCTYPE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)


def musicxml_bytes(tune: Tune) -> bytes:
    root = musicxml_tree(tune, score_of(tune))
    ElementTree.indent(root, " ")
    return f"{_DOCTYPE}{ElementTree.tostring(root, encoding='unicode')}\n".encode()


def note_id(staff: int, step: int) -> str:
    """The `id` of the note that starts on a step of the score. Staves count from 0."""
    return f"n{staff}-{step}"


def musicxml_tree(tune: Tune, score: Score) -> Element:
    root = Element("score-partwise", version="4.0")
    if title := one_line(tune.title):
        _add(_add(root, "work"), "work-title", title)
    identification = _add(root, "identification")
    encoding = _add(identification, "encoding")
    _add(encoding, "software", "rltuner")
    _add(encoding, "supports", element="print", attribute="new-system", type="yes", value="yes")
    if remarks := remarks_on(tune, score.music.end, _printed):
        _add(_add(identification, "miscellaneous"), "miscellaneous-field", remarks, name=MUSICXML_FIELD)
    _add_part_list(_add(root, "part-list"), score.staves)
    for number in range(len(score.staves)):
        _add_part(_add(root, "part", id=f"P{number + 1}"), tune, score, number)
    return root


def _add(parent: Element, tag: str, content: object = None, **attributes: str) -> Element:
    """Underscores in attributes' names stand for hyphens."""
    child = ElementTree.SubElement(parent, tag, {name.replace("_", "-"): text for name, text in attributes.items()})
    child.text = None if content is None else str(content)
    return child


def _add_all(parent: Element, **children: object) -> None:
    for tag, content in children.items():
        _add(parent, tag.replace("_", "-"), content)


def _add_part_list(parts: Element, staves: list[Staff]) -> None:
    if is_group := len(staves) > 1:
        _add_all(_add(parts, "part-group", type="start"), group_symbol="bracket", group_barline="yes")
    for number, staff in enumerate(staves, 1):
        listed = _add(parts, "score-part", id=f"P{number}")
        _add(listed, "part-name", staff.name, **({} if is_group else {"print_object": "no"}))
        _add(_add(listed, "score-instrument", id=f"I{number}"), "instrument-name", staff.name)
        _add(_add(listed, "midi-instrument", id=f"I{number}"), "midi-program", staff.program + 1)
    if is_group:
        _add(parts, "part-group", type="stop")


def _add_part(part: Element, tune: Tune, score: Score, staff_number: int) -> None:
    staff, is_top = score.staves[staff_number], staff_number == 0
    for index, (bar, symbols, number) in enumerate(zip(score.bars, staff.bars, _bar_numbers(score.bars))):
        measure = _add(part, "measure", number=number, **({"implicit": "yes"} if bar.is_upbeat else {}))
        if index and bar.starts_line:
            _add(measure, "print", new_system="yes")
        _add_opening_line(measure, bar)
        if not index:
            _add_signatures(_add(measure, "attributes"), tune, staff.clef)
        if is_top and not index:
            _add_tempo(measure, tune)
        if is_top and bar.label:
            _add(_add(_add(measure, "direction", placement="above"), "direction-type"), "rehearsal", bar.label)
        _add_music(measure, score, bar, symbols, staff_number)
        _add_closing_line(measure, bar)


def _bar_numbers(bars: list[Bar]) -> Iterator[str]:
    """A pickup is 0, and the second half of a split bar has no number of its own."""
    counted, uncounted = itertools.count(1), itertools.count(1)
    for index, bar in enumerate(bars):
        yield str(next(counted)) if not bar.is_upbeat else f"X{next(uncounted)}" if index else "0"


def _add_signatures(attributes: Element, tune: Tune, clef: str) -> None:
    _add(attributes, "divisions", QUARTER_TICKS)
    _add_all(_add(attributes, "key", id="stated-key"), fifths=tune.key.fifths, mode=tune.key.mode)
    _add_all(_add(attributes, "time"), beats=tune.meter.numerator, beat_type=tune.meter.denominator)
    _add_all(_add(attributes, "clef"), sign=_CLEFS[clef][0], line=_CLEFS[clef][1])


def _add_tempo(measure: Element, tune: Tune) -> None:
    direction, swings = _add(measure, "direction", placement="above"), tune.swing and can_swing(tune)
    if swings:
        _add(_add(direction, "direction-type"), "words", "Swing\N{NO-BREAK SPACE}", font_weight="bold")
    beat_steps, a_minute = metronome_mark(tune)
    metronome = _add(_add(direction, "direction-type"), "metronome")
    _add_value(metronome, beat_steps, "beat-unit", "beat-unit-dot")
    _add(metronome, "per-minute", round(a_minute))
    sound = _add(direction, "sound", tempo=f"{tune.tempo_qpm:g}")
    if swings:
        _add_all(_add(sound, "swing"), first=2, second=1, swing_type="eighth")


def _add_opening_line(measure: Element, bar: Bar) -> None:
    if bar.opens_ending:
        _add(
            _add(measure, "barline", location="left"), "ending", f"{bar.ending}.", number=str(bar.ending), type="start"
        )
    if bar.opens_repeat:
        line = _add(measure, "barline", location="left")
        _add(line, "bar-style", "heavy-light")
        _add(line, "repeat", direction="forward")


def _add_closing_line(measure: Element, bar: Bar) -> None:
    if bar.closing_line == "plain":
        return
    line = _add(measure, "barline", location="right")
    _add(line, "bar-style", _BAR_STYLES[bar.closing_line])
    if bar.closes_ending:
        _add(line, "ending", number=str(bar.ending), type="stop" if bar.ending == 1 else "discontinue")
    if bar.closing_line == "repeat":
        _add(line, "repeat", direction="backward")


def _add_music(measure: Element, score: Score, bar: Bar, symbols: list[Symbol], staff_number: int) -> None:
    tick, chords = score.music.tick, {} if staff_number else bar.chords
    is_silent = bar.end - bar.start == score.music.bar_steps and all(symbol.note is None for symbol in symbols)
    if is_silent:
        for step, chord in chords.items():
            _add_chord(measure, chord, tick(step) - tick(bar.start))
        _add(rest := _add(measure, "note"), "rest", measure="yes")
        _add(rest, "duration", (bar.end - bar.start) * STEP_TICKS)
        return
    for index, symbol in enumerate(symbols):
        for step in range(symbol.start, symbol.end):
            if step in chords:
                _add_chord(measure, chords[step], tick(step) - tick(symbol.start))
        note = _add(measure, "note", id=note_id(staff_number, symbol.start))
        _add_note(note, symbol, tick(symbol.end) - tick(symbol.start))
        _add_beams(note, symbols, index)
        _add_notations(note, symbols, index)


def _printed(chord: Chord) -> str:
    """The symbol that a reader finds."""
    return (
        chord.plain
        if chord.degrees
        else chord.root_name + chord.printed_suffix + "/" * bool(chord.bass_name) + chord.bass_name
    )


def _add_chord(measure: Element, chord: Chord, offset_ticks: int) -> None:
    harmony = _add(measure, "harmony")

    def add_pitch(tag: str, name: str) -> None:
        _add(element := _add(harmony, tag), f"{tag}-step", name[0])
        if alter := name.count("#") - name[1:].count("b"):
            _add(element, f"{tag}-alter", alter)

    if chord == NO_CHORD:  # the standard wants a root all the same
        _add(_add(harmony, "root"), "root-step", "C", text="")
        _add(harmony, "kind", "none", text="N.C.")
    else:
        add_pitch("root", chord.root_name)
        _add(harmony, "kind", chord.kind, text=kind_suffix(chord.kind) if chord.degrees else chord.printed_suffix)
    if chord.bass_name:
        add_pitch("bass", chord.bass_name)
    is_sus = chord.quality == "suspended"
    for value, alter, how in sorted(chord.degrees, key=lambda degree: degree.type == "subtract"):
        degree = _add(harmony, "degree", **({"print_object": "no"} if is_sus and value == 3 else {}))
        _add_all(degree, degree_value=value, degree_alter=alter)
        _add(degree, "degree-type", how, **({"text": "sus"} if is_sus and how == "add" and value in (2, 4) else {}))
    if offset_ticks:
        _add(harmony, "offset", offset_ticks)


def _add_value(parent: Element, sixteenths: int, type_tag: str, dot_tag: str) -> None:
    _add(parent, type_tag, _TYPES.get(sixteenths) or _TYPES[sixteenths * 2 // 3])
    if sixteenths not in _TYPES:
        _add(parent, dot_tag)


def _ties(symbol: Symbol) -> list[str]:
    return ["stop"] * symbol.tied_back + ["start"] * symbol.tied_on


def _add_note(note: Element, symbol: Symbol, ticks: int) -> None:
    if symbol.spelling:
        _add_all(_add(note, "pitch"), **dict(zip(("step", "alter", "octave"), symbol.spelling)))
    else:
        _add(note, "rest")
    _add(note, "duration", ticks)
    for tie in _ties(symbol):
        _add(note, "tie", type=tie)
    _add_value(note, symbol.value, "type", "dot")
    if symbol.spelling and symbol.shows_accidental and not symbol.tied_back:
        _add(note, "accidental", _ACCIDENTALS[symbol.spelling[1]])
    if symbol.triplet:
        _add_all(_add(note, "time-modification"), actual_notes=3, normal_notes=2)


def _add_beams(note: Element, symbols: list[Symbol], index: int) -> None:
    symbol = symbols[index]
    before = symbols[index - 1] if symbol.beamed_back else None
    after = next((each for each in symbols[index + 1 : index + 2] if each.beamed_back), None)
    if not (before or after):
        return
    states = {(False, True): "begin", (True, True): "continue", (True, False): "end"}
    _add(note, "beam", states[bool(before), bool(after)], number="1")
    if symbol.value == 1:
        joins = (bool(before and before.value == 1), bool(after and after.value == 1))
        points_back = before and (not after or symbol.start % 2)
        _add(note, "beam", states.get(joins, "backward hook" if points_back else "forward hook"), number="2")


def _add_notations(note: Element, symbols: list[Symbol], index: int) -> None:
    symbol, notations = symbols[index], Element("notations")
    for tie in _ties(symbol):
        _add(notations, "tied", type=tie)
    place, count = symbol.triplet or (-1, -1)
    if place == 0:
        is_beamed = all(each.beamed_back for each in symbols[index + 1 : index + count])
        _add(notations, "tuplet", type="start", bracket="no" if is_beamed else "yes")
    elif place == count - 1:
        _add(notations, "tuplet", type="stop")
    if len(notations):
        note.append(notations)
