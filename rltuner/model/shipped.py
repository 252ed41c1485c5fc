"""The shipped melody model. One file holds the prior and its tuning, and each name gives it a default repertoire."""

import dataclasses
from functools import cache
from pathlib import Path

from rltuner.model.file import MODEL_SUFFIX, read_model
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.steering import Steered
from rltuner.music.styles import DANCES, SONGS

SHIPPED_DIRECTORY = Path(__file__).parents[1] / "models"
MELODY_FILE = SHIPPED_DIRECTORY / f"melody{MODEL_SUFFIX}"
PRIOR_NAMES = {DANCES: "folk", SONGS: "song"}
_TUNED = "-tuned"
SHIPPED_NAMES = tuple(name + mark for name in PRIOR_NAMES.values() for mark in ("", _TUNED))


@cache
def _melody_model() -> NoteRNN:
    return read_model(MELODY_FILE)


def with_repertoire(model: NoteRNN, repertoire: str | None) -> NoteRNN:
    """The prior, or a tuning of it, hearing this repertoire where no style is named."""
    base = model.network.base
    assert isinstance(base, Prior)
    prior = Prior(dataclasses.replace(base.layout, default_repertoire=repertoire), base.weights)
    if not isinstance(model.network, Steered):
        return dataclasses.replace(model, network=prior)
    return dataclasses.replace(model, network=dataclasses.replace(model.network, base=prior), prior_network=prior)


def shipped_model(name: str) -> NoteRNN:
    """One of SHIPPED_NAMES."""
    plain = name.removesuffix(_TUNED)
    model = with_repertoire(_melody_model(), next(each for each in PRIOR_NAMES if PRIOR_NAMES[each] == plain))
    tuned = dataclasses.replace(model, name=name, provenance=dataclasses.replace(model.provenance, prior=plain))
    return tuned.prior if name == plain else tuned
