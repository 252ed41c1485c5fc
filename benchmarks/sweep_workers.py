"""One sweep of many short trials with one local worker and with two. It exits with 1 under a ratio of 1.6."""

import sys
import tempfile
from pathlib import Path

from common import print_table, rltuner_command

STUDY = """
seeds = [0, 1, 2, 3]
count = 200

[settings]
bars = 2
steps = 30_000

[grid]
algorithm = ["soft_q", "q"]
c = [0.3, 1.2]
"""
LEAST_RATIO = 1.6


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY)
        (one, _, first), (two, _, second) = (
            rltuner_command("sweep", "study.toml", "--dir", f"on{workers}", "--workers", workers, cwd=folder)
            for workers in (1, 2)
        )
    is_same = first["ranking"] == second["ranking"]
    row = [len(first["trials"]), f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}×", is_same]
    print_table(["Trials", "One worker", "Two", "Ratio", "Identical results"], [row])
    return one / two < LEAST_RATIO or not is_same


if __name__ == "__main__":
    sys.exit(main())
