"""How often a simulated listener prefers a piece tuned to their answers to an untaught one. Nobody has listened.

    python benchmarks taste ratings     # real runs after 24 ratings of whole pieces; exits 1 on a miss
    python benchmarks taste pairs       # the same after 30 comparisons
    python benchmarks taste optimum     # the reward's own optimum, by reweighting samples: no run is made

A listener hears pieces of twelve styles, and likes those above their median. One answer in ten is flipped. Afterwards
they compare pieces of one style, in all thirteen. Seeds 0 to 5 chose the settings.
"""

import argparse
import sys
import tempfile
import time
import warnings
import zlib
from collections import Counter
from functools import partial

import numpy as np
from support.running import chosen, print_table

import rltuner
from rltuner.music.styles import STYLES
from rltuner.rewards.taste.ratings import Placed, Ratings
from rltuner.rewards.terms.taste import gain_of, pull
from rltuner.tuning.rated import learned_taste, rated_melodies

WRONG, RATINGS, PAIRS, MUST, MUST_UNHEARD = 0.1, 24, 30, 0.78, 0.7
POOL, TAUGHT, UNHEARD = 60 * len(STYLES), 8 * len(STYLES), 32


def entropy(values):
    shares = np.array(list(Counter(values).values())) / len(values)
    return -(shares * np.log(shares)).sum()


