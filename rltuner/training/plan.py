"""From what a user asked for to everything that a run needs, and back from a stored run."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.corpus.strains import all_passages, strains_of
from rltuner.errors import InputError
from rltuner.loading import load
from rltuner.model import inputs
from rltuner.model.model import NO_VALUES, POLICY_PLUS_VALUE, RATIO_PLUS_VALUE, Model, weights_digest
from rltuner.music.frame import Frame
from rltuner.music.meter import Meter
from rltuner.rules.presets import shipped_presets
from rltuner.rules.ruleset import Rules
from rltuner.settings.declare import checked
from rltuner.settings.tables import PATH_SETTINGS
from rltuner.settings.tuning import ALGORITHM_DEFAULTS, LIKE_DEFAULTS, Settings, frame_for
from rltuner.training.likeness import measure_groups
from rltuner.training.pretrain import MEASURED_BARS, nearest_prior, read_showing_progress

_FREE = {field.name for field in dataclasses.fields(Settings) if field.metadata.get("free")}
_FRAME_SETTINGS = ("key", "scale", "meter", "bars", "chords")
_REWARD_SETTINGS = ("c", "prior_weight", "follow_weights")
_MOST_ROUND_STEPS = 2_000_000


@dataclass(frozen=True)
class Plan:
    settings: Settings
    rules: Rules
    frame: Frame
    likeness: list[dict[str, Any]] | None
    digests: dict[str, str]  # of the weights that it started from
    stored_id: str | None = None

    @property
    def id(self) -> str:
        """From all that decides the weights, so that equal runs write equal files."""
        fixed = {name: value for name, value in vars(self.settings).items() if name not in (*_FREE, *PATH_SETTINGS)}
        decisive = [fixed, self.rules._to_json() | {"name": None}, self.frame.to_json(), self.likeness, self.digests]
        return self.stored_id or hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:32]

    def manifest(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "settings": dataclasses.asdict(self.settings),
            "rules": self.rules._to_json(),
            "frame": self.frame.to_json(),
            "digests": self.digests,
            "likeness": self.likeness,
        }


def new_plan(given: dict[str, Any], rules: Rules | None, source: Model | None, progress: bool) -> tuple[Plan, Model]:
    """The plan of a new run, and its model at step 0. `source` is a restored model to start from."""
    source = load(given["start_from"]) if "start_from" in given else source
    rules, inherited = _rules_and_inheritance(given, rules, source)
    settings = _layered(given, rules, inherited)
    prior = source.prior if source and "prior" not in given else load(settings.prior)
    if prior._adds_prior or (source and source._adds_prior and weights_digest(prior) != weights_digest(source.prior)):
        raise InputError("a g model is tied to its own prior; start from it with --from, and name no --prior")
    if source and "prior" not in given:
        settings = dataclasses.replace(settings, prior=prior.name)

    frame, likeness = frame_for(settings, (source or prior)._frame), None
    if settings.like is not None:
        passages = all_passages(read_showing_progress([settings.like], None, progress).entries)
        if settings.meter and not (passages := [passage for passage in passages if passage.meter == frame.meter]):
            raise InputError(
                f"no tune in {settings.like} is in {frame.meter}; leave the metre out, or give tunes in it"
            )
        likeness = measure_groups(passages, settings.bars or 8, broadly=settings.bars is None)
        frame = frame_for(settings, Frame.from_json(likeness[0]["frame"]))
        if not source and not any("prior" in layer for layer in (given, *rules._preset.settings.values())):
            prior = nearest_prior(strains_of(passages, MEASURED_BARS, keep_short=True))
            settings = dataclasses.replace(settings, prior=prior.name)
    if max(settings.round_melodies, settings.update_melodies) * frame.steps > _MOST_ROUND_STEPS:
        raise InputError(
            f"a round would be over {_MOST_ROUND_STEPS:,} steps; lower bars, round_melodies or update_melodies"
        )

    digests = {"prior": weights_digest(prior)} | ({"start_from": weights_digest(source)} if source else {})
    plan = Plan(settings, rules._for_frame(frame), frame, likeness, digests)
    return plan, _first_model(plan, prior, source)


def _rules_and_inheritance(
    given: dict[str, Any], rules: Rules | None, source: Model | None
) -> tuple[Rules, dict[str, Any]]:
    """With no rules named, a warm start goes on under its source's rules and settings."""
    info = source._info if source else {}
    if rules or "preset" in given or "like" in given or "rules" not in info or info["settings"]["like"]:
        default = "magenta" if info.get("from_magenta") else Settings.preset
        return rules or Rules.preset(given.get("preset", default)), {"algorithm": info["algorithm"]} if info.get(
            "from_magenta"
        ) and "algorithm" in info else {}
    stored, own = Rules._from_json(info["rules"])
    if own:
        raise InputError(
            f"that run has rules of your own ({', '.join(own)}), whose code runs only when named; give its --preset"
        )
    old = info["settings"]
    if given.get("algorithm", old["algorithm"]) == old["algorithm"]:
        return stored, {
            name: value for name, value in old.items() if name not in (*PATH_SETTINGS, *_FRAME_SETTINGS, *_FREE, "seed")
        }
    shipped = Rules.preset(old["preset"])._preset.settings if old["preset"] in shipped_presets() else {}
    return Rules._of(dataclasses.replace(stored._preset, settings=shipped)), {
        name: old[name] for name in _REWARD_SETTINGS
    }


