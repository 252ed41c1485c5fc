"""Running a sweep: hand out what is left, store what comes back, and rank it."""

import contextlib
import json
import math
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rltuner.analysis.curves import History
from rltuner.analysis.evaluation import Evaluation, evaluation_from_json
from rltuner.analysis.report import Subject, report_page
from rltuner.display import web
from rltuner.errors import DamagedError, InputError, RLTunerError, optional_import, warn
from rltuner.files import PathLike, as_path, publish
from rltuner.loading import restore
from rltuner.progress import Progress
from rltuner.runs.directory import RUNS_HOME, RunDirectory
from rltuner.seal import SEAL_KEY, check_seal, check_version
from rltuner.settings.documenting import checked_call
from rltuner.settings.tables import read_table, shareable
from rltuner.sweeps.cluster import connected, next_finished
from rltuner.sweeps.earlier_trials import earlier_trial
from rltuner.sweeps.frontier import frontier_lines, frontier_png
from rltuner.sweeps.ranking import Sweep, ranked, ranking_csv, ranking_table
from rltuner.sweeps.study import Study, parse_study
from rltuner.sweeps.trial import RESULT_FILE, Job, job_for, packed, run_job

SWEEP_FORMAT = 3
_MARKER = "sweep.json"
_REPORTED = 6


