"""A short spell of supervised learning on a user's tunes, with which `--like` begins."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from rltuner.corpus.collection import Entry
from rltuner.corpus.pieces import pieces_of
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.shipped import with_base
from rltuner.music.arrays import NamedArrays
from rltuner.pretraining.batches import batches_of, groups_of, student_of
from rltuner.pretraining.examples import Example, varied_examples
from rltuner.pretraining.training import Schedule, train

_UPDATES, _RATE, _DROPOUT = 120, 0.002, 0.2
# So many updates play thirty short tunes back note for note. Part of the way there keeps their habits alone
# (Wortsman et al., arXiv 2109.01903).
_KEPT = 0.38
_MOST_PASSES, _BATCH_STEPS, _MOST_TUNES = 40, 1200, 400


def adapted(model: NoteRNN, entries: Sequence[Entry], progress: bool) -> NoteRNN:
    """`model` on a prior that has heard these tunes."""
    base, rng = model.network.base, np.random.default_rng(0)
    assert isinstance(base, Prior)
    chosen = (entries[tune] for tune in rng.permutation(len(entries))[:_MOST_TUNES])
    pieces = [
        dataclasses.replace(piece, style=model.repertoire)
        for tune, entry in enumerate(chosen)
        for piece in pieces_of(entry, tune)
    ]

    def one_pass() -> list[list[Example]]:
        examples = [each for piece in pieces for each in varied_examples(base.layout.features, piece, rng, True)]
        return groups_of(examples, _BATCH_STEPS, rng)

    def epoch(number: int) -> tuple[int, Iterator[NamedArrays]]:
        groups = list(itertools.islice((group for _ in range(_MOST_PASSES) for group in one_pass()), _UPDATES))
        return len(groups), batches_of(base, groups)

    trained = train(student_of(base), epoch, [], Schedule(1, _RATE, _DROPOUT, 0.0), None, "", progress)
    weights = {name: old + _KEPT * (trained.weights[name] - old) for name, old in base.weights.items()}
    return with_base(model, dataclasses.replace(base, weights=weights))
