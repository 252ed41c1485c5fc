"""Training the network of the lower voices on the part-songs. The main job then tunes it."""

import dataclasses
import hashlib
from functools import cache

import numpy as np

from recipes.harmonised_tunes import DEVELOPMENT, TRAINING, harmonised
from recipes.shipping import as_stored, ship, tuned
from rltuner.arranging.contexts import lift_of, sung
from rltuner.loading import shipped_voice
from rltuner.model import voice_inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior, PriorLayout
from rltuner.model.provenance import Pretraining, Provenance
from rltuner.model.shipped import VOICES_FILE
from rltuner.music.accompanied import SATB, VOICES
from rltuner.music.frame import Frame
from rltuner.pretraining.batches import batches_of, groups_of, student_of
from rltuner.pretraining.examples import Example, example
from rltuner.pretraining.training import Schedule, train

LAYOUT = PriorLayout(voice_inputs.FEATURES, voice_inputs.POINTERS, 128, ("lstm", "mlp"))
SCHEDULE = Schedule(epochs=7, learning_rate=0.005, dropout=0.2, weight_decay=0.1)
BATCH_STEPS, MOST_STEPS, VERSIONS = 6000, 512, 3
IN_THE_USUAL_ORDER = 0.7
TUNING_STEPS = 2_000_000


def examples_of(piece, rng=None):
    """One for each voice, which hears those that are written before it.

    For training the piece is moved up or down a little, and some voices hear any of the others.
    """
    tune = piece.tune
    for place, voice in enumerate(VOICES):
        if not tune.voices.get(voice):
            continue
        heard = VOICES[:place]
        if rng is not None and rng.random() > IN_THE_USUAL_ORDER:
            heard = [name for name in VOICES if rng.random() < 0.4]
        kept = dataclasses.replace(tune, voices={name: tune.voices.get(name, []) for name in (*heard, voice)})
        context, events = sung(kept, voice, lift_of(tune) + (0 if rng is None else int(rng.integers(-2, 3))))
        *arrays, bar_steps = example(LAYOUT.features, context, events)
        yield Example(*(each[:MOST_STEPS].copy() for each in arrays), bar_steps)


def voices_prior(corpora, state_file):
    training, development = (harmonised(corpora, ("part-song",), split) for split in (TRAINING, DEVELOPMENT))
    start = Prior.random(LAYOUT, np.random.default_rng(0))

    @cache
    def version(number):
        rng = np.random.default_rng(number)
        return [each for piece in training for each in examples_of(piece, rng)]

    def epoch(number):
        groups = groups_of(version(number % VERSIONS), BATCH_STEPS, np.random.default_rng([1, number]))
        return len(groups), batches_of(start, groups)

    held_out = groups_of(
        [each for piece in development for each in examples_of(piece)], BATCH_STEPS, np.random.default_rng(0)
    )
    identity = hashlib.sha256(repr((LAYOUT, SCHEDULE, [piece.title for piece in training])).encode()).hexdigest()
    weights, losses = train(student_of(start), epoch, list(batches_of(start, held_out)), SCHEDULE, state_file, identity)
    counts = len(training) + len(development), len(development)
    record = Pretraining(*counts, "scratch", SCHEDULE.epochs, losses[-1], losses[0], None, vars(SCHEDULE))
    return NoteRNN(
        SATB, as_stored(Prior(LAYOUT, weights)), Frame(voice=SATB), provenance=Provenance(pretraining=record)
    )


def build(corpora, work):
    prior = voices_prior(corpora, work / "voices.resume")
    ship(prior, VOICES_FILE)  # an inner voice practises with the voices that the shipped prior writes
    shipped_voice.cache_clear()
    ship(tuned(prior, work, steps=TUNING_STEPS, decay_steps=TUNING_STEPS), VOICES_FILE)
