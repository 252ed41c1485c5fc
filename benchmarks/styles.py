"""Each style against real tunes: a classifier, endings, copying and the fit to chords.

python benchmarks styles [styles] [endings] [losses] [chords] [--seed N]

Exits 1 where a figure misses its bound. The corpora are read once, which takes some minutes; they are then cached.
"""

import argparse
import dataclasses
import sys
import warnings
from collections import Counter
from functools import cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from support.data import CORPORA
from support.running import chosen, print_table
from support.style_measures import Line, chord_fit, features, pitch_class_shares

import rltuner
from recipes import repertoires
from rltuner.analysis.features import unrewarded_features
from rltuner.analysis.realism import COPIED_NOTES, longest_shared
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.pieces import excerpt, held_to_the_end
from rltuner.corpus.strains import strains_of
from rltuner.model.decoding import log_likelihood
from rltuner.model.plans import plan_piece
from rltuner.model.sampling import sample
from rltuner.music.cadences import closes
from rltuner.music.chords import parse_chord
from rltuner.music.context import Context, Contexts, Written
from rltuner.music.events import FIRST_PITCH, HOLD
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.styles import STYLES

TREES, COUNT = 100, 200
SUNG, MOST_SUNG_AUC, MOST_MEAN_AUC = ("waltz", "hymn", "song", "standard"), 0.76, 0.72
MOST_AUC = dict.fromkeys(SUNG, MOST_SUNG_AUC) | {"jig": 0.70, "hornpipe": 0.70}
missed = []


@cache
def tunes():
    return repertoires.split(repertoires.read_entries(CORPORA))


def bounded(name, value, least=0.0, most=1.0):
    if not least <= value <= most:
        missed.append(name)
    return value


@cache
def real_pieces(name):
    """The style's whole tunes in its metre and a major key, training tunes included."""
    return [
        held_to_the_end(piece)
        for piece in (*tunes().training, *tunes().validation, *tunes().test)
        if (piece.style, piece.strain.meter, piece.strain.mode) == (name, STYLES[name].meter, "major")
        and repertoires.is_whole(piece)
    ]


def real(name):
    return [
        Line(piece.strain.events.astype(int), piece.strain.meter, piece.triplets, piece.strain.tune)
        for piece in real_pieces(name)
    ]


@cache
def melodies(name, seed, bars=None):
    return rltuner.compose(style=name, count=COUNT, seed=seed, bars=bars)


def composed(name, seed, bars=None):
    """From the first bar line, with a short last bar held to its end."""
    lines = []
    for row, melody in enumerate(melodies(name, seed, bars)):
        pickup = melody.pickup_steps
        events = np.array(melody.events[pickup:] + [HOLD] * pickup)
        lines.append(Line(events, melody.meter, tuple(beat - pickup for beat in melody.triplets), -1 - row))
    return lines


def other_features(line):
    """Those of `evaluate --against`, without the last bar."""
    events = line.events[: -line.meter.bar_steps]
    melody = Written(Context(Frame(meter=line.meter, steps=len(events))), events)
    return [values[0] for values in unrewarded_features([melody]).values()]


def forest():
    return RandomForestClassifier(TREES, min_samples_leaf=2, class_weight="balanced", random_state=0)


def auc(first, second, described=features):
    """A random forest's, cross-validated."""
    lines, labels = first + second, np.arange(len(first) + len(second)) < len(first)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a short line has no bar that lies eight bars back
        table, scores = np.array([described(line) for line in lines]), np.zeros(len(lines))
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0).split(table, labels, [line.tune for line in lines])
    for train, test in folds:
        scores[test] = forest().fit(table[train], labels[train]).predict_proba(table[test])[:, 1]
    return roc_auc_score(labels, scores)


def bars_of(lines, bars):
    """The first so many, or below 0 the last."""
    cuts = (
        slice(None, bars * line.meter.bar_steps) if bars > 0 else slice(bars * line.meter.bar_steps, None)
        for line in lines
    )
    return [
        line._replace(events=line.events[cut], triplets=line.triplets * (bars > 0)) for line, cut in zip(lines, cuts)
    ]


