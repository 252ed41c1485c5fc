"""The voices under sopranos that they never saw, beside the real ones.

    python benchmarks/voices.py [--split development] [--bass RUN] [--alto RUN]

Untuned and tuned are one plain sample a song, with no mask and no choice among takes, over the chords that the finder
gives the soprano. Each alto sings over the bass of its own column. The figures are counted here from the notes, not
by the rules that the agents were tuned on, and music21 counts the parallels again.
"""

import argparse
import dataclasses
import sys
from collections import defaultdict

import numpy as np
from common import CORPORA, print_table
from music21.pitch import Pitch
from music21.voiceLeading import VoiceLeadingQuartet
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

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

CONSONANT = (0, 3, 4, 7, 8, 9)


def with_plain_voice(model, tunes, rng):
    contexts, by_length = [voice_context(tune, model.frame.voice, lift_of(tune)) for tune in tunes], defaultdict(list)
    for number, context in enumerate(contexts):
        by_length[context.frame.steps].append(number)
    sung = {}
    for numbers in by_length.values():
        events = sample(model, Contexts.of([contexts[number] for number in numbers]), rng).events
        sung |= {number: contexts[number].tune(row) for number, row in zip(numbers, events)}
    return [sung[number] for number in range(len(tunes))]


def sonorities(tune, upper, lower):
    """[n, 2] pitches on each beat, and wherever either line begins a note; only where both sound."""
    lines = [heard_line(notes, tune.length_steps) for notes in (upper, lower)]
    pitches = np.column_stack([line.pitch for line in lines]).astype(int)
    both, on_beat = (pitches != SILENT).all(axis=1), tune.meter.strength(tune.length_steps) >= BEAT
    return pitches[both & on_beat], pitches[both & (lines[0].is_note | lines[1].is_note)]


def joint_moves(struck):
    """[n, 4]: upper and lower before, and after."""
    moves = np.hstack([struck[:-1], struck[1:]])
    return moves[(moves[:, :2] != moves[:, 2:]).all(axis=1)]


def is_parallel(moves):
    before, after = np.abs(moves[:, 0] - moves[:, 1]) % 12, np.abs(moves[:, 2] - moves[:, 3]) % 12
    return (before == after) & np.isin(after, (0, 7)) & ((moves[:, 0] - moves[:, 2]) % 12 != 0)


def music21_finds(key, move, known={}):  # noqa: B006
    names = tuple(
        "{}{}".format(key.note_name(pitch)[0] + key.note_name(pitch)[1:].replace("b", "-"), key.spell(pitch)[2])
        for pitch in move
    )
    if names not in known:
        quartet = VoiceLeadingQuartet(*(Pitch(names[index]) for index in (0, 2, 1, 3)))
        known[names] = quartet.parallelFifth() or quartet.parallelUnisonOrOctave()
    return known[names]


