"""General MIDI's instruments: their names, families, and the notes that their players can reach."""

import re

from rltuner.errors import InputError, unknown
from rltuner.music.key import parse_pitch

PIANO = 0
_COMMON_NAMES = {
    "piano": 0,
    "guitar": 24,
    "harp": 46,
    "organ": 19,
    "bass": 32,
    "sax": 65,
    "saxophone": 65,
    "strings": 48,
}
# Eight programs each.
FAMILIES = (
    *("piano", "mallets", "organ", "guitar", "bass", "strings", "ensemble", "brass"),
    *("reed", "pipe", "lead", "pad", "effects", "ethnic", "percussive", "sounds"),
)
_ANY_RANGE = "A0 C8"  # a piano's; also for synthesizers and effects
# At sounding pitch, without the extremes that only soloists have.
_RANGES = {
    6: "F1 F6",  # harpsichord
    7: "F1 E6",  # clavinet
    8: "C4 C8",  # celesta
    9: "G5 C8",  # glockenspiel
    10: "C4 C7",  # music box
    11: "F3 F6",  # vibraphone
    12: "C3 C7",  # marimba
    13: "F4 C8",  # xylophone
    14: "C4 F5",  # tubular bells
    15: "D3 D6",  # dulcimer
    **dict.fromkeys(range(16, 21), "C2 C7"),  # organs
    21: "F3 A6",  # accordion
    22: "C4 C7",  # harmonica
    23: "A3 A6",  # bandoneon
    **dict.fromkeys((24, 25), "E2 B5"),  # acoustic guitars
    **dict.fromkeys(range(26, 32), "E2 D6"),  # electric guitars
    **dict.fromkeys(range(32, 40), "E1 G3"),  # basses
    40: "G3 E7",  # violin
    41: "C3 E6",  # viola
    42: "C2 A5",  # cello
    43: "E1 G3",  # double bass
    **dict.fromkeys((44, 45, 48, 49, 50, 51), "E1 C7"),  # string sections
    46: "B0 G7",  # harp
    47: "D2 A3",  # timpani
    **dict.fromkeys((52, 53, 54), "E2 A5"),  # choirs
    **dict.fromkeys((56, 59), "E3 Bb5"),  # trumpets
    57: "E2 Bb4",  # trombone
    58: "E1 Bb3",  # tuba
    60: "F2 F5",  # horn
    61: "E2 Bb5",  # brass section
    64: "Ab3 Eb6",  # soprano saxophone
    65: "Db3 Ab5",  # alto saxophone
    66: "Ab2 Eb5",  # tenor saxophone
    67: "Db2 Ab4",  # baritone saxophone
    68: "Bb3 F6",  # oboe
    69: "E3 A5",  # cor anglais
    70: "Bb1 C5",  # bassoon
    71: "D3 F6",  # clarinet
    72: "D5 C8",  # piccolo
    73: "C4 C7",  # flute
    74: "C5 D7",  # soprano recorder
    75: "C4 C7",  # pan flute
    76: "C4 C6",  # blown bottle
    77: "D4 D6",  # shakuhachi
    78: "D5 D7",  # whistle
    79: "A4 F6",  # ocarina
    104: "C3 F5",  # sitar
    105: "D3 C6",  # banjo
    106: "B2 G5",  # shamisen
    107: "G3 A5",  # koto
    108: "C4 E6",  # kalimba
    109: "G4 A5",  # bagpipe, as its music is written
    110: "G3 E6",  # fiddle
    111: "A3 A5",  # shehnai
    112: "C5 C7",  # tinkle bell
    114: "C4 E6",  # steel drums
}
# Who plays the bass under each family. Any other instrument plays its own.
_BASSES = {"mallets": 32, "guitar": 32, "strings": 42, "brass": 58, "reed": 70, "pipe": 70, "ethnic": 32}
_FIDDLE, _CELLO = 110, 42
# Players of these read one clef all through their range. Keyboards, harps and choirs read whichever suits the notes.
_OWN_CLEFS = {
    **dict.fromkeys((22, 40, 56, 59, 64, 65, 68, 69, *range(71, 80), 105, 109, 110), "treble"),
    41: "alto",  # viola
    **dict.fromkeys((*range(32, 40), 42, 43, 47, 57, 58, 70), "bass"),
}
_HIGHEST_MIDDLE = {"alto": 76, "bass": 68}  # a part that lies higher would be mostly on ledger lines
_GUITARS, _BASS_GUITARS, _DOUBLE_BASS = range(24, 32), range(32, 40), 43
_TWELFTH_FRET = 76
# Semitones from what a player reads to what sounds.
_TRANSPOSITIONS = {
    **dict.fromkeys((56, 59, 64, 71), -2),  # trumpets, soprano saxophone and clarinet, in B flat
    **dict.fromkeys((60, 69), -7),  # horn and cor anglais, in F
    65: -9,  # alto saxophone, in E flat
    66: -14,  # tenor saxophone
    67: -21,  # baritone saxophone
    **dict.fromkeys((*_GUITARS, *_BASS_GUITARS, _DOUBLE_BASS), -12),
    **dict.fromkeys((8, 13, 72, 74, 78), 12),  # celesta, xylophone, piccolo, recorder and whistle
    9: 24,  # glockenspiel
}


