"""Four parts under sopranos that the network never saw, beside the real settings.

    python benchmarks voices [--split development] [--count N] [--dir RUN]

Untuned and tuned are one plain sample a voice, with no mask and no choice among takes, over the chords that the finder
gives the soprano. The figures are counted here from the notes, not by the rules that the network was tuned on, and
music21 counts the parallels again. It exits with 1 if `arrange` misses a bound.
"""

import argparse
import dataclasses
import itertools
import sys
import time
from collections import defaultdict

import numpy as np
from music21.pitch import Pitch
from music21.voiceLeading import VoiceLeadingQuartet
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from support.data import CORPORA
from support.running import print_table

import rltuner
from recipes.harmonised_tunes import DEVELOPMENT, TEST, harmonised
from rltuner import loading
from rltuner.arranging.chord_finder import find_chords
from rltuner.arranging.contexts import lift_of, voice_context
from rltuner.arranging.idiom import idiom_of
from rltuner.model.sampling import sample
from rltuner.music.accompanied import SILENT, VOICES, heard_line
from rltuner.music.context import Contexts
from rltuner.music.meter import BEAT
from rltuner.music.phrases import phrase_ends

NAMES = ("alto", "tenor", "bass")
PAIRS = list(itertools.combinations(range(4), 2))
CHORDS = {"major": (0, 4, 7), "minor": (0, 3, 7), "diminished": (0, 3, 6), "seventh": (0, 4, 7, 10)}
CHORDS |= {"minor seventh": (0, 3, 7, 10), "half-diminished": (0, 3, 6, 10), "diminished seventh": (0, 3, 6, 9)}
BOUNDS = {
    "Parallel fifths and octaves, in the worst pair of voices": (0, 0.01),
    "Crossing": (0, 0.015),
    "Beats with three pitch classes": (0.9, 1),
    "Inner voices' notes that move": (0.58, 1),
}


def with_plain_voice(model, voice, tunes, rng):
    contexts, by_length = [voice_context(tune, voice, lift_of(tune)) for tune in tunes], defaultdict(list)
    for number, context in enumerate(contexts):
        by_length[context.frame.steps].append(number)
    sung = {}
    for numbers in by_length.values():
        events = sample(model, Contexts.of([contexts[number] for number in numbers]), rng).events
        sung |= {number: contexts[number].tune(row) for number, row in zip(numbers, events)}
    return [sung[number] for number in range(len(tunes))]


class Setting:
    """A song's four lines, from the soprano down."""

    def __init__(self, tune):
        self.tune, self.notes = tune, [tune.notes, *(tune.voices[name] for name in NAMES)]
        lines = [heard_line(notes, tune.length_steps) for notes in self.notes]
        self.pitches, self.is_note = (np.column_stack(each) for each in zip(*lines))
        self.pitches = self.pitches.astype(int)
        self.beat_steps = np.flatnonzero(
            (tune.meter.strength(tune.length_steps) >= BEAT) & (self.pitches[:, 0] != SILENT)
        )
        self.beats = self.pitches[self.beat_steps]

    def struck(self, pair):
        """[n, 2] pitches, wherever both sound and either begins a note."""
        pitches = self.pitches[:, pair]
        return pitches[(pitches != SILENT).all(axis=1) & self.is_note[:, pair].any(axis=1)]

    def joint_moves(self, pair):
        """[n, 4]: upper and lower before, and after."""
        moves = np.hstack([self.struck(pair)[:-1], self.struck(pair)[1:]])
        return moves[(moves[:, :2] != moves[:, 2:]).all(axis=1)]

    def cadences(self):
        """For each phrase: whether it ends on a triad in root position, by one of a harmony book's cadences."""
        for end in phrase_ends(self.tune):
            root, kind = chord_of(last := self.pitches[end.end_step - 1])
            is_near = (self.beat_steps < end.start_step) & (
                self.beat_steps >= end.start_step - 2 * self.tune.meter.bar_steps
            )
            earlier = map(chord_of, self.beats[is_near][::-1])
            before, its_kind = next((each for each in earlier if each[0] != root), (None, None))
            if kind not in ("major", "minor") or last[-1] % 12 != root or before is None:
                yield False
                continue
            move, is_dominant = (root - before) % 12, its_kind in ("major", "seventh")
            is_authentic = (move == 5 and is_dominant) or (move == 1 and "diminished" in its_kind)
            is_half = kind == "major" and (root - self.tune.key.tonic) % 12 == 7 and move > 0
            is_deceptive = is_dominant and move in (1, 2)  # or a mode's own close, from the tone below
            yield is_authentic or is_half or is_deceptive or move == 7

    def stray_six_fours(self):
        """On beats: those that are not cadential, over a held bass, passing or part of a broken chord."""
        chords, bass = [chord_of(each) for each in self.beats], self.beats[:, -1]
        for place in range(1, len(chords) - 1):
            (root, kind), (into, out) = chords[place], np.diff(bass[place - 1 : place + 2])
            if kind in ("major", "minor") and (bass[place] - root) % 12 == 7:
                passes = into * out > 0 and max(abs(into), abs(out)) <= 2
                yield not (out % 12 == 0 or passes or chords[place] in (chords[place - 1], chords[place + 1]))


