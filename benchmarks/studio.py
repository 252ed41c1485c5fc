"""How long the studio keeps its user waiting: for an engraved sheet, for its library, and for tuning to 24 ratings.

python benchmarks studio [sheets] [library] [tuning]. It exits with 1 on a miss.
"""

import contextlib
import dataclasses
import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support.running import chosen, print_table

from rltuner.studio.app import create_app
from rltuner.studio.folder import new_id
from rltuner.studio.guards import TOKEN_HEADER, Door
from rltuner.studio.job import Job
from rltuner.studio.pieces import open_piece, save_piece

# Each with the most CPU seconds that it may take.
SHEETS = {
    "No settings": ({}, 1),
    "Over a chord chart": ({"chords": "C G Am F"}, 1),
    "Jigs": ({"style": "jig"}, 1),
    "Songs to four lines of words": (
        {"lyrics": "The kettle sings / the morning's grey / the boats are out / across the bay"},
        1,
    ),
    "Hymns in four parts": ({"style": "hymn", "voices": "satb"}, 3),
}
SEEDS, PIECES, RATINGS, LISTENING_SECONDS = range(100, 109), 2000, 24, 30
missed = []


def timed_sheet(ask, fields):
    """The CPU seconds until each piece has been composed and engraved."""
    began, sheet, times = time.process_time(), ask("POST", "sheets", fields), []
    while True:
        ask("GET", f"pieces/{sheet['pieces'][-1]['id']}")
        times.append(time.process_time() - began)
        if not sheet["is_unfinished"]:
            return times
        sheet = ask("POST", f"sheets/{sheet['id']}/next?last={sheet['pieces'][-1]['id']}")


def sheets(ask):
    rows = []
    for name, (fields, most) in SHEETS.items():
        timed_sheet(ask, fields | {"seed": 0})  # loads what it needs
        first, *_, whole = map(statistics.median, zip(*(timed_sheet(ask, fields | {"seed": seed}) for seed in SEEDS)))
        missed.extend([name] * (whole > most))
        rows.append([name, f"{first:.2f}", f"{whole:.2f}"])
    print_table(["Sheet", "CPU seconds to the first piece", "To all four"], rows)


def library(ask):
    pieces = [open_piece(each["id"]) for seed in range(8) for each in ask("POST", "sheets", {"seed": seed})["pieces"]]
    for piece in itertools.islice(itertools.cycle(pieces), PIECES - len(list(Path("rltuner-studio/pieces").iterdir()))):
        save_piece(dataclasses.replace(piece, id=new_id()))
    row = []
    for path in ("library", "library", "library?search=jig"):
        began = time.process_time()
        ask("GET", path)
        row.append(time.process_time() - began)
    missed.extend(["the library"] * (row[0] >= 1))
    print_table(["Pieces", "CPU seconds to open", "Again", "To search"], [[PIECES, *(f"{each:.2f}" for each in row)]])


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


def main(names):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.closing(Job()) as job:
        client = create_app(Door(80, "token"), job).test_client()

        def ask(method, path, body=None):
            response = client.open(f"/api/{path}", method=method, json=body, headers={TOKEN_HEADER: "token"})
            assert response.status_code == 200, response.text
            return response.json

        parts = {part.__name__: part for part in (sheets, library, tuning)}
        for name in chosen(names, parts):
            parts[name](ask)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
