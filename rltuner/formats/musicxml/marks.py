"""Reading what MusicXML writes around the notes: bar lines, directions, tempos and chord symbols."""

import functools
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rltuner.formats.musicxml.names import markup_of
from rltuner.music.chords import Chord, chord_from_kind
from rltuner.music.key import fifths_of_name, name_of_fifths
from rltuner.music.limits import MAX_STEPS
from rltuner.music.score import Mark, Setting, Swing, Tempo, Time
from rltuner.music.signs import DA_CAPO, UNNAMED, Signs
from rltuner.notation.directions import ending_numbers, label_signs, signs_in_words, swing_in_words
from rltuner.notation.values import TYPES, dotted

BAR_END = MAX_STEPS  # an offset that stands for the bar's end, until its length is known
_KEPT_AS_READ = {
    *("dashes", "bracket", "pedal", "octave-shift", "harp-pedals", "damp", "damp-all", "eyeglasses", "string-mute"),
    *("scordatura", "principal-voice", "percussion", "accordion-registration", "staff-divide", "symbol", "metronome"),
    "other-direction",
}


def barline_signs(barline: Element, time: Time) -> Iterator[tuple[Time, Signs]]:
    """Each sign with its offset in the bar, for a <barline> that stands at `time`."""
    closing = barline_offset(barline, time)
    opening = closing if time else 0  # ahead of the bar's notes, "right" is only a program's default
    for repeat in barline.findall("repeat"):
        if repeat.get("direction") == "forward":
            yield opening, Signs(opens=True)
        else:
            times = max(1, int(repeat.get("times") or 2))
            yield closing, Signs(times=times, always_repeats=repeat.get("after-jump") == "yes")
    for ending in barline.findall("ending"):
        if ending.get("type") == "start":
            text = (ending.text or "").strip()
            numbers = ending_numbers(ending.get("number", "").strip() or text)
            is_plain = ending_numbers(text) == numbers and not re.search(r"[^\W\d]", text)
            yield opening if barline.get("location") else 0, Signs(ending=numbers, ending_text="" if is_plain else text)
        else:
            yield closing, Signs(bracket_stops=True)
    if barline.get("location") == "middle":  # a line that directions can lean on
        yield time, Signs()


def barline_offset(barline: Element, time: Time) -> Time:
    return {"left": 0, "middle": time}.get(barline.get("location", ""), BAR_END)


def direction_marks(element: Element, time: Time) -> tuple[list[Mark], list[Setting]]:
    """From a <direction>, <sound> or <barline>."""
    place, marks, words = element.get("placement", ""), [], []
    place = place if place in ("above", "below") else ""
    tempo = _tempo(element)
    for child in element if element.tag == "barline" else element.iterfind("direction-type/*"):
        tag = child.tag
        if tag == "words":
            words.append(child)
        elif tag == "dynamics":
            text = "".join(each.text or "" if each.tag == "other-dynamics" else each.tag for each in child)
            marks += [Mark(time, tag, text, place)] if text.strip() else []
        elif tag == "wedge" and child.get("type") in ("crescendo", "diminuendo", "stop"):
            number = min(round(_number(child.get("number"))), 16)
            marks.append(Mark(time, tag, child.get("type", ""), place, number=number))
        elif tag == "rehearsal" and (child.text or "").strip():
            marks.append(Mark(time, "label", (child.text or "").strip(), place))
        elif tag in ("segno", "coda"):
            marks.append(Mark(time, tag, place=place))
        elif tag == "fermata":
            marks.append(Mark(time, "decoration", "invertedfermata" if child.get("type") == "inverted" else tag))
        elif tag in _KEPT_AS_READ and not (tag == "metronome" and tempo.beat):
            marks.append(Mark(time, "markup", markup_of(child), place))
    text = "".join(child.text or "" for child in words).strip()
    signs, settings = _signs(element, [child.text or "" for child in words], marks), list[Setting]()
    if tempo.qpm:
        settings.append(tempo if signs else tempo._replace(words=text))
    if text and (signs or not tempo.qpm):
        style = (
            name for kind, name in (("style", "italic"), ("weight", "bold")) if words[0].get(f"font-{kind}") == name
        )
        marks.insert(0, Mark(time, "words", text, place, style=" ".join(style)))
    if signs:
        marks = marks or [Mark(time, "sound")]
        marks[0] = marks[0]._replace(signs=signs)
    swing = _swing(element) or (swing_in_words(text) if text else None)
    return marks, settings + ([swing] if swing else [])


