"""How well requests are met: charts against real lead sheets, endings, density, variations and best-of.

python benchmarks/composing.py [charts] [endings] [density] [variations] [best-of] [--seed N]
"""

import argparse
import itertools
import warnings

import numpy as np
from common import SHARED, print_table

import rltuner
from rltuner.composing.harmony import key_of_chart
from rltuner.corpus.collection import read_corpus
from rltuner.music.chords import parse_chord
from rltuner.music.events import decode
from rltuner.music.harmony import chord_at
from rltuner.music.meter import STRONG_BEAT

LEAD_SHEETS = [SHARED / "corpora" / f"{name}.tar.gz" for name in ("anthology", "openewld", "pdmx")]
CHART_BARS, CHARTS = 16, 24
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


if __name__ == "__main__":
    parts = {"charts": charts, "endings": endings, "density": density, "variations": variations, "best-of": best_of}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    for part in arguments.parts:
        parts[part](arguments.seed)
        print()
