"""Melodies for the words of real songs, beside their own melodies.

python benchmarks songs [--count N] [--seed N]

Each song's first verse is typed out with no hyphens, a line to each of its phrases. The stress of a word is the
dictionary's for both melodies. It exits with 1 on a miss.
"""

import argparse
import itertools
import sys
import warnings

import numpy as np
from support.data import CORPORA
from support.running import print_table

import rltuner
from rltuner.corpus.collection import read_corpus
from rltuner.corpus.stress import sung
from rltuner.music.events import FIRST_PITCH
from rltuner.music.syllables import STRESSED
from rltuner.words.syllables import english_word

ARCHIVES = {"hymn": ("openhymnal", "freehymns"), "song": ("gutenberg",), "air": ("vwml",), "standard": ("openewld",)}
CHARTS = ("[Verse] I vi IV V [Chorus] IV V I vi IV V I I", "[Verse] vi IV I V [Chorus] I V vi IV I V I I", None)
LEAST_STRESS = 0.85


def words_of(lyrics):
    """Each as a list of (syllable, step)."""
    ends = [place + 1 for place, (text, _) in enumerate(lyrics) if not text.endswith("-")]
    return [lyrics[start:end] for start, end in itertools.pairwise([0, *ends])]


def stress_falls(lyrics, meter, pickup_steps):
    """For each word of several syllables: whether the stressed one has a stronger place than all the others."""
    stresses = iter(sung([text for text, _ in lyrics]))
    for word in words_of(lyrics):
        is_stressed = np.array([next(stresses).stress == STRESSED for _ in word])
        strength = np.array([meter.strengths[(step - pickup_steps) % meter.bar_steps] for _, step in word])
        if is_stressed.sum() == 1 < len(word):
            yield strength[is_stressed][0] > strength[~is_stressed].max()


def slurs(lyrics, onsets):
    """For each syllable but the last: whether it has more than one note."""
    return np.diff(np.searchsorted(onsets, [step for _, step in lyrics])) > 1


def typed(lyrics):
    """A line ends at punctuation, or before a capital, once it has five syllables."""
    lines, count = [[]], 0
    for word in words_of(lyrics):
        text = "".join(syllable.removesuffix("-") for syllable, _ in word)
        if count >= 5 and (not lines[-1][-1][-1].isalnum() or text[0].isupper()):
            lines, count = [*lines, []], 0
        lines[-1].append(text)
        count += len(word)
    return "\n".join(map(" ".join, lines[:8])) + "\n"


def real_songs(archives):
    """Those in English and in one metre, with a syllable for most notes."""
    for entry in read_corpus([CORPORA / f"{name}.tar.gz" for name in archives]).entries:
        notes = (entry.events >= FIRST_PITCH).sum()
        is_plain = len(entry.lyrics) >= max(24, 0.6 * notes) and len(entry.sections) == 1
        if is_plain and any(each.stress == STRESSED for each in sung([text for text, _ in entry.lyrics])):
            yield entry


def set_words(count, seed):
    rows, missed = [], []
    for style, archives in ARCHIVES.items():
        real = list(real_songs(archives))
        chosen = np.random.default_rng(seed).permutation(len(real))[:count]
        ours = [
            rltuner.compose(lyrics=typed(real[each].lyrics), style=style, seed=seed + int(each))[0] for each in chosen
        ]
        falls = (
            [each for entry in real for each in stress_falls(entry.lyrics, entry.meter, 0)],
            [each for song in ours for each in stress_falls(song.lyrics, song.meter, song.pickup_steps)],
        )
        slurred = (
            [slurs(entry.lyrics, np.flatnonzero(entry.events >= FIRST_PITCH)) for entry in real],
            [slurs(song.lyrics, [note.start_step for note in song.notes]) for song in ours],
        )
        divided = {
            tuple(text.lower().strip('.,;:!?"') for text, _ in word)
            for entry in real
            for word in words_of(entry.lyrics)
        }
        found = {
            word: english_word("".join(word).replace("-", "")).readings[0]
            for word in divided
            if "".join(word).replace("-", "").isalpha()
        }
        counts = [len(word) == len(own) for word, own in found.items()]
        places = [word == tuple(each.text for each in own) for word, own in found.items() if len(word) == len(own) > 1]
        shares = (
            *map(np.mean, falls),
            *(np.concatenate(each).mean() for each in slurred),
            np.mean(counts),
            np.mean(places),
        )
        rows.append([style, len(real), *(f"{each:.0%}" for each in shares)])
        missed += [f"the stress of {style}"] * int(shares[1] < LEAST_STRESS)
    header = ["Words of", "Real songs", "Stress on the beat, real", "Ours", "Slurred syllables, real", "Ours"]
    print_table([*header, "Words with the printed number of syllables", "Divided as printed"], rows)
    return missed


def choruses(count, seed):
    lifts = []
    for chart, style in itertools.product(CHARTS, ("song", None)):
        for song in rltuner.compose(
            form="Verse Chorus Verse Chorus", chords=chart, style=style, count=count, seed=seed
        ):
            verse, chorus = (
                np.mean([note.pitch for note in song.notes if each.start_step <= note.start_step < each.end_step])
                for each in song.form[:2]
            )
            lifts.append(chorus - verse)
    higher = np.mean(np.array(lifts) > 0)
    print(f"\nOf {len(lifts)} choruses, {higher:.0%} lie above their verse; the mean is {np.mean(lifts):.1f} semitones")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40, help="songs of each style")
    parser.add_argument("--seed", type=int, default=100)
    asked = parser.parse_args()
    warnings.simplefilter("ignore", rltuner.RLTunerWarning)
    misses = set_words(asked.count, asked.seed)
    choruses(asked.count, asked.seed)
    sys.exit("; ".join(misses) or 0)