def _signs(element: Element, texts: list[str], marks: list[Mark]) -> Signs | None:
    """What is stated for playback holds over what is only printed."""
    found = [Signs(segno=element.get("segno", ""), coda=element.get("coda", ""))] if element.tag == "barline" else []
    for sound in element.iter("sound"):
        found.append(
            Signs(
                jump=DA_CAPO if sound.get("dacapo") == "yes" else sound.get("dalsegno", ""),
                fine=sound.get("fine", "no") != "no",
                to_coda=sound.get("tocoda", ""),
                opens=sound.get("forward-repeat") == "yes",
                segno=sound.get("segno", ""),
                coda=sound.get("coda", ""),
            )
        )
    worded = (signs_in_words(text) for text in ([" ".join(texts), *texts] if len(texts) > 1 else texts))
    found += [each] if (each := next(filter(None, worded), None)) else []
    found += [label_signs(mark.text) for mark in marks if mark.kind == "label"]
    found += [Signs(**{mark.kind: UNNAMED}) for mark in marks if mark.kind in ("segno", "coda")]  # type: ignore[arg-type]
    if not found:
        return None
    signs = functools.reduce(Signs.merged, found)
    if signs.jump or signs.to_coda:  # a sign beside these words only says where to go
        signs = signs._replace(segno="", coda="")
    return signs if any(signs) else None


def _tempo(element: Element) -> Tempo:
    """What is stated for playback holds over the metronome mark."""
    played = next((tempo for sound in element.iter("sound") if (tempo := _number(sound.get("tempo")))), 0.0)
    for mark in element.iter("metronome"):
        beat, count = _beat(mark) + sum(map(_beat, mark.findall("beat-unit-tied"))), mark.findtext("per-minute") or ""
        if printed := float(beat) * _number(count) / 4:
            return Tempo(played or printed, beat, count.strip())
    return Tempo(played)


def _beat(mark: Element) -> Time:
    return dotted(TYPES.get((mark.findtext("beat-unit") or "").strip(), 0), min(len(mark.findall("beat-unit-dot")), 4))


def _number(text: str | None) -> float:
    """The first one in text such as "c. 60-66"; 0 for none."""
    match = re.search(r"\d{1,4}(?:\.\d+)?", text or "")
    return float(match[0]) if match else 0.0


def _swing(element: Element) -> Swing | None:
    for swing in element.iter("swing"):
        first, second = (round(_number(swing.findtext(name))) for name in ("first", "second"))
        is_swung = first and second and first != second
        return Swing(1 if swing.findtext("swing-type") == "16th" else 2, first, second) if is_swung else Swing(0)
    return None


def harmony_chord(harmony: Element) -> Chord | None:
    """None where it names no chord by its root, as a Roman numeral does."""
    kind = harmony.find("kind")
    name, text = ((kind.text or "").strip(), kind.get("text", "")) if kind is not None else ("", "")
    name = name or ("other" if text else "major")
    try:
        degrees = [
            (
                int(degree.findtext("degree-value") or 0),
                round(float(degree.findtext("degree-alter") or 0)),
                (degree.findtext("degree-type") or "add").strip(),
            )
            for degree in harmony.findall("degree")
        ]
        root, bass = _note_name(harmony, "root"), _note_name(harmony, "bass")
        inversion = int(harmony.findtext("inversion") or 0)
    except (ValueError, OverflowError):
        return None
    chord = chord_from_kind(root, name, degrees, bass, text)
    if chord and not bass and 0 < inversion < len(chord.tones):
        bass = name_of_fifths(fifths_of_name(chord.root_name) + sorted(chord.tones)[inversion].fifths)
        return chord_from_kind(root, name, degrees, bass, text)
    return chord


def harmony_text(harmony: Element) -> str:
    """What is printed for one that names no chord."""
    shown = ("function", "numeral/numeral-root")
    name = _note_name(harmony, "root") if harmony.findtext("root/root-step") else ""
    name = name or next((each.get("text") or each.text or "" for tag in shown for each in harmony.findall(tag)), "")
    return (name + "".join(kind.get("text", "") for kind in harmony.findall("kind"))).strip()


def _note_name(harmony: Element, which: str) -> str:
    step = (harmony.findtext(f"{which}/{which}-step") or "").strip().upper()
    alter = re.fullmatch(r"\s*([+-]?[012])(\.0*)?\s*", harmony.findtext(f"{which}/{which}-alter") or "0")
    return step and step + "#" * int(alter[1] if alter else 0) + "b" * -int(alter[1] if alter else 0)
