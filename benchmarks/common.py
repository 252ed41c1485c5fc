"""What the benchmarks share: where the data is, and how results are printed."""

import os
from pathlib import Path

SHARED = Path(os.environ.get("RLTUNER_DATA", Path(__file__).resolve().parents[2] / "shared"))
IRISH = SHARED / "corpora" / "cre.tar.gz"
LIEDER = SHARED / "corpora" / "lieder.tar.gz"
PAPER_PRIOR = SHARED / "magenta" / "paper-prior" / "note_rnn.ckpt"


def print_table(header, rows):
    """A Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
