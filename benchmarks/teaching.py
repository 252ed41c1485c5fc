"""What a rule and examples teach, in whole pieces.

python benchmarks teaching [rule] [like] [--seeds N...]

The examples are tunes that come with music21, which no shipped model has heard.
Seeds 0 to 10 chose the settings, and for the rule those up to 29. It exits with 1 if a run is too slow,
if the rule's rate does not double and rise with the strength, or if pieces copy the examples.
"""

import argparse
import re
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import music21
import numpy as np
from styles import auc
from support.running import chosen, print_table
from support.style_measures import line_of

import rltuner
from rltuner.analysis.realism import COPIED_NOTES, longest_shared
from rltuner.corpus.collection import entries_of
from rltuner.corpus.heard_context import heard_piece
from rltuner.music.context import batched

MOST_SECONDS, COUNT, EXAMPLES, HELD_OUT = 90, 208, 30, 200
COLLECTIONS = {
    "German children's songs": "essenFolksong/kinder0.abc",
    "Chinese folk songs": "essenFolksong/han1.abc",
    "Aird's airs": "airdsAirs/book1.abc",
}
# Traits that say nothing of rhythm, from pitches and moves.
UNTOUCHED = {
    "height": lambda p, m: p.mean(),
    "range": lambda p, m: np.ptp(p),
    "steps": lambda p, m: np.isin(np.abs(m), (1, 2)).mean(),
    "leaps": lambda p, m: (np.abs(m) >= 5).mean(),
    "repeated notes": lambda p, m: (m == 0).mean(),
    "rises": lambda p, m: (m > 0).mean(),
    "different figures": lambda p, m: len(set(zip(p, p[1:], p[2:]))) / len(p),
}
missed = []


def syncopation(batch):
    """A note that starts off the beat, and is held over the next one."""
    off_beat = batch.is_note & (batch.strength == 1)
    held = (batch.events == 0) & (batch.strength >= 2)
    paid = np.zeros(batch.events.shape)
    paid[:, 2:] = off_beat[:, :-2] & (batch.events[:, 1:-1] == 0) & held[:, 2:]
    return paid


def timed_run(folder, **settings):
    tuner, began = rltuner.RLTuner(Path(folder, "run"), **settings), time.perf_counter()
    tuner.train(progress=False)
    if (seconds := time.perf_counter() - began) > MOST_SECONDS:
        missed.append(f"a run took {seconds:.0f} s")
    return tuner, seconds


def syncopations_a_bar(melodies):
    def count(melody):
        beats = melody.meter.beat_starts
        starts = ((start - melody.pickup_steps, length) for _, start, length in melody.notes)
        bar = melody.meter.bar_steps
        return sum(at % 2 == 0 and at % bar not in beats and (at + 2) % bar in beats and n > 2 for at, n in starts)

    return np.mean([count(melody) * melody.meter.bar_steps / melody.length_steps for melody in melodies])


def shifts(melodies, untaught):
    """Of each untouched trait, in the untaught pieces' standard deviations within a style."""

    def traits(some):
        pitches = (np.array([note.pitch for note in melody.notes]) for melody in some)
        return np.array([[trait(each, np.diff(each)) for trait in UNTOUCHED.values()] for each in pitches])

    styles = {melody.style for melody in untaught}
    pairs = [
        [traits(each for each in some if each.style == style) for some in (melodies, untaught)] for style in styles
    ]
    spread = np.sqrt(np.mean([before.var(axis=0) for _, before in pairs], axis=0))
    return dict(
        zip(UNTOUCHED, np.mean([after.mean(axis=0) - before.mean(axis=0) for after, before in pairs], 0) / spread)
    )


def rule(seeds, **settings):
    rules, rows = rltuner.Rules.preset("natural").with_rule(syncopation), []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            tuner, seconds = timed_run(folder, preset=rules, seed=seed, **settings)
        pieces = {
            each: tuner.compose(COUNT if each in (0, 1) else 78, strength=each, seed=seed) for each in (0, 0.5, 1, 1.5)
        }
        rates, moved = list(map(syncopations_a_bar, pieces.values())), shifts(pieces[1], pieces[0])
        most, history = max(moved, key=lambda name: abs(moved[name])), tuner.history
        if rates[2] < 2 * rates[0] or rates != sorted(rates):
            missed.append(f"the rule, seed {seed}")
        gain, faults = np.diff(history["eval_rule_syncopation"][[0, -1]])[0], history["eval_faults"]
        figures = f"{gain:.1f}", f"{history['eval_kl'][-1]:.1f}", f"{most} {moved[most]:+.2f}"
        rows.append([seed, *(f"{each:.2f}" for each in rates), *figures, f"{faults[-1]:.2f}", f"{seconds:.0f}"])
    header = ["Seed", "A bar, at strength 0", "0.5", "1", "1.5", "Gain", "KL", "Most moved other trait", "Faults"]
    print_table([*header, "Seconds"], rows)


def lines(music, first_number):
    pieces = [piece for entry in entries_of(music) if (piece := heard_piece(entry)) and piece.context.frame.bars >= 4]
    return [line_of(piece, first_number + row) for row, piece in enumerate(pieces)], pieces


def like(seeds, count=EXAMPLES, **settings):
    untaught, rows = lines(rltuner.compose(count=COUNT, seed=500), 10_000)[0], []
    for number, seed in enumerate(seeds):
        name = list(COLLECTIONS)[number % len(COLLECTIONS)]
        book = (Path(music21.__file__).parent / "corpus" / COLLECTIONS[name]).read_text("utf-8", "replace")
        tunes = np.random.default_rng(seed).permutation(re.split(r"(?m)^(?=X:)", book)[1:])
        with tempfile.TemporaryDirectory() as folder:
            examples, others = Path(folder, "examples.abc"), Path(folder, "others.abc")
            examples.write_text("\n".join(tunes[:count]), "utf-8")
            others.write_text("\n".join(tunes[count : count + HELD_OUT]), "utf-8")
            tuner, seconds = timed_run(folder, like=examples, seed=seed, **settings)
            (real, _), known = lines(others, 0), [entry.events for entry in entries_of(examples)]
        (taught, pieces), (forms_only, _) = (
            lines(tuner.compose(COUNT, seed=seed, strength=each), 10_000) for each in (1, 0)
        )
        before, start, after, floor = (
            *(auc(real, each) for each in (untaught, forms_only, taught)),
            auc(real[::2], real[1::2]),
        )
        copies = np.mean(longest_shared(batched(pieces)[1], known) >= COPIED_NOTES)
        if copies > 0.01:
            missed.append(f"like {name}, seed {seed}")
        aucs = (f"{each:.2f}" for each in (before, start, after, (before + floor) / 2, floor))
        rows.append([name, seed, *aucs, f"{copies:.1%}", f"{seconds:.0f}"])
    header = ["Collection", "Seed", "AUC untaught", "With their forms alone", "Taught", "Halfway", "Floor", "Copy"]
    print_table([*header, "Seconds"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="rule, like")
    parser.add_argument("--seeds", nargs="+", type=int, default=[30, 31, 32])
    parser.add_argument("--examples", type=int, default=EXAMPLES)
    asked = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    parts = {"rule": rule, "like": partial(like, count=asked.examples)}
    for part in chosen(asked.parts, parts):
        parts[part](asked.seeds)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
