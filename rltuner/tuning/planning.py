"""From what a user asked for to the plan of a new run, and its model at step 0."""

import dataclasses
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rltuner.composing.planner import Planner
from rltuner.corpus.collection import Entry
from rltuner.errors import InputError, warn
from rltuner.files import as_path, base_name
from rltuner.loading import load
from rltuner.model import inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.provenance import Provenance
from rltuner.model.steering import Steered
from rltuner.model.step_lstm import StepLSTM
from rltuner.music.context import Written
from rltuner.pretraining.adapting import adapted
from rltuner.pretraining.pretrain import read_showing_progress
from rltuner.rewards.term import Task
from rltuner.settings.arranging import is_auto
from rltuner.settings.composing import REQUESTED
from rltuner.tuning.choices import OwnAlgorithm, split_settings
from rltuner.tuning.layers import is_taught, layered, rules_and_inheritance, sized_for, warn_of_idle, warn_of_ignored
from rltuner.tuning.likeness import Groups, like_tunes, real_groups
from rltuner.tuning.plan import Plan, RunRequest
from rltuner.tuning.rated import is_rated, learned_taste, plain_samples, ratings_of
from rltuner.tuning.voices import load_prior, with_voice

_MOST_ROUND_STEPS = 2_000_000
_SURVEYED_STEPS, _LEAST_SURVEYED, _MOST_SURVEYED = 70_000, 16, 400  # the untuned model's samples


class Start(NamedTuple):
    task: Task
    model: NoteRNN  # to start from, asked for what the run is; its `prior_network` is the run's
    digests: dict[str, str]
    is_warm: bool  # its weights are another run's, and not the prior's


def new_plan(request: RunRequest, progress: bool) -> tuple[Plan, NoteRNN]:
    task, model, digests, is_warm = new_task(request, progress)
    if isinstance(task.settings.algorithm, OwnAlgorithm):
        digests["algorithm"] = task.settings.algorithm.digest
    plan = Plan(dataclasses.replace(task, rules=task.rules.told_apart(task.frame)), digests)
    _check_sizes(plan)
    return plan, _first_model(plan, model, is_warm)


