"""Chords as pitches under a melody, each as near to the one before as it can be."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rltuner.music.chord_kinds import Tone
from rltuner.music.chords import Chord

_LOWEST_BASS = 38
_LOWEST_CHORD = 50  # close chords are muddy below this, and the bass stays under it
_MOST_TONES = 4
_LEFT_OUT_FIRST = (Tone(1), Tone(5), Tone(11), Tone(9))


def bass_pitch(pitch_class: int) -> int:
    return _LOWEST_BASS + (pitch_class - _LOWEST_BASS) % 12


def voice_led(chords: Iterable[Chord], ceiling: int) -> list[tuple[int, ...]]:
    """A close voicing of each chord, without its bass note, that keeps below `ceiling` where there is room."""
    voicings: list[tuple[int, ...]] = []
    for chord in chords:
        voicings.append(_nearest(chord, voicings[-1] if voicings else (), ceiling))
    return voicings


def essential_tones(chord: Chord, most: int) -> set[int]:
    """Its pitch classes, without those that players leave out first where it has more than `most`."""
    tones = set(chord.tones)
    for tone in _LEFT_OUT_FIRST:
        if len(tones) > most and (tone != Tone(1) or chord.bass == chord.root):
            tones.discard(tone)
    return {(chord.root + tone.semitones) % 12 for tone in tones}


@lru_cache(maxsize=4096)
def _nearest(chord: Chord, before: tuple[int, ...], ceiling: int) -> tuple[int, ...]:
    return min(_inversions(chord), key=lambda pitches: _cost(pitches, before, ceiling))


def _inversions(chord: Chord) -> list[tuple[int, ...]]:
    classes = essential_tones(chord, _MOST_TONES)
    return [
        tuple(sorted(lowest + (each - lowest) % 12 for each in classes))
        for lowest in range(_LOWEST_CHORD, _LOWEST_CHORD + 12)
        if lowest % 12 in classes
    ]


def _cost(pitches: Sequence[int], before: Sequence[int], ceiling: int) -> float:
    motion = sum(min((abs(pitch - other) for other in before), default=0) for pitch in pitches)
    rubs_on_top = len(pitches) > 1 and pitches[-1] - pitches[-2] == 1
    return motion + 1.5 * max(0, pitches[-1] - ceiling) + 0.2 * abs(pitches[-1] - ceiling) + 4 * rubs_on_top
