"""Runs: their curves and checkpoints, and the one that is being tuned."""

from pathlib import Path

from flask import Blueprint, request

from rltuner.analysis.curves import History, axis_of
from rltuner.api.tuner import RLTuner
from rltuner.errors import InputError
from rltuner.runs.directory import RUNS_HOME, RunDirectory
from rltuner.runs.series import best_step, merit_of
from rltuner.shell import quoted
from rltuner.studio import folder
from rltuner.studio.asking import Json, about, asked, whole_number, with_warnings
from rltuner.studio.commands import command_words
from rltuner.studio.curves import TAUGHT, thinned
from rltuner.studio.engraving import piece_json
from rltuner.studio.job import MOST_STEPS, current_job
from rltuner.studio.making import new_pieces
from rltuner.studio.models import FINISHED, model_flags, run_json, run_name, run_path
from rltuner.studio.pieces import save_piece
from rltuner.studio.tastes import rename_lessons

routes = Blueprint("runs", __name__)
_CURVES = {
    "music_theory_rewards": "Reward from the rules",
    "kl": "Distance from its start (KL)",
    "note_rnn_rewards": "Log-probability by its start",
}
_FACTS = ("prior", "style", "preset", "like", "more_like", "less_like", "algorithm", "key", "meter", "bars")


@routes.get("/run")
@with_warnings
def run() -> Json:
    """`progress` has every round. The first of `curves` is the one whose highest point is the best checkpoint."""
    name = request.args.get("name", "")
    tuner = RLTuner(path := run_path(name))
    tuner.restore_from_directory()
    history, settings = tuner.history, tuner.settings
    merit = {"label": "Merit, by which the best is chosen", "eval": thinned(history["eval_steps"], merit_of(history))}
    curves = [
        {"label": label} | {kind: _points(history, f"{kind}_{key}") for kind in ("eval", "train")}
        for key, label in _CURVES.items()
        if f"eval_{key}" in history
    ]
    return run_json(name) | {
        "facts": [[fact, str(settings[fact])] for fact in _FACTS if settings.get(fact) is not None],
        "checkpoints": RunDirectory(path).steps(),
        "best": best_step(history),
        "progress": _progress(history),
        "curves": [merit, *curves[:2]],
        "command": quoted(*command_words(["compose"], model_flags(name))),
    }


def _progress(history: History) -> list[list[float]]:
    """Runs of earlier releases have a taste only in their evaluations."""
    series = ((f"{kind}_{name}", sign) for name, sign in TAUGHT.items() for kind in ("train", "eval"))
    name, sign = next(each for each in series if each[0] in history)
    return [[step, sign * value] for step, value in _points(history, name)]


def _points(history: History, name: str) -> list[list[float]]:
    return thinned(axis_of(history, name), history[name]) if name in history else []


@routes.post("/run/listen")
@with_warnings
def listen() -> Json:
    """At strength 0 it is what the run started from."""
    fields = asked(["model", "checkpoint", "strength", "seed"])
    run_path(fields.get("model"))
    label, is_before = run_json(fields["model"])["label"], fields.get("strength") == 0
    pieces = new_pieces(fields | {"count": 2}, f"Heard {'before' if is_before else 'from'} {label}")
    return {"pieces": [piece_json(save_piece(piece)) for piece in pieces]}


@routes.post("/run/resume")
@with_warnings
def resume() -> Json:
    """To its planned end, or for `steps` more; a finished run goes on for half as long again.

    Only the number of steps is the page's to give, so a run's own rule or algorithm code is never run.
    """
    fields = asked(["model", "steps", "taste"])
    path = run_path(name := fields.get("model"))
    run = run_json(str(name))
    usual = max(run["step"] // 2 if run["state"] == FINISHED else run["steps"] - run["step"], 1)
    total = run["step"] + whole_number(fields, "steps", usual, MOST_STEPS)
    order = {"directory": str(path), "steps": total, "resume": True, "settings": {}}
    current_job().start(order, run=name, title=run["label"], first_step=run["step"], taste=fields.get("taste"))
    return current_job().status


@routes.post("/run/rename")
@with_warnings
def rename() -> Json:
    fields = asked(["model", "name"])
    path = _movable(fields.get("model"))
    with about("name"):
        if (renamed := RUNS_HOME / folder.checked_name(fields.get("name", ""))) == path:
            return run_json(run_name(path))
        if renamed.exists() and not renamed.samefile(path):
            raise InputError(f"there is a model called {renamed.name!r} already; choose another name")
    rename_lessons(renamed.name, None)
    folder.move(path, renamed)
    rename_lessons(path.name, renamed.name)
    return run_json(run_name(renamed))


@routes.post("/run/remove")
@with_warnings
def remove() -> Json:
    folder.set_aside(path := _movable(asked(["model"]).get("model")))
    rename_lessons(path.name, None)
    return {}


def _movable(name: object) -> Path:
    path = run_path(name)
    current_job().refuse_if_busy(run=name)
    if not run_json(str(name))["is_movable"]:
        raise InputError("this model lies in a folder of your own; rename or remove it there")
    with RunDirectory(path).locked():  # refuses while a command is training it
        return path


@routes.get("/job")
def job() -> Json:
    return current_job().status


@routes.post("/job/stop")
def stop() -> Json:
    current_job().stop()
    return current_job().status
