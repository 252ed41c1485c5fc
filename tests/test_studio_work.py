"""What the studio makes and keeps, asked as the page asks it."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import write
from studio_helpers import JIG, Api

import rltuner
from rltuner.api.melody import tune_of
from rltuner.studio.folder import HOME
from rltuner.studio.pieces import melody_from, melody_record, open_piece
from rltuner.studio.tastes import Lesson, Taste

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


@pytest.fixture
def api():
    return Api()


def music_of(melody_json):
    return {name: melody_json[name] for name in ("notes", "key", "meter", "harmony", "voices", "form", "tempo_qpm")}


def assert_command_makes(piece, command):
    made = command.json(*shlex.split(piece["command"])[1:])["melodies"]
    assert len(made) == piece["place"][1]
    assert music_of(made[piece["place"][0] - 1]) == music_of(open_piece(piece["id"]).melody.to_json())


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"key": "F# dorian", "meter": "6/8", "chords": "F#m E | B", "tempo": "96.5", "temperature": "0.9"},
        {"model": "song", "end_on_tonic": "false", "instrument": "Acoustic Guitar (nylon)", "range": " "},
        {"style": "waltz", "form": "AB", "bars": 8, "title": "-it's $HOME", "swing": "true", "voices": "bass,alto"},
    ],
)
def test_a_pieces_command_makes_it_again(api, command, fields):
    assert_command_makes(api("POST", "sheet", {"count": 2, "bars": 4} | fields)["pieces"][1], command)


@pytest.mark.parametrize(
    ("action", "fields"),
    [
        ("rewrite", {"keep_bars": "0-2,5-6"}),
        ("rewrite", {"vary": "0.4"}),
        ("rewrite", {"keep_rhythm": True}),
        ("arrange", {"chords": "auto", "voices": "bass"}),
    ],
)
def test_a_reworked_pieces_command_makes_it_again(api, command, action, fields):
    original = api.upload(JIG)
    piece = api("POST", f"pieces/{original['id']}/{action}", fields)
    assert (piece["parent"], piece["title"]) == (original["id"], "A jig")
    assert music_of(open_piece(piece["id"]).melody.to_json()) != music_of(open_piece(original["id"]).melody.to_json())
    assert_command_makes(piece, command)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("key", "H major"),
        ("meter", "4/5"),
        ("bars", "many"),
        ("chords", "C Hm"),
        ("tempo", "2"),
        ("instrument", "kazoo"),
        ("range", "C4"),
        ("scale", "sad"),
        ("temperature", "-1"),
        ("style", "tango"),
        ("form", "A?B"),
        ("lengths", "x"),
        ("voices", "baritone"),
    ],
)
def test_an_error_names_its_field_in_the_commands_words(api, command, name, value):
    refusal = api.refuses("POST", "sheet", {"key": "G major", "meter": "3/4", "tempo": 90, name: value})
    assert refusal["field"] == name
    assert command.refuses("compose", f"--{name}={value}") == f"error: {refusal['error']}"


def test_a_warning_comes_with_its_answer(api):
    assert "close to random" in api("POST", "sheet", {"bars": 1, "temperature": 3})["warnings"][0]
    assert api("POST", "sheet", {"bars": 1})["warnings"] == []


def test_a_melody_is_stored_whole():
    read = rltuner.read(write("jig.abc", JIG.replace("GAB dBG|A", '"G"GAB "Em7"dBG|A')))
    for melody in (read, *rltuner.compose(key="C blues", instrument="flute", seed=1)):
        again = melody_from(json.loads(json.dumps(melody_record(melody))))
        assert tune_of(again) == tune_of(melody) and again.events == melody.events


def test_another_tempo_and_instrument_reach_the_sound_the_star_and_the_files(api):
    piece = api.piece()["id"]
    before, notes = api("GET", f"pieces/{piece}"), open_piece(piece).melody.notes
    api("PUT", f"stars/{piece}")
    after = api("PATCH", f"pieces/{piece}", {"tempo": before["tempo"] / 2, "instrument": 73})
    assert after["sound"]["seconds"] == pytest.approx(2 * before["sound"]["seconds"])
    assert after["sound"]["parts"][0]["timbre"] != before["sound"]["parts"][0]["timbre"]
    shutil.rmtree(HOME / "pieces")
    read = rltuner.read(write("got.mid", api.send("GET", f"pieces/{piece}/as/mid").data))
    assert (read.notes, read.tempo_qpm, read.instrument) == (notes, before["tempo"] / 2, 73)


def test_every_format_downloads(api):
    signs = {"mid": b"MThd", "mid0": b"MThd", "wav": b"RIFF", "png": b"PNG", "abc": b"X:1", "svg": b"<svg"}
    signs |= {"musicxml": b"<score-partwise", "html": b"<!doctype html>", "pdf": b"%PDF"}
    piece = api.piece()
    for name, _ in api("GET", "choices")["formats"]:
        assert signs[name] in api.send("GET", f"pieces/{piece['id']}/as/{name}").data[:400]
    api("PUT", f"stars/{piece['id']}")
    assert piece["title"] in api.send("GET", "stars/tunebook").text


def test_two_studios_in_one_folder_lose_nothing_of_each_others():
    first, second = Api(), Api()
    one, other = first.piece()["id"], second.piece(seed=1)["id"]
    for api, piece, verdict in ((first, one, "more"), (second, other, "less")):
        api("PUT", f"stars/{piece}")
        api("PUT", f"tastes/mine/ratings/{piece}", {"verdict": verdict})
    assert [piece["id"] for piece in first("GET", "stars")["pieces"]] == [other, one]
    assert [first("GET", "tastes/mine")[verdict] for verdict in ("more", "less")] == [1, 1]
    assert {json.loads(file.read_text())["format_version"] for file in HOME.rglob("*.json")} == {2}


@pytest.mark.parametrize(
    ("spoil", "line"),
    [
        (lambda text: text[:-9], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"notes": [[', '"notes": [[900, '), "is damaged"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "upgrade"),
    ],
)
def test_one_unreadable_file_costs_only_itself(api, spoil, line):
    for piece in (api.piece()["id"], api.piece(seed=1)["id"]):
        api("PUT", f"stars/{piece}")
        api("PUT", f"tastes/mine/ratings/{piece}", {"verdict": "more"})
    for path, folder, key in (("stars", "stars", "pieces"), ("tastes/mine", "tastes/mine/ratings", "ratings")):
        file = min((HOME / folder).iterdir())
        file.write_text(spoiled := spoil(file.read_text()))
        answer = api("GET", path)
        assert len(answer[key]) == 1 and file.read_text() == spoiled
        assert file.name in answer["warnings"][0] and line in answer["warnings"][0]


def test_bars_count_as_printed(api):
    piece = api.upload(JIG)["id"]
    bars = api("GET", f"pieces/{piece}/workings")["bars"]
    assert bars == list(range(9))
    assert "".join(api("GET", f"pieces/{piece}")["lines"]).count('class="measure') == len(bars)


def test_kept_bars_stay_and_the_changed_ones_are_marked(api):
    original = api.upload(JIG)["id"]
    piece = api("POST", f"pieces/{original}/rewrite", {"keep_bars": "0-4", "seed": 0})["id"]
    workings = api("GET", f"pieces/{piece}/workings")
    assert workings["changed"] and min(workings["changed"]) > 4
    assert [step["made"] for step in workings["history"]] == ["Opened tune.abc", "Kept bars 0-4"]
    assert "no bar is kept" in api.refuses("POST", f"pieces/{piece}/rewrite", {})["error"]


def test_each_note_has_what_score_says_of_it(api):
    text = "X:1\nM:4/4\nL:1/4\nK:C\nC D ^F G|E D C2|\n"
    notes = api("GET", f"pieces/{api.upload(text, key='C major')['id']}/notes")["notes"]
    assert [(note["name"], note["bar"], note["seconds"]) for note in notes[2:5:2]] == [("F#", 1, 1.0), ("E", 2, 2.0)]
    assert [index for index, note in enumerate(notes) for mark in note["marks"] if mark["rule"] == "key"] == [2]
    said = [mark["text"] for note in notes for mark in note["marks"]]
    assert said == [mark.text for mark in rltuner.score(write("tune.abc", text), key="C major").marks]


def test_another_tune_of_a_tunebook_can_be_opened(api):
    book = JIG + "\n" + JIG.replace("X:1", "X:2").replace("A jig", "Another")
    assert api.upload(book, tune=2)["title"] == "Another"
    assert api.refuses("POST", "uploads", book.encode(), query_string={"tune": 3})["field"] == "tune"


def test_the_offers_are_those_worth_rating(api, monkeypatch):
    asked = []

    def last_ones(candidates, more, less, count, pairs):
        asked.append((candidates, more, less))
        return list(range(len(candidates)))[-count:]

    monkeypatch.setattr("rltuner.studio.routes.teach.worth_rating", last_ones)
    liked = api.piece()["id"]
    api("PUT", f"tastes/mine/ratings/{liked}", {"verdict": "more"})
    api("PUT", "tastes/mine/request", {"key": "E minor", "bars": 2})
    offered = [open_piece(piece["id"]).melody for piece in api("POST", "tastes/mine/offers", {})["pieces"]]
    ((candidates, more, less),) = asked
    assert offered == candidates[-3:] and {str(melody.key) for melody in offered} == {"E minor"}
    assert (more, less) == ([open_piece(liked).melody], [])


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
    assert "mine-1 is being tuned" in api.refuses("POST", "tastes/mine/tune", {"name": "other"})["error"]


def test_a_comparison_is_told_only_after_a_whole_set(api, run):
    shutil.copytree(run, "checkpoints/mine-1")
    (taste := Taste("mine")).add_lesson(Lesson("mine-1", "2 ratings", {"bars": 1}))
    for number in range(1, 7):
        assert api("GET", "tastes/mine")["lessons"][0]["compared"] == 0
        pair = api("POST", "tastes/mine/pairs", {"lesson": "mine-1"})
        assert pair == api("POST", "tastes/mine/pairs", {"lesson": "mine-1"}) and pair["number"] == number
        models = [open_piece(piece).source.get("model") for piece in pair["pieces"]]
        chosen = models.index("./checkpoints/mine-1" if number > 1 else None)
        for answer in (chosen, 1 - chosen):  # a second tab's answer comes too late
            api("PUT", f"tastes/mine/pairs/{pair['id']}", {"lesson": "mine-1", "chosen": answer})
    lesson = api("GET", "tastes/mine")["lessons"][0]
    assert (lesson["preferred"], lesson["compared"], lesson["by_chance"]) == (5, 6, 7 / 64)
    assert len(taste.pairs("mine-1")) == 6

    api("PUT", f"tastes/mine/ratings/{api.piece()['id']}", {"verdict": "more"})
    api("POST", "tastes/mine/tune", {})
    better, worse = (melody_record(open_piece(pair["pieces"][side]).melody) for side in (chosen, 1 - chosen))
    assert len(sent := api.job.sent[0]["settings"]["pairs"]) == 6 and [better, worse] in sent


def test_a_run_shows_its_history_and_any_checkpoint_plays(api, command, run):
    shown, tuner = api("GET", "run", query_string={"name": "./run"}), rltuner.RLTuner(run)
    tuner.restore_from_directory()
    assert shown["checkpoints"][-3:] == [512, 768, 1024]
    history = tuner.history
    assert shown["curves"][0]["eval"] == [list(each) for each in zip(history["eval_steps"], history["eval_net_reward"])]
    piece = api("POST", "run/listen", {"model": "./run", "checkpoint": "768"})["pieces"][0]
    assert "--checkpoint 768" in piece["command"]
    assert_command_makes(piece, command)
    api("POST", "run/resume", {"model": "./run", "steps": "1,000"})
    assert api.job.sent == [{"directory": "run", "steps": 2024, "resume": True, "settings": {}}]


def test_a_run_of_the_first_release_is_shown(api):
    shutil.copytree(Path(__file__).parent / "stored" / "format-1", "old")
    names = api("GET", "models")["runs"]
    assert names
    for name in names:
        assert all(curve["eval"] for curve in api("GET", "run", query_string={"name": name})["curves"])
