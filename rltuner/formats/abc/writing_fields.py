"""Writing the values of ABC's fields, and its pitches and lengths."""

import re
from fractions import Fraction

from rltuner.formats.abc import names
from rltuner.formats.abc.fields import middle_line
from rltuner.formats.abc.text import escaped
from rltuner.music.key import Key, name_of_fifths
from rltuner.music.meter import Meter
from rltuner.music.score import Clef, Setting, Signature, Tempo, Time, TimeSignature
from rltuner.notation.accidentals import alters_of
from rltuner.progress import one_line

ACCIDENTALS = {3: "^^", 2: "^^", 1: "^", 0: "=", -1: "_", -2: "__", -3: "__"}
_STRUMMED = {"2/2", "2/4", "4/4", "3/4", "3/8", "6/4", "6/8", "9/8", "12/8"}  # abc2midi has a pattern for these


def quoted(text: str) -> str:
    return '"' + "\\n".join(escaped(one_line(line)) for line in text.split("\n")).replace('"', r"\u0022") + '"'


def fraction(time: Time, whole: Time) -> str:
    return "{}/{}".format(*Fraction(time, whole).as_integer_ratio())


def length_text(value: Time, unit: Time) -> str:
    above, below = Fraction(value, unit).as_integer_ratio()
    return ("" if above == 1 else str(above)) + ("" if below == 1 else "/" if (above, below) == (1, 2) else f"/{below}")


def note_name(letter: str, octave: int) -> str:
    return letter.lower() + "'" * (octave - 5) if octave >= 5 else letter + "," * (4 - octave)


def key_text(signature: Setting | None) -> str:
    if not isinstance(signature, Signature):
        return "none"
    if signature.fifths is None:
        alters = [f"{ACCIDENTALS[alter]}{letter.lower()}" for letter, alter in alters_of(signature).items() if alter]
        return " ".join(["none", *alters])
    named = Key(signature.fifths, signature.mode).tonic_name + signature.mode[:3] if signature.is_stated else ""
    extras = [f"{ACCIDENTALS[alter]}{letter.lower()}" for letter, alter in signature.extras]
    return " ".join([named or name_of_fifths(signature.fifths), *extras])


def meter_text(time: Setting) -> str:
    assert isinstance(time, TimeSignature)
    return re.sub(r"^(\d+(?:\+\d+)+)/(\d+)$", r"(\1)/\2", time.text)


def clef_text(clef: Clef) -> str:
    exact = (name for name, place in names.CLEFS.items() if place == clef[:2] and name != "baritone")
    name = next(exact, None) or {"G": "treble", "F": "bass", "C": "alto"}.get(clef.sign, "")
    name = {"percussion": "perc"}.get(clef.sign, name or "none")
    name += str(clef.line) if clef.sign in "GFC" and names.CLEFS[name] != clef[:2] and 0 < clef.line < 6 else ""
    if clef.is_typed_high or abs(clef.octave) > 1:
        octave, letter = divmod(middle_line(clef) + 7 * clef.octave, 7) if clef.sign in "GFC" else (4, 6)
        return f"clef={name} middle={note_name('CDEFGAB'[letter], octave)}"
    return f"clef={name}" + {1: "+8", -1: "-8"}.get(clef.octave, "")


def typed_octaves(clef: Clef) -> int:
    """How many octaves lower than they are written the notes under this clef are typed."""
    return 0 if clef.is_typed_high or abs(clef.octave) > 1 else clef.octave


def tempo_text(tempo: Setting | None, words: str) -> str:
    """A tempo that was only played gets a metronome mark, since ABC has no other way to play it."""
    pieces = [quoted(words)] if words else []
    if isinstance(tempo, Tempo) and tempo.qpm:
        beat = tempo.beat or 4
        pieces.append(f"{fraction(beat, 16)}={max(1, round(tempo.qpm * 4 / beat))}")
    return " ".join(pieces)


def strumming(meter: Meter | None) -> list[str]:
    """A bass note and then chords, where abc2midi would play none."""
    if meter is None or str(meter) in _STRUMMED:
        return []
    unit = min(meter.beat_lengths) if len(set(meter.beat_lengths)) == 1 else 16 // meter.denominator
    lengths = [str(length // unit) * (length > unit) for length in meter.beat_lengths]
    return ["MIDI gchord " + "".join(("c" if beat else "b") + length for beat, length in enumerate(lengths))]
