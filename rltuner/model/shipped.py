"""The shipped melody model. One file holds the prior and its tuning; `folk` and `song` keep it to some styles."""

import dataclasses
from functools import cache
from pathlib import Path
from typing import Any

from rltuner.model.file import MODEL_SUFFIX, read_model
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.steering import AnyNetwork, Steered
from rltuner.music.styles import DANCES, SONGS, STYLES

SHIPPED_DIRECTORY = Path(__file__).parents[1] / "models"
MELODY_FILE = SHIPPED_DIRECTORY / f"melody{MODEL_SUFFIX}"
VOICES_FILE = SHIPPED_DIRECTORY / "arranging" / f"voices{MODEL_SUFFIX}"
FAMILY_OF = {"melody": None, "folk": DANCES, "song": SONGS}
TUNED = "-tuned"
SHIPPED_NAMES = tuple(name + mark for name in FAMILY_OF for mark in ("", TUNED))


@cache
def _melody_model() -> NoteRNN:
    return read_model(MELODY_FILE)


def with_repertoire(model: NoteRNN, repertoire: str | None) -> NoteRNN:
    """The prior, or a tuning of it, hearing this repertoire where no style is named."""
    base = model.network.base
    assert isinstance(base, Prior)
    return with_base(model, Prior(dataclasses.replace(base.layout, default_repertoire=repertoire), base.weights))


def with_base(model: NoteRNN, prior: Prior) -> NoteRNN:
    """With `prior` under each of its networks that stood on the policy's."""
    base = model.network.base

    @cache  # a network that has two roles stays one
    def on_it(network: AnyNetwork) -> AnyNetwork:
        if network.base is not base:
            return network
        return dataclasses.replace(network, base=prior) if isinstance(network, Steered) else prior

    roles = {role: getattr(model, role) for role in ("network", "prior_network", "start_network")}
    moved: dict[str, Any] = {role: on_it(network) for role, network in roles.items() if network}
    return dataclasses.replace(model, **moved)


def shipped_model(name: str) -> NoteRNN:
    """One of SHIPPED_NAMES."""
    family = FAMILY_OF[plain := name.removesuffix(TUNED)]
    model = with_repertoire(_melody_model(), family)
    styles = tuple(style.name for style in STYLES.values() if family in (None, style.family))
    tuned = dataclasses.replace(
        model, name=name, provenance=dataclasses.replace(model.provenance, prior=plain), styles=styles
    )
    return tuned.prior if name == plain else tuned
