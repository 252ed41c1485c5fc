"""As which repertoire the shipped prior knows some tunes best."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from rltuner.model.decoding import log_likelihood
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.shipped import FAMILY_OF, shipped_model
from rltuner.music.context import Context, Written, batched
from rltuner.music.styles import REPERTOIRES

_HEARD_STEPS, _HEARD_TUNES = 96, 24


def nearest_repertoire(
    prior: NoteRNN, tunes: Sequence[Written], among: Sequence[str | None] = REPERTOIRES[1:]
) -> str | None:
    """By the likelihood of some of their openings."""
    heard = tunes[:: -(-len(tunes) // _HEARD_TUNES)]
    contexts, events = batched(
        [
            Written(Context(context.frame, pickup_steps=context.pickup_steps, repertoire=each), events)
            for each in among
            for context, events in heard
        ]
    )
    events = events[:, :_HEARD_STEPS]
    is_played = np.arange(events.shape[1]) < contexts.lengths[:, None]
    likelihoods = log_likelihood(dataclasses.replace(prior, network=prior.network.base), contexts, events) * is_played
    return among[int(likelihoods.reshape(len(among), -1).sum(axis=1).argmax())]


def nearest_prior(tunes: Sequence[Written]) -> NoteRNN:
    """`folk` or `song`."""
    names = {family: name for name, family in FAMILY_OF.items() if family}
    return shipped_model(names[nearest_repertoire(shipped_model("melody"), tunes, list(names)) or ""])
