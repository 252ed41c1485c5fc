"""The studio as a page would ask it, and as a real process."""

import contextlib
import shlex
import subprocess
import sys

from rltuner.studio.app import create_app
from rltuner.studio.guards import TOKEN_HEADER, Door
from rltuner.studio.job import Job
from rltuner.studio.pieces import open_piece

MARKUP = "<img src=x onerror=alert(1)>"
# Two parts of four bars, each played twice, with a pickup.
JIG = "X:1\nT:A jig\nM:6/8\nL:1/8\nK:G\nD|:GAB dBG|ABc ecA|GAB dBG|AFD G3:|\n|:gfe dBG|efg dBG|gfe dBG|AFD G3:|\n"
SONG = 'X:1\nT:Morning\nC:Trad.\nM:3/4\nL:1/4\nK:G\nD|"G"G2A|B2c|"D7"A2F|"G"G3|]\nw:The sun is up, and so am I\n'


def melody(piece):
    return open_piece(piece["id"]).melody


def assert_command_makes(piece, command):
    made = command.json(*shlex.split(piece["command"])[1:])["melodies"]
    assert len(made) == piece["place"][1]
    again, own = made[piece["place"][0] - 1], melody(piece).to_json()
    for name in ("notes", "key", "meter", "harmony", "voices", "form", "tempo_qpm", "lyrics"):
        assert again[name] == own[name], name


class Orders(Job):
    """Keeps what would go to the process that tunes."""

    def __init__(self):
        super().__init__()
        self.sent = []

    def warm_up(self):
        pass

    def _send(self, message):
        self.sent.append(message)


class Api:
    """The studio of the working folder, in this process."""

    def __init__(self):
        self.job = Orders()
        self.client = create_app(Door(8400, "secret"), self.job).test_client()

    def send(self, method, path, body=None, **options):
        options |= {"data": body} if isinstance(body, bytes) else {"json": body}
        headers = {TOKEN_HEADER: "secret"}
        return self.client.open(f"/api/{path}", "http://127.0.0.1:8400", method=method, headers=headers, **options)

    def __call__(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code == 200, response.text
        return response.json

    def refuses(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert 400 <= response.status_code < 500, response.text
        assert "\n" not in response.json["error"]
        return response.json

    def sheet(self, **fields):
        sheet = self("POST", "sheets", fields)
        while sheet["is_unfinished"]:
            sheet = self("POST", f"sheets/{sheet['id']}/next")
        return sheet

    def piece(self, **fields):
        return self.sheet(**{"count": 1, "bars": 2, "seed": 0} | fields)["pieces"][0]

    def rework(self, piece, action, **fields):
        """The piece that comes of it, or the first of the ways."""
        answer = self(
            "POST", f"pieces/{piece['id']}/{action}", {"count": 1} | fields if action == "rewrite" else fields
        )
        return answer.get("pieces", [answer])[0]

    def library(self, **query):
        return [piece["id"] for piece in self("GET", "library", query_string=query)["pieces"]]

    def file(self, piece, name):
        return self.send("GET", f"pieces/{piece['id']}/as/{name}")

    def upload(self, text, name="tune.abc", **query):
        return self("POST", "uploads", text.encode(), query_string={"name": name, **query})


@contextlib.contextmanager
def running_studio(folder):
    """Gives the process and the first line of its standard output."""
    command = [sys.executable, "-m", "rltuner", "studio", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()
            try:
                process.wait(120)
            finally:
                process.kill()
