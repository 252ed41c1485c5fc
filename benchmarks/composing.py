"""How well requests are met: charts against real lead sheets, endings, density, variations and each logit bias.

python benchmarks composing [charts] [endings] [density] [variations] [best-of] [biases] [--seed N]
"""

import argparse
import itertools
import warnings
from unittest import mock

import numpy as np
from support.data import SHARED
from support.running import chosen, print_table

import rltuner
from rltuner.composing import biases, choosing, exercise_rhythm
from rltuner.composing.harmony import key_of_chart
from rltuner.corpus.collection import read_corpus
from rltuner.music.chords import parse_chord
from rltuner.music.events import decode
from rltuner.music.harmony import chord_at
from rltuner.music.meter import STRONG_BEAT

LEAD_SHEETS = [SHARED / "corpora" / f"{name}.tar.gz" for name in ("anthology", "openewld", "pdmx")]
CHART_BARS, CHARTS, COUNT = 16, 24, 40
LYDIAN = {"key": "F lydian", "meter": "7/8"}
CHART = "C | E7 | Am | D7 | Dm7 G7 | Cmaj7 A7 | Dm Fm | C"
FIT = ("Notes in the chord", "Time in the chord", "Strong beats in the chord", "Other notes left by step")


def fit(melody):
    """For each figure of FIT, (how many, out of how many)."""
    strength = melody.meter.strength(melody.length_steps)

    def fits(pitch, step):
        chord = chord_at(melody.harmony, step)
        return pitch % 12 in chord.pitch_classes if chord.intervals else None

    struck = [fits(note.pitch, note.start_step) for note in melody.notes]
    held = {step: fits(note.pitch, step) for note in melody.notes for step in range(note.start_step, note.end_step)}
    strong = [each for step, each in held.items() if strength[step] >= STRONG_BEAT]
    moves = [abs(later.pitch - earlier.pitch) for earlier, later in itertools.pairwise(melody.notes)]
    left = [1 <= move <= 2 for move, each in zip(moves, struck) if each is False]
    counted = ([each for each in found if each is not None] for found in (struck, held.values(), strong, left))
    return [(sum(found), len(found)) for found in counted]


