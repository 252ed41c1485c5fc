"""A studio's folder of each format opens whole, and work goes on in it."""

import json
import shutil
from pathlib import Path

import pytest
from stored import store_studio
from studio_helpers import Api

from rltuner.studio.folder import STUDIO_FORMAT
from rltuner.studio.pieces import open_piece
from rltuner.studio.tastes import Taste


def assert_holds(found, expected):
    """It may say more than it did."""
    if isinstance(expected, dict):
        for name in expected:
            assert_holds(found[name], expected[name])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == expected


@pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
@pytest.mark.parametrize("version", range(1, STUDIO_FORMAT + 1))
def test_a_stored_folder_opens_whole(version):
    stored = Path(__file__).parent / "stored" / f"studio-{version}"
    shutil.copytree(stored / "folder", "rltuner-studio")
    shutil.copytree(store_studio.RUN, "checkpoints/mine-1")
    expected = json.loads((stored / "expected.json").read_text())
    found = store_studio.shown(api := Api(), list(expected["melodies"]))
    for piece_id, melody in expected.pop("melodies").items():
        assert {name: found["melodies"][piece_id][name] for name in melody} == melody
    assert_holds(found, expected)
    assert set(api.library()) == set(found["melodies"])
    assert api("GET", "sheet")["fields"] == {"count": 2, "bars": 2, "seed": 0}
    assert len(Taste("mine").compared()) == 6 * (version > 2)  # earlier ones had no copies, and their pieces are gone
    first_sheet = api("GET", "sheet")["id"]
    assert api.sheet(count=1, bars=1)["earlier"] == first_sheet
    assert [piece["id"] for piece in api("GET", f"sheets/{first_sheet}")["pieces"]] == expected["sheet"]

    (arranged,) = expected["stars"]
    varied = open_piece(api.rework({"id": arranged}, "rewrite", vary=0.5, seed=0)["id"])
    assert (varied.title, varied.added_voices, list(varied.melody.voices)) == ("Morning", ["bass"], ["bass"])
    score = api.send("GET", f"pieces/{varied.id}/as/abc").text
    assert ("C:Trad." in score and "sun" in score) == (version > 1)  # the first format stored neither
