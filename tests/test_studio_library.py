"""Finding, removing and putting back all that the studio has shown."""

import json
from pathlib import Path

import pytest
from helpers import tree
from studio_helpers import JIG, SONG, Api

from rltuner.studio.folder import HOME, STUDIO_FORMAT

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def test_every_sheet_can_be_reached_after_a_restart(api):
    first, second = (api.sheet(bars=1, count=2, seed=seed) for seed in (0, 1))
    last = Api()("GET", "sheet")
    assert (last["id"], last["earlier"], last["later"]) == (second["id"], first["id"], None)
    assert Api()("GET", f"sheets/{last['earlier']}")["pieces"] == first["pieces"]
    assert Api().library(shelf="composed") == [piece["id"] for piece in first["pieces"] + second["pieces"]][::-1]


def test_a_search_finds_titles_keys_and_words_however_they_are_typed(api):
    song, jig, air = api.upload(SONG)["id"], api.upload(JIG)["id"], api.piece(key="Eb", title="Mum’s Étude")["id"]  # noqa: RUF001
    for search, found in {"SUN is": [song], "6/8": [jig], "mum's etude": [air], "Eb major": [air], "tango": []}.items():
        assert api.library(search=search) == found
    api("PATCH", f"pieces/{jig}", {"title": "Tango"})
    assert api.library(search="tango") == [jig]
    assert api("GET", "library", query_string={"count": 2})["total"] == 3 and api.library(count=2) == [air, jig]


def test_a_rework_is_listed_once_and_is_removed_and_put_back_with_its_history(api):
    original = api.upload(JIG)
    middle = api.rework(original, "edit", step=10, semitones=1)
    last = api.rework(middle, "edit", step=10, semitones=1)
    assert api.library() == [last["id"], original["id"]]
    api("PUT", f"stars/{last['id']}")
    api("DELETE", f"pieces/{last['id']}")
    assert (api.library(), api.library(shelf="removed")) == ([original["id"]], [last["id"]])
    api("POST", f"pieces/{last['id']}/put-back")
    assert (api.library(shelf="starred"), api.library(shelf="removed")) == ([last["id"]], [])
    assert len(api("GET", f"pieces/{last['id']}/workings")["history"]) == 3


def test_removing_one_way_leaves_the_steps_that_another_needs(api):
    middle = api.rework(api.upload(JIG), "edit", step=10, semitones=1)
    one, other = (api.rework(middle, "edit", step=10, semitones=each) for each in (1, 2))
    api("DELETE", f"pieces/{one['id']}")
    assert len(api("GET", f"pieces/{other['id']}/workings")["history"]) == 3


def test_what_is_deleted_for_good_leaves_nothing_of_itself(api):
    kept, private = api.piece(), api.piece(lyrics="my secret words", bars="")
    api("DELETE", f"pieces/{private['id']}")
    assert api("GET", "sheet")["pieces"] == []
    api("DELETE", "removed")
    assert api.library() == [kept["id"]] and not any(b"secret" in Path(file).read_bytes() for file in tree("."))


def test_two_studios_in_one_folder_lose_nothing_of_each_others():
    first, second = Api(), Api()
    one, other = first.piece()["id"], second.piece(seed=1)["id"]
    for api, piece, verdict in ((first, one, "more"), (second, other, "less")):
        api("PUT", f"stars/{piece}")
        api("PUT", f"tastes/mine/ratings/{piece}", {"verdict": verdict})
    assert first.library(shelf="starred") == [other, one]
    assert [first("GET", "tastes/mine")[verdict] for verdict in ("more", "less")] == [1, 1]
    assert {json.loads(file.read_text())["format_version"] for file in HOME.rglob("*.json")} == {STUDIO_FORMAT}


@pytest.mark.parametrize(
    ("spoil", "line"),
    [
        (lambda text: text[:-9], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace(f'"format_version": {STUDIO_FORMAT}', '"format_version": 99'), "upgrade"),
    ],
)
def test_one_unreadable_file_costs_only_itself(api, spoil, line):
    for piece in (api.piece()["id"], api.piece(seed=1)["id"]):
        api("PUT", f"tastes/mine/ratings/{piece}", {"verdict": "more"})
    for path, folder, key in (("library", "pieces", "pieces"), ("tastes/mine", "tastes/mine/ratings", "ratings")):
        file = min((HOME / folder).iterdir())
        file.write_text(spoiled := spoil(file.read_text()))
        answer = api("GET", path)
        assert len(answer[key]) == 1 and file.read_text() == spoiled
        assert file.name in answer["warnings"][0] and line in answer["warnings"][0]


def test_a_piece_with_damaged_notes_says_so_when_it_is_opened_and_can_be_removed(api):
    piece = api.piece()["id"]
    (file := HOME / "pieces" / f"{piece}.json").write_text(file.read_text().replace('"notes": [[', '"notes": [[900, '))
    assert "is damaged" in api.refuses("GET", f"pieces/{piece}")["error"]
    api("DELETE", f"pieces/{piece}")
    assert api.library() == []
