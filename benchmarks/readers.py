"""Our ABC and MusicXML readers beside music21's: time, and how often they agree on an ABC tune's pitches.

The ABC tunes are music21's own bundled tunebooks, read in place.
"""

import re
import tarfile
import tempfile
import time
import warnings
from pathlib import Path

import music21
from common import LIEDER, print_table

import rltuner
from rltuner.files import decode_text
from rltuner.formats.abc.book import split_tunes
from rltuner.formats.abc.reader import parse_abc


def timed(read, items):
    began = time.perf_counter()
    results = [read(item) for item in items]
    return results, (time.perf_counter() - began) / len(items)


def our_pitches(tune):
    return [note.pitch for note in parse_abc(tune).parts[0].notes]


def their_pitches(tune):
    try:
        stream = music21.converter.parse(f"%abc-2.1\n{tune}", format="abc").flatten().stripTies()
    except music21.exceptions21.Music21Exception:
        return []
    return [pitch.midi for note in stream.notes if note.quarterLength for pitch in note.pitches]


def main():
    warnings.simplefilter("ignore")
    books = sorted(Path(music21.__file__).parent.glob("corpus/[or]*/*.abc"))
    tunes = [tune for book in books for tune in split_tunes(decode_text(book.read_bytes()))][::24]
    # music21 does not play repeats, so both are given the tunes without them.
    tunes = [re.sub(r":*\|[|:\]]*\s*\[?\d?|::", "|", tune) for tune in tunes]
    (ours, our_time), (theirs, their_time) = timed(our_pitches, tunes), timed(their_pitches, tunes)
    print(f"music21 could not read {theirs.count([])} of the ABC tunes.\n")
    same = sum(sorted(mine) == sorted(other) for mine, other in zip(ours, theirs))
    rows = [[f"ABC, {len(tunes)} tunes", f"{their_time / our_time:.0f}×", f"{same / len(tunes):.1%}"]]
    with tempfile.TemporaryDirectory() as folder, tarfile.open(LIEDER) as archive:
        songs = [member for member in archive if member.name.endswith(".mxl")][::100]
        files = [Path(folder, f"{number}.mxl") for number in range(len(songs))]
        for file, song in zip(files, songs):
            file.write_bytes(archive.extractfile(song).read())
        ratio = (
            timed(lambda file: music21.converter.parse(file, forceSource=True, storePickle=False), files)[1]
            / timed(rltuner.read, files)[1]
        )
    print_table(
        ["Files", "music21's time over ours", "Same pitches"],
        [*rows, [f"MusicXML, {len(files)} songs", f"{ratio:.0f}×", ""]],
    )


if __name__ == "__main__":
    main()
