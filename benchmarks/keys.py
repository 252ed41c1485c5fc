"""The key finder: on held-out Irish tunes beside music21, and what the other parts add to the melody.

For the second, each file's mode is hidden from the reader, which keeps only its sharps or flats. Those labels are
imperfect: modal pieces are called major or minor, and "major" may be a program's default.
"""

import itertools
import tarfile
from collections import Counter

import music21
import numpy as np
from support.data import IRISH, SHARED
from support.running import print_table

from recipes.key_finder import labelled
from rltuner.music.key import Key
from rltuner.reading.extraction import to_tune
from rltuner.reading.key_finder import find_key
from rltuner.reading.reader import pieces


def archived(archive, suffix):
    with tarfile.open(SHARED / "corpora" / f"{archive}.tar.gz") as files:
        yield from ((file.name, files.extractfile(file).read()) for file in files if file.name.endswith(suffix))


def chorales():
    paths = sorted(music21.corpus.getComposer("bach"))
    return [(path.name, path.read_bytes()) for path in paths if path.suffix == ".mxl"]


def outcomes(files):
    counts = Counter()
    for name, data in files:
        arrangement = pieces(data, name)[0]()
        is_midi = name.endswith(".mid")
        stated = arrangement.keys[0] if len({each[1:] for each in arrangement.keys}) == 1 else None
        mode = stated and (stated.likely_mode or ("major" if is_midi else None))
        if not (stated and (stated.key or mode)):
            continue
        label = stated.key or Key(stated.signature, mode)
        arrangement.keys = [stated._replace(key=None, likely_mode=None)]
        tune = to_tune(arrangement)
        alone = find_key(tune.notes, tune.meter, tune.pickup_steps, stated.signature)
        counts[tuple((key.tonic, key.mode) == (label.tonic, label.mode) for key in (alone, tune.key))] += 1
    lost, gained, kept = counts[True, False], counts[False, True], counts[True, True]
    return [counts.total(), kept + lost, kept + gained, gained, lost]


def accuracy(examples, as_read):
    """Of what `read` gives, or of the finder given nothing but the notes and bar lines."""
    found = [
        (tune.key if as_read else find_key(tune.notes, tune.meter, tune.pickup_steps)).tonic == tonic
        for _, tune, _, tonic, _ in examples
    ]
    return f"{np.mean(found):.1%}"


def music21_accuracy(examples):
    found = []
    for _, tune, _, tonic, _ in examples:
        notes = [music21.note.Note(note.pitch, quarterLength=note.length_steps / 4) for note in tune.notes]
        found.append(music21.stream.Stream(notes).analyze("key").tonic.pitchClass == tonic)
    return f"{np.mean(found):.1%}"


def main():
    tunes = [example for example in labelled(IRISH, ".mid") if example[0]]
    row = [len(tunes), accuracy(tunes, True), accuracy(tunes, False), music21_accuracy(tunes)]
    print_table(["Held-out Irish tunes", "rltuner", "rltuner, notes alone", "music21"], [row])
    sources = {
        "Mutopia (MIDI)": archived("mutopia", ".mid"),
        "Open Hymnal (ABC)": archived("openhymnal", ".abc"),
        "music21's chorales (MusicXML)": chorales(),
    }
    rows = [[name, *outcomes(itertools.islice(files, 0, None, 2))] for name, files in sources.items()]
    print_table(["Files", "With a key", "Right by the melody", "Right by all parts", "Mended", "Spoilt"], rows)


if __name__ == "__main__":
    main()
