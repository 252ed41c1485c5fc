"""The eight styles against real tunes: python benchmarks/styles.py [reels] [styles] [chords] [speed] [--seed N]

Exits 1 where a figure misses its bound. The corpora are read once, which takes some minutes; they are then cached.
"""

import argparse
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from common import SHARED, print_table, timed
from scipy.stats import binomtest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from style_measures import Line, chord_fit, features, form_figures, pitch_class_shares

import rltuner
from rltuner.analysis.realism import COPIED_NOTES, longest_shared
from rltuner.corpus.pieces import excerpt, held_to_the_end
from rltuner.model.plans import plan_pieces
from rltuner.model.sampling import sample
from rltuner.music.cadences import closes
from rltuner.music.chords import parse_chord
from rltuner.music.context import Context
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.styles import STYLES

sys.path.insert(0, str(Path(__file__).parents[1]))
from recipes.styles import corpus

TREES = 100
missed = []


@cache
def tunes():
    return corpus.split(corpus.read_entries(SHARED / "corpora"))


def bounded(name, value, least=0.0, most=1.0):
    if not least <= value <= most:
        missed.append(name)
    return value


def share(hits):
    low, high = binomtest(int(np.sum(hits)), len(hits)).proportion_ci(method="wilson")
    return f"{np.mean(hits):.1%} ({low:.0%} to {high:.0%})"


def real(name, sides=("training", "validation", "test"), any_mode=False):
    """Dances of just the style's length; of other styles the openings of that length, one a tune."""
    style, lines = STYLES[name], {}
    is_whole = name in ("reel", "jig", "hornpipe")
    for piece in (piece for side in sides for piece in getattr(tunes(), side)):
        strain, fits = piece.strain, piece.strain.bars == style.bars if is_whole else piece.strain.bars >= style.bars
        if (piece.style, strain.meter) == (name, style.meter) and fits and (any_mode or strain.mode == "major"):
            cut = held_to_the_end(excerpt(piece, 0, style.bars))
            lines.setdefault(strain.tune, Line(cut.strain.events.astype(int), style.meter, cut.triplets, strain.tune))
    return list(lines.values())


@cache
def composed(name, count, seed):
    melodies = rltuner.compose(style=name, count=count, seed=seed)
    return [
        Line(np.array(each.events), each.meter, tuple(each.triplets), -1 - row) for row, each in enumerate(melodies)
    ]


def forest():
    return RandomForestClassifier(TREES, min_samples_leaf=2, class_weight="balanced", random_state=0)


def auc(first, second, with_ending=False):
    """A random forest's, cross-validated, with a 95% interval from resampling its scores."""
    lines, labels = first + second, np.arange(len(first) + len(second)) < len(first)
    table, scores = np.array([features(line, with_ending) for line in lines]), np.zeros(len(lines))
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0).split(table, labels, [line.tune for line in lines])
    for train, test in folds:
        scores[test] = forest().fit(table[train], labels[train]).predict_proba(table[test])[:, 1]
    wins = (1 + np.sign(scores[labels][:, None] - scores[~labels])) / 2
    rng = np.random.default_rng(0)
    again = [
        wins[rng.integers(len(first), size=len(first))][:, rng.integers(len(second), size=len(second))].mean()
        for _ in range(200)
    ]
    return roc_auc_score(labels, scores), "{:.2f} to {:.2f}".format(*np.quantile(again, [0.025, 0.975]))


def shown(found):
    return f"{found[0]:.2f} ({found[1]})"


def reels(seed):
    ours, theirs = composed("reel", 400, seed), real("reel")
    columns = [np.array([(*form_figures(line), bool(line.triplets)) for line in lines]) for lines in (theirs, ours)]
    names = {
        "Both parts come twice": (0.8, 1),
        "B is new": (0.9, 1),
        "B lies higher": (0.75, 1),
        "Have triplets": (0.3, 0.9),
    }
    rows = []
    for column, (name, bounds) in enumerate(names.items()):
        bounded(name, columns[1][:, column].mean(), *bounds)
        rows.append([name, *(share(each[:, column]) for each in columns)])
    for name, with_ending in (("AUC, without the last bar", False), ("AUC, with it and the last note", True)):
        rows.append(
            [name, shown(auc(theirs[::2], theirs[1::2], with_ending)), shown(found := auc(theirs, ours, with_ending))]
        )
        bounded(name, found[0], most=1 if with_ending else 0.7)
    unseen = real("reel", ["validation", "test"])
    rows.append([f"Without the last bar, against the {len(unseen)} held out", "", shown(auc(unseen, ours))])
    closing = [line for line in theirs if closes(line.events, line.meter)]
    rows.append([f"The same, against the {len(closing)} that close", "", shown(auc(closing, ours, True))])
    print_table(["32 bars, major", f"Real reels ({len(theirs)})", "400 plain reels"], rows)


def first_part(line, style):
    """Outside the dances few real tunes have just the style's form, and that alone tells whole pieces from them."""
    return line._replace(events=line.events[: (style.part_bars + 1) * line.meter.bar_steps])  # `features` drops a bar


