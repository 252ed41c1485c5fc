"""The chord finder beside a half-bar HMM that learned from the same tunes.

    python benchmarks chords [--split development]

Both get the melody alone, with the key that is found from it and no style. The HMM has the best of eight settings on
the development lead sheets.
"""

import argparse
import itertools
import sys

import numpy as np
from support.chord_hmm import Hmm
from support.data import CORPORA
from support.running import print_table

import rltuner
from recipes.harmonised_tunes import DEVELOPMENT, TEST, TRAINING, harmonised
from rltuner.arranging.slots import slots_of
from rltuner.music.harmony import chord_at

LEAD_SHEETS = ("traditional", "standard")
LEAST_GAIN = 0.06  # on the standards


def roots(tune, harmony):
    """[slots]: the root on each half bar's first step; -1 for no chord."""
    chords = (chord_at(harmony, start) for start in slots_of(tune).start_steps.tolist())
    return np.array([chord.root if chord.intervals else -1 for chord in chords])


def tally(pieces, found):
    """[tunes, 4]: right roots, half bars with a chord, changes of root, and bars."""
    rows = []
    for piece, guess in zip(pieces, found):
        truth = roots(piece.tune, piece.tune.harmony)
        known = (truth >= 0) & (slots_of(piece.tune).bars >= 0)
        bars = slots_of(piece.tune).length_steps[known].sum() / piece.tune.meter.bar_steps
        rows.append([(guess == truth)[known].sum(), known.sum(), (np.diff(guess[known]) != 0).sum(), bars])
    return np.array(rows)


def share(counts):
    return counts[..., 0].sum(axis=-1) / counts[..., 1].sum(axis=-1)


def best_hmm():
    training, development = (
        harmonised(CORPORA, (*LEAD_SHEETS, "part-song"), TRAINING),
        harmonised(CORPORA, LEAD_SHEETS, DEVELOPMENT),
    )
    models = Hmm(training), Hmm([piece for piece in training if piece.kind in LEAD_SHEETS])

    def accuracy(setting):
        return share(tally(development, [setting[0].roots(piece.melody(), setting[1]) for piece in development]))

    return max(itertools.product(models, (1.5, 2, 3, 4)), key=accuracy)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default=TEST, choices=(TEST, DEVELOPMENT))
    asked = parser.parse_args()
    (hmm, weight), rows, gains = best_hmm(), [], []
    for kind in LEAD_SHEETS:
        pieces = harmonised(CORPORA, (kind,), asked.split)
        melodies = [piece.melody() for piece in pieces]
        seeds = [[roots(each, each.harmony) for each in rltuner.arrange(melodies, seed=seed)] for seed in (0, 1, 2)]
        ours = np.mean([tally(pieces, found) for found in seeds], axis=0)
        baseline = tally(pieces, [hmm.roots(melody, weight) for melody in melodies])
        tonic = tally(pieces, [np.full(len(slots_of(melody)), melody.key.tonic) for melody in melodies])
        people = tally(pieces, [roots(piece.tune, piece.tune.harmony) for piece in pieces])
        drawn = np.random.default_rng(0).integers(len(pieces), size=(2000, len(pieces)))
        low, high = 100 * np.quantile(share(ours[drawn]) - share(baseline[drawn]), (0.025, 0.975))
        gains.append(share(ours) - share(baseline))
        differing = np.mean([(one != other).any() for one, other in zip(*seeds[:2])])
        rows.append(
            [
                f"{kind}, {len(pieces)}",
                *(f"{share(each):.1%}" for each in (tonic, baseline, ours)),
                f"{100 * gains[-1]:.1f} ({low:.1f} to {high:.1f})",
                " / ".join(f"{each[:, 2].sum() / each[:, 3].sum():.2f}" for each in (people, baseline, ours)),
                f"{differing:.0%}",
            ]
        )
    header = [
        "Tunes",
        "Tonic alone",
        "HMM",
        "`arrange`",
        "Gain, points (95%)",
        "Root changes a bar: people / HMM / ours",
    ]
    print_table([*header, "Two seeds differ"], rows)
    return int(dict(zip(LEAD_SHEETS, gains))["standard"] < LEAST_GAIN)


if __name__ == "__main__":
    sys.exit(main())
