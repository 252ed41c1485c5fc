"""Words over the staff that say where to play next or how, and the numbers of endings."""

import re

from rltuner.music.score import Bar, Swing, Tempo, Time
from rltuner.music.signs import DA_CAPO, UNNAMED, UNNUMBERED, Signs

_LONGEST_DIRECTION = 40  # characters; longer text is a remark
_JUMP = re.compile(
    r"(?<!Washington, )(?<!Washington )\b(?:(?P<capo>(?i:d\. ?c(?![a-z])|da ?capo)|D\.? ?C(?:\b|(?=al)))"
    r"|(?i:d\. ?s(?![a-z])|dal? ?segno)|D\.? ?S(?:\b|(?=al)))"
)
_UNTIL = re.compile(r"fine|coda")
_WITH_REPEATS = re.compile(r"(con|with) (rep|rip)")
_FINE = re.compile(r"\W*(\dx |last time )?(fine|fin|ende?)\W*")
_TO_CODA = re.compile(r"\W*(last time,? )?(go )?(to|al|alla|da) ?(the )?(coda\b.{0,3}|[𝄌⊕])\W*")
_CODA = re.compile(r"\W*coda\W*|[𝄌⊕]")
_STRAIGHT = re.compile(r"(?i)\b(?:(?:no|not|don't) sw[iu]ng|straight(?! mute| on| to)|even (?:8ths|eighths|quavers))\b")
_SWUNG = re.compile(r"(?i)\b(?:sw[iu]ng(?:ing)?(?! low| your| partner| corner)|shuffle)\b")
_NUMBERS = re.compile(r"(\d{1,3})(?:\.? ?[-\u2013] ?(\d{1,3}))?")


def signs_in_words(text: str) -> Signs | None:
    if len(text := " ".join(text.split())) > _LONGEST_DIRECTION:
        return None
    lower = text.lower()
    if jump := _JUMP.search(text):
        until = _UNTIL.search(lower)
        return Signs(
            jump=DA_CAPO if jump["capo"] and "dal segno" not in lower else UNNAMED,
            until=until[0] if until else "",
            repeats_after=bool(_WITH_REPEATS.search(lower)),
        )
    if _FINE.fullmatch(lower):
        return Signs(fine=True)
    if _TO_CODA.fullmatch(lower):
        return Signs(to_coda=UNNAMED)
    if _CODA.fullmatch(lower):
        return Signs(coda=UNNAMED)
    return Signs(segno=UNNAMED) if lower in ("segno", "𝄋") else None


def label_signs(text: str) -> Signs:
    """A part's label or a rehearsal mark. People also use them for D.C. and Fine, which name no part."""
    label = " ".join(text.split())
    signs = None if label.lower().startswith("end") else signs_in_words(label)
    return signs if signs and not signs.coda else (signs or Signs())._replace(label=label)


def ending_numbers(text: str) -> frozenset[int]:
    """The passes that "1", "1, 3" or "1-3" names."""
    spans = _NUMBERS.findall(text[:100])
    numbers = frozenset(number for low, high in spans for number in range(int(low), min(int(high or low), 99) + 1))
    return numbers - UNNUMBERED or UNNUMBERED


def swing_in_words(text: str) -> Swing | None:
    """What a direction such as "Medium swing", "Swing 16ths" or "Straight" asks for."""
    if len(text) > _LONGEST_DIRECTION:
        return None
    if _STRAIGHT.search(text):
        return Swing(0)
    return Swing(1 if re.search(r"(?i)16|sixteenth|semiquaver", text) else 2) if _SWUNG.search(text) else None


def pace_words(bar: Bar, time: Time, tempo: Tempo | None, swing: Swing | None) -> str:
    """A tempo's words, with one for a change of swing unless some in its bar say that already."""
    words = tempo.words if tempo else ""
    said = (words, *(mark.text for mark in bar.marks if mark.kind == "words" and mark.start == time))
    if swing is None or any(swing_in_words(text) for text in said):
        return words
    return ", ".join(filter(None, (words, {0: "Straight", 1: "Swing 16ths"}.get(swing.steps, "Swing"))))


def words_for(signs: Signs) -> str:
    """The usual words for a jump, or for the place to stop or leave."""
    if signs.jump:
        until = f" al {signs.until.capitalize()}" if signs.until else ""
        return ("D.C." if signs.jump == DA_CAPO else "D.S.") + until + " con rep." * signs.repeats_after
    return "Fine" if signs.fine else "To Coda" if signs.to_coda else ""
