"""Training a further voice: a step LSTM on the part-songs, which the main job then tunes."""

import dataclasses
import hashlib
from functools import cache

import numpy as np

from recipes.harmonised_tunes import DEVELOPMENT, TRAINING, harmonised
from recipes.shipping import ship, tuned
from rltuner.arranging.contexts import lift_of, sung
from rltuner.model import inputs, voice_inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.shipped import SHIPPED_DIRECTORY
from rltuner.model.step_lstm import LSTMLayout, StepLSTM
from rltuner.music.context import Contexts
from rltuner.music.frame import Frame
from rltuner.pretraining.batches import batches_of, student_of
from rltuner.pretraining.examples import Example
from rltuner.pretraining.training import Schedule, train

WINDOW_STEPS, LISTENING_STEPS, MOST_WINDOWS, BATCH, VERSIONS = 96, 8, 3, 24, 3
WIDTH, LAYERS = 80, (128, 128)
SCHEDULE = Schedule(epochs=9, learning_rate=0.008, dropout=0.05, weight_decay=0.1, patience=9)


def row_of(piece, voice, features, rng=None):
    """Its categories and events. For training it is moved up or down a little, and some altos hear no bass."""
    tune = piece.tune
    if rng is not None and rng.random() < 0.25:
        tune = dataclasses.replace(tune, voices={voice: tune.voices[voice]})
    context, events = sung(tune, voice, lift_of(tune) + (0 if rng is None else int(rng.integers(-2, 3))))
    return inputs.whole_inputs(features, Contexts.alike(context, 1), events[None])[0], events.astype(np.int8)


def window_groups(rows, rng):
    """Each song's opening, its close and some of its middle. In mid-song the network first only listens."""
    windows = []
    for categories, events in rows:
        spare, count = max(len(events) - WINDOW_STEPS, 0), min(MOST_WINDOWS, round(len(events) / WINDOW_STEPS))
        for start in sorted({0, spare, *rng.integers(spare + 1, size=max(count - 2, 0)).tolist()}):
            kept = slice(start, start + WINDOW_STEPS)
            weights = np.arange(len(events[kept])) >= LISTENING_STEPS * (start > 0)
            windows.append(Example(categories[kept], events[kept], weights, bar_steps=0))
    order = rng.permutation(len(windows))
    return [[windows[index] for index in order[first : first + BATCH]] for first in range(0, len(order), BATCH)]


def voice_prior(voice, corpora, state_file):
    training, development = (harmonised(corpora, ("part-song",), split) for split in (TRAINING, DEVELOPMENT))
    features = (*(name for name in inputs.STYLE_FEATURES if name not in inputs.COMING), *voice_inputs.FEATURES[voice])
    pointers = tuple(name for name in features if name in (*inputs.POINTING, *voice_inputs.POINTING))
    start = StepLSTM.random(LSTMLayout(features, pointers, WIDTH, LAYERS), np.random.default_rng(0))

    @cache
    def version(number):
        rng = np.random.default_rng(number)
        return [row_of(piece, voice, features, rng) for piece in training]

    def epoch(number):
        groups = window_groups(version(number % VERSIONS), np.random.default_rng([1, number]))
        return len(groups), batches_of(start, groups)

    held_out = window_groups([row_of(piece, voice, features) for piece in development], np.random.default_rng(0))
    identity = hashlib.sha256(repr((start.layout, SCHEDULE, [piece.title for piece in training])).encode()).hexdigest()
    weights, losses = train(student_of(start), epoch, list(batches_of(start, held_out)), SCHEDULE, state_file, identity)
    counts = len(training) + len(development), len(development)
    record = Pretraining(*counts, "scratch", SCHEDULE.epochs, min(losses), losses[0], None, vars(SCHEDULE))
    network = dataclasses.replace(start, weights=weights)
    return NoteRNN(voice, network, Frame(voice=voice), provenance=Provenance(pretraining=record))


def build(voice, corpora, work):
    model = tuned(voice_prior(voice, corpora, work / f"{voice}.resume"), work)
    ship(model, SHIPPED_DIRECTORY / "arranging" / f"{voice}-tuned.safetensors")
