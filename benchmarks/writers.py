"""Real tunes, written in each format and read back, by us and by abc2midi; and the memory of a long WAV.

    python benchmarks writers [TUNES_AN_ARCHIVE]

The tunes are spread evenly through each archive. Each one that differs is listed.
"""

import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

from support import peer_readers as peers
from support.data import SHARED
from support.running import print_table, timed

from rltuner.api.outputs import output_formats
from rltuner.errors import InputError
from rltuner.music.harmony import chord_at
from rltuner.music.lines import lines_of
from rltuner.music.timing import STEP_TICKS, Clock
from rltuner.reading.extraction import to_tune
from rltuner.reading.reader import MUSIC_SUFFIXES, pieces

FORMATS = ("mid", "abc", "musicxml")
LONG_WAV = "import rltuner, sys; rltuner.Melody([(60 + i % 12, 2 * i, 2) for i in range(4560)]).save(sys.argv[1])"


def read(data):
    return to_tune(pieces(data, "the tune")[0]())


def sampled_tunes(archive, count):
    with tarfile.open(archive) as files:
        members = [each for each in files if each.isfile() and Path(each.name).suffix.lower() in MUSIC_SUFFIXES]
        for member in members[:: max(1, len(members) // count)][:count]:
            try:
                yield member.name, read(files.extractfile(member).read())
            except InputError as error:
                print(f"{member.name}: not read: {error}")


def contents(tune):
    """What can be heard, and the form. A triplet or a restated chord that changes no sound is left out."""
    tick = Clock(tune).written
    lines = {"notes": tune.notes, **tune.voices}
    return {
        **{name: [(pitch, tick(at), tick(at + steps)) for pitch, at, steps in notes] for name, notes in lines.items()},
        "harmony": [chord_at(tune.harmony, step) for step in range(tune.length_steps)],
        **{name: getattr(tune, name) for name in ("form", "key", "meter", "pickup_steps", "length_steps")},
    }


def abc2midi_agrees(tune, data):
    """On every voice's pitches and onsets, counted from the piece's first note."""
    tick = Clock(tune).written
    ours = [[(tick(note.start_step), note.pitch) for note in line.notes] for line in lines_of(tune)]
    theirs = [
        [(round(note[0] * STEP_TICKS), note[2]) for note in track] for track in peers.abc2midi_tracks(data) if track
    ]

    def from_first(line):
        return [(start - line[0][0], pitch) for start, pitch in line]

    return all(from_first(line) in map(from_first, theirs) for line in ours)


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        megabytes = timed(sys.executable, "-c", LONG_WAV, Path(folder, "long.wav"))[1]
    print(f"A 19-minute WAV: {megabytes:.0f} MB")
    counts = Counter()
    for archive in sorted((SHARED / "corpora").glob("*.tar.gz")):
        for name, tune in sampled_tunes(archive, count):
            written, wanted = {each: output_formats()[each].bytes_of(tune) for each in FORMATS}, contents(tune)
            faults = {"abc2midi": [] if abc2midi_agrees(tune, written["abc"]) else ["notes"]}
            for each, data in written.items():
                found = contents(read(data))
                faults[each] = [part for part in wanted | found if wanted.get(part) != found.get(part)]
            counts.update(["tunes", *(each for each, parts in faults.items() if not parts)])
            if any(faults.values()):
                print(f"{archive.name}/{name}:", {each: parts for each, parts in faults.items() if parts}, flush=True)
    columns = ("tunes", *FORMATS, "abc2midi")
    print_table(("Tunes", "MIDI", "ABC", "MusicXML", "ABC by abc2midi"), [[counts[each] for each in columns]])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
