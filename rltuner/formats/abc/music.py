"""A line of ABC music, token by token."""

import re
from collections.abc import Iterator

from rltuner.formats.abc import names
from rltuner.formats.abc.text import plain_text
from rltuner.formats.abc.voice import Typed, Voice
from rltuner.music.chords import NO_CHORD, chord_or_none
from rltuner.music.signs import UNNAMED, Signs
from rltuner.notation.directions import ending_numbers, signs_in_words, swing_in_words, words_for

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
    |(?P<grace>\{{/?)(?=[^{{}}|]*\}})
    |(?P<grace_end>\}})
    |(?P<bar>(?:\[\||\.?\||:+\ ?\||::)[|:\]]*(?:{_PASSES}|\ [12](?=\ *[^\s\d/]))?)
    |\[(?P<ending>{_PASSES}|(?<=\|\[)(?=[ "][^\][|]*(?:\||$)))
    |\((?P<tuplet>\d\d?(?::\d{{0,2}}){{0,2}})
    |\.?(?P<slur>\()[',]?
    |(?P<slur_end>\))
    |(?P<chord_start>\[)
    |\](?P<chord_end>{_LENGTH})
    |(?P<rest>[zx]{_LENGTH})
    |(?P<bars_rest>[ZX]\d{{0,4}})
    |(?P<broken><{{1,3}}|>{{1,3}})
    |\.?(?P<tie>-)
    |(?P<overlay>&)
    |(?P<length>(?<![_^=\d/])(?=[\d/]){_LENGTH})
    |(?P<shorthand>[H-Wh-w~.])
    |(?P<space>\s+)
    |(?P<line_break>\$)
    |\\[^A-Ga-gz]|y\d*
    """,
    re.VERBOSE,
)
_IN_A_CHORD = "in a chord"  # grace notes there are passed over
_WORD = re.compile(r"[h-tw](?![A-Ga-g^_=\[(])")  # such a letter can only be an ornament, which needs a note
_MEANT_AS_CHORD = re.compile(r"[A-G][#b]?(?![a-z]{3}|[a-ln-z]|[A-Z. ])")
_GERMAN_B = re.compile(r"(?<![A-Za-z])H(?![a-z]{4})|(?<=/)h")


def is_prose(line: str) -> bool:
    return any(token.lastgroup == "shorthand" and _WORD.match(line, token.start()) for token in _TOKEN.finditer(line))


def tokens(line: str) -> Iterator[tuple[str, str]]:
    """Each token's kind and text."""
    return ((token.lastgroup, token[token.lastgroup]) for token in _TOKEN.finditer(line) if token.lastgroup)


def read_token(voice: Voice, kind: str, text: str) -> None:
    match kind:
        case "note" if voice.open_chord is None:
            voice.add(_typed(text))
        case "space":
            voice.is_beamed &= voice.open_chord is not None or bool(voice.grace)
        case "note" if voice.open_chord is not None and voice.grace != _IN_A_CHORD:
            voice.open_chord += _typed(text)
        case "bar":
            _read_bar_line(voice, text)
        case "text":
            _read_text(voice, text[1:-1])
        case "rest" if not voice.open_chord:
            voice.add([], text[1:], is_hidden=text[0] == "x")
        case "bars_rest":
            voice.rest_bars(int(text[1:] or 1), is_hidden=text[0] == "X")
        case "chord_start":
            for typed in voice.open_chord or []:  # the bracket before was a stray one
                voice.add([typed])
            voice.open_chord = []
        case "chord_end":
            chord, voice.open_chord = voice.open_chord or [], None
            if chord:
                voice.add(chord, text)
        case "old_chord":
            voice.add(_typed(text), text.rpartition("+")[2])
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
        case "slur":
            voice.open_slur()
        case "slur_end":
            voice.close_slur()
        case "overlay":
            voice.overlay()
        case "grace":
            voice.grace = _IN_A_CHORD if voice.open_chord is not None else "slash" if "/" in text else "plain"
        case "grace_end":
            voice.end_graces()
        case "decoration":
            _read_decoration(voice, text[1:-1])
        case "line_break":
            voice.starts_line = True


def _typed(text: str) -> list[Typed]:
    return list(map(Typed._make, _NOTE.findall(text)))


def _read_bar_line(voice: Voice, text: str) -> None:
    voice.bar_line()
    sign = text.rstrip("0123456789,- ")
    if sign not in ("|", "[|]", ".|"):
        colons = len(sign) - len(sign.lstrip(":"))
        closing_colons = colons // 2 if colons == len(sign) else colons  # "::" both closes and opens
        opens = sign.endswith(":") or (not colons and ":" in sign)
        voice.sign(Signs(times=closing_colons + 1 if colons else 0, opens=opens, double=True))
    if ":" not in sign and sign != "|":
        voice.style_line(names.BAR_STYLES.get(sign, "light-heavy" if sign.endswith("]") else "light-light"))
    elif sign.startswith(":"):
        voice.style_line("light-heavy")
    if passes := text[len(sign) :]:
        voice.sign(Signs(ending=ending_numbers(passes)))


def _read_decoration(voice: Voice, name: str) -> None:
    if signs := Signs(to_coda=UNNAMED) if name == "dacoda" else signs_in_words(name):
        kind = "segno" if signs.segno else "coda" if signs.coda else "words"
        voice.mark(kind, words_for(signs), "above", signs)
    elif name in names.DYNAMICS or names.OTHER_DYNAMICS.fullmatch(name):
        voice.mark("dynamics", name)
    elif name in names.WEDGES:
        voice.mark("wedge", names.WEDGES[name])
    elif name:
        voice.decorate(names.SYNONYMS.get(name, name))


def _read_text(voice: Voice, typed: str) -> None:
    """A chord symbol, or with one of ^_<>@ in front an annotation; people write "Fine" either way."""
    text = plain_text(typed).strip()
    place = names.PLACES.get(text[:1], "")
    words = text[bool(place) :].strip()
    if not (signs := signs_in_words(words)) and (symbol := _symbol(text)):
        voice.chord_symbol(symbol, _GERMAN_B.sub("B", typed) if chord_or_none(text) is None else typed)
    elif place == "below" and names.OTHER_DYNAMICS.fullmatch(words):
        voice.mark("dynamics", words)
    elif words:
        voice.unread_chords += not (signs or place) and bool(_MEANT_AS_CHORD.match(text))
        voice.mark("words", words.replace("\\n", "\n"), place, signs)
        if swing := swing_in_words(words):
            voice.set(swing)


def _symbol(text: str) -> str:
    """The chord that it names, if any. A small letter is a lone bass note, or a word."""
    if chord_or_none(text.lstrip("^_")) == NO_CHORD:
        return NO_CHORD.symbol
    if not text.lstrip("(")[:1].isupper():
        return ""
    spelled = _GERMAN_B.sub("B", text.replace("\\#", "#").replace("\\b", "b"))
    spelled = re.sub(r"(?<=/[a-g])\+$", "#", spelled)
    chord = chord_or_none(spelled) or chord_or_none(re.split(r";|\\n|\s|\((?=[A-G])", spelled)[0])
    return chord.symbol if chord else ""


def in_english(tune: str) -> str:
    """Where a tune's chords call B natural H, as in German, their B is B flat."""
    texts = re.findall(r'"([^"\n]{1,12})"', tune) if '"H' in tune or "/H" in tune else []
    has_h = any(chord_or_none(text) is None and chord_or_none(_GERMAN_B.sub("B", text)) for text in texts)
    if not has_h or any(re.search("B[b♭]", text) for text in texts):
        return tune

    def flattened(quoted: re.Match[str]) -> str:
        is_chord = _symbol(quoted[1]) and len(quoted[1]) <= 12
        return re.sub("(?<![A-Za-z])B", "Bb", quoted[0]) if is_chord else quoted[0]

    return re.sub(r'"([^"\n]*)"', flattened, tune)
