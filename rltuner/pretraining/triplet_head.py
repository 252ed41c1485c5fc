"""Learning which beats are played in three."""

from collections.abc import Iterable

import numpy as np

from rltuner.corpus.pieces import Piece
from rltuner.model.triplets import HEAD_WIDTH, candidate_beats
from rltuner.music.arrays import Array
from rltuner.music.context import Context
from rltuner.music.styles import REPERTOIRES

_DOUBT = 0.1  # log odds against a triplet, for a rhythm that no tune had


def fit_triplet_head(pieces: Iterable[Piece]) -> Array | None:
    """None where the pieces have no triplet."""
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression

    columns, marks = [], list[bool]()
    for piece in pieces:
        starts, shared = candidate_beats(Context(piece.strain.frame), piece.strain.events)
        columns.append(np.hstack([shared, shared + HEAD_WIDTH * REPERTOIRES.index(piece.style)]))
        marks += np.isin(starts, piece.triplets).tolist()
    if not any(marks):
        return None
    # Both answers must occur, so a beat that no melody can have stands for a straight one.
    used = np.concatenate([*columns, np.zeros((1, 6), dtype=np.int64)])
    rows, width = np.repeat(np.arange(len(used)), 6), (used.max() // HEAD_WIDTH + 1) * HEAD_WIDTH
    table = csr_array((np.ones(used.size), (rows, used.ravel())), (len(used), width))
    table.data[:] = 1  # with no style the two halves are the same columns
    fitted = LogisticRegression(C=0.5, fit_intercept=False, max_iter=500).fit(table, [*marks, False])
    head = fitted.coef_.reshape(-1, HEAD_WIDTH).astype(np.float32)
    head[0] -= _DOUBT / 3
    return head