def styles(seed):
    rivals = [name for name, style in STYLES.items() if str(style.meter) == "4/4"]
    taught = [(features(line), name) for name in rivals for line in real(name, ["training"], any_mode=True)]
    judge = forest().fit(*zip(*taught))
    training = [tunes().entries[tune].events for tune in {piece.strain.tune for piece in tunes().training}]
    rows = []
    for name, style in STYLES.items():
        ours, theirs = composed(name, 400 if name == "reel" else 100, seed), real(name)
        frame = Frame(style.key, style.meter, len(ours[0].events), style=name)
        rng = np.random.default_rng(seed)
        plans = plan_pieces(Context(frame, style=name), 40, rng)
        unmended = [closes(row, style.meter) for row in sample(rltuner.load(style.model)._rnn, plans, rng).events]
        closed = [closes(line.events, line.meter) for line in ours]
        copied = longest_shared(np.array([line.events for line in ours]), training) >= COPIED_NOTES
        bounded(f"{name} closes", np.mean(closed), 0.95)
        bounded(f"{name} copies", copied.mean(), most=0.01)
        named = ["alone in its metre", ""]
        if name in rivals:
            unseen = real(name, ["test"], any_mode=True)
            hits = [judge.predict([features(line) for line in lines]) == name for lines in (ours, unseen)]
            bounded(f"{name} is named", hits[0].mean(), 0.85)
            named = [share(hits[0]), f"{hits[1].sum()} of {len(hits[1])}"]
        aucs = [shown(auc(theirs, ours)), f"{auc(theirs[::2], theirs[1::2])[0]:.2f}"]
        aucs.append(shown(auc(*([first_part(line, style) for line in lines] for lines in (theirs, ours)))))
        rows.append(
            [
                name,
                len(theirs),
                *aucs,
                *named,
                f"{np.mean(closed):.1%}",
                f"{np.mean(unmended):.0%}",
                f"{copied.mean():.1%}",
            ]
        )
    header = [
        "Style",
        "Real tunes",
        "AUC",
        "Its floor",
        "First part alone",
        "Named",
        "Real test tunes named",
        "Close",
        "Unmended",
        "Copy",
    ]
    print_table(header, rows)
    bare = [closes(np.array(each.events), each.meter) for each in rltuner.compose(count=200, seed=seed)]
    print(f"\nA bare `rltuner compose` closes in {bounded('bare closes', np.mean(bare), 0.95):.1%} of 200.")


def _plain_over(harmony, frame, count, seed):
    """The model's own samples, with none of the help that `compose` adds."""
    rng = np.random.default_rng(seed)
    plans = plan_pieces(Context(frame, harmony=harmony, style="standard"), count, rng, "A", closes=False)
    return sample(rltuner.load(STYLES["standard"].model)._rnn, plans, rng).events


def chords(seed):
    sheets = [excerpt(each, 0, 16) for each in tunes().test if each.style == "standard" and each.strain.bars >= 16]
    found = {"Their own melodies": [], "The model's": []}
    for sheet in (sheet for sheet in sheets if sheet.harmony):
        strain = sheet.strain
        frame = Frame(Key.of(sheet.tonic, strain.mode), strain.meter, len(strain.events))
        for fits, lines in zip(
            found.values(), ([strain.events.astype(int)], _plain_over(sheet.harmony, frame, 6, seed))
        ):
            fits += [chord_fit(events, sheet.harmony, strain.meter, sheet.tonic) for events in lines]
    header = [
        f"Over {len(found['Their own melodies'])} test charts",
        "Chord tones: time",
        "Downbeats",
        "Long notes",
        "Others left by step",
    ]
    print_table(header, [[name, *(f"{each:.0%}" for each in np.nanmean(fits, axis=0))] for name, fits in found.items()])
    rows = []
    for symbol in ("C", "Csus4", "C6", "C7", "Cmaj7", "Cm"):
        harmony = tuple((parse_chord(each), 16 * bar, 16) for bar, each in enumerate(["F", symbol, "G", symbol]))
        over = [row.reshape(4, 16)[1::2].ravel() for row in _plain_over(harmony, Frame(steps=64), 200, seed)]
        shares = np.mean([pitch_class_shares(row) for row in over if row.max() > 1], axis=0)
        rows.append([symbol, *(f"{shares[degree]:.0%}" for degree in (3, 4, 5, 9, 10, 11))])
    print()
    print_table(["Time spent, over", "E♭", "E", "F", "A", "B♭", "B"], rows)


def speed(seed):
    import resource

    rows = []
    for name in ("reel", "standard"):
        with tempfile.TemporaryDirectory() as out:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            command = ("compose", "--style", name, "--count", 16, "--seed", seed, "--out", out)
            seconds = timed(sys.executable, "-m", "rltuner", *command)[0]
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        rows.append(
            [name, f"{bounded(f'{name} speed', seconds, most=3):.1f}", f"{sum(after[:2]) - sum(before[:2]):.1f}"]
        )
    print_table(["Sixteen pieces, from launch", "Seconds", "CPU seconds"], rows)


def main():
    parts = {part.__name__: part for part in (reels, styles, chords, speed)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=2024)
    asked = parser.parse_args()
    for name in asked.parts:
        parts[name](asked.seed)
        print()
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
