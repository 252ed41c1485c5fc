"""A short spell of supervised learning on a user's tunes, with which `--like` begins."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rltuner.backend.supervised import Student
from rltuner.corpus.collection import Entry
from rltuner.corpus.pieces import pieces_of
from rltuner.model.inputs import SIZES
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior
from rltuner.model.shipped import with_base
from rltuner.music.arrays import NamedArrays
from rltuner.pretraining.batches import batches_of, groups_of, student_of
from rltuner.pretraining.examples import Example, varied_examples
from rltuner.pretraining.training import Schedule, train

# Updates and learning rates. The biases go first, and far: they are too few to learn a tune by heart, so what they
# learn holds for other tunes of the kind (Ben Zaken et al., arXiv 2106.10199).
_BIASES, _ALL_WEIGHTS = (90, 0.03), (90, 0.002)
# All the weights would play thirty short tunes back note for note. Part of the way there keeps their habits alone
# (Wortsman et al., arXiv 2109.01903).
_KEPT = 0.3
_DROPOUT, _MOST_PASSES, _BATCH_STEPS, _MOST_TUNES = 0.1, 40, 1200, 400


def _with_biases(prior: Prior, biases: Mapping[str, Any]) -> dict[str, Any]:
    """Added to each kernel's last row. The embedding has no bias, but every step reads a row of its first feature."""
    moved = {}
    for name, matrix in prior.weights.items():
        is_bias = np.zeros((len(matrix), 1), np.float32)
        is_bias[slice(SIZES[prior.layout.features[0]]) if name == "embedding" else -1] = 1
        moved[name] = biases[name][None] * is_bias + matrix
    return moved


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

    def learned(student: Student, updates: int, rate: float) -> NamedArrays:
        groups = list(itertools.islice((group for _ in range(_MOST_PASSES) for group in one_pass()), updates))
        epoch, schedule = (len(groups), batches_of(base, groups)), Schedule(1, rate, _DROPOUT, 0.0)
        return train(student, lambda number: epoch, [], schedule, None, "", progress).weights

    whole = student_of(base)
    zeros = {name: np.zeros(matrix.shape[1], np.float32) for name, matrix in base.weights.items()}
    of_biases = Student(zeros, (), lambda biases, *heard: whole.losses(_with_biases(base, biases), *heard))
    biased = _with_biases(base, learned(of_biases, *_BIASES))
    trained = learned(student_of(dataclasses.replace(base, weights=biased)), *_ALL_WEIGHTS)
    weights = {name: old + _KEPT * (trained[name] - old) for name, old in biased.items()}
    return with_base(model, dataclasses.replace(base, weights=weights))
