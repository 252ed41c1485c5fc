"""Training the melody prior."""

import dataclasses
import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from recipes.repertoires import Tunes
from recipes.shipping import as_stored
from rltuner.corpus.heard_context import heard_context
from rltuner.corpus.pieces import Piece, held_to_the_end
from rltuner.model.inputs import PRIOR_FEATURES, PRIOR_POINTERS
from rltuner.model.prior import Prior, PriorLayout
from rltuner.music.styles import REPERTOIRES
from rltuner.pretraining.batches import batches_of, groups_of, student_of
from rltuner.pretraining.examples import MOST_STEPS, Example, example, varied_examples
from rltuner.pretraining.training import Schedule, train

LAYOUT = PriorLayout(PRIOR_FEATURES, PRIOR_POINTERS, 160, ("lstm", "attention", "mlp", "lstm"))
SCHEDULE = Schedule(epochs=14, learning_rate=0.004, dropout=0.1, weight_decay=0.05)
BATCH_STEPS = 12_000
_VARIANTS = 7  # passes that are varied anew; later epochs use them again
# How often a repertoire's tunes are seen in one pass, where not once.
_PASSES = {"waltz": 2.0, "standard": 1.7, "march": 1.3, "hornpipe": 1.4, "polka": 1.3, "song": 1.2, "hymn": 1.2}
_PASSES |= {"country-dance": 0.7, "lied": 0.3, "mazurka": 0.4, "polonaise": 0.3, "keyboard": 0.12}
# Reels keep the closest habits, and are the slowest to be learned. So a last spell is mostly theirs, and has them
# whole: an excerpt passes a second part off as a first, and blurs how much higher it lies.
FINISH = Schedule(epochs=4, learning_rate=0.001, dropout=0.1, weight_decay=0.05, seed=1)
_FINISH_PASSES = {name or "": 0.3 * _PASSES.get(name or "", 1) for name in REPERTOIRES} | {"reel": 2.2, "jig": 0.6}


def one_pass(pieces: list[Piece], seed: int, passes: dict[str, float], whole: str = "") -> list[Example]:
    """The pieces of the repertoire `whole` are never cut into excerpts."""
    rng = np.random.default_rng(seed)
    seen = (piece for piece in pieces for _ in range(int(passes.get(piece.style or "", 1) + rng.random())))
    varied = (varied_examples(PRIOR_FEATURES, piece, rng, stays_whole=piece.style == whole) for piece in seen)
    return [each for examples in varied for each in examples]


def as_composed(pieces: list[Piece]) -> list[Example]:
    """With the style and the form, and without chords or words."""
    heard = (heard_context(held_to_the_end(piece)) for piece in pieces if len(piece.strain.events) <= MOST_STEPS)
    return [
        example(PRIOR_FEATURES, dataclasses.replace(context, harmony=(), syllables=()), events)
        for context, events in heard
    ]


def _spell(
    start: Prior, tunes: Tunes, state_file: Path, schedule: Schedule, passes: dict[str, float], whole: str = ""
) -> Prior:
    variant = cache(lambda number: one_pass(tunes.training, _VARIANTS * schedule.seed + number, passes, whole))

    def epoch(number: int) -> tuple:
        groups = groups_of(variant(number % _VARIANTS), BATCH_STEPS, np.random.default_rng([schedule.seed, number]))
        return len(groups), batches_of(start, groups)

    held_out = groups_of(as_composed(tunes.validation), BATCH_STEPS, np.random.default_rng(0))
    described = repr((LAYOUT, schedule, BATCH_STEPS, passes)).encode()
    identity = hashlib.sha256(described + b"".join(piece.events.tobytes() for piece in tunes.training)).hexdigest()
    trained = train(student_of(start), epoch, list(batches_of(start, held_out)), schedule, state_file, identity)
    return as_stored(Prior(LAYOUT, trained.weights))


def train_prior(tunes: Tunes, work: Path) -> Prior:
    start = Prior.random(LAYOUT, np.random.default_rng(SCHEDULE.seed))
    broad = _spell(start, tunes, work / "prior.resume", SCHEDULE, _PASSES)
    return _spell(broad, tunes, work / "finish.resume", FINISH, _FINISH_PASSES, whole="reel")
