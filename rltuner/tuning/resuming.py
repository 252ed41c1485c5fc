"""From a stored run back to its plan."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rltuner.errors import InputError
from rltuner.loading import load
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import parse_style
from rltuner.rewards.rule_set import RuleSet
from rltuner.rewards.term import Task
from rltuner.settings.declare import checked
from rltuner.settings.tables import shareable
from rltuner.tuning.choices import OwnAlgorithm, algorithm_class, known_settings, split_settings
from rltuner.tuning.layers import own_rules_mend
from rltuner.tuning.plan import Plan, RunRequest, free_settings

_READERS: dict[str, Callable[[Any], Any]] = {"style": parse_style, "key": Key.parse, "meter": Meter.parse, "bars": int}


def resumed_plan(directory: Path, manifest: dict[str, Any], request: RunRequest) -> Plan:
    """Raises, naming it, at any difference in what was asked that would change the run."""
    given, frame, digests = request.settings, Frame.from_json(manifest["frame"]), manifest["digests"]

    def refuse(difference: str) -> InputError:
        return InputError(
            f"cannot resume {directory}: {difference}; leave it out, or start a new run with --from {directory}"
        )

    algorithm = stored_name = manifest["settings"]["algorithm"]
    named = given.get("algorithm") or (request.rules.common_settings.get("algorithm") if request.rules else None)
    if isinstance(named, OwnAlgorithm) and "algorithm" in digests:
        if named.digest != digests["algorithm"]:
            raise refuse(f"its algorithm is {stored_name}, and the code of {named} now differs from that")
        algorithm = named
    elif given.get("algorithm", stored_name) != stored_name:
        raise refuse(f"its algorithm is {stored_name}, not {named}")
    algorithm_class(algorithm)
    stored = checked(known_settings(algorithm), manifest["settings"]) | {"algorithm": algorithm}
    settings, free = split_settings(stored)[0], free_settings()
    for name, value in given.items():
        is_fixed = name not in (*free, "preset", "algorithm")
        if is_fixed and (difference := _difference(name, value, stored.get(name), manifest)):
            raise refuse(difference)

    if request.rules is None:
        rules = RuleSet.from_json(manifest["rules"])
        if rules.left_out:
            raise InputError(
                f"{directory} has rules of your own ({', '.join(rules.left_out)}), whose code runs only when named; "
                + own_rules_mend(manifest["rules"], settings.preset)
            )
    else:
        rules = request.rules.for_frame(frame).told_apart(frame)
        if differing := rules.differences_from(manifest["rules"]):
            raise refuse(f"its preset is {settings.preset}, and {rules.name} now differs in {', '.join(differing[:6])}")
    references = manifest["references"] | ({"likeness": manifest["likeness"]} if manifest["likeness"] else {})
    settings, options = split_settings(stored | {name: value for name, value in given.items() if name in free})
    return Plan(
        Task(settings, options, rules, frame, references, bool(manifest["writes_pieces"])), digests, manifest["id"]
    )


def _difference(name: str, value: Any, was: Any, manifest: dict[str, Any]) -> str | None:
    digests, frame = manifest["digests"], Frame.from_json(manifest["frame"])
    # A run stores only base names.
    is_same_name = shareable({name: value}) == shareable({name: was})
    if name in digests:
        # The run holds its own copy of the weights, so a file that has since gone or grown is no difference.
        if is_same_name and (name == "start_from" or not Path(value).exists()):
            return None
        is_same = load(value).digest == digests[name]
        return None if is_same else f"its {name} is {was}, whose weights or shapes differ from those of {value}"
    if name in _READERS:
        if was is None and not manifest["writes_pieces"]:
            was = getattr(frame, name)
        if was is not None and _READERS[name](value) == _READERS[name](was):
            return None
    elif is_same_name:
        return None
    return f"its {name} is {was}, not {value}"
