"""A line of ABC music, token by token."""

import re
from collections.abc import Iterator

from rltuner.formats.abc.text import plain_text
from rltuner.formats.abc.voice import Head, Voice
from rltuner.formats.bars import UNNAMED, Signs
from rltuner.formats.directions import ending_numbers, signs_in_words
from rltuner.music.chords import NO_CHORD, chord_or_none

_LENGTH = r"\d{0,4}/{0,6}\d{0,4}"
_NOTE = re.compile(rf"(\^\^|__|[_^=]|)([A-Ga-g])([,']*)({_LENGTH})(-?)")
_PASSES = r"\d(?:[,-]\d)*"
_TOKEN = re.compile(
    rf"""
    (?P<note>{_NOTE.pattern})
    |(?P<text>["“”„](?:\\.|“[^"“”]*”|„[^"“”„]*[“”]|[^"“”„\\])*+["“”]|"[^"]*")  # word processors curl the quotes
    |(?P<old_chord>\+(?!f+\+)(?:[_^=]*[A-Ga-g][,'\d/ -]*)++\+{_LENGTH})
    |(?P<decoration>![^!|\s]*!|\+[^+|\s]*\+|!(?:D\.[CS]\.|[Dd]al?\ |[Tt]o\ )[\w. ]{{1,20}}!)
    |\[(?P<field>[A-Za-z]:[^\][]*)\]
    |(?P<grace>\{{[^{{}}]*\}})
    |(?P<bar>(?:\[\||\||:+\ ?\||::)[|:\]]*(?:{_PASSES}|\ [12](?=\ *[^\s\d/]))?)
    |\[(?P<ending>{_PASSES}|(?<=\|\[)(?=[ "][^\][|]*(?:\||$)))
    |\((?P<tuplet>\d\d?(?::\d{{0,2}}){{0,2}})
    |(?P<chord_start>\[)
    |\](?P<chord_end>{_LENGTH})
    |[zx](?P<rest>{_LENGTH})
    |[ZX](?P<bars_rest>\d{{0,4}})
    |(?P<broken><{{1,3}}|>{{1,3}})
    |(?P<tie>-)
    |(?P<overlay>&)
    |(?P<length>(?<![_^=\d/])(?=[\d/]){_LENGTH})
    |(?P<shorthand>[H-Wh-w~])
    |\\.|y\d*
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[h-tw](?![A-Ga-g^_=\[(])")  # such a letter can only be an ornament, which needs a note
_MEANT_AS_CHORD = re.compile(r"[A-G][#b]?(?![a-z]{3}|[a-ln-z]|[A-Z. ])")
SHORTHANDS = {"S": "segno", "O": "coda"}


def is_prose(line: str) -> bool:
    return any(token.lastgroup == "shorthand" and _WORD.match(line, token.start()) for token in _TOKEN.finditer(line))


def tokens(line: str) -> Iterator[tuple[str, str]]:
    """Each token's kind and text."""
    return ((token.lastgroup, token[token.lastgroup]) for token in _TOKEN.finditer(line) if token.lastgroup)


def read_token(voice: Voice, kind: str, text: str) -> None:
    match kind:
        case "note" if voice.open_chord is None:
            voice.add(_heads(text))
        case "note" if voice.open_chord is not None:
            voice.open_chord += _heads(text)
        case "bar":
            _read_bar_line(voice, text)
        case "text":
            _read_text(voice, plain_text(text[1:-1]).strip())
        case "rest" if not voice.open_chord:
            voice.add([], text)
        case "bars_rest":
            voice.rest_bars(int(text or 1))
        case "chord_start":
            for head in voice.open_chord or []:  # the bracket before was a stray one
                voice.add([head])
            voice.open_chord = []
        case "chord_end":
            heads, voice.open_chord = voice.open_chord or [], None
            if heads:
                voice.add(heads, text)
        case "old_chord":
            voice.add(_heads(text), text.rpartition("+")[2])
        case "ending":
            voice.sign(Signs(ending=ending_numbers(text)))
        case "length":
            voice.lengthen_last(text)
        case "tuplet":
            count, time, notes = [*(int(number or 0) for number in text.split(":")), 0, 0][:3]
            voice.start_tuplet(count, time, notes)
        case "broken":
            voice.break_rhythm(text)
        case "tie":
            voice.tie_last()
        case "overlay":
            voice.overlay()
        case "grace":
            voice.part.grace_notes += len(_NOTE.findall(text))
        case "decoration":
            _read_decoration(voice, text[1:-1])


def _heads(text: str) -> list[Head]:
    return list(map(Head._make, _NOTE.findall(text)))


def _read_bar_line(voice: Voice, text: str) -> None:
    voice.bar_line()
    sign = text.rstrip("0123456789,- ")
    if sign not in ("|", "[|]"):
        colons = len(sign) - len(sign.lstrip(":"))
        closing_colons = colons // 2 if colons == len(sign) else colons  # "::" both closes and opens
        opens = sign.endswith(":") or (not colons and ":" in sign)
        voice.sign(Signs(times=closing_colons + 1 if colons else 0, opens=opens, double=True))
    if passes := text[len(sign) :]:
        voice.sign(Signs(ending=ending_numbers(passes)))


def _read_decoration(voice: Voice, name: str) -> None:
    if signs := Signs(to_coda=UNNAMED) if name == "dacoda" else signs_in_words(name):
        voice.direction(signs)


def _read_text(voice: Voice, text: str) -> None:
    """A chord symbol, or with one of ^_<>@ in front an annotation; people write "Fine" either way."""
    if signs := signs_in_words(text.lstrip("^_<>@")):
        voice.direction(signs)
    elif chord_or_none(text.lstrip("^_")) == NO_CHORD:
        voice.chord_symbol(NO_CHORD)
    elif text.lstrip("(")[:1].isupper():  # a small letter is a lone bass note, or a word
        spelled = text.replace("\\#", "#").replace("\\b", "b")
        spelled = re.sub(r"(?<=/[a-g])\+$", "#", spelled)
        first_choice = re.split(r";|\\n|\s|\((?=[A-G])", spelled)[0]
        if chord := chord_or_none(spelled) or chord_or_none(first_choice):
            voice.chord_symbol(chord)
        elif _MEANT_AS_CHORD.match(text):
            voice.unread_chords += 1
