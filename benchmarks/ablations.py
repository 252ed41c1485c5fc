"""What each of the composer's own preferences is for: a figure with it, and without it.

python benchmarks/ablations.py [--seed N]
"""

import argparse
import warnings
from unittest import mock

import numpy as np
from common import print_table
from composing import fit, sounding

import rltuner
from rltuner.composing import biases, choosing, exercise_rhythm

COUNT = 40
LYDIAN = {"key": "F lydian", "meter": "7/8"}
CHART = "C | E7 | Am | D7 | Dm7 G7 | Cmaj7 A7 | Dm Fm | C"


def pitches(melody):
    return np.array([note.pitch for note in melody.notes])


def in_the_chord(melody):
    return np.divide(*fit(melody)[2])


def on_one_pitch(melody):
    return np.unique(sounding(melody), return_counts=True)[1].max() / melody.length_steps


def drones(melody):
    return rltuner.score(melody).rewards["drone"] < 0


def uses_five_notes(melody):
    return len(set(pitches(melody))) == 5


def out_of_key(melody):
    return 1 - np.isin((pitches(melody) - melody.key.tonic) % 12, melody.key.scale).mean()


def starts_in_the_chord(melody):
    return (melody.notes[0].pitch - melody.key.tonic) % 12 in melody.key.triad


def uses_every_length(melody):
    return len({note.length_steps for note in melody.notes}) == 3


def notes_a_bar(melody):
    return len(melody.notes) * 16 / melody.length_steps


# For each bias: where it is, and the requests and figures that it is for.
CASES = {
    "ChordFit": (biases.ChordFit, "__call__", [({"chords": CHART}, in_the_chord)]),
    "KeepMoving": (biases.KeepMoving, "__call__", [({"scale": "C D E G A", "max_leap": 2}, drones)]),
    "use_every_note": (biases, "use_every_note", [({"range": "C4-G4", "lengths": "4,8"}, uses_five_notes)]),
    "InKey": (biases.InKey, "__call__", [({"lengths": "quarter,half"}, out_of_key), (LYDIAN, out_of_key)]),
    "Singable": (biases.Singable, "__call__", [({"lengths": "quarter,half"}, starts_in_the_chord)]),
    "ExerciseRhythm": (exercise_rhythm.ExerciseRhythm, "__call__", [({"lengths": "2,4,8"}, uses_every_length)]),
    "_failings": (
        choosing,
        "_failings",
        [({"bars": 8, "best_of": 16}, each) for each in (notes_a_bar, on_one_pitch)],
    ),
}


def no_bias(*arguments):
    if isinstance(arguments[-1], np.ndarray):
        return np.zeros(len(arguments[-1]))
    return np.zeros((38, len(arguments[-1])))


def main(seed):
    def mean(request, figure):
        return f"{np.mean([figure(each) for each in rltuner.compose(count=COUNT, seed=seed, **request)]):.2f}"

    rows = []
    for name, (owner, member, cases) in CASES.items():
        for request, figure in cases:
            with mock.patch.object(owner, member, no_bias):
                without = mean(request, figure)
            rows.append([name, ", ".join(request), figure.__name__.replace("_", " "), mean(request, figure), without])
    print_table(["Preference", "Asked for", "Figure", "With it", "Without"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    main(parser.parse_args().seed)
