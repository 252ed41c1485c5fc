"""The baseline: a hidden Markov model with a triad for each half bar, whose melody notes are drawn independently."""

import dataclasses

import numpy as np

import support.running  # noqa: F401  (it puts `recipes` on the path)
from recipes.chord_labels import NO_LABEL, labels
from rltuner.arranging.chord_network import KINDS
from rltuner.arranging.slots import degree_shares, slots_of
from rltuner.music.best_path import best_path

_IS_MINOR = np.array([3 in intervals for intervals in KINDS.values()])


class Hmm:
    """States are the 24 triads, from the tonic. Major, minor and each half of the bar have their own tables."""

    def __init__(self, pieces):
        moves, sung = np.full((2, 2, 24, 24), 0.05), np.full((2, 24, 12), 0.2)
        for piece in pieces:
            tune = dataclasses.replace(piece.tune, key=piece.melody_key)
            label, minor = labels(tune), int(3 in tune.key.triad)
            state, known = 2 * (label // len(KINDS)) + _IS_MINOR[label % len(KINDS)], label != NO_LABEL
            both, half = known[1:] & known[:-1], 1 * slots_of(tune).is_second[1:]
            np.add.at(moves[minor], (half[both], state[:-1][both], state[1:][both]), 1)
            np.add.at(sung[minor], state[known], degree_shares(tune)[known])
        self.starts = np.log(moves.sum(axis=(1, 2)) / moves.sum(axis=(1, 2, 3))[:, None])
        self.moves, self.sung = (np.log(each / each.sum(axis=-1, keepdims=True)) for each in (moves, sung))

    def roots(self, melody, notes_a_slot):
        """[slots] pitch classes. `notes_a_slot` is how much the melody counts against the moves."""
        minor = int(3 in melody.key.triad)
        fits = notes_a_slot * degree_shares(melody) @ self.sung[minor].T
        fits[0] += self.starts[minor]
        return (best_path(fits, self.moves[minor, 1 * slots_of(melody).is_second[1:]]) // 2 + melody.key.tonic) % 12
