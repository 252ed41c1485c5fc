"""Which letter a pitch is written on, and when its accidental is shown.

Spellings are places on the line of fifths, with C at 0, G at 1 and F at -1.
"""

from collections.abc import Callable, Iterable, Sequence

from rltuner.formats.notation.rhythm import Symbol
from rltuner.music.chords import Chord
from rltuner.music.events import Note
from rltuner.music.key import MODES, Key, fifths_of_name, pitch_spelled, signature_alters

_PLAIN = range(-6, 11)  # G flat to A sharp: no F flat, E sharp or double accidental
_SINGLE = range(-8, 13)
_DEGREE_FIFTHS = (0, 2, 4, -1, 1, 3, 5)


def spell_line(notes: Sequence[Note], key: Key, chord_at: Callable[[int], Chord]) -> list[tuple[str, int, int]]:
    """A note outside the key is spelled as its chord has it; else sharp on its way up, and flat on its way down."""
    spellings, goal = [], None
    for note, after in zip(reversed(notes), [None, *reversed(notes)]):
        if after and after.pitch != note.pitch:
            goal = after.pitch
        fifths = _fifths(note.pitch, key, chord_at(note.start_step), 0 if goal is None else goal - note.pitch)
        spellings.append(pitch_spelled(note.pitch, fifths))
    return spellings[::-1]


def _fifths(pitch: int, key: Key, chord: Chord, motion: int) -> int:
    usual = fifths_of_name(key.note_name(pitch))
    if (pitch - key.tonic) % 12 in MODES[key.mode]:
        return usual
    flat = key.fifths - 6 + (usual - key.fifths + 6) % 12
    for tone in sorted(chord.tones):
        fifths = fifths_of_name(chord.root_name) + _DEGREE_FIFTHS[(tone.degree - 1) % 7] + 7 * tone.alter
        if fifths in (flat, flat + 12) and fifths in _SINGLE and tone.degree <= 7:
            return fifths
    leads_up = motion == 1 or (key.triad[1] == 3 and (pitch - key.tonic) % 12 in (9, 11))
    if usual < _SINGLE.start or (usual >= _SINGLE.stop and not leads_up):  # a double accidental must earn its place
        return flat + 12 if usual == flat else flat
    leaning = {1: flat + 12, -1: flat}.get(motion, usual)
    # No key flattens its tonic or its fourth, and only one with a minor third flattens its fifth.
    reach = range(-6, 8) if key.triad[1] == 3 else range(-5, 11)
    return leaning if leaning in _PLAIN and leaning - fifths_of_name(key.tonic_name) in reach else usual


def mark_accidentals(bars: Iterable[list[Symbol]], signature_fifths: int) -> None:
    """Readers differ on whether an accidental reaches other octaves, so once a letter is in doubt it is marked.

    A letter that was altered in the bar before gets a reminder.
    """
    signature = signature_alters(signature_fifths)
    doubted: set[str] = set()
    for symbols in bars:
        shown: dict[str, tuple[str, int, int] | None] = dict.fromkeys(doubted)
        doubted = set()
        for symbol in symbols:
            if not symbol.spelling:
                continue
            letter, alter, _ = symbol.spelling
            symbol.is_altered = alter != signature[letter]
            symbol.shows_accidental = shown[letter] != symbol.spelling if letter in shown else symbol.is_altered
            if symbol.shows_accidental:
                # A tied note's accidental is not always printed, so it settles nothing.
                shown[letter] = None if symbol.tied_back else symbol.spelling
            doubted = doubted | {letter} if symbol.is_altered else doubted - {letter}