# Each takes pitches, lengths and moves, and gives a rate or a size, so that it does not go by a piece's length.
# The first six are qualities that the model has.
LISTENERS = {
    "high": lambda p, n, m: p.mean(),
    "few notes": lambda p, n, m: -len(p) / n.sum(),
    "leaps": lambda p, n, m: (np.abs(m) >= 5).mean(),
    "narrow range": lambda p, n, m: -np.ptp(p),
    "repeated notes": lambda p, n, m: (m == 0).mean(),
    "low and stepwise": lambda p, n, m: np.isin(np.abs(m), (1, 2)).mean() / 0.13 - p.mean() / 4,
    "compressible": lambda p, n, m: -len(zlib.compress(bytes(p.tolist()))) / len(p),
    "many kinds of interval": lambda p, n, m: entropy(m.tolist()),
    "foreseeable pitch": lambda p, n, m: np.corrcoef(p[1:], p[:-1])[0, 1],
    "high second half": lambda p, n, m: p[len(p) // 2 :].max() - p[: len(p) // 2].max(),
    "one note harped on": lambda p, n, m: max(Counter(p.tolist()).values()) / len(p),
    "leaps that fall": lambda p, n, m: (m <= -3).mean() - (m >= 3).mean(),
}


def utility(listener, melodies):
    notes = (np.array(melody.notes).T for melody in melodies)
    return np.nan_to_num([float(LISTENERS[listener](pitch, length, np.diff(pitch))) for pitch, _, length in notes])


def answers(what, values, heard, rng):
    """As rows of the pool: those liked and those disliked, or the pairs."""
    values = values + 1e-9 * rng.standard_normal(len(values))  # a tie goes either way
    if what == "pairs":
        drawn = rng.choice(heard, (PAIRS, 2), replace=False)
        is_first = (values[drawn[:, 0]] > values[drawn[:, 1]]) ^ (rng.random(PAIRS) < WRONG)
        return [], [], [pair if first else pair[::-1] for pair, first in zip(drawn, is_first)]
    drawn = rng.choice(heard, RATINGS, replace=False)
    liked = (values[drawn] > np.median(values[heard])) ^ (rng.random(RATINGS) < WRONG)
    return drawn[liked], drawn[~liked], []


def picked(melodies, more, less, pairs):
    return *([melodies[row] for row in rows] for rows in (more, less)), [(melodies[a], melodies[b]) for a, b in pairs]


def preferred(values, untaught, weights=None):
    """The chance that one of `values` beats one of `untaught`; a tie counts half."""
    ordered = np.sort(untaught)
    wins = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2 / len(ordered)
    return float(np.average(wins, weights=weights))


def untaught_pool(seed):
    pool = rltuner.compose(count=POOL, seed=200 + seed)
    return pool, np.array([melody.style for melody in pool])


def optimum(seed, listeners, repeats=4):
    (pool, styles), rng, rows = untaught_pool(seed), np.random.default_rng(seed), []
    heard = rated_melodies(pool)
    figures, by_style = Placed.of(heard).figures, [np.flatnonzero(styles == style) for style in STYLES]

    def outcome(what, values):
        belief = learned_taste(Ratings(*picked(heard, *answers(what, values, np.arange(POOL), rng)))).belief
        z = [(figures[own] - figures[own].mean(axis=0)) / (figures[own].std(axis=0) + 1e-3) for own in by_style]
        deviation = max(float(np.std(np.vstack(z) @ belief.weights)), 1e-6)
        rewards = (pull(deviation, belief.certainty) * gain_of(each.T, belief.weights / deviation) for each in z)
        return np.mean([preferred(values[own], values[own], np.exp(each)) for own, each in zip(by_style, rewards)])

    for listener in listeners:
        values = utility(listener, pool)
        rows.append([np.mean([outcome(what, values) for _ in range(repeats)]) for what in ("ratings", "pairs")])
    shown = zip((*listeners, "mean"), (*rows, np.mean(rows, axis=0)))
    print_table(["Listener", "Ratings", "Pairs"], [[name, *(f"{each:.0%}" for each in row)] for name, row in shown])
    return True  # it has no bound


def tuned(what, seed, listeners, **settings):
    (pool, styles), found, rows = untaught_pool(seed), [], []
    # As many as all the runs' own evaluations together: in one of those, the figure is mostly luck.
    untaught_faults = rltuner.evaluate("melody-tuned", count=256 * len(LISTENERS), seed=seed).model["faults"].value
    for listener in listeners:
        rng, values = np.random.default_rng([seed, list(LISTENERS).index(listener)]), utility(listener, pool)
        unheard = str(rng.choice(list(STYLES)))
        more, less, pairs = picked(pool, *answers(what, values, np.flatnonzero(styles != unheard), rng))
        given = {"pairs": pairs} if pairs else {"more_like": more, "less_like": less}
        with tempfile.TemporaryDirectory() as folder:
            tuner, began = rltuner.RLTuner(folder, seed=seed, **given, **settings), time.perf_counter()
            tuner.train(progress=False)
            seconds = time.perf_counter() - began
        taught, others = tuner.compose(TAUGHT, seed=1), tuner.compose(UNHEARD, style=unheard, seed=2)
        of_each = [preferred(utility(listener, [each]), values[styles == each.style]) for each in taught]
        of_unheard = preferred(utility(listener, others), values[styles == unheard])
        found.append([np.mean(of_each), of_unheard, untaught_faults, tuner.history["eval_faults"][-1], seconds])
        rows.append([listener, *cells(found[-1]), rltuner.describe_taste(more, less, pairs=pairs)[0]])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    mean = np.mean(found, axis=0)
    header = ["Listener", "Preferred", "In the unheard style", "Faults untaught", "Taught", "Seconds", "It said"]
    print_table(header, [*rows, ["mean", *cells(mean), ""]])
    return mean[0] >= MUST and mean[1] >= MUST_UNHEARD and mean[3] <= mean[2]


def cells(figures):
    return [format(each, form) for each, form in zip(figures, (".0%", ".0%", ".2f", ".2f", ".0f"))]


if __name__ == "__main__":
    parts = {"ratings": partial(tuned, "ratings"), "pairs": partial(tuned, "pairs"), "optimum": optimum}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=6)
    parser.add_argument("--listeners", nargs="+", default=[])
    asked = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    listeners = chosen(asked.listeners, LISTENERS)
    missed = [part for part in chosen(asked.parts, parts) if not parts[part](asked.seed, listeners)]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
