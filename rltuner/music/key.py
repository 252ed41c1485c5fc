"""Keys, modes, scales and the spelling of pitches."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rltuner.errors import InputError, unknown

MODES: dict[str, tuple[int, ...]] = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
}
SCALES: dict[str, tuple[int, ...]] = {
    **MODES,
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic minor": (0, 2, 3, 5, 7, 9, 11),
    "major pentatonic": (0, 2, 4, 7, 9),
    "minor pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole tone": (0, 2, 4, 6, 8, 10),
    "chromatic": tuple(range(12)),
}
# Semitones from the tonic of the major key with the same signature up to each mode's tonic.
MODE_OFFSETS = dict(zip(MODES, MODES["major"]))
LETTER_PITCHES = dict(zip("CDEFGAB", MODES["major"]))
LETTERS_BY_FIFTHS = "FCGDAEB"
_MODE_FIFTHS = {"lydian": 1, "major": 0, "mixolydian": -1, "dorian": -2, "minor": -3, "phrygian": -4, "locrian": -5}
_ALIASES = {"": "major", "ionian": "major", "aeolian": "minor", "pentatonic": "major pentatonic"}
_ALIASES |= {"ion": "major", "aeo": "minor", "mixo": "mixolydian", **{mode[:3]: mode for mode in MODES}}
_ALIASES |= {"natural minor": "minor", "natural major": "major", "minor blues": "blues", "wholetone": "whole tone"}
_ALIASES |= {"harmonic": "harmonic minor", "melodic": "melodic minor", "jazz minor": "melodic minor"}
_NAMES = {frozenset(words.split()): name for words, name in (_ALIASES | {name: name for name in SCALES}).items()}
# music21 prints E flat as "E-". In "E-minor" and "E - minor" the hyphen only joins the words.
_FLAT_HYPHEN = re.compile(r"^([A-Ga-g])-(?!\s*(?:flat|sharp))(?=\s|$|m$)")
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1, "sharp": 1, "flat": -1, "##": 2, "bb": -2}
NOTE_NAME = r"([A-Ga-g])(##|bb|[#♯♭]|b(?!lues)|[ -]?sharp|[ -]?flat|)"


def name_to_semitones(letter: str, accidental: str) -> int:
    """Semitones above the C of the letter's octave: Cb is -1."""
    return LETTER_PITCHES[letter.upper()] + _ACCIDENTALS[accidental.strip(" -").lower()]


def name_to_fifths(letter: str, accidental: str) -> int:
    """The place on the line of fifths, with C at 0."""
    return LETTERS_BY_FIFTHS.index(letter.upper()) - 1 + 7 * _ACCIDENTALS[accidental.strip(" -").lower()]


def plain_name(letter: str, accidental: str) -> str:
    """A note's name in ASCII: "b" and "♭" are "Bb"."""
    return name_of_fifths(name_to_fifths(letter, accidental))


def name_of_fifths(fifths: int) -> str:
    return _name(*_letter_and_alter(fifths))


def fifths_of_name(name: str) -> int:
    """The place on the line of fifths of a plain name, such as "Bb"."""
    return name_to_fifths(name[0], name[1:])


def pitch_spelled(pitch: int, fifths: int) -> tuple[str, int, int]:
    """The letter, alteration and octave of a pitch that has this place on the line of fifths."""
    letter, alter = _letter_and_alter(fifths)
    return letter, alter, (pitch - alter) // 12 - 1


def parse_pitch(text: str) -> int:
    """A MIDI number from "60" or "C4"."""
    if match := re.fullmatch(NOTE_NAME + r"(-?\d)", text.strip()):
        pitch = name_to_semitones(match[1], match[2]) + 12 * (int(match[3]) + 1)
    else:
        pitch = int(text) if re.fullmatch(r"\d{1,3}", text.strip()) else -1
    if not 0 <= pitch <= 127:
        raise InputError(f"{text!r} is not a pitch; write a name such as C4 or F#5, or a MIDI number from 0 to 127")
    return pitch