@checked_call
def sweep(
    study: PathLike | Mapping[str, Any],
    directory: PathLike | None = None,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Sweep:
    """Train every trial of a study, given as a file or as the same tables in a dict, that `directory` lacks."""
    optional_import("distributed", "cluster")
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("workers is the size of a local cluster; give 1 or more, and no scheduler")
    if isinstance(study, Mapping):
        parsed, name = parse_study(study, Path()), "sweep"
    else:
        table, name = read_table(study), as_path(study).stem
        try:
            parsed = parse_study(table, as_path(study).parent)
        except InputError as error:
            raise InputError(f"{study}: {error}") from None
    home = RunDirectory(RUNS_HOME / name if directory is None else as_path(directory))
    _earlier_trials(home)  # what is no sweep is refused before it is locked
    with home.locked():
        earlier = _earlier_trials(home)
        _write_marker(home.path, earlier)
        trials, last_job = _run_trials(parsed, home.path, earlier, scheduler, workers, progress)
        for trial in trials:
            figures = {} if trial["error"] else _evaluation(home.path / trial["name"]).model
            trial["figures"] = {name: None if math.isnan(each.value) else each.value for name, each in figures.items()}
        result = Sweep(home.path, parsed.options.rank_by, trials, ranked(trials, parsed.options))
        if result.ranking and last_job:
            publish(home.path / "results.csv", ranking_csv(result))
            frontier = frontier_png(lines, last_job) if (lines := frontier_lines(trials)) else None
            if frontier:
                publish(home.path / "frontier.png", frontier)
            publish(home.path / "report.html", _report(result, frontier))
    return result


def _earlier_trials(home: RunDirectory) -> dict[str, str | None]:
    """Those that an earlier release stored, each with the name that it would have today, once that is known."""
    if not (marker := home.path / _MARKER).exists():
        if not home.is_unused:
            raise InputError(f"{home.path} holds something other than a sweep; choose another directory")
        return {}
    try:
        stored = json.loads(marker.read_bytes())
        version, earlier = stored["format_version"], dict(stored.get("earlier_trials", {}))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise DamagedError(f'{marker} is damaged; write {{"format_version": 1}} in it') from None
    check_version(marker, version, SWEEP_FORMAT)
    present = sorted(trial.name for trial in home.path.glob("trial-*"))
    return {name: earlier.get(name) for name in present if name in earlier or version < SWEEP_FORMAT}


def _write_marker(home: Path, earlier: dict[str, str | None]) -> None:
    publish(home / _MARKER, json.dumps({"format_version": SWEEP_FORMAT, "earlier_trials": earlier}).encode())


def _trial_name(study: Study, point: dict[str, Any], job: Job, home: Path, earlier: dict[str, str | None]) -> str:
    unclaimed = [home / name for name, today in earlier.items() if today is None]
    if job.name not in earlier.values() and (found := earlier_trial(study, point, job, unclaimed)):
        earlier[found.name] = job.name
        _write_marker(home, earlier)
    return next((name for name, today in earlier.items() if today == job.name), job.name)


def _run_trials(
    study: Study, home: Path, earlier: dict[str, str | None], scheduler: str | None, workers: int | None, progress: bool
) -> tuple[list[dict[str, Any]], Job | None]:
    """Every trial, and the last that could be planned."""
    job = None
    trials: list[dict[str, Any]] = [
        {"name": f"point {number}", "settings": point, "error": None} for number, point in enumerate(study.points, 1)
    ]
    running: dict[Any, dict[str, Any]] = {}
    with contextlib.ExitStack() as stack:
        bar, client, submitted = stack.enter_context(Progress("Sweeping", len(trials), progress)), None, 0

        def collect(down_to: int) -> None:
            while len(running) > down_to:
                future = next_finished(client, running)
                _store(future, running.pop(future), home)
                bar.update(submitted - len(running), f"{submitted - len(running)} of {len(trials)} trials")

        for trial in trials:
            submitted += 1
            try:
                job = job_for(study, trial["settings"])
            except RLTunerError as error:
                trial["error"] = str(error)
                continue
            trial["name"] = _trial_name(study, trial["settings"], job, home, earlier)
            if not (home / trial["name"]).exists():
                client = client or stack.enter_context(connected(scheduler, workers, len(trials) - submitted + 1))
                running[client.submit(run_job, packed(job), pure=False)] = trial
                # Only a few jobs wait at a time, since each holds a model.
                collect(2 * max(1, sum(client.nthreads().values())))
        collect(0)
    if len({trial["name"] in earlier for trial in trials if not trial["error"]}) > 1:
        warn(
            f"some trials in {home} are an earlier release's, whose defaults and shipped prior differ from today's; "
            "to compare like with like, sweep into a new directory"
        )
    return trials, job


def _store(future: Any, trial: dict[str, Any], home: Path) -> None:
    """A trial's directory appears whole, by renaming. Dask itself reruns a trial whose worker died."""
    try:
        outcome = future.result()
    except Exception as error:  # whatever one trial or its worker did, the others go on
        outcome = f"{type(error).__name__}: {error}"
    future.release()
    if isinstance(outcome, str):
        trial["error"] = outcome
    elif not (home / trial["name"]).exists():
        arriving = home / f".{trial['name']}.arriving"
        shutil.rmtree(arriving, ignore_errors=True)
        for name, data in outcome.items():
            if not (arriving / name).resolve().is_relative_to(arriving.resolve()):
                raise RLTunerError(
                    f"a worker sent the file {name}, which lies outside its trial; check that it runs this rltuner"
                )
            (arriving / name).parent.mkdir(parents=True, exist_ok=True)
            publish(arriving / name, data)
        arriving.rename(home / trial["name"])


def _evaluation(trial: Path) -> Evaluation:
    try:
        stored = json.loads(data := (trial / RESULT_FILE).read_bytes())
        check_seal(trial / RESULT_FILE, data, stored)
        return evaluation_from_json({key: stored[key] for key in stored if key not in (SEAL_KEY, "format_version")})
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{trial / RESULT_FILE} is missing or damaged; remove {trial} to train it again") from None


def _report(result: Sweep, frontier: bytes | None) -> bytes:
    subjects = []
    for row in result.ranking[:_REPORTED]:
        trial = result.directory / row["trials"][0]
        restored = restore(trial)
        name = ", ".join(f"{key} {value}" for key, value in shareable(row["settings"]).items())
        subjects.append(Subject(name or trial.name, restored.model, History(restored.series), _evaluation(trial)))
    note = f"Means and standard deviations over seeds. Below, the first seed of the best {len(subjects)}."
    opening = [web.tag("h2", "Frontier"), web.image("image/png", frontier, "Reward against KL")] if frontier else []
    return report_page(
        subjects, *opening, web.tag("h2", "Ranking"), web.table(*ranking_table(result)), web.tag("p", note)
    )
