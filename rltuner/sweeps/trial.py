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
from rltuner.composing.objective import Objective
from rltuner.errors import RLTunerError, RLTunerWarning
from rltuner.model.model import Model
from rltuner.rules.ruleset import Rules
from rltuner.runs.directory import RunDirectory
from rltuner.settings.tuning import Settings
from rltuner.sweeps.study import RULE_WEIGHT, Study
from rltuner.training.loop import Loop
from rltuner.training.plan import Plan, new_plan

RESULT_FILE = "evaluation.json"


@dataclass(frozen=True)
class Job:
    plan: Plan
    model: Model
    yardstick: Objective  # the same for every trial, or swept weights would each be judged by themselves
    count: int

    @property
    def name(self) -> str:
        """From everything that decides the result, so that a changed file or setting is a new trial."""
        settings, judged = self.plan.settings, self.yardstick.rules._to_json() | {"name": None}
        decisive = [self.plan.id, settings.steps, settings.stop_at_targets, judged, self.yardstick.c, self.count]
        return f"trial-{hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:10]}"


def job_for(study: Study, point: dict[str, Any]) -> Job:
    given = study.settings | {name: value for name, value in point.items() if not name.startswith(RULE_WEIGHT)}
    rules = None if "preset" in point else study.rules
    for name, weight in point.items():
        if name.startswith(RULE_WEIGHT):
            rules = (rules or Rules.preset(given.get("preset", Settings.preset))).with_rule(
                name.removeprefix(RULE_WEIGHT), weight
            )
    plan, model = new_plan(given, rules, None, progress=False)
    common = {name: value for name, value in study.points[0].items() if name == "preset"} | study.settings
    judge = study.rules or Rules.preset(common.get("preset", Settings.preset))
    return Job(plan, model, Objective.of(judge, common), study.options.count)


def packed(job: Job) -> bytes:
    """For Dask's wire only, never for a file. Users' rules go by value, since workers cannot import them."""
    import cloudpickle

    own = [
        rule for rules in (job.plan.rules, job.yardstick.rules) for rule in rules._preset.rules.values() if rule.sha256
    ]
    modules = {sys.modules[name] for rule in own if (name := getattr(rule.function, "__module__", "")) in sys.modules}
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

    from rltuner.training.trainer import Trainer

    job: Job = cloudpickle.loads(payload)
    warnings.simplefilter("ignore", RLTunerWarning)  # the evaluation carries them back
    with tempfile.TemporaryDirectory(prefix="rltuner-") as folder:
        run = RunDirectory(Path(folder))
        try:
            run.write_manifest(job.plan.manifest())
            trainer = Trainer(job.plan, job.model)
            Loop(trainer, run, (), progress=False).run()
            evaluation = evaluation_of(
                dataclasses.replace(trainer.model(), name=job.name), job.yardstick, count=job.count
            )
        except RLTunerError as error:
            return str(error).partition(" (the last good checkpoint")[0]
        (run.path / RESULT_FILE).write_text(json.dumps(evaluation.to_json()))
        return {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in run.path.rglob("*") if file.is_file()
        }