def signature_alters(fifths: int) -> dict[str, int]:
    """Each letter's sharps (positive) or flats under a signature of `fifths` sharps."""
    return {letter: (fifths + 6 - index) // 7 for index, letter in enumerate(LETTERS_BY_FIFTHS)}


@dataclass(frozen=True)
class Key:
    """A tonic, a mode, and a scale where it is not the mode's own. `str(key)` parses back to it."""

    fifths: int = 0  # the signature: sharps, or flats if negative
    mode: str = "major"
    custom_scale: tuple[int, ...] | None = None

    @classmethod
    def of(cls, tonic: int, mode: str, near_fifths: int = 0) -> "Key":
        """The key on pitch class `tonic`, spelled with the signature nearest to `near_fifths`."""
        spellings = [fifths for fifths in range(7, -8, -1) if cls(fifths, mode).tonic == tonic % 12]
        return cls(min(spellings, key=lambda fifths: abs(fifths - near_fifths)), mode)

    @classmethod
    def parse(cls, text: "str | Key") -> "Key":
        """Read "E minor", "Em", "Bb", "A harmonic minor", or a tonic and its notes: "C: C D E F# G A Bb"."""
        if isinstance(text, Key):
            return text
        head, _, notes = str(text).strip().partition(":")
        match = re.fullmatch(NOTE_NAME + r"[\s_-]*(.*)", _FLAT_HYPHEN.sub(r"\1b", head.strip()), re.IGNORECASE)
        if not match or head.strip().lower() in SCALES:
            raise InputError(f'{text!r} is not a key; write a tonic and a mode, such as "E minor" or "D dorian"')
        if not (name := "major" if match[3] == "M" else _scale_name(match[3])):
            raise unknown("mode", match[3], SCALES)
        tonic = name_to_semitones(match[1], match[2]) % 12
        scale = parse_scale(notes, tonic) if notes.strip() else SCALES[name]
        mode = _nearest_mode(scale)
        fifths = name_to_fifths(match[1], match[2]) + _MODE_FIFTHS[mode]
        if abs(fifths) > 7:
            fifths = cls.of(tonic, mode).fifths
        return cls(fifths, mode, None if scale == MODES[mode] else scale)

    def with_scale(self, scale: str | Iterable[int | str]) -> "Key":
        notes = scale if isinstance(scale, str) else " ".join(map(str, scale))
        return Key.parse(f"{self.tonic_name}: {notes}")

    @property
    def tonic(self) -> int:
        """The tonic's pitch class, with C as 0."""
        return (7 * self.fifths + MODE_OFFSETS[self.mode]) % 12

    @property
    def tonic_name(self) -> str:
        return name_of_fifths(self.fifths - _MODE_FIFTHS[self.mode])

    @property
    def scale(self) -> tuple[int, ...]:
        """Semitones above the tonic."""
        return self.custom_scale or MODES[self.mode]

    @property
    def triad(self) -> tuple[int, ...]:
        return MODES[self.mode][0:5:2]

    @property
    def signed(self) -> "Key":
        """The plain key whose signature it is printed under. A blues has the major's, with its blue notes marked."""
        if self.custom_scale == SCALES["blues"]:
            return Key.parse(self.tonic_name)
        return Key(self.fifths, self.mode)

    @property
    def shift(self) -> int:
        """The smallest transposition from C to the tonic."""
        return (self.tonic + 5) % 12 - 5

    def spell(self, pitch: int) -> tuple[str, int, int]:
        """A pitch's letter, alteration and octave. Chromatic notes lean sharp in minor, for its sixth and seventh."""
        lowest = self.fifths - (2 if self.mode in ("minor", "phrygian", "locrian") else 3)
        return pitch_spelled(pitch, lowest + (7 * pitch - lowest) % 12)

    def note_name(self, pitch: int) -> str:
        return _name(*self.spell(pitch)[:2])

    def pitch_name(self, pitch: int) -> str:
        """With its octave, as in Bb4."""
        return f"{self.note_name(pitch)}{self.spell(pitch)[2]}"

    @property
    def printed(self) -> str:
        """With a sharp or flat sign for its tonic."""
        tonic, space, mode = str(self).partition(" ")
        return tonic[0] + tonic[1:].replace("#", "♯").replace("b", "♭") + space + mode

    def __str__(self) -> str:
        for name, scale in SCALES.items():
            if scale == self.scale:
                return f"{self.tonic_name} {name}"
        return f"{self.tonic_name}: {' '.join(self.note_name(self.tonic + degree) for degree in self.scale)}"


def _scale_name(text: str) -> str | None:
    """The name in SCALES, whatever the words' order or case: "minor (harmonic)" is "harmonic minor"."""
    words = [word for word in re.split(r"[\s_,.()-]+", text.lower()) if word and word not in ("scale", "mode")]
    spelled_out = [{"min": "minor", "maj": "major", "m": "minor"}.get(word, word) for word in words]
    return _NAMES.get(frozenset(spelled_out))


def _nearest_mode(scale: tuple[int, ...]) -> str:
    """The mode that gives a scale its signature: one with its third, then most of its notes, then the commoner."""
    if scale == SCALES["melodic minor"]:  # nearer to dorian, but written as minor
        return "minor"

    def likeness(mode: str) -> tuple[bool, int]:
        return MODES[mode][2] in scale, len(set(MODES[mode]) & set(scale))

    return max(["major", "minor", *MODES], key=likeness)


def parse_scale(text: str, tonic: int) -> tuple[int, ...]:
    """Semitones above `tonic`, from a scale's name, note names, or the semitones themselves."""
    if name := _scale_name(text):
        return SCALES[name]
    degrees = set()
    for word in re.findall(r"[^\s,;]+", text):
        if match := re.fullmatch(NOTE_NAME, _FLAT_HYPHEN.sub(r"\1b", word)):
            degrees.add((name_to_semitones(match[1], match[2]) - tonic) % 12)
        elif re.fullmatch(r"\d|1[012]", word):
            degrees.add(int(word) % 12)
        else:
            raise InputError(
                f"{word!r} cannot be in a scale; list note names or semitones above the tonic (0-11), "
                f"or name one of {', '.join(SCALES)}"
            )
    if not degrees:
        raise InputError("the scale has no notes; list note names or semitones above the tonic")
    return tuple(sorted(degrees))


def _letter_and_alter(fifths: int) -> tuple[str, int]:
    alter, index = divmod(fifths + 1, 7)
    return LETTERS_BY_FIFTHS[index], alter


def _name(letter: str, alter: int) -> str:
    return letter + "#" * alter + "b" * -alter
