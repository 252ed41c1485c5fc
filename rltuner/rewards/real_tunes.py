"""The statistics of the tunes that a shipped prior learned from. No melody can be recovered from them."""

import json
from collections.abc import Sequence
from typing import Any

from rltuner.corpus.strains import Strain, by_frame, strains_of
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import SHIPPED_DIRECTORY
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.rewards.trait_groups import measure_group, trait_names
from rltuner.rewards.traits import LAST_BAR_TRAITS, TYPICALITY

STATISTICS_SUFFIX = ".traits.json"
_FORMAT = 1
_BARS = (2, 4, 8, 16, 32)
_LEAST_STRAINS = 100
_DECIMALS = 3


def statistics_text(prior: NoteRNN, passages: Sequence[Strain]) -> str:
    """What is shipped beside `prior`: a group for each common metre, mode and length."""
    traits = [*trait_names(finely=True), TYPICALITY, *LAST_BAR_TRAITS]
    found = (item for bars in _BARS for item in by_frame(strains_of(passages, bars)).items())
    groups = [measure_group(frame, each, 1.0, traits, prior) for frame, each in found if len(each) >= _LEAST_STRAINS]
    return groups_text([prior], groups)


def groups_text(priors: Sequence[NoteRNN], groups: list[dict[str, Any]]) -> str:
    stored = {"format_version": _FORMAT, "priors": [prior.digest for prior in priors], "traits": groups[0]["traits"]}
    text = json.dumps(stored | {"groups": [{key: each[key] for key in each if key != "traits"} for each in groups]})
    return json.dumps(json.loads(text, parse_float=lambda number: round(float(number), _DECIMALS))) + "\n"


def real_groups(prior: NoteRNN) -> list[dict[str, Any]]:
    """A prior is known by its weights, since a user's own may have a shipped one's name, and a copy another."""
    files = (json.loads(path.read_bytes()) for path in sorted(SHIPPED_DIRECTORY.glob(f"*{STATISTICS_SUFFIX}")))
    digest = prior.digest
    return [
        group | {"traits": each["traits"]} for each in files if digest in each["priors"] for group in each["groups"]
    ]


def group_for(frame: Frame, groups: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Of the real strains in just this metre, mode and length. Other notes or chords would make other music."""
    if frame.key.custom_scale or frame.chords:
        return None
    wanted = Frame(Key.of(0, frame.key.mode), frame.meter, frame.steps, style=frame.style)
    return next((group for group in groups if Frame.from_json(group["frame"]) == wanted), None)
