"""Finding the trials that an earlier release stored.

A trial's name is a hash of all that decides it, and that includes defaults and shipped weights, which releases change.
So an earlier release's trial is known by what it stores: it is a point's if it has all that the study names for it.
"""

from pathlib import Path
from typing import Any

from rltuner.errors import RLTunerError
from rltuner.runs.directory import RunDirectory
from rltuner.sweeps.study import Study
from rltuner.sweeps.trial import Job, request_for
from rltuner.tuning.resuming import resumed_plan


def earlier_trial(study: Study, point: dict[str, Any], job: Job, unclaimed: list[Path]) -> Path | None:
    """Of those that fit, the one whose other settings differ least from today's."""
    today, differences = job.plan.flat_settings, {}
    for trial in unclaimed:
        try:
            manifest = RunDirectory(trial).manifest()
            stored = manifest["settings"]
            request = request_for(study, point, stored["preset"])
            resumed_plan(trial, manifest, request)
        except RLTunerError:
            continue
        if request.settings.get("steps", stored["steps"]) == stored["steps"]:
            differences[trial] = sum(stored.get(name) != value for name, value in today.items())
    return min(differences, key=differences.__getitem__, default=None)