def chord_of(pitches):
    """The root and kind of the plainest chord that has all these notes, with its root and third among them."""
    classes = {pitch % 12 for pitch in pitches if pitch != SILENT}
    for kind, root in itertools.product(CHORDS, sorted(classes, key=lambda each: each != pitches[-1] % 12)):
        tones = [(root + each) % 12 for each in CHORDS[kind]]
        if classes <= set(tones) and tones[1] in classes:
            return root, kind
    return None, None


def is_parallel(moves):
    before, after = np.abs(moves[:, 0] - moves[:, 1]) % 12, np.abs(moves[:, 2] - moves[:, 3]) % 12
    return (before == after) & np.isin(after, (0, 7)) & ((moves[:, 0] - moves[:, 2]) % 12 != 0)


def music21_finds(key, move, known={}):  # noqa: B006
    if (move[2] - move[3]) % 12 not in (0, 5, 7) or (move[0] - move[1]) % 12 not in (0, 5, 7):
        return False  # only these can be parallel, and music21 is slow
    names = tuple(
        "{}{}".format(key.note_name(pitch)[0] + key.note_name(pitch)[1:].replace("b", "-"), key.spell(pitch)[2])
        for pitch in move
    )
    if names not in known:
        quartet = VoiceLeadingQuartet(*(Pitch(names[index]) for index in (0, 2, 1, 3)))
        known[names] = quartet.parallelFifth() or quartet.parallelUnisonOrOctave()
    return known[names]


