"""A judge that learns while the run does: it pays a melody for passing as one of your tunes."""

import numpy as np

import rltuner


def described(melodies):
    """[melodies, features]: the shares of each interval, and of each note length."""
    rows = []
    for melody in melodies:
        pitches, _, lengths = np.array(melody.notes or [(60, 0, 1)]).T
        moves = np.bincount(np.clip(np.diff(pitches), -8, 8) + 8, minlength=17)
        rows.append(np.r_[moves, np.bincount(np.minimum(lengths, 8), minlength=9)] / len(pitches))
    return np.array(rows)


class Discriminator:
    def __init__(self, files):
        self.real = described([rltuner.read(file) for file in files])
        self.weights = np.zeros(self.real.shape[1])

    def standardised(self, melodies):
        return np.clip((described(melodies) - self.real.mean(axis=0)) / (self.real.std(axis=0) + 0.02), -4, 4)

    def __call__(self, melodies):
        """The log-odds of being real. Evaluations call this too, so it changes nothing."""
        return self.standardised(melodies) @ self.weights

    def learn(self, melodies):
        """Called with each round of training: a step toward telling these from the real tunes, whose mean is 0."""
        self.weights = 0.98 * self.weights - 0.1 * self.standardised(melodies).mean(axis=0)

    def state(self):
        return {"weights": self.weights}

    def load_state(self, arrays):
        self.weights = arrays["weights"]
