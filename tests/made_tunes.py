"""Random melodies with all the structure that a file can hold."""

import random

from hypothesis import strategies as st

from rltuner import Melody
from rltuner.music.chords import parse_chord
from rltuner.music.harmony import harmony_from_changes
from rltuner.music.meter import Meter

KEYS = ("C major", "E minor", "Gb major", "D dorian", "C# major", "Bb minor", "A melodic minor", "G mixolydian")
METERS = ("4/4", "3/4", "6/8", "2/2", "2/4", "9/8", "12/8", "7/8", "5/4", "3/2", "6/4", "5/16")
FORMS = ("", "A", "AA", "AABB", "AABA", "ABAC", "AAAB")
SYMBOLS = ("C", "Am", "G7", "F#m7/A", "B♭Δ", "Bm7♭5", "Dsus4", "C6/9", "E7#9", "A13sus4(b9)", "N.C.")
_REGISTERS = {"melody": (67, 84), "alto": (55, 66), "bass": (38, 54)}


def _line(rng, steps, register):
    notes, step = [], 0
    while step < steps:
        length = min(rng.choice((1, 1, 2, 2, 2, 2, 3, 4, 4, 6, 8, 13)), steps - step)
        if rng.random() < 0.9 or not notes:
            notes.append((rng.randint(*register), step, length))
        step += length
    return notes


def _bar(rng, steps, names, has_chords, triplet_beats):
    """Each line's notes, the chord changes and the triplets of one bar or pickup."""
    changes = [(step, rng.choice(SYMBOLS)) for step in range(0, steps, 2) if rng.random() < (0.1 if step else 0.8)]
    triplets = [beat for beat in triplet_beats if rng.random() < 0.4]
    return {name: _line(rng, steps, _REGISTERS[name]) for name in names}, changes * has_chords, triplets


def made_melody(seed, meter="4/4", form="AABB", pickup=0, voices=(), chords=False, triplets=False, **given):
    """Sections have three bars. The second playing of one may end its own way, and a note may cross a bar line."""
    rng, bar_steps, names = random.Random(seed), Meter.parse(meter).bar_steps, ("melody", *voices)
    pickup %= bar_steps
    from_pickups = rng.random() < 0.5  # whether a section starts with its pickup or on a bar line
    beats = range(0, bar_steps - 3, 4) if triplets and Meter.parse(meter).denominator <= 4 else ()

    def piece(steps):
        return steps, _bar(rng, steps, names, chords, [beat for beat in beats if beat + 4 <= steps and steps != pickup])

    def ending():
        return piece(bar_steps - pickup)

    written = {
        letter: [piece(pickup), piece(bar_steps), piece(bar_steps), ending()] for letter in sorted(set(form or "A"))
    }
    lines, changes, marked, starts, step = {name: [] for name in names}, [], [], [], 0
    for letter in form or "A":
        starts.append(step if from_pickups else step + pickup)
        for steps, (notes, symbols, in_three) in [*written[letter][:3], rng.choice([written[letter][3], ending()])]:
            for name in names:
                lines[name] += [(pitch, step + start, length) for pitch, start, length in notes[name]]
            changes += [(step + start, parse_chord(symbol)) for start, symbol in symbols]
            marked += [step + beat for beat in in_three]
            step += steps
    lines = {name: _with_ties(notes, bar_steps, pickup) for name, notes in lines.items()}
    edges = {edge for _, start, length in lines["melody"] for edge in (start, start + length)}
    return Melody(
        lines.pop("melody"),
        meter=meter,
        pickup_steps=pickup,
        length_steps=step,
        harmony=harmony_from_changes(changes, step),
        triplets=[beat for beat in marked if edges & {beat + 1, beat + 3}],
        form=[(letter, start, end - start) for letter, start, end in zip(form, starts, [*starts[1:], step])],
        voices=lines,
        **given,
    )


def _with_ties(notes, bar_steps, pickup):
    tied = []
    for pitch, start, length in notes:
        if tied and sum(tied[-1][1:]) == start and (start - pickup) % bar_steps == 0 and pitch % 5 == 0:
            tied[-1] = (*tied[-1][:2], tied[-1][2] + length)
        else:
            tied.append((pitch, start, length))
    return tied


def melodies(meters=METERS):
    return st.builds(
        made_melody,
        st.integers(0, 10**6),
        meter=st.sampled_from(meters),
        form=st.sampled_from(FORMS),
        pickup=st.sampled_from([0, 0, 1, 2, 4, 6, 12]),
        voices=st.sampled_from([(), ("bass",), ("alto", "bass")]),
        chords=st.booleans(),
        triplets=st.booleans(),
        key=st.sampled_from(KEYS),
        tempo_qpm=st.sampled_from([120, 97, 61.5]),
        instrument=st.sampled_from([0, 73]),
        swing=st.booleans(),
        loop=st.booleans(),
    )


def as_written(melody, notes):
    """(pitch, start, length) in twelfths of a quarter. In a marked beat, sixteenths 1 and 3 fall on its thirds."""

    def tick(step):
        return 3 * step + (step - 1 in melody.triplets) - (step - 3 in melody.triplets)

    return [(pitch, tick(start), tick(start + length) - tick(start)) for pitch, start, length in notes]
