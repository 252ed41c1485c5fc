"""The statistics of the tunes that each shipped prior learned from. No melody can be recovered from them."""

import json
from collections.abc import Sequence
from typing import Any

from rltuner.corpus.strains import Strain
from rltuner.model.file import SHIPPED_DIRECTORY, read_model, shipped_models
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.rewards.trait_groups import measure_lengths

STATISTICS_SUFFIX = ".traits.json"
_FORMAT = 1
_BARS = (2, 4, 8, 16, 32)
_DECIMALS = 3


def statistics_text(passages: Sequence[Strain]) -> str:
    """What is shipped beside a prior: a group for each common metre, mode and length."""
    groups = measure_lengths(passages, _BARS)
    traits = groups[0]["traits"]
    for group in groups:
        del group["traits"]
    text = json.dumps({"format_version": _FORMAT, "traits": traits, "groups": groups})
    return json.dumps(json.loads(text, parse_float=lambda number: round(float(number), _DECIMALS))) + "\n"


def _is_shipped(prior: NoteRNN) -> bool:
    """A user's own model may have a shipped one's name."""
    return prior.name in shipped_models() and read_model(shipped_models()[prior.name]).digest == prior.digest


def real_group(prior: NoteRNN, frame: Frame) -> dict[str, Any] | None:
    """Of the real strains in just this metre, mode and length. Other notes or chords would make other music."""
    path = SHIPPED_DIRECTORY / (prior.name.removesuffix("-tuned") + STATISTICS_SUFFIX)
    if frame.chords or frame.key != Key.of(frame.key.tonic, frame.key.mode) or not path.is_file():
        return None
    if not _is_shipped(prior):
        return None
    stored = json.loads(path.read_text(encoding="utf-8"))
    wanted = Frame(Key.of(0, frame.key.mode), frame.meter, frame.steps)
    found = (group | {"traits": stored["traits"]} for group in stored["groups"])
    return next((group for group in found if Frame.from_json(group["frame"]) == wanted), None)
