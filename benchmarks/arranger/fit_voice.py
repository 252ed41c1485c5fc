"""Step 3 of the arranger's recipe: a voice's prior, from a melody's prior and the part-songs.

python benchmarks/arranger/fit_voice.py pieces.json bass bass-prior.safetensors [--start song] [--epochs 5]
"""

import argparse
import dataclasses
import math
from pathlib import Path

import numpy as np
from pieces import DEVELOPMENT, TRAINING, load

from rltuner import loading
from rltuner.arranging.contexts import lift_of, sung
from rltuner.backend.supervised import Examples, SupervisedLearner
from rltuner.model import inputs, voice_inputs
from rltuner.model.file import model_bytes
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.step_lstm import StepLSTM
from rltuner.music.accompanied import VOICES
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame

WINDOW_STEPS, LISTENING_STEPS, MOST_WINDOWS, BATCH = 96, 8, 3, 16
DROPOUT, WEIGHT_DECAY, RATE, FEW_UPDATES = 0.05, 0.05, 0.007, 10


def row_of(piece, voice, features, rng=None):
    """[steps, features and the event]. For training it is moved up or down a little, and some altos hear no bass."""
    tune = piece.tune
    if rng is not None and rng.random() < 0.25:
        tune = dataclasses.replace(tune, voices={voice: tune.voices[voice]})
    context, events = sung(tune, voice, lift_of(tune) + (0 if rng is None else int(rng.integers(-2, 3))))
    categories = inputs.whole_inputs(features, Contexts.alike(context, 1), events[None])[0]
    return np.column_stack([categories, events]).astype(np.int8)


def batches(rows, rng):
    """Each song's opening, its close and some of its middle. In mid-song the network first only listens."""
    windows = []
    for row in rows:
        spare, count = max(len(row) - WINDOW_STEPS, 0), min(MOST_WINDOWS, round(len(row) / WINDOW_STEPS))
        windows += [(row, start) for start in {0, spare, *rng.integers(spare + 1, size=max(count - 2, 0)).tolist()}]
    order = rng.permutation(len(windows))
    for first in range(0, len(order) - BATCH + 1, BATCH):
        batch = np.zeros((WINDOW_STEPS, BATCH, rows[0].shape[1]), np.int8)
        weights = np.zeros(batch.shape[:2], np.float32)
        for column, index in enumerate(order[first : first + BATCH]):
            row, start = windows[index]
            kept = row[start : start + WINDOW_STEPS]
            batch[: len(kept), column], weights[LISTENING_STEPS * (start > 0) : len(kept), column] = kept, 1
        yield Examples(batch[..., :-1], batch[..., -1], weights)


def fit(start, voice, training, development, epochs):
    """The weights that were best on the development songs, and their loss before each epoch and after the last."""
    rng, features = np.random.default_rng(0), start.layout.features
    learner = SupervisedLearner(start, DROPOUT, WEIGHT_DECAY, 0)
    held_out = list(batches([row_of(piece, voice, features) for piece in development], rng))
    versions = [[row_of(piece, voice, features, rng) for piece in training] for _ in range(2)]

    def held_out_loss():
        return learner.total_loss(held_out) / sum(float(each.weights.sum()) for each in held_out)

    losses, best = [held_out_loss()], start.flat()
    for epoch in range(epochs):
        examples = list(batches(versions[epoch % 2], rng))
        for first in range(0, len(examples), FEW_UPDATES):
            done = (epoch + first / len(examples)) / epochs
            rate = RATE * min(1, 0.2 + 30 * done) * (0.51 + 0.49 * math.cos(math.pi * done))
            learner.learn(examples[first : first + FEW_UPDATES], rate)
        losses.append(held_out_loss())
        best = learner.optimizer.state()["weights"] if losses[-1] == min(losses) else best
        print(f"epoch {epoch + 1}: {losses[-1]:.4f} nats a step", flush=True)
    return StepLSTM.from_flat(start.layout, best), losses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pieces")
    parser.add_argument("voice", choices=VOICES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--start", default="song")
    parser.add_argument("--epochs", type=int, default=5)
    asked = parser.parse_args()
    melodic = loading.load(asked.start)
    start = melodic.network.with_features(voice_inputs.FEATURES[asked.voice], np.random.default_rng(0))
    sets = [load(asked.pieces, ("part-song",), split) for split in (TRAINING, DEVELOPMENT)]
    network, losses = fit(start, asked.voice, *sets, asked.epochs)
    settings = {"dropout": DROPOUT, "weight_decay": WEIGHT_DECAY, "learning_rate": RATE}
    counts = sum(map(len, sets)), len(sets[1])
    origin = Provenance(
        pretraining=Pretraining(*counts, melodic.name, asked.epochs, min(losses), losses[0], None, settings)
    )
    # Rounded as the shipped file will be, so that tuning starts from exactly those weights.
    network = StepLSTM.from_flat(network.layout, network.flat().astype(np.float16).astype(np.float32))
    asked.out.write_bytes(model_bytes(NoteRNN(asked.voice, network, Frame(voice=asked.voice), provenance=origin)))


if __name__ == "__main__":
    main()
