"""What a MIDI file's other parts say of its melody."""

from helpers import meta, midi, track, write

import rltuner

C_MAJOR = [(0, meta(0x59, b"\0\0"))]


def read(*tracks):
    return rltuner.read(write("tune.mid", midi(*tracks)))


def quarters(pitches):
    return [(pitch, 4 * index, 4) for index, pitch in enumerate(pitches)]


def chords(*triads):
    return [(pitch, 8 * index, 8) for index, triad in enumerate(triads) for pitch in triad]


def test_a_sharp_fourth_that_the_harmony_does_not_keep_is_no_lydian():
    melody = track(quarters([72, 76, 79, 76, 74, 78, 79, 79, 81, 79, 76, 74, 76, 74, 72, 72] * 2), C_MAJOR)
    tonic, subdominant, dominant = (48, 52, 55), (53, 57, 60), (43, 50, 53)
    harmony = chords(*[tonic, tonic, (50, 57, 60), dominant, subdominant, tonic, dominant, tonic] * 2)
    assert (str(read(melody).key), str(read(melody, track(harmony)).key)) == ("C lydian", "C major")


def test_the_closing_chord_names_the_tonic_of_a_melody_that_ends_on_the_third():
    melody = track(quarters([76, 76, 72, 69, 74, 77, 76, 76, 69, 72, 76, 74, 72, 71, 72, 72] * 2), C_MAJOR)
    minor = chords(
        *[
            (45, 52, 57),
            (45, 52, 60),
            (50, 53, 57),
            (52, 56, 59),
            (53, 57, 60),
            (50, 53, 57),
            (52, 56, 59),
            (45, 52, 57),
        ]
        * 2
    )
    assert (str(read(melody).key), str(read(melody, track(minor)).key)) == ("C major", "A minor")