def _layered(given: dict[str, Any], rules: Rules, inherited: dict[str, Any]) -> Settings:
    """Later layers win: defaults, the algorithm's, like's, the preset's, a source run's, and what was given."""
    preset = rules._preset.settings
    like = LIKE_DEFAULTS if "like" in given | preset.get("", {}) else {}
    algorithm = (like | preset.get("", {}) | inherited | given).get("algorithm", Settings.algorithm)
    if algorithm != like.get("algorithm"):
        like = {name: value for name, value in like.items() if name in _REWARD_SETTINGS}
    layers = (
        ALGORITHM_DEFAULTS.get(algorithm, {})
        | like
        | preset.get("", {})
        | preset.get(algorithm, {})
        | inherited
        | given
    )
    settings = dataclasses.replace(Settings(**layers), preset=rules._preset.name)
    if settings.algorithm != "ppo" and settings.warmup_steps > settings.replay_steps:
        raise InputError(
            f"warmup_steps ({settings.warmup_steps}) exceeds replay_steps ({settings.replay_steps}), "
            "so learning would never start; lower it"
        )
    return settings


def _first_model(plan: Plan, prior: Model, source: Model | None) -> Model:
    settings, start = plan.settings, source or prior
    network, adds_prior = start._network, start._adds_prior
    if settings.add_inputs:
        features = inputs.ALL_FEATURES if plan.frame.chords else inputs.STYLE_FEATURES
        network = network.with_features(features, np.random.default_rng(settings.seed))
    if settings.algorithm == "g" and not source:
        network, adds_prior = network.silenced(), True
    elif not source or source._info.get("algorithm") != settings.algorithm:
        network = network.silenced(slice(-1, None))  # another task's values would only mislead
    values = {"g": RATIO_PLUS_VALUE, "ppo": NO_VALUES, "ddpg": NO_VALUES}.get(settings.algorithm, POLICY_PLUS_VALUE)
    return Model("tuned", network, plan.frame, prior._network, adds_prior, values, start._primed, {"prior": prior.name})


def resumed_plan(directory: Path, manifest: dict[str, Any], given: dict[str, Any], rules: Rules | None) -> Plan:
    """The stored plan. Raises, naming it, at any difference in what was given that would change the run."""
    stored, frame = Settings(**checked(Settings, manifest["settings"])), Frame.from_json(manifest["frame"])

    def refuse(difference: str) -> InputError:
        return InputError(
            f"cannot resume {directory}: {difference}; leave it out, or start a new run with --from {directory}"
        )

    for name, value in given.items():
        was = getattr(stored, name)
        if name in manifest["digests"]:
            # The run holds its own copy, so a file that has since gone is no difference.
            gone = value == was and not Path(value).exists()
            if (
                not gone
                and not (name == "start_from" and value == was)
                and weights_digest(load(value)) != manifest["digests"][name]
            ):
                raise refuse(f"its {name} is {was}, whose weights or shapes differ from those of {value}")
        elif name in _FRAME_SETTINGS:
            if frame_for(dataclasses.replace(stored, **{name: value}), frame) != frame:
                own = {"key": frame.key, "scale": frame.key, "meter": Meter.parse(frame.meter), "bars": frame.bars}
                raise refuse(f"its {name} is {own.get(name, was)}, not {value}")
        elif name not in _FREE and name != "preset" and value != was:
            raise refuse(f"its {name} is {was}, not {value}")

    if rules is None and "preset" not in given:
        rules, own_rules = Rules._from_json(manifest["rules"])
        if own_rules:
            raise InputError(
                f"{directory} has rules of your own ({', '.join(own_rules)}), whose code runs only when named; "
                f"give --preset {stored.preset} again"
            )
    else:
        rules = (rules or Rules.preset(given["preset"]))._for_frame(frame)
        if differing := _differences(manifest["rules"], rules._to_json()):
            raise refuse(
                f"its preset is {stored.preset}, and {rules._preset.name} now differs in {', '.join(differing[:6])}"
            )
    settings = dataclasses.replace(stored, **{name: value for name, value in given.items() if name in _FREE})
    return Plan(settings, rules, frame, manifest["likeness"], manifest["digests"], manifest["id"])


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    found = ["how it reads holds and rests"] if old["reading"] != new["reading"] else []
    for section in ("rules", "targets"):
        found += [
            f"{section[:-1]} {name}"
            for name in old[section] | new[section]
            if old[section].get(name) != new[section].get(name)
        ]
    return found
