"""Who the studio answers, what it may touch, and what it never runs."""

import json
import os
import re
import shutil
import socket
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from helpers import tree, write
from studio_helpers import JIG, Api, running_studio

from rltuner.studio.folder import HOME
from rltuner.studio.pieces import open_piece
from rltuner.studio.server import Studio
from rltuner.studio.uploads import MAX_UPLOAD_BYTES

OWN = "http://127.0.0.1:8400"


@pytest.fixture
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("outside")


def every_route(api):
    for rule in api.client.application.url_map.iter_rules():
        yield from ((method, re.sub(r"<\w+>", "x", rule.rule)) for method in rule.methods)
    yield "GET", "/no/such/page"


@pytest.mark.parametrize(
    ("query", "headers", "cause"),
    [
        ("", {}, "token"),
        ("?token=secre", {}, "token"),
        ("?token=sécret", {}, "token"),
        ("", {"Cookie": "token=secret"}, "token"),
        ("?token=secret", {"Host": "studio.example:8400"}, "host name"),
        ("?token=secret", {"Host": "127.0.0.1:8400.example"}, "host name"),
        ("?token=secret", {"Host": "127.0.0.1:8401"}, "host name"),
        ("?token=secret", {"Origin": "http://studio.example"}, "another site"),
        ("?token=secret", {"Origin": "http://127.0.0.1:8401"}, "another site"),
        ("?token=secret", {"Origin": "null"}, "another site"),
    ],
)
def test_every_route_wants_the_token_and_our_own_host_and_origin(api, query, headers, cause):
    for method, path in every_route(api):
        response = api.client.open(path + query, OWN, method=method, headers=headers)
        assert response.status_code == 403, (method, path)
        assert method == "HEAD" or cause in response.text
        assert "secret" not in response.text
    assert not tree(".")


@pytest.mark.parametrize("origin", [OWN, "http://localhost:8400"])
def test_the_page_and_its_files_are_served_and_load_nothing_from_elsewhere(api, origin):
    page = api.client.get("/?token=secret", origin, headers={"Origin": origin})
    assert "script-src 'self' 'wasm-unsafe-eval';" in page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    links = re.findall(r'(?:src|href)="([^#"]+)"', page.text)
    assert len(links) > 4
    for link in links:
        with api.client.get(link, origin) as response:
            assert link.startswith("/page/") and response.status_code == 200
    for name in ("../app.py", "..%2fapp.py", "%2e%2e"):
        assert api.client.get(f"/page/secret/{name}?token=secret", origin).status_code == 404


