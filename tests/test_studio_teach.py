"""Tastes, lessons and runs, asked for as the page asks."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, write
from studio_helpers import Api, assert_command_makes, melody

import rltuner
from rltuner.music.styles import STYLES
from rltuner.studio.folder import HOME
from rltuner.studio.pieces import melody_record, open_piece
from rltuner.studio.tastes import Lesson, Taste

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


@pytest.fixture
def taught(run):
    shutil.copytree(run, "checkpoints/mine-1")
    (taste := Taste("mine")).create()
    taste.add_lesson(Lesson("mine-1", "2 ratings", {"bars": 1, "meter": "4/4", "key": "C"}))
    return taste


def answer_a_set(api, lesson="mine-1"):
    for _ in range(6):
        pair = api("POST", "tastes/mine/pairs", {"lesson": lesson})
        api("PUT", f"tastes/mine/pairs/{pair['id']}", {"lesson": lesson, "chosen": 0})


def test_the_offers_are_those_worth_rating(api, monkeypatch):
    asked = []

    def last_ones(candidates, more, less, count, pairs):
        asked.append((candidates, more, less))
        return list(range(len(candidates)))[::-1][:count]

    monkeypatch.setattr("rltuner.studio.routes.teach.worth_rating", last_ones)
    liked = api.piece()["id"]
    api("PUT", f"tastes/mine/ratings/{liked}", {"verdict": "more"})
    api("PATCH", "tastes/mine/request", {"key": "E minor", "bars": 2, "style": "jig"})
    offered = [open_piece(piece["id"]).melody for piece in api("POST", "tastes/mine/offers", {})["pieces"]]
    ((candidates, more, less),) = asked
    assert [each.notes for each in offered] == [each.notes for each in candidates[:-4:-1]] and {
        str(melody.key) for melody in offered
    } == {"E minor"}
    assert (more, less) == ([open_piece(liked).melody], [])


def test_offers_span_the_styles_so_that_slow_can_be_taught(api):
    offered = [
        piece for turn in range(0, 15, 3) for piece in api("POST", "tastes/mine/offers", {"turn": turn})["pieces"]
    ]
    assert {piece["source"]["style"] for piece in offered} == set(STYLES)
    busyness = [len(each.notes) / each.length_steps for each in map(melody, offered)]
    assert max(busyness) > 2.5 * min(busyness)
    for piece, own in zip(offered, busyness):
        api("PUT", f"tastes/mine/ratings/{piece['id']}", {"verdict": "more" if own < np.median(busyness) else "less"})
    assert re.search("fewer notes|long", api("GET", "tastes/mine")["learned"][0])


def test_one_tab_does_not_undo_what_another_chose(api):
    api("PATCH", "tastes/mine/request", {"style": "waltz", "bars": 2})
    Api()("POST", "tastes", {"name": "mine"})
    Api()("PATCH", "tastes/mine/request", {"key": "G", "bars": ""})
    assert api("GET", "tastes/mine")["request"] == {"style": "waltz", "key": "G"}


def test_tuning_takes_the_ratings_and_overwrites_nothing(api):
    assert "no ratings" in api.refuses("POST", "tastes/mine/tune", {})["error"]
    assert "no tunes" in api.refuses("POST", "tastes/mine/tune", {"by": "tunes"})["error"]
    pieces = [api.piece(seed=seed)["id"] for seed in range(4)]
    for piece, verdict in zip(pieces, ("more", "less", "skip", "more")):
        api("PUT", f"tastes/mine/ratings/{piece}", {"verdict": verdict})
    api("DELETE", f"tastes/mine/ratings/{pieces[3]}")
    write("checkpoints/taken/notes.txt", "mine")
    assert "never overwritten" in api.refuses("POST", "tastes/mine/tune", {"name": "taken"})["error"]
    assert api("POST", "tastes/mine/tune", {})["run"] == "./checkpoints/mine-1"
    records = [melody_record(open_piece(piece).melody) for piece in pieces]
    assert api.job.sent[0]["settings"] == {"more_like": records[:1], "less_like": records[1:2]}
    assert "'mine-1' is being tuned" in api.refuses("POST", "tastes/mine/tune", {"name": "other"})["error"]


def test_a_comparison_is_told_only_after_a_whole_set(api, taught):
    for number in range(1, 7):
        assert api("GET", "tastes/mine")["lessons"][0]["compared"] == 0
        pair = api("POST", "tastes/mine/pairs", {"lesson": "mine-1"})
        assert pair["id"] == api("POST", "tastes/mine/pairs", {"lesson": "mine-1"})["id"] and pair["number"] == number
        models = [open_piece(piece).source.get("model") for piece in pair["pieces"]]
        chosen = models.index("./checkpoints/mine-1" if number > 1 else None)
        for answer in (chosen, 1 - chosen):  # a second tab's answer comes too late
            api("PUT", f"tastes/mine/pairs/{pair['id']}", {"lesson": "mine-1", "chosen": answer})
    lesson = api("GET", "tastes/mine")["lessons"][0]
    assert (lesson["preferred"], lesson["compared"], lesson["by_chance"]) == (5, 6, 7 / 64)
    assert len(taught.pairs("mine-1")) == 6

    api("PUT", f"tastes/mine/ratings/{api.piece()['id']}", {"verdict": "more"})
    api("POST", "tastes/mine/tune", {})
    better, worse = (melody_record(open_piece(pair["pieces"][side]).melody) for side in (chosen, 1 - chosen))
    assert len(sent := api.job.sent[0]["settings"]["pairs"]) == 6 and [better, worse] in sent


def test_comparing_goes_on_once_the_pieces_have_been_deleted(api, taught):
    answer_a_set(api)
    stale = api("POST", "tastes/mine/pairs", {"lesson": "mine-1"})
    shutil.rmtree(HOME / "pieces")
    pair = api("POST", "tastes/mine/pairs", {"lesson": "mine-1"})
    assert pair["id"] != stale["id"] and pair["number"] == 1 and api("GET", f"pieces/{pair['pieces'][0]}")["lines"]
    assert len(taught.compared()) == 6


def test_a_model_keeps_its_score_under_a_new_name_and_leaves_it_to_no_other(api, taught, run):
    def scores():
        return [(lesson["name"], lesson["compared"]) for lesson in api("GET", "tastes/mine")["lessons"]]

    answer_a_set(api)
    api("POST", "run/rename", {"model": "./checkpoints/mine-1", "name": "Mum's songs"})
    assert scores() == [("Mum's songs", 6)] and api.piece(model="./checkpoints/Mum's songs")
    shutil.rmtree("checkpoints/Mum's songs")
    api("PUT", f"tastes/mine/ratings/{api.piece()['id']}", {"verdict": "more"})
    api("POST", "tastes/mine/tune", {"name": "Mum's songs"})
    shutil.copytree(run, "checkpoints/Mum's songs")
    assert scores() == [("Mum's songs", 0)] and len(taught.compared()) == 6
    assert "being tuned" in api.refuses("POST", "run/remove", {"model": "./checkpoints/Mum's songs"})["error"]


def test_models_and_tastes_are_removed_into_the_bin_and_no_name_is_taken_twice(api, taught, run):
    shutil.copytree(run, "checkpoints/other")
    api("POST", "tastes", {"name": "hers"})
    assert api.refuses("POST", "run/rename", {"model": "./checkpoints/other", "name": "mine-1"})["field"] == "name"
    assert api.refuses("PATCH", "tastes/mine", {"name": "hers"})["field"] == "name"
    assert "folder of your own" in api.refuses("POST", "run/remove", {"model": "./run"})["error"]
    api("PATCH", "tastes/mine", {"name": "Mum's songs"})
    assert len(api("GET", "tastes/Mum's songs")["lessons"]) == 1
    api("POST", "run/remove", {"model": "./checkpoints/mine-1"})
    assert api("GET", "tastes/Mum's songs")["lessons"] == []
    api("DELETE", "tastes/Mum's songs")
    assert api("GET", "tastes")["tastes"] == ["hers"]
    assert len([*(HOME / "removed").glob("checkpoints/mine-1 */run.json"), *HOME.glob("removed/tastes/Mum*")]) == 2


def test_an_unfinished_model_is_marked_and_goes_on_to_its_end(api, taught):
    assert api("GET", "tastes/mine")["lessons"][0]["state"] == "finished"
    for file in Path("checkpoints/mine-1").glob("step-*1024.*"):
        file.unlink()
    (lesson,) = api("GET", "tastes/mine")["lessons"]
    assert (lesson["state"], lesson["step"], lesson["steps"]) == ("unfinished", 768, 1024)
    api("POST", "run/resume", {"model": lesson["run"], "taste": "mine"})
    assert api.job.sent[0]["steps"] == 1024 and api("GET", "tastes/mine")["lessons"][0]["state"] == "tuning"


def test_a_model_that_has_learned_nothing_does_not_pass_for_taught(api, prior):
    rltuner.RLTuner("checkpoints/new", prior=prior, **QUICK).train(callbacks=lambda _: True, progress=False)
    for file in Path("checkpoints/new").glob("step-*"):
        if "000000000" not in file.name:
            file.unlink()
    assert "learned nothing yet" in api.refuses("POST", "sheets", {"model": "./checkpoints/new"})["error"]


def test_a_taste_is_turned_down_or_blended_as_the_command_does_it(api, command, taught):
    fields = {"model": "./run", "bars": 8}
    plain, off, blend = (
        api.piece(**fields | each)
        for each in ({}, {"strength": "0"}, {"strength": "2", "blend": "./checkpoints/mine-1", "blend_strength": "2"})
    )
    assert "--dir run --dir checkpoints/mine-1 --strength 2 --strength 2" in blend["command"]
    assert melody(off).notes != melody(blend).notes and "strength" not in plain["command"]
    for piece in (off, blend):
        assert_command_makes(piece, command)
    assert api.refuses("POST", "sheets", fields | {"strength": 3})["field"] == "strength"


def test_a_run_shows_its_history_and_plays_before_and_at_any_checkpoint(api, command, run):
    shown = api("GET", "run", query_string={"name": "./run"})
    assert shown["checkpoints"][-3:] == [512, 768, 1024] and shown["progress"][-1][0] == 1024
    assert max(shown["curves"][0]["eval"], key=lambda point: point[1])[0] == shown["best"]
    piece = api("POST", "run/listen", {"model": "./run", "checkpoint": "768"})["pieces"][0]
    assert "--checkpoint 768" in piece["command"]
    assert_command_makes(piece, command)
    before = api("POST", "run/listen", {"model": "./run", "strength": 0})["pieces"][0]
    assert before["made"] == "Heard before run" and "--strength 0" in before["command"]
    api("POST", "run/resume", {"model": "./run", "steps": "1,000"})
    assert api.job.sent == [{"directory": "run", "steps": 2024, "resume": True, "settings": {}}]


def test_the_progress_of_a_taste_is_the_taste_and_not_the_net_reward(api, train):
    busy, slow = (
        [rltuner.Melody([(60 + k, at, steps) for at in range(0, 32, steps)]) for k in range(4)] for steps in (1, 8)
    )
    history = train("slow", more_like=slow, less_like=busy).history
    shown = api("GET", "run", query_string={"name": "./slow"})["progress"]
    assert [value for _, value in shown] == history["train_taste"].tolist() != history["train_net_reward"].tolist()


def test_a_run_of_the_first_release_is_shown(api):
    shutil.copytree(Path(__file__).parent / "stored" / "format-1", "old")
    names = [run["name"] for run in api("GET", "models")["runs"]]
    assert names
    for name in names:
        assert all(curve["eval"] for curve in api("GET", "run", query_string={"name": name})["curves"])
