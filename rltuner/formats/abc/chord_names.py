"""Chord symbols in ASCII, spelled so that abc2midi and music21 read them too."""

import re
from collections.abc import Iterable, Iterator

from rltuner.music.chords import NO_CHORD, Chord, suffix_tones

# abc2midi also has names for sus chords, but plays some of them with a third.
_BUILT_IN = {"", "m", "7", "m7", "m7b5", "maj7", "6", "m6", "aug", "dim", "dim7", "9", "m9", "5"}
# music21 does not know the usual spellings of these.
_RESPELLED = {"mmaj7": "mM7", "maj9": "M9", "maj11": "M11", "maj13": "M13", "69": "6add9", "m69": "m6add9"}
_RESPELLED |= {"9sus4": "7sus4add9", "7alt": "7#5b9#9"}
_LONGEST_NAME = 7
_MOST_NOTES = 6


def abc_symbol(chord: Chord) -> str:
    """The plain spelling. What abc2midi has no room for goes in brackets, where it stops reading."""
    if chord == NO_CHORD:
        return "^N.C."  # as text: abc2midi takes anything else for a chord
    name = _playable_name(chord)
    rest = _suffix(chord).removeprefix(name)
    return chord.root_name + name + (f"({rest})" if rest else "") + (f"/{chord.bass_name}" if chord.bass_name else "")


def chord_definitions(chords: Iterable[Chord]) -> Iterator[str]:
    for name in dict.fromkeys(_playable_name(chord) for chord in dict.fromkeys(chords)):
        if name not in _BUILT_IN:
            semitones = sorted(tone.semitones for tone in suffix_tones(name) or ())
            if len(semitones) > _MOST_NOTES:
                semitones = [each for each in semitones if each != 7][:_MOST_NOTES]
            yield f"%%MIDI chordname {name} {' '.join(map(str, semitones))}"


def _suffix(chord: Chord) -> str:
    return _RESPELLED.get(chord.suffix, chord.suffix)


def _playable_name(chord: Chord) -> str:
    """As much of the suffix as fits, up to where a change starts."""
    suffix = _suffix(chord)
    if suffix.startswith(("b", "#")):  # it would be read as the root's
        return ""
    changes = [match.start() for match in re.finditer(r"(?:add|no)[b#]*\d+|[b#]+\d+", suffix)]
    return suffix[: max(place for place in (0, *changes, len(suffix)) if place <= _LONGEST_NAME)]
