"""Every declared setting either reaches the run, or draws a warning that names it."""

import warnings

import pytest
from helpers import planned

import rltuner
from rltuner.runs.directory import RunDirectory
from rltuner.settings.composing import REQUESTED
from rltuner.settings.tables import PATH_SETTINGS
from rltuner.tuning.choices import checked_settings, known_settings, shipped_algorithms, term_options, used_settings
from rltuner.tuning.plan import RunRequest
from rltuner.tuning.resuming import resumed_plan

# There are no targets, and no tunes to be like.
IDLE_HERE = ("stop_at_targets", "damping", "multiplier_rate")


def another_value(declared):
    if declared.choices:
        return next(choice for choice in declared.choices if choice != declared.default)
    if declared.kind is bool:
        return not declared.default
    return {int: 4321, float: 0.4321}[declared.kind]


@pytest.mark.parametrize("algorithm", shipped_algorithms())
def test_each_setting_reaches_the_run_or_draws_a_warning(prior, algorithm):
    known = known_settings(algorithm)
    for name, declared in known.items():
        if name in (*PATH_SETTINGS, *REQUESTED, "voice") or (declared.kind is str and not declared.choices):
            continue
        value = 9 if name.startswith(("round_", "update_")) else another_value(declared)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            plan, _ = planned(prior=prior, preset="musical", bars=1, algorithm=algorithm, **{name: value})
        is_warned_of = any(f"{name} (--" in str(warning.message) for warning in caught)
        holders = (plan.task.settings, plan.algorithm())
        reaches = any(getattr(holder, name, None) == value for holder in holders)
        reaches |= name in term_options() and plan.task.options[name] == value
        is_idle = name in IDLE_HERE or (
            declared.needs and plan.flat_settings.get(declared.needs[0]) != declared.needs[1]
        )
        assert is_warned_of == bool(not reaches or is_idle), name


def test_resuming_takes_or_refuses_every_setting(run):
    """Only those that are free to change may, and no other is dropped in silence."""
    manifest = RunDirectory(run).manifest()
    for name, declared in used_settings("soft_q").items():
        if declared.kind is str and not declared.choices:
            continue
        value = 3 if declared.kind is int else another_value(declared)
        if value != manifest["settings"].get(name):
            try:
                plan = resumed_plan(run, manifest, RunRequest(checked_settings({name: value})))
            except rltuner.RLTunerError as error:
                assert name in str(error).replace("-", "_")
            else:
                assert plan.flat_settings[name] == value, name