def traits(setting):
    """What the classifier sees of one song."""

    def spread(values, size):
        return np.bincount(values, minlength=size) / max(len(values), 1)

    found = [spread(np.abs(np.diff(setting.beats[:, pair]).ravel()) % 12, 12) for pair in PAIRS]
    for own in setting.notes[1:]:
        notes = np.array(own or [(0, 0, 1)] * 2)
        found += [
            spread(np.minimum(np.abs(np.diff(notes[:, 0])), 13), 14),
            spread((notes[:, 0] - setting.tune.key.tonic) % 12, 12),
            spread(np.minimum(notes[:, 2], 16) // 2, 9),
            [notes[:, 0].mean(), notes[:, 0].std(), np.ptp(notes[:, 0]), len(notes) / len(setting.notes[0])],
        ]
    return np.concatenate(found)


def auc(settings, real):
    rows, is_real = np.array([traits(each) for each in (*settings, *real)]), np.repeat([0, 1], len(real))
    forest, songs = RandomForestClassifier(100, min_samples_leaf=3, random_state=0), np.tile(np.arange(len(real)), 2)
    chances = cross_val_predict(forest, rows, is_real, groups=songs, cv=GroupKFold(5), method="predict_proba")
    return roc_auc_score(is_real, chances[:, 1])


def figures(settings, real):
    moves = {pair: [each.joint_moves(pair) for each in settings] for pair in PAIRS}
    confirmed = (
        [music21_finds(each.tune.key, move) for each, its in zip(settings, own) for move in its.tolist()]
        for own in moves.values()
    )
    beats, outer = np.vstack([each.beats for each in settings]), np.vstack(moves[0, 3])
    neighbours = np.vstack([each.struck((upper, upper + 1)) for each in settings for upper in range(3)])
    inner = [np.diff([note.pitch for note in notes]) != 0 for each in settings for notes in each.notes[1:3]]
    sounding = beats[beats[:, -1] != SILENT]
    return {
        "Parallel fifths and octaves, in the worst pair of voices": max(
            is_parallel(np.vstack(own)).mean() for own in moves.values()
        ),
        "The same, by music21": max(map(np.mean, confirmed)),
        "Crossing": (neighbours[:, 0] < neighbours[:, 1]).mean(),
        "Beats with three pitch classes": np.mean([len(set(each[each != SILENT] % 12)) >= 3 for each in beats]),
        "Inner voices' notes that move": np.concatenate(inner).mean(),
        "Outer voices consonant": np.isin((sounding[:, 0] - sounding[:, 3]) % 12, (0, 3, 4, 7, 8, 9)).mean(),
        "Outer voices in contrary motion": (np.sign(outer[:, 2:] - outer[:, :2]).prod(axis=1) < 0).mean(),
        "Phrases with a proper cadence": np.mean([each for setting in settings for each in setting.cadences()]),
        "Beats with a stray six-four": sum(sum(each.stray_six_fours()) for each in settings) / len(beats),
        "AUC against the real settings": "" if settings is real else f"{auc(settings, real):.2f}",
    }


def seconds_for_sixteen_bars(run):
    hymns, seconds = rltuner.compose(style="hymn", bars=16, count=5, seed=0), []
    for hymn in hymns:
        began = time.perf_counter()
        rltuner.arrange(hymn, voices="satb", style="hymn", dir=run, seed=0)
        seconds.append(time.perf_counter() - began)
    return np.median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default=TEST, choices=(TEST, DEVELOPMENT))
    parser.add_argument("--count", type=int, help="only about this many songs")
    parser.add_argument("--dir", help="a run of train --voice satb, in place of the shipped network")
    asked, rng = parser.parse_args(), np.random.default_rng(0)
    pieces = [each for each in harmonised(CORPORA, ("part-song",), asked.split) if each.tune.voices.get("tenor")]
    pieces = pieces[:: max(1, len(pieces) // (asked.count or len(pieces)))]
    sopranos, tuned = [piece.melody() for piece in pieces], loading.load(asked.dir or "satb-tuned")
    charted = [dataclasses.replace(each, harmony=find_chords(each, idiom_of(each, None), rng)) for each in sopranos]
    columns = {"Real": [piece.tune for piece in pieces], "Untuned": charted, "Tuned": charted}
    for (name, model), voice in itertools.product((("Untuned", tuned.prior), ("Tuned", tuned)), VOICES):
        columns[name] = with_plain_voice(model, voice, columns[name], rng)
    columns["`arrange`"] = rltuner.arrange(sopranos, voices="satb", dir=asked.dir, seed=0)
    settings = {name: list(map(Setting, tunes)) for name, tunes in columns.items()}
    table = {name: figures(own, settings["Real"]) for name, own in settings.items()}
    rows = ([name, *(each[name] for each in table.values())] for name in table["Real"])
    print_table(
        [f"Four parts, {len(pieces)} songs", *table],
        ([cell if isinstance(cell, str) else f"{cell:.2%}" for cell in row] for row in rows),
    )
    print(f"\nSixteen bars take {(seconds := seconds_for_sixteen_bars(asked.dir)):.2f} s")
    missed = [name for name, (least, most) in BOUNDS.items() if not least <= table["`arrange`"][name] <= most]
    return "; ".join(missed + ["the time"] * int(seconds > 2)) or 0


if __name__ == "__main__":
    sys.exit(main())
