"""What pretraining learns from: excerpts of every length, also recast in modes and metres that a corpus lacks."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rltuner.backend.supervised import Examples
from rltuner.corpus.strains import Strain, by_frame, distinct, in_meter, in_mode, is_compound
from rltuner.model.inputs import METERS, whole_inputs
from rltuner.music.arrays import Array
from rltuner.music.context import Contexts
from rltuner.music.key import MODES
from rltuner.rewards.statistics import ends_settled

_BAR_CHOICES = {4: 0.12, 8: 0.48, 16: 0.22, 32: 0.08, 0: 0.1}  # 0: any length up to 32
_MOST_STEPS = 768
_RARE_SHARE = 0.05
_RECAST_SHARE = 0.12
# Many strains run on into the next. Their last bars count for less, so that a model learns to end from those that do.
_OPEN_ENDING_WEIGHT = 0.3
_CHUNK_STRAINS = 4096


def excerpts(passages: list[Strain], rng: np.random.Generator) -> list[Strain]:
    """One pass over the passages, each tiled with excerpts of a length of its own."""
    tiles = []
    for passage, wanted in zip(passages, rng.choice(list(_BAR_CHOICES), len(passages), p=list(_BAR_CHOICES.values()))):
        bars = min(wanted or int(rng.integers(1, 33)), passage.bars, _MOST_STEPS // passage.meter.bar_steps)
        stride = -(-bars // 4) * 4  # phrases end every four bars, so excerpts of any length end there too
        ends = list(range(stride, passage.bars + 1, stride))
        if not ends or passage.bars - ends[-1] > 1:
            ends.append(passage.bars)
        tiles += [passage.cut(end - bars, bars) for end in ends]
    strains = distinct(tiles)
    modes, meters = Counter(strain.mode for strain in strains), Counter(strain.meter for strain in strains)
    rare_modes = [mode for mode in MODES if modes[mode] < _RARE_SHARE * len(strains)]
    rare_meters = [meter for meter in METERS if meters[meter] < _RARE_SHARE * len(strains)]
    for strain in list(strains):
        if rare_modes and rng.random() < _RECAST_SHARE:
            strains.append(in_mode(strain, rare_modes[rng.integers(len(rare_modes))]))
        alike = [meter for meter in rare_meters if is_compound(meter) == is_compound(strain.meter)]
        if alike and strain.bars <= 16 and rng.random() < _RECAST_SHARE:
            # METERS runs from common to rare, and so does the choice.
            strains.append(in_meter(strain, alike[int(len(alike) * rng.random() ** 2)]))
    return [strains[index] for index in rng.permutation(len(strains))]


def batches(
    strains: list[Strain], features: tuple[str, ...], batch_steps: int, rng: np.random.Generator | None = None
) -> Iterator[Examples]:
    """Strains of like length together. With `rng` they are for training: shuffled, and weighted toward endings."""
    for start in range(0, len(strains), _CHUNK_STRAINS):
        rows: list[tuple[Array, Array, Array]] = []
        for frame, events in by_frame(strains[start : start + _CHUNK_STRAINS]).items():
            weights = np.ones(events.shape, dtype=np.float32)
            if rng is not None:
                weights[~ends_settled(frame, events), -frame.meter.bar_steps :] = _OPEN_ENDING_WEIGHT
            rows += zip(
                whole_inputs(features, Contexts.alike(frame, len(events)), events), events.astype(np.int8), weights
            )
        if rng is not None:
            rows = [rows[index] for index in rng.permutation(len(rows))]
        groups: list[list[tuple[Array, Array, Array]]] = [[]]
        for row in sorted(rows, key=lambda row: len(row[1])):
            if groups[-1] and (len(groups[-1]) + 1) * len(row[1]) > batch_steps:
                groups.append([])
            groups[-1].append(row)
        for index in range(len(groups)) if rng is None else rng.permutation(len(groups)):
            yield Examples(*map(_padded, zip(*groups[index])))


def _padded(arrays: tuple[Array, ...]) -> Array:
    result = np.zeros((len(arrays[-1]), len(arrays), *arrays[0].shape[1:]), dtype=arrays[0].dtype)
    for column, array in enumerate(arrays):
        result[: len(array), column] = array
    return result
