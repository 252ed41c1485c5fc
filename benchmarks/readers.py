"""The ABC and MusicXML readers' CPU time: beside music21's, and as input grows."""

import contextlib
import tarfile
import tempfile
import time
import warnings
from pathlib import Path

import music21
from support.data import SHARED
from support.running import print_table

import rltuner

SAMPLES = {"anthology": 10, "openewld": 15, "pdmx": 6, "lieder": 36}
ABC = "X:1\nM:4/4\nL:1/8\nK:G\n"
NOTE = "<note><pitch><step>C</step><octave>4</octave></pitch><duration>1</duration></note>"


def score(content):
    return f"<score-partwise>{content}</score-partwise>"


# Each makes a file of about `size` units.
GROWING = {
    "ABC, bars with chords and repeats": lambda size: ABC + '|:"G"GA (3Bcd e2-e2|1 "D7"d8:|2 G8||\n' * (size // 4),
    "ABC, a tied chord": lambda size: ABC + "[" + "C" * 10 * size + "]" + "-" * 10 * size,
    "ABC, tied chords in a row": lambda size: ABC + "[CEG]-" * 5 * size,
    "MusicXML, bars": lambda size: score("<part>" + f"<measure>{NOTE * 4}</measure>" * size + "</part>"),
    "MusicXML, parts": lambda size: score(f"<part>{f'<measure>{NOTE}</measure>' * 16}</part>" * (size // 5)),
}


def seconds(read, files):
    began = time.process_time()
    for file in files:
        read(file)
    return time.process_time() - began


def music21_read(file):
    with warnings.catch_warnings(action="ignore"):
        music21.converter.parse(file, forceSource=True, storePickle=False)


def both_times(files):
    """music21's seconds and ours, for each file that music21 can read."""
    for file in files:
        with contextlib.suppress(music21.exceptions21.Music21Exception):
            yield seconds(music21_read, [file]), seconds(rltuner.read, [file])


def saved(folder, name, content):
    (file := Path(folder, name)).write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def sample(folder, archive_name, count):
    """Files evenly spread over an archive. music21 reads ABC only as UTF-8."""
    with tarfile.open(SHARED / "corpora" / f"{archive_name}.tar.gz") as archive:
        members = [member for member in archive if member.name.endswith((".abc", ".mxl"))]
        for number, member in enumerate(members[:: len(members) // count][:count]):
            data, suffix = archive.extractfile(member).read(), Path(member.name).suffix
            yield saved(folder, f"{number}{suffix}", data.decode(errors="replace") if suffix == ".abc" else data)


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for name, count in SAMPLES.items():
            theirs, ours = zip(*list(both_times(sample(folder, name, count + 1)))[1:])  # the first loads modules
            rows.append([f"`{name}`", len(ours), f"{sum(theirs) / sum(ours):.1f}×"])
        print_table(["Archive", "Files", "music21's time over ours"], rows)
        rows = []
        for name, make in GROWING.items():
            small, large = (seconds(rltuner.read, [saved(folder, "grown", make(size))]) for size in (500, 4000))
            rows.append([name, f"{large / small:.1f}×"])
        print_table(["Input", "Time for 8 times as much"], rows)


if __name__ == "__main__":
    main()