def test_the_command_prints_its_address_first_and_a_kill_loses_nothing():
    def ask(address, method, path, body=None):
        data, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(address.replace("/?", f"/api/{path}?"), data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    with running_studio(".") as (process, address):
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
        with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
            ask(address + "x", "GET", "library")
        refusal.value.close()
        piece = ask(address, "POST", "sheets", {"count": 1, "bars": 2})["pieces"][0]
        ask(address, "PUT", f"stars/{piece['id']}")
        process.kill()
    assert Api().library(shelf="starred") == [piece["id"]]


def test_it_listens_on_loopback_only_with_a_fresh_token():
    first, second = Studio(), Studio()
    with first._socket, second._socket:
        assert first._socket.getsockname()[0] == "127.0.0.1"
        assert first.address.partition("=")[2] != second.address.partition("=")[2]


def test_a_taken_or_impossible_port_gets_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is taken" in command.refuses("studio", "--port", port, "--no-browser")
    assert "no port 70000" in command.refuses("studio", "--port", 70000, "--no-browser")
    write(HOME, "mine")
    assert "is a file" in command.refuses("studio", "--no-browser")


def test_lyrics_from_the_page_are_words_and_never_a_file(api):
    write("diary", "nobody may read this line\n")
    api("POST", "sheets", {"lyrics": "diary", "count": 1})
    (piece,) = api("GET", "sheet")["pieces"]
    assert "".join(text.strip("-") for text, _ in open_piece(piece["id"]).melody.lyrics) == "diary"


@pytest.mark.parametrize("name", ["preset", "algorithm", "config", "prior", "like", "primer", "dir", "out"])
def test_the_page_can_name_no_code_and_no_path(api, name):
    write("rules.py", "open('ran', 'w')\ndef rule(batch): return batch.interval > 0")
    write("rules.toml", '[rules.mine]\nfunction = "rules.py:rule"')
    piece, value = api.piece(), "rules.toml" if name != "algorithm" else "rules.py:rule"
    api("PUT", f"tastes/mine/ratings/{piece['id']}", {"verdict": "more"})
    for method, path in [
        ("POST", "sheets"),
        ("POST", f"pieces/{piece['id']}/rewrite"),
        ("POST", f"pieces/{piece['id']}/arrange"),
        ("PATCH", "tastes/mine/request"),
        ("POST", "tastes/mine/tune"),
        ("POST", f"pieces/{piece['id']}/transpose"),
        ("POST", f"pieces/{piece['id']}/edit"),
        ("POST", "run/rename"),
        ("POST", "run/listen"),
        ("POST", "run/resume"),
    ]:
        assert f"unknown setting '{name}'" in api.refuses(method, path, {name: value})["detail"]
    assert not api.job.sent and not Path("ran").exists()


def test_a_tastes_file_cannot_slip_a_setting_into_training(api):
    api("PUT", f"tastes/mine/ratings/{api.piece()['id']}", {"verdict": "more"})
    write(HOME / "tastes/mine/taste.json", json.dumps({"format_version": 1, "request": {"preset": "rules.toml"}}))
    api("POST", "tastes/mine/tune", {})
    assert list(api.job.sent[0]["settings"]) == ["more_like"]


def test_only_runs_inside_the_folder_are_listed_or_opened(api, run, outside):
    shutil.copytree(run, outside / "theirs")
    os.symlink(outside / "theirs", "linked")
    os.symlink(outside, "checkpoints")
    assert [each["name"] for each in api("GET", "models")["runs"]] == ["./run"]
    escape = os.path.relpath(outside / "theirs")
    for name in ("./linked", "./checkpoints/theirs", str(outside / "theirs"), escape, f"./{escape}", "~", 7):
        assert "is no model" in api.refuses("POST", "sheets", {"model": name})["error"]
        assert "is no model" in api.refuses("GET", "run", query_string={"name": name})["error"]
        assert "is no model" in api.refuses("POST", "run/resume", {"model": name, "steps": 9})["error"]
        assert "is no model" in api.refuses("POST", "run/remove", {"model": name})["error"]
    model = next((outside / "theirs").glob("*.safetensors"))
    assert "no checkpoint" in api.refuses("POST", "run/listen", {"model": "./run", "checkpoint": str(model)})["error"]
    os.symlink(model, run / "step-000009999.safetensors")
    assert "leads out of" in api.refuses("POST", "sheets", {"model": "./run"})["error"]


@pytest.mark.parametrize("link", ["pieces", "sheets", "removed", "stars", "sources", "tastes", "../checkpoints"])
def test_nothing_is_written_through_a_link(api, outside, link):
    piece = api.piece()["id"]
    api("PUT", f"tastes/mine/ratings/{piece}", {"verdict": "more"})
    shutil.rmtree(HOME / link, ignore_errors=True)
    os.symlink(outside, HOME / link)
    asked = {
        "pieces": ("POST", "sheets", {"bars": 1}),
        "sheets": ("POST", "sheets", {"bars": 1}),
        "removed": ("DELETE", f"pieces/{piece}"),
        "stars": ("PUT", f"stars/{piece}"),
        "sources": ("POST", f"pieces/{piece}/rewrite", {"bars": "1"}),
        "tastes": ("PUT", f"tastes/mine/ratings/{piece}", {"verdict": "more"}),
        "../checkpoints": ("POST", "tastes/mine/tune", {}),
    }
    assert "leads out of the studio's folder" in api.refuses(*asked[link])["error"]
    assert not list(outside.iterdir()) and not api.job.sent


@pytest.mark.parametrize(
    "name", ["..", "../up", "/abs", "a/b", "a\\b", ".hidden", "~", "x" * 61, "a\nb", "-x", "nul", "a."]
)
def test_a_name_cannot_be_a_path(api, name):
    assert api.refuses("POST", "tastes", {"name": name})["field"] == "name"
    assert api.refuses("POST", "tastes/mine/tune", {"name": name})["field"] == "name"
    assert not tree(".")


def test_an_uploads_name_is_only_shown(api):
    for path in ("uploads", "tastes/mine/tunes"):
        api("POST", path, JIG.encode(), query_string={"name": "../../rules.py"})
    assert api("GET", "tastes/mine")["tunes"][0]["name"] == "rules.py"
    assert all(Path(file).is_relative_to(HOME) and not file.endswith(".py") for file in tree("."))


@pytest.mark.parametrize("path", ["uploads", "tastes/mine/tunes"])
@pytest.mark.parametrize(
    ("data", "line"),
    [
        (lambda: bytes(MAX_UPLOAD_BYTES + 1), "too large, over 5 MB"),
        (lambda: b"", "my song.mid: empty file"),
        (lambda: b"<html>sign in</html>", "my song.mid: not a MIDI file but a web page"),
    ],
)
def test_a_bad_upload_gets_the_commands_line_and_leaves_nothing(api, path, data, line):
    assert api.refuses("POST", path, data(), query_string={"name": "my song.mid"})["detail"].startswith(line)
    assert not tree(".")


def test_what_is_too_much_to_show_is_refused(api):
    long_tune = "X:1\nM:4/4\nL:1/1\nK:C\n" + "C|D|" * 129
    assert "at most 256 bars" in api.refuses("POST", "uploads", long_tune.encode())["error"]
    for name, value in {"count": 13, "bars": 257, "best_of": 65, "chords": "C " * 1001}.items():
        assert api.refuses("POST", "sheets", {name: value})["field"] == name


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"[" * 100_000, b'{"key": ["C"]}', b'{"bars": NaN}', b'{"chords": "\\ud800"}', b'{"key": true}'],
    ids=range(8),
)
def test_a_malformed_request_gets_one_line(api, body):
    assert api.refuses("POST", "sheets", body, content_type="application/json")["error"]
