"""The escapes of ABC's text strings (standard 2.1, sections 8.2 and 14.1)."""

import html
import re
import unicodedata

_ACCENTS = dict(zip("`'^~\"couvH=.;", "\u0300\u0301\u0302\u0303\u0308\u0327\u030a\u0306\u030c\u030b\u0304\u0307\u0328"))
_LETTERS = {"aa": "å", "AA": "Å", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "ss": "ß", "/o": "ø", "/O": "Ø"}
_LETTERS |= {"dh": "ð", "DH": "Ð", "th": "þ", "TH": "Þ", "/l": "ł", "/L": "Ł", "/d": "đ", "/D": "Đ"}
_ESCAPE = re.compile(
    r"(?P<entity>&#?\w{1,10};)"
    r"|(?P<brace>\{)?\\(?:(?P<plain>[\\%&])"
    r"|U(?P<long>000[0-9a-fA-F]{5})|u(?P<short>[0-9a-fA-F]{4})|(?P<octal>[23][0-7]{2})"
    rf"|(?P<letter>{'|'.join(_LETTERS)})"
    rf"|(?P<accent>[{re.escape(''.join(_ACCENTS))}])(?:(?P<base>[A-Za-z])|\{{(?P<braced>[A-Za-z])\}})"
    r'|(?P<quote>"))(?(brace)\})'
)


def plain_text(text: str) -> str:
    return _ESCAPE.sub(_character, text)


def escaped(text: str) -> str:
    return re.sub(r"[\\%]|&(?=#?\w+;)", r"\\\g<0>", text)


def _character(escape: re.Match[str]) -> str:
    if escape["entity"]:
        return html.unescape(escape["entity"])
    if code := escape["long"] or escape["short"]:
        return html.unescape(f"&#x{code};")  # which also refuses what is no character
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    if escape["accent"]:
        accented = unicodedata.normalize("NFC", (escape["base"] or escape["braced"]) + _ACCENTS[escape["accent"]])
        return accented if len(accented) == 1 else escape[0].replace('\\"', '"')
    return escape["plain"] or escape["quote"] or _LETTERS[escape["letter"]]
