"""Roman numerals as chords of a key."""

import re
from collections.abc import Iterable

from rltuner.errors import InputError
from rltuner.music.chords import Chord, chord_or_none
from rltuner.music.key import LETTER_PITCHES, MODES, Key

_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII")
_DEGREE = r"([b♭#♯]?)(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_NUMERAL = re.compile(rf"{_DEGREE}(.*?)(?:/{_DEGREE}|/([b♭#♯]?)([1-7]))?")
_ALTERS = {"": 0, "b": -1, "♭": -1, "#": 1, "♯": 1}
# Figured bass: what is added to the triad, and which of the chord's tones is lowest. A lone 6 stays a sixth chord.
_FIGURES = {"63": ("", 3), "64": ("", 5), "65": ("7", 3), "43": ("7", 5), "42": ("7", 7)}
_OWN_QUALITY = re.compile(r"m(?!a)|-|dim|[°ºoø]|aug|\+|sus|5")


def is_numeral(word: str) -> bool:
    return numeral_chord(word, Key()) is not None


def mode_of_numerals(words: Iterable[str]) -> str:
    tonics = {match[2] for word in words if (match := _NUMERAL.fullmatch(word)) and not match[1]} & {"i", "I"}
    return "minor" if tonics == {"i"} else "major"


def numeral_chord(word: str, key: Key) -> Chord | None:
    """The chord of `vi`, `bVII`, `V7/V`, `I/3` or `I64`; None for other text. Small letters are minor."""
    if not (match := _NUMERAL.fullmatch(re.sub(r"(?<=\d)/(?=[2-5]$)(?<=[46]/)", "", word))):
        return None
    sign, numeral, suffix, of_sign, of_numeral, bass_sign, bass_degree = match.groups()
    tonic, mode = key.tonic_name, key.mode
    bass = _degree_name(tonic, mode, int(bass_degree), bass_sign) if bass_degree else ""
    if of_numeral:
        tonic = _degree_name(tonic, mode, _NUMERALS.index(of_numeral.upper()) + 1, of_sign)
        mode = "major" if of_numeral.isupper() else "minor"
    degree = _NUMERALS.index(numeral.upper()) + 1
    if degree == 7 and not sign and re.match(r"dim|[°ºoø]", suffix):
        mode = "major"  # it stands on the leading note in any mode
    root = _degree_name(tonic, mode, degree, sign)
    figure = next((figure for figure in _FIGURES if suffix.endswith(figure)), None)
    if figure:
        suffix = suffix.removesuffix(figure) + _FIGURES[figure][0]
    if numeral.islower() and not _OWN_QUALITY.match(suffix):
        suffix = f"m{suffix}"
    symbol = root + (f"({suffix})" if suffix.startswith(("b", "#")) else suffix)
    if figure and (chord := chord_or_none(symbol)):
        lowest = next((tone for tone in chord.tones if tone.degree == _FIGURES[figure][1]), None)
        bass = _name_above(root, lowest.degree, lowest.semitones) if lowest else ""
    return chord_or_none(symbol + (f"/{bass}" if bass else ""))


def chord_in_key(word: str, key: Key) -> Chord:
    chord = numeral_chord(word, key)
    if chord is None:
        raise InputError(f"{word!r} is not a chord of {key}; write its name instead")
    return chord


def _degree_name(tonic: str, mode: str, degree: int, sign: str) -> str:
    # A flat counts from the major scale, so that bVII and VII are the same chord in minor.
    scale = MODES["major" if _ALTERS[sign] < 0 else mode]
    return _name_above(tonic, degree, scale[degree - 1] + _ALTERS[sign])


def _name_above(name: str, degree: int, semitones: int) -> str:
    letters = list(LETTER_PITCHES)
    letter = letters[(letters.index(name[0]) + degree - 1) % 7]
    pitch = LETTER_PITCHES[name[0]] + name.count("#") - name[1:].count("b") + semitones
    alter = (pitch - LETTER_PITCHES[letter] + 6) % 12 - 6
    return Key().note_name(pitch) if abs(alter) > 1 else letter + "#" * alter + "b" * -alter
