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
_ALIASES = {"": "major", "m": "minor", "ionian": "major", "aeolian": "minor", "pentatonic": "major pentatonic"}
_ALIASES |= {"ion": "major", "aeo": "minor", **{mode[:3]: mode for mode in MODES}}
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
    return _name(*_letter_and_alter(name_to_fifths(letter, accidental)))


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
        match = re.fullmatch(NOTE_NAME + r"[\s_-]*(.*)", head.strip(), re.IGNORECASE)
        if not match or head.strip().lower() in SCALES:
            raise InputError(f'{text!r} is not a key; write a tonic and a mode, such as "E minor" or "D dorian"')
        name = "major" if match[3] == "M" else " ".join(re.split(r"[\s_-]+", match[3].lower()))
        name = _ALIASES.get(name, name)
        if name not in SCALES:
            raise unknown("mode", match[3], SCALES)
        tonic = name_to_semitones(match[1], match[2]) % 12
        scale = parse_scale(notes, tonic) if notes.strip() else SCALES[name]
        # A tie goes to the commoner mode.
        mode = max(["major", "minor", *MODES], key=lambda mode: len(set(MODES[mode]) & set(scale)))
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
        return _name(*_letter_and_alter(self.fifths - _MODE_FIFTHS[self.mode]))

    @property
    def scale(self) -> tuple[int, ...]:
        """Semitones above the tonic."""
        return self.custom_scale or MODES[self.mode]

    @property
    def triad(self) -> tuple[int, ...]:
        return MODES[self.mode][0:5:2]

    @property
    def shift(self) -> int:
        """The smallest transposition from C to the tonic."""
        return (self.tonic + 5) % 12 - 5

    def spell(self, pitch: int) -> tuple[str, int, int]:
        """A pitch's letter, alteration and octave. Chromatic notes lean sharp in minor, for its sixth and seventh."""
        lowest = self.fifths - (2 if self.mode in ("minor", "phrygian", "locrian") else 3)
        letter, alter = _letter_and_alter(lowest + (7 * pitch - lowest) % 12)
        return letter, alter, (pitch - alter) // 12 - 1

    def note_name(self, pitch: int) -> str:
        return _name(*self.spell(pitch)[:2])

    def __str__(self) -> str:
        for name, scale in SCALES.items():
            if scale == self.scale:
                return f"{self.tonic_name} {name}"
        return f"{self.tonic_name}: {' '.join(self.note_name(self.tonic + degree) for degree in self.scale)}"


def parse_scale(text: str, tonic: int) -> tuple[int, ...]:
    """Semitones above `tonic`, from a scale's name, note names, or the semitones themselves."""
    name = " ".join(re.split(r"[\s_-]+", text.strip().lower()))
    if (name := _ALIASES.get(name, name)) in SCALES:
        return SCALES[name]
    degrees = set()
    for word in re.findall(r"[^\s,;]+", text):
        if match := re.fullmatch(NOTE_NAME, word):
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
