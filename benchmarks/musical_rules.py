"""How often a real 8-bar phrase outscores its own shuffled copies under the `musical` preset.

Figures are for the tunes that pretraining holds out; a tie counts as a loss. With --training they are for
the other tunes, which are the ones that the weights were set on, and each rule's part is shown.
"""

import argparse

import numpy as np
from support.data import IRISH, LIEDER
from support.running import print_table

from rltuner import Rules
from rltuner.corpus.collection import read_corpus
from rltuner.corpus.strains import all_passages, by_frame, strains_of
from rltuner.music.events import FIRST_PITCH, HOLD
from rltuner.pretraining.pretrain import split_by_tune


def pitch_shuffled(events, rng):
    shuffled = events.copy()
    shuffled[events >= FIRST_PITCH] = rng.permutation(events[events >= FIRST_PITCH])
    return shuffled


def rhythm_shuffled(events, rng):
    """The same notes and rests in the same order, with their lengths dealt out anew."""
    starts = np.union1d([0], np.flatnonzero(events != HOLD))
    lengths = rng.permutation(np.diff(starts, append=len(events)))
    shuffled = np.full_like(events, HOLD)
    shuffled[np.cumsum(lengths) - lengths] = events[starts]
    return shuffled


def scores(archive, training):
    """[rules, phrases] for the real phrases and both kinds of copy, and whether each rhythm copy differs at all."""
    rules, rng = Rules.preset("musical"), np.random.default_rng(0)
    tunes = split_by_tune(read_corpus([archive]).entries, 0.1)[0 if training else 1]
    found, differs = [[], [], []], []
    for frame, real in by_frame(strains_of(all_passages(tunes), 8)).items():
        copies = [np.array([shuffle(row, rng) for row in real]) for shuffle in (pitch_shuffled, rhythm_shuffled)]
        differs.append((copies[1] != real).any(axis=1))
        for kept, events in zip(found, (real, *copies)):
            kept.append(
                [values.sum(axis=1) for values in rules.score(events, key=frame.key, meter=frame.meter).values()]
            )
    return *(np.concatenate(kept, axis=1) for kept in found), np.concatenate(differs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--training", action="store_true")
    training, rules, rows = parser.parse_args().training, Rules.preset("musical"), []
    for name, archive in {"Irish": IRISH, "Lieder": LIEDER}.items():
        real, pitches, rhythms, differs = scores(archive, training)
        wins = [real.sum(axis=0) > copy.sum(axis=0) + 1e-9 for copy in (pitches, rhythms)]
        shares = (f"{share.mean():.1%}" for share in (wins[0], wins[1], wins[1][differs]))
        rows.append([f"{name} ({real.shape[1]})", *shares, f"{np.median(real.sum(axis=0)):.1f}"])
        if training:
            means = zip(rules.weights, *(each.mean(axis=1).round(2) for each in (real, pitches, rhythms)))
            print_table([name, "real", "pitch-shuffled", "rhythm-shuffled"], means)
    print_table(
        ["Phrases", "Beats pitch-shuffled", "Beats rhythm-shuffled", "The same, where the copy differs", "Median"], rows
    )
    scale = [14, 16, 18, 19, 21, 23, 25, 26, 25, 23, 21, 19, 18, 16]
    for name, notes in {"A four-note loop": [14, 16, 18, 16], "An endless scale": scale, "Silence": [HOLD]}.items():
        paces = [np.resize(np.ravel([[note] + [HOLD] * (steps - 1) for note in notes]), 128) for steps in (1, 2, 4)]
        print(f"{name}, at its best pace: {sum(rules.score(paces).values()).sum(axis=1).max():.1f}")


if __name__ == "__main__":
    main()
