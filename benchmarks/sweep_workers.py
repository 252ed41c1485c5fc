"""One sweep of four trials with one local worker and with two."""

import tempfile
from pathlib import Path

from common import print_table, rltuner_command

STUDY = 'seeds = [0, 1]\ncount = 200\n[settings]\nsteps = 150_000\n[grid]\nalgorithm = ["q", "psi"]\n'


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY)
        one, two = (
            rltuner_command("sweep", "study.toml", "--dir", f"on{workers}", "--workers", workers, cwd=folder)
            for workers in (1, 2)
        )
    row = [f"{one[0]:.0f} s", f"{two[0]:.0f} s", f"{one[0] / two[0]:.2f}×", one[2]["ranking"] == two[2]["ranking"]]
    print_table(["One worker", "Two", "Ratio", "Identical results"], [row])


if __name__ == "__main__":
    main()
