"""Fitting one style model."""

import time
from collections.abc import Callable

import numpy as np
import torch

from recipes.styles.corpus import Tunes
from recipes.styles.examples import as_they_are, batches_of, one_pass
from recipes.styles.learning import Student
from recipes.styles.shipping import Recipe
from recipes.styles.start import starting_network
from rltuner.loading import load
from rltuner.model.network import Network

_ROWS, _BATCHES_AT_ONCE = 32, 4


def fit(recipe: Recipe, tunes: Tunes, on_epoch: Callable[[Network], None] = lambda network: None) -> Network:
    torch.manual_seed(0)
    student, rng = Student(starting_network(load(recipe.start).network), recipe), np.random.default_rng(0)
    pieces = [piece for piece in tunes.training if piece.style in recipe.styles]
    held_out = {
        style: batches_of(as_they_are([piece for piece in tunes.validation if piece.style == style][:32]), _ROWS)
        for style in recipe.styles
    }
    passes = []
    for epoch in range(recipe.epochs):
        if epoch < recipe.variants:
            passes.append(one_pass(pieces, epoch))
        examples = passes[epoch % recipe.variants]
        batches = batches_of([examples[index] for index in rng.permutation(len(examples))], _ROWS)
        groups = np.array_split(rng.permutation(len(batches)), len(batches) // _BATCHES_AT_ONCE)
        for number, group in enumerate(groups):
            student.learn([batches[index] for index in group], (epoch + number / len(groups)) / recipe.epochs)
        losses = ", ".join(f"{style} {student.loss(batches):.3f}" for style, batches in held_out.items())
        print(f"epoch {epoch + 1}, {time.process_time():.0f} CPU s, validation loss: {losses}", flush=True)
        on_epoch(student.network())
    return student.network()
