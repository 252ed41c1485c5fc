"""A new run's rules and settings, from its defaults, its preset, the run that it starts from, and the user."""

import dataclasses
from typing import Any

from rltuner.errors import InputError, warn
from rltuner.rewards.presets import shipped_preset, shipped_presets, wishes_in
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.arranging import VOICE_PRESET
from rltuner.settings.composing import DEFAULT_MODEL, REQUESTED
from rltuner.settings.declare import settings_of
from rltuner.settings.tables import PATH_SETTINGS
from rltuner.settings.tuning import Settings
from rltuner.tuning.choices import (
    algorithm_class,
    checked_settings,
    shipped_algorithms,
    term_options,
    used_settings,
)
from rltuner.tuning.plan import RunRequest, free_settings
from rltuner.tuning.rated import RATING_SETTINGS, is_rated

_REWARD_SETTINGS = ("c", "prior_weight", "follow_weights")
_STEERING_RATE = 0.005  # the algorithms' own rates are for a whole LSTM, and hardly move a steering


def rules_and_inheritance(request: RunRequest) -> tuple[RuleSet, dict[str, Any]]:
    """A warm start keeps its source's rules, settings, tunes and taste, each unless others are named."""
    given, origin = request.settings, request.source.provenance if request.source else None
    if origin and origin.from_magenta:
        return request.rules or shipped_preset("magenta"), {"algorithm": origin.algorithm} if origin.algorithm else {}
    if not origin or not origin.tuning:
        usual = VOICE_PRESET if "voice" in given else Settings.preset
        return request.rules or shipped_preset(usual), {}

    rules, old = RuleSet.from_json(origin.tuning.rules), origin.tuning.settings
    # New tunes take the place of the old tunes, and new ratings of the old ratings.
    kept = (*(() if "like" in given else ("like",)), *(() if is_rated(given) else RATING_SETTINGS))
    examples = {name: old[name] for name in kept if old.get(name)}
    if request.rules:
        return request.rules, examples
    if rules.left_out:
        raise InputError(
            f"that run has rules of your own ({', '.join(rules.left_out)}), whose code runs only when named; "
            + own_rules_mend(origin.tuning.rules, old["preset"])
        )
    if given.get("algorithm", old["algorithm"]) == old["algorithm"]:
        own = (*PATH_SETTINGS, *REQUESTED, *free_settings(), "seed")
        return rules, examples | {name: value for name, value in old.items() if name not in own}
    # Another algorithm's learning settings would not suit this one.
    preset_settings = shipped_preset(old["preset"]).settings if old["preset"] in shipped_presets() else {}
    return dataclasses.replace(rules, settings=preset_settings), examples | {
        name: old[name] for name in _REWARD_SETTINGS
    }


def own_rules_mend(stored: dict[str, Any], preset: str) -> str:
    is_python = any(rule["function"].startswith("python:") for rule in stored["rules"].values())
    return (
        "pass the same Rules again, as in RLTuner(directory, preset=rules)"
        if is_python
        else f"give --preset {preset} again"
    )


def is_taught(named: dict[str, Any], rules: RuleSet) -> bool:
    """Whether the run adds a user's lesson to the shipped tuning, which they have heard and do not want to lose."""
    named = rules.common_settings | named
    has_own_rules = named.get("stay_real") and (wishes_in(rules) or rules.targets)
    return bool("like" in named or is_rated(named) or has_own_rules) and not {"prior", "voice"} & named.keys()


def layered(given: dict[str, Any], rules: RuleSet, inherited: dict[str, Any]) -> dict[str, Any]:
    """Later layers win: the algorithm's defaults, those for a lesson, the preset's, a source run's, and what was given.

    What a preset only takes over from the default preset counts among the defaults.
    """
    named = rules.common_settings | inherited | given
    algorithm = named.get("algorithm", Settings.algorithm)
    kind = algorithm_class(algorithm)
    preset, usual = (_of_the_preset(each, algorithm) for each in (rules, shipped_preset(Settings.preset)))
    lesson = {"prior": DEFAULT_MODEL, **kind.lesson_defaults} if is_taught(named, rules) else {}
    lesson |= kind.like_defaults if "like" in named else {}
    flat = {name: declared.default for name, declared in (term_options() | settings_of(kind)).items()}
    flat |= checked_settings(dict(kind.defaults), algorithm=algorithm) | preset
    flat |= checked_settings(lesson, algorithm=algorithm)
    flat |= {name: value for name, value in preset.items() if usual.get(name) != value} | inherited | given
    return flat | {"algorithm": algorithm, "preset": rules.name}


def _of_the_preset(rules: RuleSet, algorithm: str) -> dict[str, Any]:
    return {**rules.common_settings, **rules.settings.get(algorithm, {})}


def sized_for(
    steps: int, must_steer: bool, flat: dict[str, Any], named: dict[str, Any], rules: RuleSet
) -> dict[str, Any]:
    """`flat` with the algorithm's defaults for this length and network, where no preset, run or user `named` them."""
    algorithm, kind = flat["algorithm"], algorithm_class(flat["algorithm"])
    for_length = kind.lesson_defaults_for_length if is_taught(named, rules) else kind.defaults_for_length
    sized = checked_settings(for_length(steps), algorithm=algorithm)
    if must_steer and not kind.steers:
        sized = {"learning_rate": max(flat.get("learning_rate", 0), _STEERING_RATE)} | sized
    chosen = _of_the_preset(rules, algorithm)
    if is_taught(named, rules):  # as in `layered`, a lesson comes after what the default preset has too
        usual = _of_the_preset(shipped_preset(Settings.preset), algorithm)
        chosen = {name: value for name, value in chosen.items() if usual.get(name) != value}
        chosen |= kind.like_defaults if "like" in named else {}
    chosen |= named
    return flat | {name: value for name, value in sized.items() if name not in chosen}


def warn_of_ignored(given: dict[str, Any], flat: dict[str, Any], rules: RuleSet) -> None:
    algorithm = flat["algorithm"]
    for name in (name for name in given if name not in used_settings(algorithm)):
        takers = ", ".join(each for each, kind in shipped_algorithms().items() if name in settings_of(kind))
        warn(f"{name} (--{name.replace('_', '-')}) is ignored by {algorithm}; it is an option of {takers or 'none'}")
    for name, declared in used_settings(algorithm).items():
        if name in given and declared.needs and flat[declared.needs[0]] != declared.needs[1]:
            other, value = declared.needs
            warn(f"{name} (--{name.replace('_', '-')}) is ignored unless {other} is {value}")
    if given.get("stop_at_targets") and not rules.targets:
        warn(f"stop_at_targets (--stop-at-targets) is ignored, since the preset {rules.name} has no targets")


def warn_of_idle(given: dict[str, Any], rules: RuleSet, references: dict[str, Any]) -> None:
    """Settings of the reward terms that this run turns out not to have."""
    if "damping" in given and "likeness" not in references:
        warn("damping (--damping) is ignored, since the run has no tunes to be like")
    if "multiplier_rate" in given and not (references or rules.targets):
        warn("multiplier_rate (--multiplier-rate) is ignored, since the run has no targets, and no tunes to be like")
