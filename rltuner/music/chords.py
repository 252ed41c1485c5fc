"""Chord symbols, one a bar."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rltuner.errors import InputError, unknown
from rltuner.music.events import Array
from rltuner.music.key import NOTE_NAME, Key, name_to_semitones

_TONES_BY_SPELLINGS = {
    " M maj major": (0, 4, 7),
    "m min minor -": (0, 3, 7),
    "dim ° o": (0, 3, 6),
    "aug +": (0, 4, 8),
    "5": (0, 7),
    "6": (0, 4, 7, 9),
    "m6 min6": (0, 3, 7, 9),
    "7 dom7": (0, 4, 7, 10),
    "maj7 M7 Maj7 Δ Δ7": (0, 4, 7, 11),
    "m7 min7 -7": (0, 3, 7, 10),
    "mmaj7 mM7": (0, 3, 7, 11),
    "m7b5 ø ø7": (0, 3, 6, 10),
    "dim7 °7 o7": (0, 3, 6, 9),
    "sus2": (0, 2, 7),
    "sus4 sus": (0, 5, 7),
    "7sus4 7sus": (0, 5, 7, 10),
    "add9 add2": (0, 2, 4, 7),
    "9": (0, 2, 4, 7, 10),
    "7b9": (0, 1, 4, 7, 10),
    "m9 min9": (0, 2, 3, 7, 10),
    "maj9 M9": (0, 2, 4, 7, 11),
}
_QUALITIES = {name: tones for names, tones in _TONES_BY_SPELLINGS.items() for name in names.split(" ")}
_BASS_C = 36


@dataclass(frozen=True)
class Chord:
    symbol: str
    root: int
    intervals: tuple[int, ...]
    bass: int

    @property
    def pitch_classes(self) -> list[int]:
        return [(self.root + interval) % 12 for interval in self.intervals]

    @property
    def voicing(self) -> list[int]:
        """A bass note and a close chord in the octave above it, under most melodies."""
        return [_BASS_C + self.bass, *sorted(_BASS_C + 12 + tone for tone in self.pitch_classes)]

    def __str__(self) -> str:
        return self.symbol


def parse_chords(chords: str | Iterable[str | Chord]) -> tuple[Chord, ...]:
    """Read "Am F C G", also with bar lines, commas or dashes between the chords."""
    text = chords if isinstance(chords, str) else " ".join(map(str, chords))
    parsed = []
    for symbol in re.findall(r"[^\s|,;–—]+", re.sub(r"(?<!\S)-|-(?=[A-G])", " ", text)):
        match = re.fullmatch(rf"{NOTE_NAME}([^/]*)(?:/{NOTE_NAME})?", symbol)
        if not match:
            raise InputError(f'{symbol!r} is not a chord; write one a bar, such as "Am F C G7"')
        if match[3] not in _QUALITIES:
            raise unknown(f"kind of chord in {symbol}:", match[3], filter(None, _QUALITIES))
        root = name_to_semitones(match[1], match[2]) % 12
        bass = name_to_semitones(match[4], match[5]) % 12 if match[4] else root
        parsed.append(Chord(symbol[0].upper() + symbol[1:], root, _QUALITIES[match[3]], bass))
    if not parsed:
        raise InputError('no chords were given; write one a bar, such as "Am F C G7"')
    return tuple(parsed)


def chord_tones(chords: tuple[Chord, ...], tonic: int, bar_steps: int, steps: int) -> Array:
    """[steps, 12]: whether each semitone above the tonic is in that step's chord."""
    table = np.zeros((len(chords), 12), dtype=bool)
    for row, chord in zip(table, chords):
        row[[(tone - tonic) % 12 for tone in chord.pitch_classes]] = True
    return table[np.arange(steps) // bar_steps % len(chords)]


def key_of_chords(chords: tuple[Chord, ...]) -> Key:
    """The major or minor key with the fewest foreign chord tones; then one whose own chord is first, last or there."""

    def rank(key: Key) -> tuple[int, ...]:
        scale = {*key.scale, 11}  # a minor key's dominant has the leading note
        foreign = sum((tone - key.tonic) % 12 not in scale for chord in chords for tone in chord.pitch_classes)
        own = [chord.root == key.tonic and key.triad[1] in chord.intervals for chord in chords]
        return foreign, not own[0], not own[-1], not any(own), abs(key.fifths)

    return min((Key.of(tonic, mode) for mode in ("major", "minor") for tonic in range(12)), key=rank)
