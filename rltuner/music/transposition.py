"""Intervals with their spelling, and keys, chords and tunes moved by one."""

import dataclasses
import re
from collections.abc import Iterable
from typing import NamedTuple

from rltuner.errors import InputError
from rltuner.music.chords import Chord, joined
from rltuner.music.events import Note
from rltuner.music.harmony import ChordSpan
from rltuner.music.key import NOTE_NAME, Key, fifths_of_name, name_of_fifths, name_to_fifths

MOST_SEMITONES = 36
_MOST_SIGNS = 6  # in a signature that nobody asked for; one of seven has a twin of five
SINGLE = range(-8, 13)  # places on the line of fifths with no double accidental


def transposed_fifths(fifths: int, semitones: int) -> int:
    """The signature of a key that lies `semitones` higher."""
    return (fifths + 7 * semitones + 5) % 12 - 5 if semitones % 12 or abs(fifths) > 7 else fifths


class Interval(NamedTuple):
    semitones: int
    fifths: int  # how far it moves a note along the line of fifths: a major second is 2, and a diminished third -10
    most_signs: int = _MOST_SIGNS

    @classmethod
    def under(cls, signature: int, semitones: int) -> "Interval":
        """Spelled so that it takes this signature to the plainest one."""
        return cls(semitones, transposed_fifths(signature, semitones) - signature)

    def at(self, signature: int) -> "Interval":
        """Respelled where it would give a later key of the piece too many sharps or flats."""
        is_plain = not self.fifths or abs(signature + self.fifths) <= self.most_signs
        return self if is_plain else Interval.under(signature, self.semitones)

    def key(self, key: Key) -> Key:
        return dataclasses.replace(key, fifths=key.fifths + self.at(key.fifths).fifths)

    def symbol(self, chord: Chord) -> str:
        """All but its root and bass stays as it was typed."""

        def moved(name: str) -> str:
            fifths = fifths_of_name(name) + self.fifths
            while fifths not in SINGLE:
                fifths -= 12 if fifths > 0 else -12
            return name_of_fifths(fifths)

        if not (self.fifths and chord.tones):
            return chord.symbol
        plain = joined(
            moved(chord.root_name), chord.printed_suffix or chord.suffix, chord.bass_name and moved(chord.bass_name)
        )
        return f"({plain})" if chord.symbol.startswith("(") else plain

    def harmony(self, spans: Iterable[ChordSpan]) -> list[ChordSpan]:
        return [span._replace(symbol=self.symbol(span.chord)) for span in spans]

    def notes(self, notes: Iterable[Note]) -> list[Note]:
        return [note._replace(pitch=note.pitch + self.semitones) for note in notes]


def is_semitones(text: str) -> bool:
    return bool(re.fullmatch(r"[-+\N{MINUS SIGN}]? ?\d{1,9}", text.strip()))


def parse_transposition(text: str, key: Key | None = None) -> Interval:
    """From `key` to the one named, by the shorter way; or a number of semitones. With no `key` it only checks."""
    if is_semitones(text):
        if abs(semitones := int(text.replace("\N{MINUS SIGN}", "-").replace(" ", ""))) > MOST_SEMITONES:
            raise InputError(f"cannot transpose by {semitones} semitones; give -{MOST_SEMITONES} to {MOST_SEMITONES}")
        return Interval.under((key or Key()).fifths, semitones)
    try:
        named = Key.parse(text)
    except InputError:
        raise InputError(f'cannot transpose to {text!r}; give a key, such as "Bb", or semitones, such as -2') from None
    key = key or named
    tonic_alone = re.fullmatch(NOTE_NAME, text.strip())
    if named.mode != key.mode and not tonic_alone:
        raise InputError(
            f"the melody is in {key}, and transposing keeps its mode; give {named.tonic_name} alone, "
            "or --key if it is in another mode"
        )
    # As it was typed: G sharp is no major key, but it is a minor one.
    tonic = name_to_fifths(*tonic_alone.groups()) if tonic_alone else fifths_of_name(named.tonic_name)
    fifths = tonic - fifths_of_name(key.tonic_name)
    interval = Interval(
        (named.tonic - key.tonic + 6) % 12 - 6, fifths, max(_MOST_SIGNS, min(abs(key.fifths + fifths), 7))
    )
    return interval.at(key.fifths)
