"""Writing what MusicXML has around the notes: attributes, bar lines, directions and chord symbols."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rltuner.formats.bars import meter_pairs
from rltuner.formats.musicxml import names
from rltuner.formats.musicxml.tree import add, add_all
from rltuner.music.chord_kinds import kind_suffix
from rltuner.music.chords import NO_CHORD, Chord, parse_chord
from rltuner.music.score import (
    Bar,
    ChordSymbol,
    Clef,
    Mark,
    Markup,
    Setting,
    Signature,
    Swing,
    Tempo,
    TimeSignature,
    Transposition,
)
from rltuner.music.signs import DA_CAPO, UNNAMED, UNNUMBERED, Signs
from rltuner.notation.accidentals import alters_of
from rltuner.notation.values import type_and_dots
from rltuner.progress import one_line

_STEPS_OF_SEMITONES = (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6)
# The order that the standard asks for.
_ATTRIBUTES = ("divisions", "key", "time", "staves", "clef", "staff-details", "transpose", "measure-style")


def add_setting(attributes: Element, setting: Setting, staff: int, keys: Iterator[int]) -> None:
    """`staff` is 0 for one that holds for the whole part. `keys` numbers the stated keys of the whole score."""
    number = str(staff or "")
    if isinstance(setting, Signature):
        _add_key(add(attributes, "key", number=number), setting, keys)
    elif isinstance(setting, TimeSignature):
        symbol = {"C": "common", "C|": "cut"}.get(setting.text, "")
        time = add(attributes, "time", symbol=symbol, print_object="" if setting.is_shown else "no")
        for beats, unit in meter_pairs(setting.text):
            add_all(time, beats=beats, beat_type=unit)
        if not len(time):
            add(time, "senza-misura")
    elif isinstance(setting, Clef):
        parts = {"sign": setting.sign, "line": setting.line, "clef_octave_change": setting.octave}
        add_all(add(attributes, "clef", number=number), **{name: each for name, each in parts.items() if each})
    elif isinstance(setting, Transposition):
        sign = -1 if setting.semitones < 0 else 1
        octaves, semitones = divmod(abs(setting.semitones), 12)
        moves = {"diatonic": sign * _STEPS_OF_SEMITONES[semitones], "chromatic": sign * semitones}
        add_all(add(attributes, "transpose"), **moves | ({"octave_change": sign * octaves} if octaves else {}))
    elif isinstance(setting, Markup):
        attributes.append(ElementTree.fromstring(setting.text))
    attributes[:] = sorted(attributes, key=lambda child: _ATTRIBUTES.index(child.tag))


def _add_key(key: Element, signature: Signature, keys: Iterator[int]) -> None:
    if signature.extras:
        for letter, alter in alters_of(signature).items():
            if alter:
                add_all(key, key_step=letter, key_alter=alter)
        return
    add(key, "fifths", signature.fifths or 0)
    if mode := "none" if signature.fifths is None else signature.mode:
        add(key, "mode", mode)
    if signature.is_stated and mode == "major":
        key.set("id", f"{names.STATED_KEY}-{count}" if (count := next(keys)) else names.STATED_KEY)


def add_opening_line(measure: Element, bar: Bar, signs: Signs) -> None:
    if not (signs.opens or signs.ending or bar.opening):
        return
    line = add(measure, "barline", location="left")
    if style := "heavy-light" if signs.opens else bar.opening:
        add(line, "bar-style", style)
    if signs.ending:
        numbers = ending_number(signs.ending)
        add(line, "ending", one_line(signs.ending_text) or (numbers and f"{numbers}."), type="start").set(
            "number", numbers
        )
    if signs.opens:
        add(line, "repeat", direction="forward")


def ending_number(passes: frozenset[int]) -> str:
    return "" if passes == UNNUMBERED else ", ".join(map(str, sorted(passes)))


def add_closing_line(measure: Element, bar: Bar, signs: Signs, ending: frozenset[int]) -> None:
    """`ending` is the bracket that is open."""
    held = [mark.text for mark in bar.marks if mark.kind == "decoration" and "fermata" in mark.text]
    stops = signs.bracket_stops and ending
    if not (bar.closing or signs.times or stops or held):
        return
    line = add(measure, "barline", location="right")
    if style := bar.closing or ("light-heavy" if signs.times else ""):
        add(line, "bar-style", style)
    for name in held[:2]:
        add(line, "fermata", type="upright" if name == "fermata" else "inverted")
    if stops:
        add(line, "ending", type="stop" if signs.times else "discontinue").set("number", ending_number(ending))
    if signs.times:
        times = str(signs.times) if signs.times != 2 else ""
        add(line, "repeat", direction="backward", times=times, after_jump="yes" if signs.always_repeats else "")


def add_mark(measure: Element, mark: Mark, offset: int, staff: int) -> None:
    """`offset` is in divisions, and `staff` is 0 in a part of one."""
    content = _content(mark)
    if content is not None and content.tag == "figured-bass":
        measure.append(content)
        return
    sound = _jumps(mark.signs) if mark.signs else {}
    if content is None:
        if sound:
            add(measure, "sound", **sound)
        return
    is_under = mark.place == "below" or (not mark.place and mark.kind in ("dynamics", "wedge"))
    place = "below" if is_under else "above" if mark.place or mark.kind != "markup" else ""
    direction = add(measure, "direction", placement=place)
    add(direction, "direction-type").append(content)
    _add_place(direction, offset, staff)
    if sound:
        add(direction, "sound", **sound)


def _content(mark: Mark) -> Element | None:
    holder, text = Element("holder"), "\n".join(map(one_line, mark.text.split("\n")))
    if mark.kind == "words":
        looks = {
            f"font_{kind}": name * (name in mark.style) for kind, name in (("style", "italic"), ("weight", "bold"))
        }
        return add(holder, "words", text, **looks)
    if mark.kind == "dynamics":
        add(dynamics := add(holder, "dynamics"), *([text] if text in names.DYNAMICS else ["other-dynamics", text]))
        return dynamics
    if mark.kind == "wedge":
        return add(holder, "wedge", type=text, number=str(mark.number or ""))
    if mark.kind == "label":
        return add(holder, "rehearsal", text)
    if mark.kind in ("segno", "coda"):
        return add(holder, mark.kind)
    return ElementTree.fromstring(mark.text) if mark.kind == "markup" else None


def _jumps(signs: Signs) -> dict[str, str]:
    """A coda sign that is only drawn gets no name, since it may be the place to leave."""

    def named(name: str, usual: str) -> str:
        return usual if name == UNNAMED else " ".join(one_line(name).split())

    found = {
        "dacapo": "yes" if signs.jump == DA_CAPO else "",
        "dalsegno": "" if signs.jump == DA_CAPO else named(signs.jump, "segno"),
        "fine": "yes" if signs.fine else "",
        "tocoda": named(signs.to_coda, "coda"),
        "segno": named(signs.segno, "segno"),
        "coda": named(signs.coda, ""),
        "forward_repeat": "yes" if signs.opens else "",
    }
    return {name: value for name, value in found.items() if value}


def _add_place(element: Element, offset: int, staff: int, sounds: bool = False) -> None:
    if offset:
        add(element, "offset", offset, sound="yes" if sounds else "")
    if staff:
        add(element, "staff", staff)


def add_pace(measure: Element, tempo: Tempo | None, swing: Swing | None, words: str, offset: int, staff: int) -> None:
    """A tempo, a change of swing, or both."""
    direction, value = Element("direction", placement="above"), type_and_dots(tempo.beat) if tempo else None
    if words := one_line(words):
        add(add(direction, "direction-type"), "words", words + "\N{NO-BREAK SPACE}" * bool(value), font_weight="bold")
    if tempo and value:
        metronome = add(add(direction, "direction-type"), "metronome")
        add(metronome, "beat-unit", value[0])
        metronome.extend(Element("beat-unit-dot") for _ in range(value[1]))
        add(metronome, "per-minute", one_line(tempo.per_minute))
    sound = Element("sound", {"tempo": f"{tempo.qpm:.7g}"} if tempo and tempo.qpm else {})
    if swing and swing.steps:
        kind = "16th" if swing.steps == 1 else "eighth"
        add_all(add(sound, "swing"), first=swing.first, second=swing.second, swing_type=kind)
    elif swing:
        add(add(sound, "swing"), "straight")
    if len(direction):
        _add_place(direction, offset, staff, sounds=True)
        direction.extend([sound] if sound.attrib or len(sound) else [])
        measure.append(direction)
    elif sound.attrib or len(sound):
        _add_place(sound, offset, 0, sounds=True)
        measure.append(sound)


def printed_symbol(chord: Chord) -> str:
    """The symbol that a reader finds."""
    if chord.degrees:
        return chord.plain
    return chord.root_name + chord.printed_suffix + "/" * bool(chord.bass_name) + chord.bass_name


def add_chord(measure: Element, symbol: ChordSymbol, offset: int, staff: int, as_typed: bool) -> None:
    """`as_typed` is for a program that would spell a symbol of its own from a kind and degrees."""
    harmony, chord = add(measure, "harmony"), parse_chord(symbol.symbol)

    def add_pitch(tag: str, name: str) -> None:
        add(element := add(harmony, tag), f"{tag}-step", name[0])
        if alter := name.count("#") - name[1:].count("b"):
            add(element, f"{tag}-alter", alter)

    degrees = () if as_typed else chord.degrees
    if chord == NO_CHORD:  # the standard wants a root all the same
        add(add(harmony, "root"), "root-step", "C").set("text", "")
        add(harmony, "kind", "none", text="N.C.")
    else:
        add_pitch("root", chord.root_name)
        add(harmony, "kind", chord.kind).set("text", kind_suffix(chord.kind) if degrees else chord.printed_suffix)
    if chord.bass_name:
        add_pitch("bass", chord.bass_name)
    is_sus = chord.quality == "suspended"
    for value, alter, how in sorted(degrees, key=lambda degree: degree.type == "subtract"):
        degree = add(harmony, "degree", print_object="no" if is_sus and value == 3 else "")
        add_all(degree, degree_value=value, degree_alter=alter)
        add(degree, "degree-type", how, text="sus" if is_sus and how == "add" and value in (2, 4) else "")
    if symbol.markup and not as_typed:
        harmony.append(ElementTree.fromstring(symbol.markup))
    _add_place(harmony, offset, staff)
