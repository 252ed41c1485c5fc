"""A last stage of fitting, on the first bars alone.

Once a piece is under way its own notes tell its style, so whole pieces teach little about the inputs for style and
character, and a hornpipe would start as a reel half the time. Here only those inputs learn, from openings, and each
style is heard equally often.
"""

import numpy as np
import torch

from recipes.styles.corpus import Tunes
from recipes.styles.examples import Example, batches_of, opening
from recipes.styles.learning import Student
from recipes.styles.shipping import Recipe
from rltuner.model.character import RANKS
from rltuner.model.inputs import SIZES, offsets
from rltuner.model.network import Network
from rltuner.music.styles import STYLES

_OPENINGS, _ROWS, _EPOCHS, _STEPS = 150, 32, 8, 32  # the first is for each style
_RATES = {"style": 0.06, **{f"part_{trait}": 0.004 for trait in RANKS}}


def fit_openings(network: Network, recipe: Recipe, tunes: Tunes) -> Network:
    rng, examples = np.random.default_rng(0), []
    for style in recipe.styles:
        own = [piece for piece in tunes.training if piece.style == style and piece.strain.meter == STYLES[style].meter]
        for index in np.resize(rng.permutation(len(own)), _OPENINGS):
            examples.append(Example(*(each[:_STEPS] for each in opening(own[index], rng))))
    student, rows = Student(network, recipe), offsets(network.layout.features)
    embedding = student.weights["embedding"]
    rates, squares = torch.zeros(len(embedding), 1), torch.zeros_like(embedding)
    for name, rate in _RATES.items():
        rates[rows[name] + 1 : rows[name] + SIZES[name]] = rate
    updates = 0
    for epoch in range(_EPOCHS):
        for batch in batches_of([examples[index] for index in rng.permutation(len(examples))], _ROWS):
            gradient, updates = student.embedding_gradient(batch), updates + 1
            squares += (gradient**2 - squares) / updates
            with torch.no_grad():
                embedding -= (1 - epoch / _EPOCHS) * rates * gradient / (squares.sqrt() + 1e-3)
    return student.network()
