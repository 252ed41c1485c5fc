"""Store a studio's folder, with one of everything, as the rltuner that is installed writes it.

    python tests/stored/store_studio.py tests/stored/studio-3

What it stored for a format never changes.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from studio_helpers import Api

from rltuner.studio.pieces import open_piece

RUN = Path(__file__).resolve().parent / "runs-1.1" / "taste"
SONG = "X:1\nT:Morning\nC:Trad.\nM:3/4\nL:1/4\nK:G\nD|:G2A|B2c|A2F|G3:|\nw:The sun is up, and so am I\n"


def fill(api):
    """Gives the ids of the pieces that it makes."""
    first, second = (piece["id"] for piece in api.sheet(count=2, bars=2, seed=0)["pieces"])
    song = api.upload(SONG)["id"]
    arranged = api("POST", f"pieces/{song}/arrange", {"chords": "auto", "voices": "bass"})["id"]
    api("PUT", f"stars/{arranged}")
    api("PATCH", "tastes/mine/request", {"bars": 1})
    api("PUT", f"tastes/mine/ratings/{first}", {"verdict": "more"})
    api("PUT", f"tastes/mine/ratings/{second}", {"verdict": "less"})
    api("POST", "tastes/mine/tunes", SONG.encode(), query_string={"name": "morning.abc"})
    api("POST", "tastes/mine/tune", {})
    shutil.copytree(RUN, "checkpoints/mine-1")
    for _ in range(6):
        pair = api("POST", "tastes/mine/pairs", {"lesson": "mine-1"})
        api("PUT", f"tastes/mine/pairs/{pair['id']}", {"lesson": "mine-1", "chosen": 0})
    api("DELETE", f"pieces/{api.rework({'id': song}, 'edit', step=8, semitones=1)['id']}")
    return [first, second, song, arranged]


def shown(api, ids):
    """All that the page would be told of the folder."""
    return {
        "melodies": {each: open_piece(each).melody.to_json() for each in ids},
        "parents": [open_piece(each).parent for each in ids],
        "sheet": [piece["id"] for piece in api("GET", "sheet")["pieces"]],
        "stars": api.library(shelf="starred"),
        "taste": {name: value for name, value in api("GET", "tastes/mine").items() if name != "learned"},
    }


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        ids = fill(Api())
        for file in Path("rltuner-studio/pieces").iterdir():
            if file.stem not in ids:  # those that were compared
                file.unlink()
        shutil.copytree("rltuner-studio", destination / "folder")
        (destination / "expected.json").write_text(json.dumps(shown(Api(), ids)) + "\n")
