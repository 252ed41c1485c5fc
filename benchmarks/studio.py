"""How long the studio keeps its user waiting: for an engraved sheet, and for tuning to 24 ratings.

python benchmarks/studio.py [sheets] [tuning]
"""

import contextlib
import statistics
import sys
import tempfile
import time

from common import print_table

from rltuner.studio.app import create_app
from rltuner.studio.guards import TOKEN_HEADER, Door
from rltuner.studio.job import Job

SHEETS = {
    "No settings": {},
    "Over a chord chart": {"chords": "C G Am F"},
    "Jigs, 32 bars": {"style": "jig"},
    "Hymns with chords, bass and alto": {"style": "hymn", "chords": "auto", "voices": "bass,alto"},
}
REPEATS, RATINGS, LISTENING_SECONDS = 5, 24, 30


def sheets(ask):
    rows = []
    for name, fields in SHEETS.items():
        times = []
        for seed in range(REPEATS + 1):
            began = time.perf_counter(), time.process_time()
            for piece in ask("POST", "sheet", fields | {"seed": seed})["pieces"]:
                ask("GET", f"pieces/{piece['id']}")
            times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
        rows.append([name, *(f"{statistics.median(each):.2f}" for each in zip(*times[1:]))])
    print_table(["A sheet of four, composed and engraved", "Seconds", "CPU seconds"], rows)


def tuning(ask):
    """The simulated listener likes the busier of the melodies that it is offered."""
    counts = []
    while len(counts) < RATINGS:
        for piece in ask("POST", "tastes/timed/offers", {})["pieces"]:
            counts.append(len(ask("GET", f"pieces/{piece['id']}")["sound"]["parts"][0]["sounds"]))
            verdict = "more" if counts[-1] >= statistics.median(counts) else "less"
            ask("PUT", f"tastes/timed/ratings/{piece['id']}", {"verdict": verdict})
    time.sleep(LISTENING_SECONDS)  # a person takes minutes, and TensorFlow loads meanwhile
    began, status = time.perf_counter(), ask("POST", "tastes/timed/tune", {})
    while status["state"] == "running":
        time.sleep(0.1)
        status = ask("GET", "job")
    assert status["state"] == "done", status
    print_table(["Tuning", "Seconds"], [[f"{status['step']:,} steps", f"{time.perf_counter() - began:.1f}"]])


def main(parts):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.closing(Job()) as job:
        client = create_app(Door(80, "token"), job).test_client()

        def ask(method, path, body=None):
            response = client.open(f"/api/{path}", method=method, json=body, headers={TOKEN_HEADER: "token"})
            assert response.status_code == 200, response.text
            return response.json

        for part in parts or ("sheets", "tuning"):
            {"sheets": sheets, "tuning": tuning}[part](ask)


if __name__ == "__main__":
    main(sys.argv[1:])
