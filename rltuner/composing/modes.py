"""A primer in another key or mode: each note keeps its place in the scale."""

import dataclasses

from rltuner.formats.transposing import transposed
from rltuner.music.chords import Chord, parse_chord
from rltuner.music.events import Note
from rltuner.music.harmony import chord_at
from rltuner.music.key import MODES, Key
from rltuner.music.transposition import Interval
from rltuner.music.tune import Tune

_MOST_FOREIGN = 0.08  # of the notes of a tune that is in a key
_LEAST_NOTES = 8  # fewer have no key of their own
_KINDS = (
    "",
    "m",
    "dim",
    "aug",
    "7",
    "maj7",
    "m7",
    "m7b5",
    "dim7",
    "6",
    "m6",
    "sus4",
    "sus2",
    "7sus4",
    "9",
    "m9",
    "maj9",
    "add9",
    "madd9",
    "5",
)


def in_asked_key(primer: Tune, key: Key, is_reworked: bool) -> Tune:
    """Where the primer can be heard in the key that was asked for, that only says what its key is."""
    own = primer.key
    scale = {*key.scale, *((9, 11) if key.mode == "minor" and not key.custom_scale else ())}
    foreign = sum((note.pitch - key.tonic) % 12 not in (*scale, *MODES[key.mode]) for note in primer.notes)
    ends_there = (primer.notes[-1].pitch - key.tonic) % 12 == 0 or not is_reworked
    if (key.tonic, key.mode) == (own.tonic, own.mode) or (foreign <= _MOST_FOREIGN * len(primer.notes) and ends_there):
        return primer
    if not is_reworked and len(primer.notes) < _LEAST_NOTES:
        return primer
    moved = transposed(
        primer,
        Interval(
            (key.tonic - own.tonic + 6) % 12 - 6, Key.parse(key.tonic_name).fifths - Key.parse(own.tonic_name).fifths
        ),
    )
    said = f"it was moved from {own} to {key}"
    if key.mode == own.mode:
        return dataclasses.replace(moved, changes=[*moved.changes, said])
    steps = {old: new - old for old, new in zip(MODES[own.mode], MODES[key.mode])}
    leads = key.mode == "minor" and (not key.custom_scale or 11 in key.scale)
    harmony = [span._replace(symbol=_symbol(span.chord, key, steps, leads)) for span in moved.harmony]

    def line(notes: list[Note]) -> list[Note]:
        changed = []
        for note, following in zip(notes, [*notes[1:], None]):
            degree, chord = (note.pitch - key.tonic) % 12, chord_at(harmony, note.start_step)
            rises = following is not None and following.pitch == note.pitch + 1
            stays = leads and degree == 11 and (note.pitch % 12 in chord.pitch_classes if chord.intervals else rises)
            changed.append(note._replace(pitch=note.pitch + steps.get(degree, 0) * (not stays)))
        return changed

    has_more = moved.source is not None and len(moved.source.others) > sum(map(len, moved.voices.values()))
    return dataclasses.replace(
        moved,
        notes=line(moved.notes),
        voices={name: line(notes) for name, notes in moved.voices.items()},
        harmony=harmony,
        key=key,
        source=None if has_more else moved.source,
        changes=[*moved.changes, said + ", without its other instruments' parts" * has_more],
    )


def _symbol(chord: Chord, key: Key, steps: dict[int, int], leads: bool) -> str:
    """A minor key's dominant keeps its leading note."""

    def moved(pitch_class: int) -> int:
        degree = (pitch_class - key.tonic) % 12
        is_leading = leads and degree == 11 and (chord.root - key.tonic) % 12 in (7, 11)
        return (pitch_class + steps.get(degree, 0) * (not is_leading)) % 12

    tones, root = set(map(moved, chord.pitch_classes)), key.note_name(moved(chord.root))
    if tones == set(chord.pitch_classes) and moved(chord.bass) == chord.bass:
        return chord.symbol
    kind = min(_KINDS, key=lambda kind: len(tones ^ set(parse_chord(root + kind).pitch_classes)))
    return root + kind + f"/{key.note_name(moved(chord.bass))}" * (chord.bass != chord.root)