def styles(seed, names):
    training = [tunes().entries[tune].events for tune in {piece.strain.tune for piece in tunes().training}]
    rows, found = [], {}
    for name in names:
        ours, theirs, usual = composed(name, seed), real(name), STYLES[name].bars
        found[name] = bounded(f"{name}'s AUC", auc(theirs, ours), most=MOST_AUC.get(name, 1))
        same_length = [line for line in theirs if len(line.events) == usual * line.meter.bar_steps]
        longest = max(len(line.events) for line in ours)
        padded = np.array([np.pad(line.events, (0, longest - len(line.events))) for line in ours])
        copied = bounded(f"{name} copies", np.mean(longest_shared(padded, training) >= COPIED_NOTES), most=0.01)
        aucs = (
            found[name],
            auc(theirs[::2], theirs[1::2]),
            auc(theirs, ours, other_features),
            auc(bars_of(theirs, 9), bars_of(ours, 9)),  # `features` drops a bar
            auc(same_length, composed(name, seed, usual)) if len(same_length) >= 30 else None,
        )
        pickups = np.mean([bool(len(piece.pickup)) for piece in real_pieces(name)])
        own_pickups = np.mean([bool(each.pickup_steps) for each in melodies(name, seed)])
        shown = ("" if each is None else f"{each:.2f}" for each in aucs)
        rows.append([name, len(theirs), *shown, f"{own_pickups:.0%} ({pickups:.0%})", f"{copied:.1%}"])
    header = ["Style", "Real tunes", "AUC", "Its floor", "By other features", "First 8 bars", "At the usual length"]
    print_table([*header, "Pickups (real)", "Copy"], rows)
    if set(SUNG) <= set(found):
        mean = bounded("the mean AUC", np.mean([found[name] for name in SUNG]), most=MOST_MEAN_AUC)
        print(f"\nThe mean of {', '.join(SUNG)} is {mean:.2f}.")


def commonest_last_bar(lines):
    """Its share, whatever the octave."""
    bars = (line.events[-line.meter.bar_steps :] for line in lines)
    counts = Counter(
        np.where(bar >= FIRST_PITCH, FIRST_PITCH + (bar - FIRST_PITCH) % 12, bar).tobytes() for bar in bars
    )
    return max(counts.values()) / len(lines)


def endings(seed, names):
    rows = []
    for name in names:
        ours, theirs = composed(name, seed), [line for line in real(name) if closes(line.events, line.meter)]
        on_tonic = np.mean([each.notes[-1].pitch % 12 == each.key.tonic for each in melodies(name, seed)])
        cadence = np.mean([closes(line.events, line.meter) for line in ours])
        commonest, real_commonest = commonest_last_bar(ours), commonest_last_bar(theirs)
        bounded(f"{name} closes", min(on_tonic, cadence), 0.95)
        bounded(f"{name}'s last bar", commonest, most=2 * real_commonest)
        last_bars = auc(bars_of(theirs, -4), bars_of(ours, -4), lambda line: features(line, with_ending=True))
        shares = f"{on_tonic:.1%}", f"{cadence:.1%}", f"{commonest:.0%} ({real_commonest:.0%})"
        rows.append([name, len(theirs), f"{last_bars:.2f}", *shares])
    header = ["Style", "Real tunes that close", "AUC of the last four bars", "End on the tonic", "With a cadence"]
    print_table([*header, "The commonest last bar (real)"], rows)


def mean_loss(model, heard):
    """Nats a step, over (context, events)."""
    contexts = Contexts.of([context for context, _ in heard])
    events = np.array([np.pad(events, (0, contexts.steps - len(events))) for _, events in heard])
    is_real = np.arange(contexts.steps) < np.array([len(events) for _, events in heard])[:, None]
    return -log_likelihood(model, contexts, events)[is_real].mean()


def losses(seed, names, others=()):
    """On test tunes. `others` are further models' files, such as those of an earlier release."""
    models = [rltuner.load(name)._rnn for name in ("melody", *others)]
    rows = []
    for name in names:
        strains = strains_of([piece.strain for piece in tunes().test if piece.style == name], 8)
        heard = [(Context(strain.frame, style=name), strain.events.astype(int)) for strain in strains]
        rows.append([name, len(heard), *(f"{mean_loss(model, heard):.3f}" for model in models)])
    print_table(["Style", "Strains of 8 bars", "The prior", *(model.name for model in models[1:])], rows)
    rows = []
    for told in ("harmony", "syllables"):
        pieces = (piece for piece in tunes().test if piece.style in STYLES and repertoires.is_whole(piece))
        heard = [each for each in map(heard_context, pieces) if getattr(each[0], told)]
        bare = [(dataclasses.replace(context, form=(), harmony=(), syllables=()), events) for context, events in heard]
        full = [
            (dataclasses.replace(plain, **{told: getattr(context, told)}), events)
            for (plain, events), (context, _) in zip(bare, heard)
        ]
        rows.append([told, len(heard), *(f"{mean_loss(models[0], each):.3f}" for each in (bare, full))])
    print()
    print_table(["Told the", "Whole tunes", "Without", "With"], rows)


def _plain_over(harmony, frame, count, seed):
    """The model's own samples, with none of the help that `compose` adds."""
    rng = np.random.default_rng(seed)
    plan = plan_piece(Context(frame, harmony=harmony, style="standard"), rng, "A", closes=False)
    return sample(rltuner.load("song")._rnn, Contexts.alike(plan, count), rng).events


def chords(seed, names):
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


def main():
    parts = {part.__name__: part for part in (styles, endings, losses, chords)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=2024)
    parser.add_argument("--styles", type=lambda text: chosen(text.split(","), STYLES), default=list(STYLES))
    parser.add_argument("--beside", nargs="*", default=[], help="other models, whose losses are given too")
    asked = parser.parse_args()
    for name in chosen(asked.parts, parts):
        parts[name](asked.seed, asked.styles, *[asked.beside] * (name == "losses"))
        print()
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