def parse_instrument(text: str) -> int:
    """A General MIDI program, from its number or its name."""
    from pretty_midi.constants import INSTRUMENT_MAP

    def plain(name: str) -> str:
        return " ".join(re.findall("[a-z0-9]+", name.lower()))

    if re.fullmatch(r"-?\d{1,9}", text):
        if not 0 <= int(text) <= 127:
            raise InputError(f"instrument {text} is no General MIDI program; give 0 to 127, or a name such as flute")
        return int(text)
    programs = {plain(name): program for program, name in enumerate(INSTRUMENT_MAP)} | _COMMON_NAMES
    found = [name for name in programs if name == plain(text)] or [
        name for name in programs if f" {plain(text)} " in f" {name} "
    ]
    if not found:
        raise unknown("instrument", text, programs)
    return programs[found[0]]


def family(program: int) -> str:
    return FAMILIES[program // 8]


def playable_range(program: int) -> tuple[int, int]:
    """The lowest and the highest MIDI pitch."""
    low, high = _RANGES.get(program, _ANY_RANGE).split()
    return parse_pitch(low), parse_pitch(high)


def usual_range(program: int) -> tuple[int, int]:
    """Where a new melody is put. A guitarist reads an octave higher, and seldom passes the twelfth fret."""
    low, high = playable_range(program)
    return low, _TWELFTH_FRET if program in _GUITARS else high


def instrument_name(program: int) -> str:
    from pretty_midi.constants import INSTRUMENT_MAP

    return str(INSTRUMENT_MAP[program])


def written_transposition(program: int) -> int:
    """Semitones from what its player reads to what sounds."""
    return _TRANSPOSITIONS.get(program, 0)


def written_clef(program: int) -> str:
    """Of a transposing instrument's part."""
    return "bass" if program in (*_BASS_GUITARS, _DOUBLE_BASS) else "treble"


def clef_of(program: int, pitches: list[int], is_bass: bool = False) -> str:
    """Treble, alto or bass: the clef that the part's player reads, unless the notes lie far from it."""
    middle = sum(pitches) / len(pitches) if pitches else 66
    low, high = playable_range(program)
    if (clef := _OWN_CLEFS.get(program)) and low <= middle:
        return "treble" if middle > _HIGHEST_MIDDLE.get(clef, 127) else clef
    plays_low = is_bass or (low + high) / 2 < 59
    return "bass" if middle < (64 if plays_low else 58) else "treble"


def partner(program: int, pitches: list[int]) -> int:
    """Who plays a further voice beside `program`: the same if it reaches the notes, else its bass, else a piano."""
    bass = _CELLO if program == _FIDDLE else _BASSES.get(family(program), program)
    for candidate in (program, bass):
        low, high = playable_range(candidate)
        if all(low <= pitch <= high for pitch in pitches):
            return candidate
    return PIANO