def traits(tune, voice):
    """What the classifier sees of one song's pair."""
    notes = np.array(tune.voices[voice] or [(0, 0, 1)] * 2)
    beats, struck = sonorities(tune, tune.notes, tune.voices[voice])
    steps, moves = np.diff(notes[:, 0]), joint_moves(struck)

    def spread(values, size):
        return np.bincount(values, minlength=size) / max(len(values), 1)

    return np.concatenate(
        [
            spread(np.abs(beats[:, 0] - beats[:, 1]) % 12, 12),
            spread(np.minimum(np.abs(steps), 13), 14),
            spread((notes[:, 0] - tune.key.tonic) % 12, 12),
            spread(np.minimum(notes[:, 2], 16) // 2, 9),
            spread(1 * (np.sign(moves[:, 2:] - moves[:, :2]).prod(axis=1) > 0), 2),
            [notes[:, 0].mean(), notes[:, 0].std(), np.ptp(notes[:, 0]), len(notes) / len(tune.notes)],
        ]
    )


def auc(tunes, real, voice):
    rows, is_real = np.array([traits(tune, voice) for tune in (*tunes, *real)]), np.repeat([0, 1], len(real))
    forest, songs = RandomForestClassifier(100, min_samples_leaf=3, random_state=0), np.tile(np.arange(len(real)), 2)
    chances = cross_val_predict(forest, rows, is_real, groups=songs, cv=GroupKFold(5), method="predict_proba")
    return roc_auc_score(is_real, chances[:, 1])


def figures(tunes, real, voice):
    beats, struck = zip(*(sonorities(tune, tune.notes, tune.voices[voice]) for tune in tunes))
    pairs = [*zip(tunes, struck)]
    if voice == "alto":
        pairs += [(tune, sonorities(tune, tune.voices["alto"], tune.voices["bass"])[1]) for tune in tunes]
    every_move = [(tune.key, joint_moves(each)) for tune, each in pairs]
    moves, gaps = np.vstack([joint_moves(each) for each in struck]), np.abs(np.diff(np.vstack(beats)))
    pitches = [[note.pitch for note in tune.voices[voice]] for tune in tunes]
    bars = sum(tune.length_steps / tune.meter.bar_steps for tune in tunes)
    # Only a move to a fifth or an octave can be parallel, and music21 is slow.
    confirmed = [
        (move[2] - move[3]) % 12 in (0, 5, 7) and music21_finds(key, move)
        for key, each in every_move
        for move in each.tolist()
    ]
    return {
        "Consonant beats": np.isin(gaps % 12, CONSONANT + (5,) * (voice == "alto")).mean(),
        "Parallel fifths and octaves": np.concatenate([is_parallel(each) for _, each in every_move]).mean(),
        "The same, by music21": np.mean(confirmed),
        "Contrary motion": (np.sign(moves[:, 2:] - moves[:, :2]).prod(axis=1) < 0).mean(),
        "Crossing": np.concatenate([each[:, 0] < each[:, 1] for _, each in pairs]).mean(),
        "Notes a bar": f"{sum(map(len, pitches)) / bars:.2f}",
        "Range of a song, semitones": f"{np.mean([np.ptp(each or [0]) for each in pitches]):.1f}",
        "MIDI pitches, 2% to 98%": "{:.0f}–{:.0f}".format(*np.quantile(np.concatenate(pitches), (0.02, 0.98))),
        "AUC against real pairs": "" if tunes is real else f"{auc(tunes, real, voice):.2f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default=TEST, choices=(TEST, DEVELOPMENT))
    parser.add_argument("--count", type=int, help="only about this many songs")
    parser.add_argument("--plain", action="store_true", help="leave out the slow last column")
    for voice in VOICES:
        parser.add_argument(f"--{voice}", default=f"{voice}-tuned")
    asked, rng = parser.parse_args(), np.random.default_rng(0)
    pieces = harmonised(CORPORA, ("part-song",), asked.split)
    pieces = pieces[:: max(1, len(pieces) // (asked.count or len(pieces)))]
    real, sopranos = [piece.tune for piece in pieces], [piece.melody() for piece in pieces]
    charted = [dataclasses.replace(each, harmony=find_chords(each, idiom_of(each, None), rng)) for each in sopranos]
    columns = {"Real": real, "Untuned": charted, "Tuned": charted}
    for voice in VOICES:
        tuned = loading.load(getattr(asked, voice))
        for name, model in (("Untuned", tuned.prior), ("Tuned", tuned)):
            columns[name] = with_plain_voice(model, columns[name], rng)
    if not asked.plain:
        columns["`arrange`"] = rltuner.arrange(sopranos, voices=VOICES, seed=0)
    found = {voice: {name: figures(tunes, real, voice) for name, tunes in columns.items()} for voice in VOICES}
    for voice, table in found.items():
        rows = ([name, *(each[name] for each in table.values())] for name in table["Real"])
        shown = ([cell if isinstance(cell, str) else f"{cell:.2%}" for cell in row] for row in rows)
        print_table([f"{voice.capitalize()}, {len(real)} songs", *table], shown)
        print()
    bass = found["bass"]["Tuned"]
    is_met = bass["Consonant beats"] >= 0.87 and bass["Contrary motion"] >= 0.5 and bass["Crossing"] <= 0.005
    return int(not (is_met and max(bass["Parallel fifths and octaves"], bass["The same, by music21"]) <= 0.01))


if __name__ == "__main__":
    sys.exit(main())