def opening(entry):
    """A lead sheet's first bars with chords and its chart, or None unless they are in 4/4 and change on beats."""
    if len(entry.sections) > 1 or str(entry.meter) != "4/4" or not entry.harmony:
        return None
    first, steps = -(-entry.harmony[0][1] // 16) * 16, CHART_BARS * 16
    if len(entry.events) < first + steps or any(start % 4 for _, start, _ in entry.harmony):
        return None
    harmony = [
        (symbol, max(start - first, 0), min(length, start + length - first))
        for symbol, start, length in entry.harmony
        if start + length > first
    ]
    notes = decode(entry.events[first : first + steps], entry.shift)
    melody = rltuner.Melody(notes, entry.key, entry.meter, harmony=harmony, length_steps=steps)
    beats = [chord_at(melody.harmony, step).plain for step in range(0, steps, 4)]
    return melody, " | ".join(" ".join(beats[start : start + 4]) for start in range(0, len(beats), 4))


def charts(seed, entries=None):
    entries = entries or read_corpus(LEAD_SHEETS).entries
    keyed = [entry for entry in entries if len(entry.harmony) >= 8]
    found = [key_of_chart([parse_chord(symbol) for symbol, _, _ in entry.harmony]) for entry in keyed]
    agree = sum(key.tonic == entry.key.tonic for key, entry in zip(found, keyed))
    print(f"The chart alone gives the tonic that the sheet is read in, in {agree} of {len(keyed)}\n")
    sheets = [sheet for entry in entries if (sheet := opening(entry))]
    sheets = [sheets[index] for index in np.random.default_rng(seed).permutation(len(sheets))[:CHARTS]]
    rows = {"The lead sheets' own melodies": [melody for melody, _ in sheets]}
    for name, asked in {
        "--chords": {},
        "--style standard": {"style": "standard"},
    }.items():
        rows[name] = [
            rltuner.compose(chords=chart, key=str(melody.key), bars=CHART_BARS, seed=seed + number, **asked)[0]
            for number, (melody, chart) in enumerate(sheets)
        ]
    totals = {name: np.sum([fit(melody) for melody in melodies], axis=0) for name, melodies in rows.items()}
    print_table(["", *FIT], [[name, *(f"{some / all_:.0%}" for some, all_ in total)] for name, total in totals.items()])


def has_cadence(melody):
    """The last note is the tonic, on a beat, after the second, third, fifth or seventh of the scale."""
    degrees = [(note.pitch - melody.key.tonic) % 12 for note in melody.notes]
    before = next(degree for degree in reversed(degrees) if degree)
    place = (melody.notes[-1].start_step - melody.pickup_steps) % melody.meter.bar_steps
    return degrees[-1] == 0 and place in melody.meter.beat_starts and before in (2, 3, 4, 7, 10, 11)


def endings(seed):
    requests = {
        "No option": {},
        "E minor, 6/8": {"key": "E minor", "meter": "6/8"},
        "--no-end-on-tonic": {"end_on_tonic": False},
    }
    shares = {
        name: np.mean([has_cadence(each) for each in rltuner.compose(count=200, seed=seed, **asked)])
        for name, asked in requests.items()
    }
    print_table(["", "End on the tonic with a cadence"], [[name, f"{share:.1%}"] for name, share in shares.items()])


def density(seed):
    def notes_a_bar(**asked):
        return f"{np.mean([len(each.notes) for each in rltuner.compose(count=16, bars=8, seed=seed, **asked)]) / 8:.1f}"

    levels, requests = (
        ("sparse", "normal", "busy"),
        {"No style": {}, "jig": {"style": "jig"}, "song": {"style": "song"}},
    )
    rows = [[name, *(notes_a_bar(density=level, **asked) for level in levels)] for name, asked in requests.items()]
    print_table(["Notes a bar", *levels], rows)


def sounding(melody):
    pitches = np.zeros(melody.length_steps)
    for pitch, start, length in melody.notes:
        pitches[start : start + length] = pitch
    return pitches


def variations(seed):
    tunes, amounts = (
        [rltuner.compose(model, bars=8, seed=seed)[0] for model in ("folk-tuned", "song-tuned")],
        (0.1, 0.3, 0.5, 0.7, 1),
    )

    def kept(amount):
        pairs = [
            (tune, each) for tune in tunes for each in rltuner.compose(primer=tune, vary=amount, count=6, seed=seed)
        ]
        return f"{np.mean([(sounding(tune) == sounding(each)).mean() for tune, each in pairs]):.0%}"

    print_table(["--vary", *map(str, amounts)], [["Time on the tune's own pitch", *map(kept, amounts)]])


def best_of(seed):
    def figures(melodies):
        bars = [len({tuple(each.events[at : at + 16]) for at in range(0, each.length_steps, 16)}) for each in melodies]
        drone = [np.unique(sounding(each), return_counts=True)[1].max() / each.length_steps for each in melodies]
        return f"{np.mean(bars):.1f}", f"{np.mean(drone):.0%}"

    requests = {"32 bars": {"bars": 32}, "Am F C G": {"chords": "Am F C G"}}
    rows = [
        [
            name,
            *figures(rltuner.compose(count=16, seed=seed, **asked)),
            *figures(rltuner.compose(count=3, best_of=16, seed=seed, **asked)),
        ]
        for name, asked in requests.items()
    ]
    print_table(["", "Different bars", "Time on one pitch", "The same, best of 16", ""], rows)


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


def biases_removed(seed):
    """What each of the composer's own logit biases is for: a figure with it, and without it."""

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
    parts = {"charts": charts, "endings": endings, "density": density, "variations": variations, "best-of": best_of}
    parts["biases"] = biases_removed
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    for part in chosen(arguments.parts, parts):
        parts[part](arguments.seed)
        print()
