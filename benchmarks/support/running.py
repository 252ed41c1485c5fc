"""Timing a new process, keeping results, and printing them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CANNOT_RUN = 2  # as an exit status; 1 is a missed bound
sys.path.insert(0, str(ROOT))  # for `recipes`


def cannot_run(reason):
    print(f"error: {reason}", file=sys.stderr)
    sys.exit(CANNOT_RUN)


def print_table(header, rows):
    """A Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def timed(*command, cwd=None):
    """A new process's seconds, peak memory in MB, and standard output."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=out, stderr=errors, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        out.seek(0), errors.seek(0)
        if status:
            raise SystemExit(errors.read().decode()[-2000:])
        return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), out.read().decode()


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
