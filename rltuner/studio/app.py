"""The web application: the guards, the page, and failures as one line each."""

from pathlib import Path

from flask import Flask, Response, jsonify, render_template, request, send_from_directory
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from rltuner.display.player import playback_script
from rltuner.display.sound import INSTRUMENTS
from rltuner.errors import RLTunerError
from rltuner.studio.asking import FieldError
from rltuner.studio.choices import choices
from rltuner.studio.guards import Door, harden
from rltuner.studio.job import JOB, Job
from rltuner.studio.routes import compose, editing, lessons, library, pieces, rework, runs, teach
from rltuner.studio.uploads import MAX_UPLOAD_BYTES, TOO_LARGE
from rltuner.studio.wording import plainly

_PAGE = Path(__file__).parent / "page"
# Stated here, since some Windows machines register .js as plain text, which a browser will not run.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(door: Door, job: Job) -> Flask:
    app = Flask(__name__, static_folder=None, template_folder=_PAGE)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.extensions[JOB] = job
    app.before_request(door.admit)
    app.after_request(harden)
    for screen in (compose, editing, lessons, library, pieces, rework, runs, teach):
        app.register_blueprint(screen.routes, url_prefix="/api")
    for kind in (RLTunerError, OSError, HTTPException):
        app.register_error_handler(kind, _refusal)

    @app.get("/")
    def index() -> str:
        return render_template("index.html", files=f"/page/{door.token}", folder=Path.cwd(), choices=choices())

    @app.get("/page/<token>/<name>")
    def page_file(token: str, name: str) -> Response:
        if name == "playback.js":
            return Response(playback_script(), mimetype=_MEDIA_TYPES[".js"])
        directory = INSTRUMENTS if name.endswith(".sf3") else _PAGE
        return send_from_directory(directory, name, mimetype=_MEDIA_TYPES.get(Path(name).suffix, "text/plain"))

    return app


def _refusal(error: Exception) -> tuple[Response, int]:
    status = 400
    if isinstance(error, RLTunerError):
        line = str(error)
    elif isinstance(error, OSError):
        line = (
            f"{error.filename or 'a file'}: {error.strerror or error}; "
            "check the path, its permissions and the free space"
        )
    else:
        assert isinstance(error, HTTPException)
        status = error.code or 500
        line = TOO_LARGE if isinstance(error, RequestEntityTooLarge) else str(error.description)
        line = "rltuner itself failed; the terminal has the details" if status == 500 else line
    if not request.path.startswith("/api/"):
        return Response(f"{line}\n", mimetype="text/plain"), status
    field = error.field if isinstance(error, FieldError) else None
    return jsonify(error=plainly(line), detail=line, field=field), status
