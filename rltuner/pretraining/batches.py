"""Examples as batches, and a melody network as a student of the supervised trainer."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rltuner.backend import prior, step_lstm
from rltuner.backend.layers import Dropout
from rltuner.backend.quiet import Tensor, tf
from rltuner.backend.supervised import Student
from rltuner.model.prior import Prior
from rltuner.model.steering import BaseNetwork
from rltuner.music.arrays import Array, NamedArrays
from rltuner.music.events import HOLD
from rltuner.pretraining.examples import Example


def student_of(network: BaseNetwork) -> Student:
    def losses(weights: Mapping[str, Tensor], batch: Mapping[str, Tensor], dropout: Dropout) -> Tensor:
        if isinstance(network, Prior):
            logits = prior.forward(network.layout, weights, batch, dropout)
        else:
            logits, _ = step_lstm.forward(network.layout, weights, batch["categories"], dropout)
        return tf.nn.sparse_softmax_cross_entropy_with_logits(tf.cast(batch["events"], tf.int32), logits)

    weights = {name: network.weights[name] for name in network.layout.shapes}
    outer = ("embedding", "logits", "head.kernel")
    return Student(weights, [name for name, array in weights.items() if array.ndim == 2 and name not in outer], losses)


def groups_of(examples: Sequence[Example], batch_steps: int, rng: np.random.Generator) -> list[list[Example]]:
    """Examples with like numbers of notes together, in a random order."""
    notes = np.array([(each.events != HOLD).sum() for each in examples]) * rng.uniform(0.93, 1.07, len(examples))
    groups, steps = list[list[Example]](), batch_steps
    for index in np.argsort(notes):
        if (steps := steps + len(examples[index].events)) > batch_steps:
            groups.append([])
            steps = len(examples[index].events)
        groups[-1].append(examples[index])
    return [groups[index] for index in rng.permutation(len(groups))]


def batches_of(network: BaseNetwork, groups: Sequence[Sequence[Example]]) -> Iterator[NamedArrays]:
    for group in groups:
        categories, events, weights, bar_steps = zip(*group)
        if isinstance(network, Prior):
            targets = {"events": np.concatenate(events), "weights": np.concatenate(weights, dtype=np.float32)}
            yield prior.packed(network.layout, categories, events, bar_steps) | targets
        else:
            padded = {"categories": _padded(categories), "events": _padded(events)}
            yield padded | {"weights": _padded(weights).astype(np.float32)}


def _padded(arrays: Sequence[Array]) -> Array:
    """[steps, batch, ...]."""
    result = np.zeros((max(map(len, arrays)), len(arrays), *arrays[0].shape[1:]), dtype=arrays[0].dtype)
    for column, array in enumerate(arrays):
        result[: len(array), column] = array
    return result
