"""How often a simulated listener prefers a melody tuned to their ratings to an untuned one. Nobody has listened.

    python benchmarks/taste.py curve      # the reward's exact optimum, by reweighting samples: 6 to 100 ratings
    python benchmarks/taste.py tuned      # real runs after 24 ratings; exits 1 under 70%

A listener likes the melodies above their median, and one rating in ten is flipped. Seeds 0 and 1 chose the settings.
"""

import argparse
import statistics
import sys
import tempfile
import time
import warnings
import zlib
from collections import Counter

import numpy as np

import rltuner
from rltuner.api.model import rnn_of
from rltuner.api.taste import opened_ratings
from rltuner.rewards.taste.ratings import Taste
from rltuner.rewards.terms.taste import limited_gain, pull
from rltuner.settings.composing import DEFAULT_MODEL
from rltuner.tuning.rated import usual_of

WRONG, MUST, AIM = 0.1, 0.7, 0.8


def entropy(values):
    shares = np.array(list(Counter(values).values())) / len(values)
    return -(shares * np.log(shares)).sum()


def heard(melody):
    pitch, start, length = np.array(melody.notes).T
    return pitch, start, length, np.diff(pitch)


# Each takes pitches, starts, lengths and moves. The first six are qualities that the model has.
LISTENERS = {
    "high": lambda p, s, n, m: p.mean(),
    "few notes": lambda p, s, n, m: -len(p),
    "leaps": lambda p, s, n, m: (np.abs(m) >= 5).mean(),
    "narrow range": lambda p, s, n, m: -np.ptp(p),
    "repeated notes": lambda p, s, n, m: (m == 0).mean(),
    "low and stepwise": lambda p, s, n, m: np.isin(np.abs(m), (1, 2)).mean() / 0.13 - p.mean() / 4,
    "compressible": lambda p, s, n, m: -len(zlib.compress(bytes(p.tolist()))),
    "many kinds of interval": lambda p, s, n, m: entropy(m.tolist()),
    "foreseeable pitch": lambda p, s, n, m: np.corrcoef(p[1:], p[:-1])[0, 1],
    "high second half": lambda p, s, n, m: p[len(p) // 2 :].max() - p[: len(p) // 2].max(),
    "one note harped on": lambda p, s, n, m: max(Counter(p.tolist()).values()) / len(p),
    "leaps that fall": lambda p, s, n, m: (m <= -3).sum() - (m >= 3).sum(),
}


def utility(listener, melodies):
    return np.nan_to_num([float(LISTENERS[listener](*heard(melody))) for melody in melodies])


def rate(values, pool_values, rng):
    jitter = 1e-9 * rng.standard_normal(len(values))  # a melody at the median goes either way
    return (values + jitter > np.median(pool_values)) ^ (rng.random(len(values)) < WRONG)


def preferred(values, untuned, weights=None):
    """The chance that one of `values` beats one of `untuned`; a tie counts half."""
    ordered = np.sort(untuned)
    wins = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2 / len(ordered)
    return float(np.average(wins, weights=weights))


def curve(seed, repeats):
    pool = rltuner.compose(count=4000, seed=100 + seed)
    rated = opened_ratings(pool)
    frame = rated[0].frame
    usual, rng = usual_of(rnn_of(DEFAULT_MODEL), frame), np.random.default_rng(seed)
    z = usual.standardised(rated)
    usual.standardised = lambda melodies: z[[index_of[id(each)] for each in melodies]]
    index_of = {id(each): row for row, each in enumerate(rated)}
    values = {listener: utility(listener, pool) for listener in LISTENERS}

    def taste_of(rows, liked):
        more, less = ([rated[row] for row, each in zip(rows, liked) if each == side] for side in (True, False))
        return Taste.learned(more, less, usual)

    def optimum(taste):
        """The weights that turn the pool into the best policy's samples, and that policy's KL divergence."""
        deviation = float((usual.own_z() @ taste.belief.weights).std())
        reward = pull(deviation) * limited_gain(z @ taste.belief.weights / max(deviation, 1e-6))
        weights = np.exp(reward - reward.max())
        weights /= weights.sum()
        return weights, float(weights @ np.log(weights * len(weights) + 1e-30))

    def outcome(listener, count, offered):
        rows, liked = [], []
        while len(rows) < count:
            new = rng.choice(len(pool), 48 if offered else count, replace=False)
            if offered:
                new = new[taste_of(rows, liked).belief.most_telling(z[new], min(6, count - len(rows)))]
            rows += new.tolist()
            liked += rate(values[listener][new], values[listener], rng).tolist()
        weights, kl = optimum(taste_of(rows, liked))
        return preferred(values[listener], values[listener], weights), kl

    print("ratings | random melodies: all, own qualities, others, KL | offered melodies: all | random ratings: KL")
    for count in (6, 12, 24, 48, 100):
        plain, offered = (
            np.array([[outcome(listener, count, each) for _ in range(repeats)] for listener in LISTENERS]).mean(axis=1)
            for each in (False, True)
        )
        noise = [optimum(taste_of(rng.choice(len(pool), count), rng.random(count) < 0.5))[1] for _ in range(30)]
        print(
            f"{count:7} | {plain[:, 0].mean():.1%} {plain[:6, 0].mean():.1%} {plain[6:, 0].mean():.1%} "
            f"{plain[:, 1].mean():.1f} | {offered[:, 0].mean():.1%} | "
            f"{statistics.median(noise):.2f} (mean {np.mean(noise):.2f})",
            flush=True,
        )


def tuned(seed, listeners):
    untuned, rng, found = rltuner.compose(count=600, seed=200 + seed), np.random.default_rng(seed), {}
    for number, listener in enumerate(listeners):
        shown = rltuner.compose(count=24, seed=1000 * (seed + 1) + number)
        if listener == "random":
            liked = rng.random(24) < 0.5
        else:
            liked = rate(utility(listener, shown), utility(listener, untuned), rng)
        more, less = ([melody for melody, each in zip(shown, liked) if each == side] for side in (True, False))
        with tempfile.TemporaryDirectory() as folder:
            tuner, began = rltuner.RLTuner(folder, more_like=more, less_like=less, seed=seed), time.process_time()
            tuner.train(progress=False)
            seconds, melodies, figures = time.process_time() - began, tuner.compose(300, seed=1), tuner.evaluate(100)
        if listener != "random":
            found[listener] = preferred(utility(listener, melodies), utility(listener, untuned))
        health = ", ".join(
            f"{name} {figures.model[name].value:.3f} ({figures.prior[name].value:.3f})"
            for name in ("distinct", "not_in_key", "ends_on_tonic", "kl")
        )
        said = rltuner.describe_taste(more, less)[0]
        print(f"{listener}: {found.get(listener, np.nan):.1%}; {health}; {seconds:.0f} CPU s; {said}", flush=True)
    mean = statistics.fmean(found.values())
    print(f"preferred {mean:.1%} of the time (must {MUST:.0%}, aim {AIM:.0%})")
    return mean >= MUST


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("curve", "tuned"))
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--listeners", nargs="+", default=[*LISTENERS, "random"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    if arguments.what == "curve":
        curve(arguments.seed, arguments.repeats)
    else:
        sys.exit(not tuned(arguments.seed, arguments.listeners))
