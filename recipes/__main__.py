"""Rebuild every shipped network from the corpora, and write each into the package.

After a kill the same command carries on. Delete the work folder to start afresh.
"""

import argparse
from pathlib import Path

from recipes import bar_finder, chord_finder, melody, voices

# In this order, since each uses those before it: reading needs the bar finder, and a voice practises under melodies.
STAGES = {
    "bars": bar_finder.build,
    "chords": chord_finder.build,
    "melody": melody.build,
    "voices": voices.build,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of the archives")
    parser.add_argument("--work", type=Path, default=Path("checkpoints/recipes"), help="where unfinished work is kept")
    parser.add_argument("--only", nargs="+", choices=STAGES, default=STAGES, help="these stages alone")
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    for name, build in STAGES.items():
        if name in asked.only and not (done := asked.work / f"{name}.done").exists():
            print(f"Building {name}", flush=True)
            build(asked.corpora, asked.work)
            done.touch()


if __name__ == "__main__":
    main()
