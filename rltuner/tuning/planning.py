"""From what a user asked for to the plan of a new run, and its model at step 0."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from rltuner.corpus.strains import Strain, all_passages, strains_of
from rltuner.errors import InputError, warn
from rltuner.files import as_path
from rltuner.loading import load
from rltuner.model import inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import style_doubt
from rltuner.model.prior import Prior
from rltuner.model.provenance import Provenance
from rltuner.model.steering import Steered
from rltuner.model.step_lstm import StepLSTM
from rltuner.music.frame import Frame
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style
from rltuner.pretraining.nearest import MEASURED_BARS, nearest_prior
from rltuner.pretraining.pretrain import read_showing_progress
from rltuner.rewards.term import Task
from rltuner.rewards.trait_groups import measure_groups
from rltuner.settings.tuning import Settings, frame_for
from rltuner.tuning.choices import OwnAlgorithm, algorithm_class, split_settings
from rltuner.tuning.layers import layered, rules_and_inheritance, sized_for, warn_of_idle, warn_of_ignored
from rltuner.tuning.plan import Plan, RunRequest
from rltuner.tuning.rated import is_rated, taste_reference
from rltuner.tuning.staying_real import real_likeness
from rltuner.tuning.voices import load_prior, with_voice

_MOST_ROUND_STEPS = 2_000_000
_LIKE_BARS = 8


class Start(NamedTuple):
    task: Task
    prior: NoteRNN
    source: NoteRNN | None  # where its weights are not the prior's


def new_plan(request: RunRequest, progress: bool) -> tuple[Plan, NoteRNN]:
    task, prior, source = new_task(request, progress)
    if prior.adds_prior or (source and source.adds_prior and prior.digest != source.prior.digest):
        raise InputError("that model is tied to its own prior; start from it with --from, and name no --prior")
    digests = {"prior": prior.digest} | ({"start_from": source.digest} if source else {})
    if isinstance(task.settings.algorithm, OwnAlgorithm):
        digests["algorithm"] = task.settings.algorithm.digest
    plan = Plan(dataclasses.replace(task, rules=task.rules.told_apart(task.frame)), digests)
    _check_sizes(plan)
    return plan, _first_model(plan, prior, source)


def new_task(request: RunRequest, progress: bool, prior: NoteRNN | None = None) -> Start:
    """What is paid, for a run and for the Gymnasium environment alike. `prior` is one that is already open."""
    source = load(request.settings["start_from"]) if "start_from" in request.settings else request.source
    given = with_voice(request.settings, request.rules, source)
    rules, inherited = rules_and_inheritance(dataclasses.replace(request, settings=given, source=source))
    flat = layered(given, rules, inherited)
    warn_of_ignored(given, flat, rules)
    settings, options = split_settings(flat)

    is_chosen = bool(prior or source or settings.style) or any(
        "prior" in each for each in (given, *rules.settings.values())
    )
    if source and "prior" not in given:
        prior, flat = source.prior, flat | {"prior": source.prior.name}
    prior = prior or load_prior(settings.prior, settings.voice)
    if settings.style is not None and (doubt := style_doubt(prior, parse_style(settings.style))):
        warn(doubt)
    frame, references = frame_for(settings, (source or prior).frame), {}
    if source and "like" in inherited:
        references = _inherited_likeness(source, settings, frame, progress)
    elif settings.like is not None:
        passages = _passages_like(settings, frame.meter, progress)
        references = _likeness_of(passages, settings)
        commonest = Frame.from_json(references["likeness"][0]["frame"])
        frame = frame_for(settings, dataclasses.replace(commonest, style=frame.style))
        if not is_chosen:
            prior = nearest_prior(strains_of(passages, MEASURED_BARS, keep_short=True))
            flat |= {"prior": prior.name}
    references |= real_likeness(flat, given, rules, prior, frame)
    if is_rated(options):
        known = request.references if is_rated(given) else source.provenance.references if source else {}
        references["taste"] = known.get("taste") or taste_reference(options, request.rated, prior, frame)
    warn_of_idle(given, rules, references)
    sized = split_settings(
        sized_for(frame.steps, isinstance((source or prior).network.base, Prior), flat, inherited | given, rules)
    )
    return Start(Task(*sized, rules.for_frame(frame), frame, references), prior, source)


def _passages_like(settings: Settings, meter: Meter, progress: bool) -> list[Strain]:
    """Those of `like`'s tunes; if a metre was named, those in it."""
    passages = all_passages(read_showing_progress([settings.like or ""], None, progress).entries)
    if settings.meter and not (passages := [passage for passage in passages if passage.meter == meter]):
        raise InputError(f"no tune in {settings.like} is in {meter}; leave the metre out, or give tunes in it")
    return passages


def _likeness_of(passages: list[Strain], settings: Settings) -> dict[str, Any]:
    # Only a steering network recalls its own figures, which the finer traits are about.
    broadly, finely = settings.bars is None, algorithm_class(settings.algorithm).steers
    return {"likeness": measure_groups(passages, settings.bars or _LIKE_BARS, broadly, finely)}


def _inherited_likeness(source: NoteRNN, settings: Settings, frame: Frame, progress: bool) -> dict[str, Any]:
    """What the source measured of its tunes. A model of format 1 has only their path."""
    if "likeness" in (stored := source.provenance.references):
        return {"likeness": stored["likeness"]}
    if as_path(settings.like or "").exists():
        return _likeness_of(_passages_like(settings, frame.meter, progress), settings)
    warn(
        f"{source.name} was tuned like {settings.like}, which is not here, so nothing holds the new run to those "
        "tunes; name them with --like, or name a --preset"
    )
    return {}


def _check_sizes(plan: Plan) -> None:
    settings, algorithm = plan.task.settings, plan.algorithm()
    if max(settings.round_melodies, settings.update_melodies) * plan.task.frame.steps > _MOST_ROUND_STEPS:
        raise InputError(
            f"a round would be over {_MOST_ROUND_STEPS:,} steps; lower bars, round_melodies or update_melodies"
        )
    if algorithm.warmup_steps > algorithm.replay_steps:
        raise InputError(
            f"warmup_steps ({algorithm.warmup_steps}) exceeds replay_steps ({algorithm.replay_steps}), "
            "so learning would never start; lower it"
        )


def _first_model(plan: Plan, prior: NoteRNN, source: NoteRNN | None) -> NoteRNN:
    settings, frame, algorithm, start = plan.task.settings, plan.task.frame, plan.algorithm(), source or prior
    network, adds_prior, rng = start.network, start.adds_prior, np.random.default_rng(settings.seed)
    if algorithm.adds_prior and not source and isinstance(network.base, StepLSTM):
        network, adds_prior = network.base.silenced(), True
    elif isinstance(network, Prior) or (algorithm.steers and not isinstance(network, Steered)):
        counts = not (frame.voice or frame.style)  # a voice and a style must suit pieces of any length and form
        network = Steered.on(network, rng, counts, frame.steps)
    assert not isinstance(network, Prior)
    if settings.add_inputs and isinstance(network.base, StepLSTM):
        network = network.with_features(inputs.ALL_FEATURES if frame.chords else inputs.STYLE_FEATURES, rng)
    if not source or source.provenance.algorithm != settings.algorithm:
        network = network.without_values()  # another task's values would only mislead
    origin = Provenance(prior.name)
    return NoteRNN(
        "tuned", network, frame, prior.network, adds_prior, algorithm.values, start.primed, origin, prior.triplet_head
    )
