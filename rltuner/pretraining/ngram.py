"""The plain baseline that a prior has to beat: an interpolated (Witten-Bell) n-gram over events."""

import numpy as np

from rltuner.corpus.strains import Strain
from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT

ORDER = 6
_BASE = EVENT_COUNT + 1  # one more symbol pads each strain's start


def _windows(strains: list[Strain]) -> Array:
    """[steps, ORDER]: each event, last, after those before it."""
    padded = (np.concatenate([np.full(ORDER - 1, EVENT_COUNT), strain.events]).astype(np.int8) for strain in strains)
    return np.concatenate([np.lib.stride_tricks.sliding_window_view(events, ORDER) for events in padded])


def _counts(table: Array, wanted: Array) -> Array:
    return np.searchsorted(table, wanted, "right") - np.searchsorted(table, wanted, "left")


def ngram_loss(training: list[Strain], held_out: list[Strain]) -> float:
    """Nats a step."""
    seen, asked = _windows(training), _windows(held_out)
    probability = np.full(len(asked), 1 / EVENT_COUNT)
    seen_codes, asked_codes = np.zeros(len(seen), dtype=np.int64), np.zeros(len(asked), dtype=np.int64)
    for length in range(ORDER):
        seen_codes += seen[:, -1 - length].astype(np.int64) * _BASE**length
        asked_codes += asked[:, -1 - length].astype(np.int64) * _BASE**length
        grams = np.sort(seen_codes)
        total = _counts(grams // _BASE, asked_codes // _BASE)
        kinds = np.maximum(_counts(np.unique(grams) // _BASE, asked_codes // _BASE), 1)
        probability = (_counts(grams, asked_codes) + kinds * probability) / (total + kinds)
    return float(-np.log(probability).mean())
