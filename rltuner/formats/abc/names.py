"""ABC's names for what a score holds, for reading and for writing."""

import re

from rltuner.music.score import Credit

# The usual meanings of single letters before a note. A `U:` field may give others.
SHORTHANDS = {"S": "segno", "O": "coda", "H": "fermata", "L": "accent", "M": "lowermordent", "P": "uppermordent"}
SHORTHANDS |= {"T": "trill", "u": "upbow", "v": "downbow", "~": "roll", ".": "staccato", "J": "slide", "R": "roll"}
SYNONYMS = {">": "accent", "emphasis": "accent", "^": "marcato", "+": "plus", "mordent": "lowermordent"}
SYNONYMS |= {"pralltriller": "uppermordent", "ferm": "fermata", "dot": "staccato"}
DYNAMICS = ("pppp", "ppp", "pp", "p", "mp", "mf", "f", "ff", "fff", "ffff", "sfz")
OTHER_DYNAMICS = re.compile(r"[pf]{5,6}|s?f[fpz]{0,2}p?|rfz?|pf")  # these it can only write as text
WEDGES = {"crescendo(": "crescendo", "<(": "crescendo", "diminuendo(": "diminuendo", ">(": "diminuendo"}
WEDGES |= dict.fromkeys(("crescendo)", "<)", "diminuendo)", ">)"), "stop")
PLACES = {"^": "above", "_": "below", "<": "left", ">": "right", "@": "free"}
AS_TITLE = "title"  # the place of words that are a `T:` in mid-tune, as in a set of tunes
CLEFS = {"treble": ("G", 2), "bass": ("F", 4), "baritone": ("F", 3), "alto": ("C", 3), "tenor": ("C", 4)}
CLEFS |= {"perc": ("percussion", 0), "none": ("none", 0)}
BAR_STYLES = {"||": "light-light", "|]": "light-heavy", "[|": "heavy-light", "[|]": "none", ".|": "dotted"}
FIELDS = {"C": "composer", "Z": "transcriber", "S": "source", "O": "origin", "A": "area", "R": "rhythm", "B": "book"}
FIELDS |= {"D": "discography", "F": "file", "G": "group", "H": "history", "N": "notes", "W": "words"}
COPYRIGHT = "abc-copyright"
_SAYS_COPYRIGHT = re.compile(r"(?i)©|\(c\)|copyright")
_OTHER_ROLE = re.compile(r"(Lyricist|Poet|Arranger|Translator): (.+)")
_NUMBER = re.compile(r"((?:Work|Movement) number): (.+)")


def credit_of(field: str, text: str) -> Credit:
    if field == "Z" and (text.startswith(COPYRIGHT) or _SAYS_COPYRIGHT.search(text)):
        return Credit("rights", text.removeprefix(COPYRIGHT).strip())
    if field == "C" and (other := _OTHER_ROLE.fullmatch(text)):
        return Credit(other[1].lower(), other[2])
    if field == "N" and (number := _NUMBER.fullmatch(text)):
        return Credit(number[1].lower(), number[2])
    return Credit(FIELDS[field], text)


def field_of(credit: Credit) -> tuple[str, str]:
    """The letter of its field, and what stands before its text."""
    if credit.role == "rights":
        return "Z", "" if _SAYS_COPYRIGHT.search(credit.text) else f"{COPYRIGHT} "
    if credit.role in ("work number", "movement number"):
        return "N", f"{credit.role.capitalize()}: "
    letters = {role: letter for letter, role in FIELDS.items()}
    return (letters[credit.role], "") if credit.role in letters else ("C", f"{credit.role.capitalize()}: ")