def new_task(request: RunRequest, progress: bool, prior: NoteRNN | None = None) -> Start:
    """What is paid, for a run and for the Gymnasium environment alike. `prior` is one that is already open."""
    source = load(request.settings["start_from"]) if "start_from" in request.settings else request.source
    given = with_voice(request.settings, request.rules, source)
    rules, inherited = rules_and_inheritance(dataclasses.replace(request, settings=given, source=source))
    flat = layered(given, rules, inherited)
    warn_of_ignored(given, flat, rules)
    settings, options = split_settings(flat)

    adapts = is_taught(given, rules) and not (source or prior)
    if source and "prior" not in given:
        prior, flat = source.prior, flat | {"prior": source.prior.name}
    prior = prior or load_prior(settings.prior, settings.voice)
    if prior.adds_prior or (source and source.adds_prior and prior.digest != source.prior.digest):
        raise InputError("that model is tied to its own prior; start from it with --from, and name no --prior")
    digests = {"prior": prior.digest} | ({"start_from": source.digest} if source else {})
    origin = dataclasses.replace((source or prior).provenance, prior=prior.name)
    model = dataclasses.replace(source or prior, prior_network=prior.network, start_network=None, provenance=origin)
    model = model.for_voice(settings.voice)

    asked = {name: value for name in REQUESTED if (value := flat.get(name)) is not None and not is_auto(str(value))}
    references: dict[str, Any] = {}
    if settings.like is not None:
        model, groups, entries = _like(model, settings.like, "like" in inherited, asked, progress)
        references |= {"likeness": groups} if groups else {}
        if entries and adapts:
            model = dataclasses.replace(adapted(model, entries, progress), start_network=model.network)
    if isinstance(model.network.base, StepLSTM):  # it may know only one metre and mode, but a run can teach it another
        model = dataclasses.replace(model, frame=model.frame.changed(asked.get("key"), asked.get("meter")))
    planner = Planner(model, **asked)
    _check_round(max(given.get("round_melodies", 1), given.get("update_melodies", 1)), planner.frame.steps)

    @cache
    def untuned() -> list[Written]:
        count = min(max(_SURVEYED_STEPS // planner.usual_steps, _LEAST_SURVEYED), _MOST_SURVEYED)
        contexts = planner.contexts(count, np.random.default_rng(0))
        return plain_samples(model.prior, (contexts[row] for row in range(count)))

    if flat.get("stay_real") and settings.voice:
        flat["stay_real"] = False
        if given.get("stay_real"):
            warn("stay_real (--stay-real) is ignored, since it is for melodies, not a further voice")
    elif flat.get("stay_real") and not references:
        references["likeness"] = real_groups(planner, untuned, is_taught=bool(prior.provenance.tuning))
    if is_rated(options):
        known = request.references if is_rated(given) else source.provenance.references if source else {}
        if "taste" not in known and not any(ratings := ratings_of(options, request.rated)):
            raise InputError("no melody is rated; give some as more_like, less_like or pairs")
        references["taste"] = known.get("taste") or learned_taste(ratings).to_json(untuned())
    warn_of_idle(given, rules, references)

    frame, must_steer = planner.frame, isinstance(model.network.base, Prior)
    sized = split_settings(sized_for(planner.usual_steps, must_steer, flat, inherited | given, rules))
    own = {name: value for name in REQUESTED if (value := getattr(planner.request, name)) is not None}
    task = Task(*sized, rules.for_frame(frame), frame, references, planner.writes_pieces)
    model = dataclasses.replace(model, frame=frame, request={} if frame.voice else own)
    return Start(task, model, digests, source is not None)


def _like(
    model: NoteRNN, like: str, is_inherited: bool, asked: dict[str, Any], progress: bool
) -> tuple[NoteRNN, Groups, list[Entry]]:
    """A warm start has what its source measured of its tunes. A model of format 1 has only their path."""
    if is_inherited and "likeness" in (stored := model.provenance.references):
        return model, stored["likeness"], []
    if is_inherited and not as_path(like).exists():
        warn(
            f"{model.name} was tuned like {like}, which is not here, so nothing holds the new run to those "
            "tunes; name them with --like"
        )
        return model, [], []
    entries = read_showing_progress([like], None, progress).entries
    return *like_tunes(model, entries, asked, base_name(like)), entries


def _check_round(melodies: int, steps: int) -> None:
    if melodies * steps > _MOST_ROUND_STEPS:
        raise InputError(
            f"a round would be over {_MOST_ROUND_STEPS:,} steps; lower bars, round_melodies or update_melodies"
        )


def _check_sizes(plan: Plan) -> None:
    settings, algorithm = plan.task.settings, plan.algorithm()
    _check_round(max(settings.round_melodies, settings.update_melodies), plan.task.frame.steps)
    if algorithm.warmup_steps > algorithm.replay_steps:
        raise InputError(
            f"warmup_steps ({algorithm.warmup_steps}) exceeds replay_steps ({algorithm.replay_steps}), "
            "so learning would never start; lower it"
        )


def _first_model(plan: Plan, start: NoteRNN, is_warm: bool) -> NoteRNN:
    settings, frame, algorithm = plan.task.settings, plan.task.frame, plan.algorithm()
    network, adds_prior, rng = start.network, start.adds_prior, np.random.default_rng(settings.seed)
    if algorithm.adds_prior and not is_warm and isinstance(network.base, StepLSTM):
        network, adds_prior = network.base.silenced(), True
    elif isinstance(network, Prior) or (algorithm.steers and not isinstance(network, Steered)):
        counts = not (frame.voice or plan.task.writes_pieces)  # those must suit any length and form
        network = Steered.on(network, rng, counts, frame.steps)
    assert not isinstance(network, Prior)
    if settings.add_inputs and isinstance(network.base, StepLSTM):
        network = network.with_features(inputs.ALL_FEATURES if frame.chords else inputs.STYLE_FEATURES, rng)
    if not is_warm or start.provenance.algorithm != settings.algorithm:
        network = network.without_values()  # another task's values would only mislead
    return dataclasses.replace(
        start,
        name="tuned",
        network=network,
        adds_prior=adds_prior,
        values=algorithm.values,
        provenance=Provenance(start.provenance.prior),
        start_network=start.start_network
        if not is_warm
        else None
        if start.network is start.prior_network
        else start.network,
    )
