"""Changing one note, chord or syllable by hand. What is printed once changes in each of its playings."""

import bisect
import dataclasses

from rltuner.errors import InputError
from rltuner.music.chords import parse_chord
from rltuner.music.events import STEPS_PER_QUARTER, Note
from rltuner.music.harmony import chord_changes, harmony_from_changes
from rltuner.music.moving import within
from rltuner.music.score import MELODY
from rltuner.music.tune import Tune
from rltuner.notation.fitting import bar_at, bars_of

_LOWEST, _HIGHEST = 21, 108  # a piano's


def notes_of(tune: Tune, line: str) -> list[Note]:
    return tune.notes if line == MELODY else tune.voices.get(line, [])


def playings_of(tune: Tune, step: int) -> list[int]:
    """The steps that are printed in the same place as this one."""
    own = bar_at(bars := bars_of(tune), step)
    steps = (bar.start_step + step - own.start_step for bar in bars if bar.written == own.written)
    return [each for each in steps if 0 <= each < tune.length_steps]


def by_steps_of_the_scale(tune: Tune, note: Note, count: int) -> int:
    """How many semitones that is."""
    key, way = bar_at(bars_of(tune), note.start_step).key, 1 if count > 0 else -1
    in_key = [way * size for size in range(1, 128) if (note.pitch + way * size - key.tonic) % 12 in key.scale]
    return in_key[abs(count) - 1] if count else 0


def moved_by(tune: Tune, line: str, note: Note, semitones: int) -> Tune:
    if not _LOWEST <= note.pitch + semitones <= _HIGHEST:
        raise InputError("that note would be beyond the piano's keys; move it the other way")
    return _replaced(tune, line, note, [note._replace(pitch=note.pitch + semitones)])


def lasting(tune: Tune, line: str, note: Note, steps: int) -> Tune:
    """A longer note takes its time from what follows, and a shorter one leaves a rest."""
    return _replaced(tune, line, note, [note._replace(length_steps=steps)])


def split(tune: Tune, line: str, note: Note) -> Tune:
    """In halves, or a dotted note into its plain value and its dot."""
    if note.length_steps < 2:
        raise InputError("a sixteenth is the shortest note here; split a longer one")
    first = 1 << (note.length_steps - 1).bit_length() - 1
    second = Note(note.pitch, note.start_step + first, note.length_steps - first)
    return _replaced(tune, line, note, [note._replace(length_steps=first), second])


def silenced(tune: Tune, line: str, note: Note) -> Tune:
    if not notes_of(result := _replaced(tune, line, note, []), line):
        raise InputError("that is the last note of its line; change it instead")
    return result


def with_chord(tune: Tune, step: int, symbol: str) -> Tune:
    """With no symbol, the chord before goes on."""
    steps, changes = playings_of(tune, step), chord_changes(tune.harmony, tune.length_steps)
    changes = {at: chord for at, chord in changes.items() if at not in steps}
    changes |= dict.fromkeys(steps, parse_chord(symbol)) if symbol else {}
    return dataclasses.replace(tune, harmony=harmony_from_changes(changes.items(), tune.length_steps))


def with_syllable(tune: Tune, step: int, verse: int, text: str) -> Tune:
    """Verses count from 1. A playing that has other words keeps them."""
    verses = [list(each) for each in (tune.lyrics, *tune.verses)]
    sung = {at: syllable for syllable, at in verses[verse - 1]}
    for at in [at for at in playings_of(tune, step) if sung.get(at) == sung.get(step)]:
        sung[at] = text
    verses[verse - 1] = [(syllable, at) for at, syllable in sung.items() if syllable]
    return dataclasses.replace(tune, lyrics=verses[0], verses=verses[1:])


def _replaced(tune: Tune, line: str, old: Note, new: list[Note]) -> Tune:
    notes, triplets, is_retimed = notes_of(tune, line), tune.triplets, [each[1:] for each in new] != [old[1:]]
    for start in playings_of(tune, old.start_step):
        # A note that is tied into a first and a second ending may last differently in each.
        if not (own := next((note for note in notes if note[:2] == (old.pitch, start)), None)):
            continue
        written = [note._replace(start_step=note.start_step + start - old.start_step) for note in new]
        written = written if is_retimed else [own._replace(pitch=new[0].pitch)]
        end = max([own.end_step, *(note.end_step for note in written)])
        notes = [
            *within(notes, 0, start),
            *within(written, 0, tune.length_steps),
            *within(notes, end, tune.length_steps),
        ]
        if is_retimed and new and line == MELODY:
            triplets = [beat for beat in triplets if not start - STEPS_PER_QUARTER < beat < end]
    if line != MELODY:
        return dataclasses.replace(tune, voices=tune.voices | {line: notes})
    lyrics, *verses = (_still_sung(verse, notes) for verse in (tune.lyrics, *tune.verses))
    return dataclasses.replace(tune, notes=notes, triplets=triplets, lyrics=lyrics, verses=verses)


def _still_sung(verse: list[tuple[str, int]], notes: list[Note]) -> list[tuple[str, int]]:
    """A syllable that has lost its note shares the one before, and no other syllable moves."""
    starts, sung = [note.start_step for note in notes], dict[int, str]()
    for text, step in verse if notes else ():
        before = sung.get(at := starts[max(bisect.bisect_right(starts, step) - 1, 0)], "")
        sung[at] = (before[:-1] if before.endswith("-") else before and f"{before} ") + text
    return [(text, step) for step, text in sung.items()]
