"""The melodies that a user rated, and the taste that a new run learns from them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rltuner.errors import InputError, warn
from rltuner.files import PathLike
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import usual_contexts
from rltuner.model.sampling import sample
from rltuner.music.arrays import ByMelodyStep
from rltuner.music.frame import Frame
from rltuner.music.tune import Tune, encode_tune
from rltuner.parallel import single_threaded_blas
from rltuner.pretraining.pretrain import read_showing_progress
from rltuner.rewards.taste.ratings import Rated, Taste, Usual

RATING_SETTINGS = ("more_like", "less_like")
MOST_RATINGS = 5000


def is_rated(settings: Mapping[str, Any]) -> bool:
    return any(settings.get(name) is not None for name in RATING_SETTINGS)


def rated_melodies(sources: Sequence[Tune | PathLike]) -> list[Rated]:
    """From tunes, and from files, folders and archives of them."""
    rated = []
    for tune in (source for source in sources if isinstance(source, Tune) and source.notes):
        encoded = encode_tune(tune)
        rated.append(Rated.of(encoded.events, encoded.shift, tune.key, tune.meter))
    if paths := [source for source in sources if not isinstance(source, Tune)]:
        corpus = read_showing_progress(paths, None, progress=False)
        rated += [Rated.of(entry.events, entry.shift, entry.key, entry.meter) for entry in corpus.entries]
        unread = [f"{name}: {reason}" for name, reason in corpus.skipped if not reason.startswith("duplicate")]
        if unread:
            warn(f"{len(unread)} of the rated files could not be used, such as {unread[0]}")
    if len(rated) > MOST_RATINGS:
        raise InputError(f"{len(rated):,} rated melodies are over {MOST_RATINGS:,}; give fewer, or use --like")
    return rated


def usual_of(model: NoteRNN, own_frame: Frame) -> Usual:
    def draw(frame: Frame, count: int) -> ByMelodyStep:
        with single_threaded_blas():
            rng, styled = np.random.default_rng(0), dataclasses.replace(frame, style=own_frame.style)
            return sample(model, usual_contexts(styled, count, rng), rng).events

    return Usual(draw, own_frame)


def taste_reference(
    options: Mapping[str, Any], given: Mapping[str, list[Rated]], model: NoteRNN, frame: Frame
) -> dict[str, Any]:
    """`given` has the melodies that came as objects; any other rating setting is a path."""
    more, less = (
        given[name] if name in given else rated_melodies([] if options.get(name) is None else [options[name]])
        for name in RATING_SETTINGS
    )
    if not more and not less:
        raise InputError("no melody is rated; give some as more_like or less_like")
    return Taste.learned(more, less, usual_of(model, frame)).to_json()
