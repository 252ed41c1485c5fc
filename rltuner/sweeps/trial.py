"""One trial: packed with all it needs by the client, trained by a worker, and sent back as files."""

import dataclasses
import hashlib
import json
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rltuner.analysis.evaluation import evaluation_of
from rltuner.api.rules import rule_set_of
from rltuner.backend.quiet import tensorflow
from rltuner.errors import RLTunerError, RLTunerWarning
from rltuner.model.note_rnn import NoteRNN
from rltuner.rewards.metric import Metric
from rltuner.runs.directory import RunDirectory
from rltuner.seal import sealed_json
from rltuner.settings.tuning import Settings
from rltuner.sweeps.study import RULE_WEIGHT, Study
from rltuner.tuning.choices import OwnAlgorithm
from rltuner.tuning.loop import Loop
from rltuner.tuning.plan import Plan, RunRequest
from rltuner.tuning.planning import new_plan
from rltuner.tuning.trainer import Trainer

RESULT_FILE, _RESULT_FORMAT = "evaluation.json", 2


@dataclass(frozen=True)
class Job:
    plan: Plan
    model: NoteRNN
    metric: Metric  # the same for every trial, or swept weights would each be judged by themselves
    count: int

    @property
    def name(self) -> str:
        """From everything that decides the result, so that a changed file or setting is a new trial."""
        settings, judged = self.plan.task.settings, self.metric.rules.to_json() | {"name": None}
        decisive = [self.plan.id, settings.steps, settings.stop_at_targets, judged, self.metric.c, self.count]
        return f"trial-{hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:10]}"


def request_for(study: Study, point: dict[str, Any], preset: str = Settings.preset) -> RunRequest:
    """`preset` has the rules whose weights a point changes, where the study names none."""
    given = study.settings | {name: value for name, value in point.items() if not name.startswith(RULE_WEIGHT)}
    weights = {name.removeprefix(RULE_WEIGHT): value for name, value in point.items() if name.startswith(RULE_WEIGHT)}
    rules = None if "preset" in point else study.rules
    if rules is None and ("preset" in given or weights):
        rules = rule_set_of(given.get("preset", preset))
    return RunRequest(given, rules and rules.with_rules(weights))


def job_for(study: Study, point: dict[str, Any]) -> Job:
    plan, model = new_plan(request_for(study, point), False)
    common = {name: value for name, value in study.points[0].items() if name == "preset"} | study.settings
    judged_by = (study.rules or rule_set_of(common.get("preset", Settings.preset))).told_apart(plan.task.frame)
    return Job(plan, model, Metric.of(judged_by, common), study.options.count)


def packed(job: Job) -> bytes:
    """For Dask's wire only, never for a file. Users' code goes by value, since workers cannot import it."""
    import cloudpickle

    own: list[Any] = [rule.function for rules in (job.plan.task.rules, job.metric.rules) for rule in rules.own_rules]
    if isinstance(algorithm := job.plan.task.settings.algorithm, OwnAlgorithm):
        own.append(algorithm.kind)
    names = {getattr(getattr(each, "func", each), "__module__", "") for each in own}  # a partial's is its function's
    modules = {sys.modules[name] for name in names if name in sys.modules}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(job))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def run_job(payload: bytes) -> dict[str, bytes] | str:
    """On a worker. Gives the run's files by relative path, or why the trial failed."""
    import cloudpickle

    tensorflow()  # before a user's algorithm imports it
    job: Job = cloudpickle.loads(payload)
    warnings.simplefilter("ignore", RLTunerWarning)  # the evaluation carries them back
    with tempfile.TemporaryDirectory(prefix="rltuner-") as folder:
        run = RunDirectory(Path(folder))
        try:
            run.write_manifest(job.plan.manifest())
            trainer = Trainer(job.plan, job.model)
            Loop(trainer, run).run()
            evaluation = evaluation_of(dataclasses.replace(trainer.model(), name=job.name), job.metric, count=job.count)
        except RLTunerError as error:
            return str(error).partition(" (the last good checkpoint")[0]
        (run.path / RESULT_FILE).write_bytes(sealed_json(_RESULT_FORMAT, evaluation.to_json()))
        return {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in run.path.rglob("*") if file.is_file()
        }
