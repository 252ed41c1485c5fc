"""Whether a run is held to the statistics of its prior's real tunes."""

from typing import Any

from rltuner.errors import warn
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.frame import Frame
from rltuner.rewards.presets import shipped_preset
from rltuner.rewards.real_tunes import group_for, real_groups
from rltuner.rewards.rule_set import RuleSet
from rltuner.settings.tuning import Settings
from rltuner.tuning.plan import FRAME_SETTINGS
from rltuner.tuning.rated import is_rated


def _paid(rules: RuleSet) -> set[str]:
    return {rule.source for rule in rules.rules.values() if rule.paid and rule.weight}


def real_likeness(
    flat: dict[str, Any], given: dict[str, Any], rules: RuleSet, prior: NoteRNN, frame: Frame
) -> dict[str, Any]:
    """The references that `stay_real` adds to a run with these settings, of which `given` are the user's own.

    A model of styles that is given no style, key, metre or length practises all of its styles.
    """
    if not flat.get("stay_real"):
        return {}
    wishes = _paid(rules) - _paid(shipped_preset(Settings.preset))
    if wishes or rules.targets or flat.get("like") or is_rated(flat):
        reason = "it would undo what your own rules, targets or examples ask for"
    elif group := group_for(frame, groups := real_groups(prior)):
        has_every_style = frame.style and not any(flat.get(name) for name in FRAME_SETTINGS)
        return {
            "likeness": [
                group,
                *(each for each in groups if has_every_style and each is not group and "style" in each["frame"]),
            ]
        }
    else:
        reason = f"{prior.name} has no statistics of real tunes in just this metre, scale and length, without chords"
    if given.get("stay_real"):
        warn(f"stay_real (--stay-real) is ignored, since {reason}")
    return {}
