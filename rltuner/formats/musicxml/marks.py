"""What MusicXML writes around the notes: bar lines, directions, tempos and chord symbols."""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rltuner.formats.bars import DA_CAPO, UNNAMED, Signs
from rltuner.formats.directions import ending_numbers, label_signs, signs_in_words
from rltuner.music.chords import Chord, chord_from_kind

_QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25, "32nd": 0.125}


def barline_signs(barline: Element, time: float) -> Iterator[tuple[float, Signs]]:
    """Each sign with its offset in the bar, for a <barline> that stands at `time`."""
    closing = barline_offset(barline, time)
    opening = closing if time else 0.0  # ahead of the bar's notes, "right" is only a program's default
    for repeat in barline.findall("repeat"):
        if repeat.get("direction") == "forward":
            yield opening, Signs(opens=True)
        else:
            times = max(1, int(repeat.get("times") or 2))
            yield closing, Signs(times=times, always_repeats=repeat.get("after-jump") == "yes")
    for ending in barline.findall("ending"):
        if ending.get("type") == "start":
            numbers = ending_numbers(ending.get("number", "").strip() or ending.text or "")
            yield opening if barline.get("location") else 0.0, Signs(ending=numbers)
        else:
            yield closing, Signs(bracket_stops=True)
    if barline.get("location") == "middle":  # a line that directions can lean on
        yield time, Signs()


def barline_offset(barline: Element, time: float) -> float:
    return {"left": 0.0, "middle": time}.get(barline.get("location", ""), math.inf)


def direction_signs(element: Element) -> Signs | None:
    """From a <direction>, <sound> or <barline>. What is stated for playback holds over what is only printed."""
    signs = Signs(segno=element.get("segno", ""), coda=element.get("coda", ""))
    for sound in element.iter("sound"):
        signs = signs.merged(
            Signs(
                jump=DA_CAPO if sound.get("dacapo") == "yes" else sound.get("dalsegno", ""),
                fine=sound.get("fine", "no") != "no",
                to_coda=sound.get("tocoda", ""),
                opens=sound.get("forward-repeat") == "yes",
                segno=sound.get("segno", ""),
                coda=sound.get("coda", ""),
            )
        )
    texts = [words.text or "" for words in element.iter("words")]
    for text in [" ".join(texts), *texts] if len(texts) > 1 else texts:
        if worded := signs_in_words(text):
            signs = signs.merged(worded)
            break
    for rehearsal in element.iter("rehearsal"):
        signs = signs.merged(label_signs(rehearsal.text or ""))
    drawn = {name: UNNAMED for name in ("segno", "coda") if next(element.iter(name), None) is not None}
    signs = signs.merged(Signs(segno=drawn.get("segno", ""), coda=drawn.get("coda", "")))
    if signs.jump or signs.to_coda:  # a sign beside these words only says where to go
        signs = signs._replace(segno="", coda="")
    return signs if any(signs) else None


def played_tempo(element: Element) -> float | None:
    return next((tempo for sound in element.iter("sound") if (tempo := _number(sound.get("tempo")))), None)


def printed_tempo(element: Element) -> float | None:
    """A metronome mark, in quarters a minute."""
    for mark in element.iter("metronome"):
        beat = _beat_quarters(mark) + sum(map(_beat_quarters, mark.findall("beat-unit-tied")))
        if tempo := beat * _number(mark.findtext("per-minute")):
            return tempo
    return None


def _beat_quarters(mark: Element) -> float:
    dots = len(mark.findall("beat-unit-dot"))
    return _QUARTERS.get((mark.findtext("beat-unit") or "").strip(), 0) * (2 - 0.5**dots)


def _number(text: str | None) -> float:
    """The first one in text such as "c. 60-66"; 0 for none."""
    match = re.search(r"\d{1,4}(?:\.\d+)?", text or "")
    return float(match[0]) if match else 0.0


def harmony_chord(harmony: Element) -> Chord | None:
    """None where it names no chord by its root, as a Roman numeral does."""
    kind = harmony.find("kind")
    name, text = ((kind.text or "").strip(), kind.get("text", "")) if kind is not None else ("", "")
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
    except (ValueError, OverflowError):
        return None
    return chord_from_kind(root, name or ("other" if text else "major"), degrees, bass, text)


def _note_name(harmony: Element, which: str) -> str:
    step = (harmony.findtext(f"{which}/{which}-step") or "").strip().upper()
    alter = max(-2, min(2, round(float(harmony.findtext(f"{which}/{which}-alter") or 0))))
    return step and step + "#" * alter + "b" * -alter
