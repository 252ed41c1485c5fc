"""Composing and arranging, beside release 1.1 from this clone's history. It needs an idle machine.

The two take turns, and each keeps its best time. "In a process" leaves out starting Python and loading models.
It exits with 1 if a command takes more than 2 seconds from launch, or 200 MB.
"""

import compileall
import io
import itertools
import subprocess
import sys
import tarfile
import tempfile

import numpy as np
from support.running import ROOT, cannot_run, print_table, timed

import rltuner

RELEASE, TURNS = "a782898", 3
MOST_SECONDS, MOST_MEGABYTES = 2, 200
STYLES = ("reel", "jig", "hornpipe", "waltz", "hymn", "song", "standard", "baroque")  # the release's
WORK = {
    "Sixteen whole pieces with chords": [f"compose --style {style} --chords auto --count 16" for style in STYLES],
    "Arranging 32 bars with bass and alto": ["arrange walk.mid --voices bass,alto --style hymn"],
}
# Runs a command once, as a user does; then again, and prints how long the second time took.
PROGRAM = """
import sys, time
sys.path.insert(0, sys.argv.pop(1))
from rltuner.cli import main
assert main() == 0
began = time.perf_counter()
assert main() == 0
print(time.perf_counter() - began)
"""


def costs(source, line, folder):
    """Seconds from launch and in a process, and the peak memory in MB."""
    whole, megabytes, said = timed(sys.executable, "-c", PROGRAM, source, *line.split(), "--seed", 100, cwd=folder)
    again = float(said.splitlines()[-1])
    return whole - again, again, megabytes


def main():
    archive = subprocess.run(["git", "archive", RELEASE, "rltuner"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        cannot_run(f"this clone lacks the commit {RELEASE}; run git fetch --unshallow")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as release:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(release, filter="data")
        for source in (release, ROOT / "rltuner"):
            compileall.compile_dir(source, quiet=1)
        scale = np.array([60, 62, 64, 65, 67, 69, 71, 72, 71, 69, 67, 65, 64, 62])
        walk = scale[np.cumsum(np.random.default_rng(0).integers(-2, 3, 128)) % len(scale)]
        rltuner.Melody(list(zip(walk, itertools.count(0, 4), itertools.repeat(4))), "C major").save(
            f"{folder}/walk.mid"
        )
        rows, missed = [], []
        for name, lines in WORK.items():
            times = [
                [[costs(source, line, folder) for source in (release, ROOT)] for _ in range(TURNS)] for line in lines
            ]
            best = np.min(times, axis=1)
            then, now = best.mean(axis=0)
            cells = (f"{old:.2f} to {new:.2f} s ({old / new:.2f}×)" for old, new in zip(then[:2], now[:2]))
            rows.append([name, *cells, f"{then[2]:.0f} to {now[2]:.0f}"])
            for line, (seconds, _, megabytes) in zip(lines, best[:, 1]):
                if seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES:
                    missed.append(f"{line} ({seconds:.2f} s, {megabytes:.0f} MB)")
    print_table(["Release 1.1 to now", "From launch", "In a process", "Peak MB"], rows)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
