"""Which letter a pitch is written on.

Spellings are places on the line of fifths, with C at 0, G at 1 and F at -1.
"""

from collections.abc import Callable, Sequence

from rltuner.music.chords import Chord
from rltuner.music.events import Note
from rltuner.music.key import MODES, Key, fifths_of_name, pitch_spelled
from rltuner.music.transposition import SINGLE

_PLAIN = range(-6, 11)  # G flat to A sharp: no F flat, E sharp or double accidental


def spell_line(notes: Sequence[Note], key: Key, chord_at: Callable[[int], Chord]) -> list[tuple[str, int, int]]:
    """A note outside the key is spelled as its chord has it; else sharp on its way up, and flat on its way down."""
    spellings, goal = [], None
    for note, after in zip(reversed(notes), [None, *reversed(notes)]):
        if after and after.pitch != note.pitch:
            goal = after.pitch
        motion = 0 if goal is None else goal - note.pitch
        fifths = _fifths(note.pitch, key, chord_at(note.start_step), motion)
        spellings.append(pitch_spelled(note.pitch, fifths))
    return spellings[::-1]


def _fifths(pitch: int, key: Key, chord: Chord, motion: int) -> int:
    usual = fifths_of_name(key.note_name(pitch))
    if (pitch - key.tonic) % 12 in MODES[key.mode]:
        return usual
    flat = key.fifths - 6 + (usual - key.fifths + 6) % 12
    for tone in sorted(chord.tones):
        fifths = fifths_of_name(chord.root_name) + tone.fifths
        if fifths in (flat, flat + 12) and fifths in SINGLE and tone.degree <= 7:
            return fifths
    leads_up = motion == 1 or (key.triad[1] == 3 and (pitch - key.tonic) % 12 in (9, 11))
    if usual < SINGLE.start or (usual >= SINGLE.stop and not leads_up):  # a double accidental must earn its place
        return flat + 12 if usual == flat else flat
    leaning = {1: flat + 12, -1: flat}.get(motion, usual)
    # No key flattens its tonic or its fourth, and only one with a minor third flattens its fifth.
    reach = range(-6, 8) if key.triad[1] == 3 else range(-5, 11)
    return leaning if leaning in _PLAIN and leaning - fifths_of_name(key.tonic_name) in reach else usual
