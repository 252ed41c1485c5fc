"""Tunes as MusicXML 4.0."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.formats.notation import Symbol, written_bars
from rltuner.music.chords import Chord
from rltuner.music.events import STEPS_PER_QUARTER
from rltuner.music.key import LETTER_PITCHES
from rltuner.music.tune import Tune
from rltuner.progress import printable

_TYPES = {1: "16th", 2: "eighth", 4: "quarter", 8: "half", 16: "whole"}
_ACCIDENTALS = {2: "double-sharp", 1: "sharp", 0: "natural", -1: "flat", -2: "flat-flat"}
_KINDS = {
    (0, 4, 7): "major",
    (0, 3, 7): "minor",
    (0, 3, 6): "diminished",
    (0, 4, 8): "augmented",
    (0, 4, 7, 10): "dominant",
    (0, 4, 7, 11): "major-seventh",
    (0, 3, 7, 10): "minor-seventh",
}
_BASS_CLEF_BELOW = 57


def _add(parent: Element, tag: str, content: object = None, **attributes: str) -> Element:
    child = ElementTree.SubElement(parent, tag, attributes)
    child.text = None if content is None else str(content)
    return child


def musicxml_bytes(tune: Tune, bars_a_line: int = 0) -> bytes:
    score = Element("score-partwise", version="4.0")
    if tune.title:
        _add(score, "movement-title", printable(tune.title))
    listed = _add(_add(score, "part-list"), "score-part", id="P1")
    _add(listed, "part-name", "Melody", **{"print-object": "no"})
    _add(_add(listed, "score-instrument", id="I1"), "instrument-name", "Melody")
    _add(_add(listed, "midi-instrument", id="I1"), "midi-program", tune.instrument + 1)
    part, bars = _add(score, "part", id="P1"), written_bars(tune)
    for number, bar in enumerate(bars, 1 - bars[0].is_pickup):
        measure = _add(part, "measure", number=str(number), **({"implicit": "yes"} if bar.is_pickup else {}))
        if bars_a_line and number > 1 and number % bars_a_line == 1:
            _add(measure, "print", **{"new-system": "yes"})
        if bar is bars[0]:
            _add_opening(measure, tune)
        if bar.chord:
            _add_chord(measure, bar.chord)
        for symbol, following in zip(bar.symbols, [*bar.symbols[1:], None]):
            _add_note(measure, symbol, beamed_on=bool(following and following.beamed_back))
    _add(_add(measure, "barline", location="right"), "bar-style", "light-heavy")
    ElementTree.indent(score)
    return bytes(ElementTree.tostring(score, encoding="UTF-8", xml_declaration=True))


def _add_opening(measure: Element, tune: Tune) -> None:
    attributes = _add(measure, "attributes")
    _add(attributes, "divisions", STEPS_PER_QUARTER)
    key, time, clef = _add(attributes, "key", id="stated-key"), _add(attributes, "time"), _add(attributes, "clef")
    low = sum(note.pitch for note in tune.notes) < _BASS_CLEF_BELOW * len(tune.notes)
    for parent, tag, text in (
        *((key, "fifths", tune.key.fifths), (key, "mode", tune.key.mode)),
        *((time, "beats", tune.meter.numerator), (time, "beat-type", tune.meter.denominator)),
        *((clef, "sign", "F" if low else "G"), (clef, "line", 4 if low else 2)),
    ):
        _add(parent, tag, text)
    _add(measure, "sound", tempo=f"{tune.tempo_qpm:g}")


def _add_chord(measure: Element, chord: Chord) -> None:
    harmony = _add(measure, "harmony")
    name, _, bass = chord.symbol.partition("/")

    def add_pitch(tag: str, letter: str, pitch_class: int) -> int:
        element, alter = _add(harmony, tag), (pitch_class - LETTER_PITCHES[letter.upper()] + 6) % 12 - 6
        _add(element, f"{tag}-step", letter.upper())
        if alter:
            _add(element, f"{tag}-alter", alter)
        return alter

    alter = add_pitch("root", name[0], chord.root)
    _add(harmony, "kind", _KINDS.get(chord.intervals, "other"), text=name[1 + abs(alter) :])
    if bass:
        add_pitch("bass", bass[0], chord.bass)


def _add_note(measure: Element, symbol: Symbol, beamed_on: bool) -> None:
    note = _add(measure, "note")
    if symbol.spelling:
        pitch = _add(note, "pitch")
        for tag, value in zip(("step", "alter", "octave"), symbol.spelling):
            _add(pitch, tag, value)
    else:
        _add(note, "rest")
    _add(note, "duration", symbol.steps)
    ties = ["stop"] * symbol.tied_back + ["start"] * symbol.tied_on
    for tie in ties:
        _add(note, "tie", type=tie)
    _add(note, "type", _TYPES.get(symbol.steps) or _TYPES[symbol.steps * 2 // 3])
    if symbol.steps not in _TYPES:
        _add(note, "dot")
    if symbol.spelling and symbol.shows_accidental and not symbol.tied_back:
        _add(note, "accidental", _ACCIDENTALS[symbol.spelling[1]])
    if symbol.beamed_back or beamed_on:
        _add(note, "beam", "begin" if not symbol.beamed_back else "continue" if beamed_on else "end", number="1")
    if ties:
        notations = _add(note, "notations")
        for tie in ties:
            _add(notations, "tied", type=tie)
