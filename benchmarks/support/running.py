"""Choosing parts, timing a new process, keeping results, and printing them."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CANNOT_RUN = 2  # as an exit status; 1 is a missed bound
# A process's peak memory starts from its parent's, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
if status := subprocess.call(sys.argv[1:]):
    sys.exit(status)
print("", time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""
sys.path.insert(0, str(ROOT))  # for `recipes`


def cannot_run(reason):
    print(f"error: {reason}", file=sys.stderr)
    sys.exit(CANNOT_RUN)


def chosen(names, known):
    """The parts that were named on the command line, or else all of them."""
    for name in set(names) - set(known):
        cannot_run(f"there is no {name!r}; choose from {', '.join(known)}")
    return list(names or known)


def print_table(header, rows):
    """A Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def timed(*command, cwd=None):
    """A new process's seconds, peak memory in MB, and standard output."""
    done = subprocess.run(
        [sys.executable, "-Sc", _MEASURE, *map(str, command)], cwd=cwd, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr[-2000:])
    seconds, peak = map(float, done.stderr.split()[-2:])
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stdout


def rltuner_command(*arguments, cwd=None):
    """As `timed`, for the command line with --json."""
    seconds, megabytes, said = timed(sys.executable, "-m", "rltuner", *arguments, "--json", cwd=cwd)
    return seconds, megabytes, json.loads(said)


def kept(folder, name, work):
    """`work()`, as JSON. Given a folder, each result is stored there, so that a long benchmark can be run in parts."""
    if folder is None:
        return work()
    file = Path(folder) / f"{name}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(work()))
    return json.loads(file.read_text())
