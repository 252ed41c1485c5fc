"""Words over the staff that say where to play next, and the numbers of endings."""

import re

from rltuner.formats.bars import DA_CAPO, UNNAMED, UNNUMBERED, Signs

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
_NUMBERS = re.compile(r"(\d{1,3})(?:\.? ?[-\u2013] ?(\d{1,3}))?")


def signs_in_words(text: str) -> Signs | None:
    if len(text := " ".join(text.split())) > _LONGEST_DIRECTION:
        return None
    lower = text.lower()
    if jump := _JUMP.search(text):
        until = _UNTIL.search(lower)
        return Signs(
            jump=DA_CAPO if jump["capo"] else UNNAMED,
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


def says_swing(text: str) -> bool:
    """Whether a tempo's words ask for swung eighths."""
    return bool(re.search(r"(?i)(?<!no )(?<!not )(?<!don't )\bsw[iu]ng\b", text))
