"""Runs: their curves and checkpoints, and the one that is being tuned."""

import math
from pathlib import Path

import numpy as np
from flask import Blueprint, request

from rltuner.analysis.curves import History, axis_of
from rltuner.api.tuner import RLTuner
from rltuner.errors import RLTunerError
from rltuner.runs.directory import RunDirectory
from rltuner.runs.series import best_step
from rltuner.studio.asking import Json, asked, whole_number, with_warnings
from rltuner.studio.commands import command_line, command_words
from rltuner.studio.engraving import piece_json
from rltuner.studio.job import current_job
from rltuner.studio.making import new_pieces
from rltuner.studio.models import model_flags, run_names, run_path

routes = Blueprint("runs", __name__)
MOST_STEPS = 1_000_000_000
_CURVES = {
    "net_reward": "Net reward",
    "music_theory_rewards": "Reward from the rules",
    "kl": "Distance from its start (KL)",
    "rewards": "Reward",
    "note_rnn_rewards": "Log-probability by its start",
}
_SHOWN_CURVES = 3
_MOST_POINTS = 120
_FACTS = ("prior", "style", "preset", "like", "more_like", "less_like", "algorithm", "key", "meter", "bars")


@routes.get("/runs")
def runs() -> Json:
    return {"runs": [{"name": name, "step": max(RunDirectory(Path(name)).steps(), default=0)} for name in run_names()]}


@routes.get("/run")
@with_warnings
def run() -> Json:
    name = request.args.get("name", "")
    tuner = RLTuner(path := run_path(name))
    tuner.restore_from_directory()
    history, settings = tuner.history, tuner.settings
    curves = [_curve(history, key, label) for key, label in _CURVES.items() if f"eval_{key}" in history]
    return {
        "name": name,
        "step": tuner.step,
        "steps": settings.get("steps", tuner.step),
        "facts": [[fact, str(settings[fact])] for fact in _FACTS if settings.get(fact) is not None],
        "checkpoints": RunDirectory(path).steps(),
        "best": best_step(history),
        "curves": curves[:_SHOWN_CURVES],
        "command": command_line(command_words(["compose"], model_flags(name))),
    }


def _curve(history: History, key: str, label: str) -> Json:
    def points(name: str) -> list[list[float]]:
        if name not in history or not len(history[name]):
            return []
        parts = np.array_split(np.arange(len(history[name])), min(len(history[name]), _MOST_POINTS))
        steps, values = axis_of(history, name), history[name]
        means = [[float(steps[part].mean()), float(values[part].mean())] for part in parts]
        return [point for point in means if math.isfinite(point[1])]

    return {"label": label, "eval": points(f"eval_{key}"), "train": points(f"train_{key}")}


@routes.post("/run/listen")
@with_warnings
def listen() -> Json:
    fields = asked(["model", "checkpoint", "seed"])
    return {"pieces": [piece_json(piece) for piece in new_pieces(fields | {"count": 2})]}


@routes.post("/run/resume")
@with_warnings
def resume() -> Json:
    """Only the number of steps is the page's to give, so a run's own rule or algorithm code is never run."""
    fields = asked(["model", "steps"])
    path = run_path(name := fields.get("model"))
    if not (steps := RunDirectory(path).steps()):
        raise RLTunerError(f"{path} has no checkpoint now; reload the page")
    total = steps[-1] + whole_number(fields, "steps", 0, MOST_STEPS)
    order = {"directory": str(path), "steps": total, "resume": True, "settings": {}}
    current_job().start(order, run=name, title=path.absolute().name, first_step=steps[-1])
    return current_job().status


@routes.get("/job")
def job() -> Json:
    return current_job().status


@routes.post("/job/stop")
def stop() -> Json:
    current_job().stop()
    return current_job().status
