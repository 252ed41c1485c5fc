"""What the other parts add to the key that the melody gives, against keys that the files' makers stated.

Each file's mode is hidden from the reader, which keeps only its sharps or flats. The labels are imperfect: modal pieces
are called major or minor, and "major" may be a program's default.
"""

import argparse
import itertools
import tarfile
from collections import Counter

from common import SHARED, print_table
from music21 import corpus

from rltuner.music.key import Key
from rltuner.reading.extraction import to_tune
from rltuner.reading.key_finder import find_key
from rltuner.reading.reader import pieces


def archived(archive, suffix):
    with tarfile.open(SHARED / "corpora" / f"{archive}.tar.gz") as files:
        yield from ((file.name, files.extractfile(file).read()) for file in files if file.name.endswith(suffix))


def chorales():
    return [(path.name, path.read_bytes()) for path in sorted(corpus.getComposer("bach")) if path.suffix == ".mxl"]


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=2, help="read one file in so many")
    every = parser.parse_args().every
    sources = {
        "Mutopia (MIDI)": archived("mutopia", ".mid"),
        "Open Hymnal (ABC)": archived("openhymnal", ".abc"),
        "music21's chorales (MusicXML)": chorales(),
    }
    rows = [[name, *outcomes(itertools.islice(files, 0, None, every))] for name, files in sources.items()]
    print_table(["Files", "With a key", "Right by the melody", "Right by all parts", "Mended", "Spoilt"], rows)


if __name__ == "__main__":
    main()
