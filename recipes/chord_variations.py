"""Lead sheets recast as what the corpora lack: dance tunes with chords, modal tunes, and syncopated songs."""

import dataclasses

import numpy as np

from rltuner.music.events import Note
from rltuner.music.harmony import chord_at
from rltuner.music.key import MODES, Key
from rltuner.music.meter import BEAT

# The chord that stands for each of a major key's: (degree, suffix) by the degree of its root.
_MODAL_CHORDS = {
    "minor": {0: (0, "m"), 2: (10, ""), 4: (3, ""), 5: (5, "m"), 7: (10, ""), 9: (8, "")},
    "dorian": {0: (0, "m"), 2: (10, ""), 4: (3, ""), 5: (5, ""), 7: (10, ""), 9: (5, "")},
    "mixolydian": {0: (0, ""), 2: (10, ""), 4: (0, ""), 5: (5, ""), 7: (10, ""), 9: (5, "")},
}


def figured(tune, rng):
    """Long notes broken into running eighths: passing notes, neighbours and leaps through the chord."""
    scale = [pitch for pitch in range(128) if (pitch - tune.key.tonic) % 12 in tune.key.scale]
    busy, notes = rng.uniform(0.3, 0.95), []
    for note, following in zip(tune.notes, tune.notes[1:]):
        starts = [note.start_step]
        starts += [at for at in range(note.start_step // 2 * 2 + 2, note.end_step - 1, 2) if rng.random() < busy]
        pitch = note.pitch
        for start, end in zip(starts, [*starts[1:], note.end_step]):
            tones = chord_at(tune.harmony, start).pitch_classes or [note.pitch % 12]
            steps = [each for each in scale if 0 < abs(each - pitch) <= 2]
            passing = [each for each in steps if 0 < abs(each - following.pitch) <= 2 and end == note.end_step]
            leaps = [each for each in range(pitch - 7, pitch + 8) if each % 12 in tones and abs(each - note.pitch) < 9]
            if start == note.start_step:
                choices = [pitch]
            elif pitch % 12 not in tones:
                choices = steps
            else:
                choices = passing if passing and rng.random() < 0.7 else steps if rng.random() < 0.4 else leaps
            pitch = int(rng.choice(choices or [pitch]))
            notes.append(Note(pitch, start, end - start))
    return dataclasses.replace(tune, notes=[*notes, tune.notes[-1]])


def modal(tune, rng):
    """A major tune on the same degrees of another mode, with the flat seventh's chord for the dominant."""
    mode, tonic = str(rng.choice(list(_MODAL_CHORDS))), tune.key.tonic
    moved, key = dict(zip(MODES["major"], np.subtract(MODES[mode], MODES["major"]))), Key.of(tonic, mode)
    notes = [Note(pitch + moved.get((pitch - tonic) % 12, 0), *time) for pitch, *time in tune.notes]
    harmony = []
    for span in tune.harmony:
        if chord := _MODAL_CHORDS[mode].get((span.chord.root - tonic) % 12):
            over = [note for note in notes if span.start_step <= note.start_step < span.end_step]
            on_fifth = sum(note.length_steps for note in over if (note.pitch - tonic) % 12 == 7)
            degree, suffix = (7, "m") if chord[0] == 10 and 2 * on_fifth > span.length_steps else chord
            harmony.append((key.note_name(tonic + degree) + suffix, span.start_step, span.length_steps))
    return dataclasses.replace(tune, notes=notes, key=key, harmony=harmony)


def anticipated(tune, rng):
    """Some notes on beats come early, as a singer pushes them."""
    strength, early, notes = tune.meter.strength(tune.length_steps), int(rng.integers(1, 3)), [tune.notes[0]]
    for pitch, start, length in tune.notes[1:]:
        last = notes[-1]
        if strength[start] >= BEAT and start - early > last.start_step and rng.random() < 0.3:
            start, length = start - early, length + early
            notes[-1] = last._replace(length_steps=min(last.length_steps, start - last.start_step))
        notes.append(Note(pitch, start, length))
    return dataclasses.replace(tune, notes=notes)
