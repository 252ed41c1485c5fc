"""Whether a run is held to the statistics of its prior's real tunes."""

from typing import Any

from rltuner.errors import warn
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.frame import Frame
from rltuner.rewards.presets import shipped_preset
from rltuner.rewards.real_tunes import real_group
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.tuning import Settings
from rltuner.tuning.rated import is_rated


def _paid(rules: RuleSet) -> set[str]:
    return {rule.source for rule in rules.rules.values() if rule.paid and rule.weight}


def real_likeness(
    flat: dict[str, Any], given: dict[str, Any], rules: RuleSet, prior: NoteRNN, frame: Frame
) -> dict[str, Any]:
    """The references that `stay_real` adds to a run with these settings, of which `given` are the user's own."""
    if not flat.get("stay_real"):
        return {}
    wishes = _paid(rules) - _paid(shipped_preset(Settings.preset))
    if wishes or rules.targets or flat.get("like") or is_rated(flat):
        reason = "it would undo what your own rules, targets or examples ask for"
    elif group := real_group(prior, frame):
        return {"likeness": [group]}
    else:
        reason = f"{prior.name} has no statistics of real tunes in just this metre, scale and length, without chords"
    if given.get("stay_real"):
        warn(f"stay_real (--stay-real) is ignored, since {reason}")
    return {}
