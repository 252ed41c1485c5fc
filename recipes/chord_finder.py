"""Training the chord finder's networks. `rltuner/arranging/chord_network.py` describes them."""

import dataclasses
import hashlib
from functools import partial
from typing import NamedTuple

import numpy as np

from recipes import chord_variations as variations
from recipes.chord_labels import NO_LABEL, labels
from recipes.chord_network import forward
from recipes.harmonised_tunes import DEVELOPMENT, TRAINING, harmonised
from rltuner.arranging.chord_network import FILE, FILE_FORMAT, FILE_KIND, KINDS, REPERTOIRES, shapes
from rltuner.arranging.slots import heard
from rltuner.backend.quiet import tf
from rltuner.backend.supervised import Student
from rltuner.files import publish
from rltuner.model.tensors import tensor_bytes
from rltuner.pretraining.training import Schedule, train

EPOCHS, LEARNING_RATE, WEIGHT_DECAY = 10, 0.005, 0.2
WINDOW_SLOTS = 32
BATCH = {"lead sheet": 8, "dance": 3, "part-song": 4, "no chords": 1}
PLAIN, RICH, HYMN, DANCE = range(len(REPERTOIRES))
SLOW_CHANGES = 0.55  # of slots: a part-song with fewer is harmonised as a lead sheet is
_PLAIN_CHORDS = {0: ("", "m"), 2: ("m", "7", ""), 3: ("",), 4: ("m",), 5: ("", "m"), 7: ("", "7", "m")}
_PLAIN_CHORDS |= {8: ("",), 9: ("m",), 10: ("",)}


class Member(NamedTuple):
    from_each_root: bool
    width: int
    dropout: float
    deafness: float  # the share of half bars whose notes are hidden in training
    updates: int


MEMBERS = [Member(True, 32, 0.3, 0.08, 700), Member(False, 64, 0.3, 0.08, 1200), Member(False, 64, 0.45, 0.08, 1500)]


class Example(NamedTuple):
    source: str
    by_degree: np.ndarray
    by_slot: np.ndarray
    labels: np.ndarray
    repertoire: int  # that its chords belong to
    sounds_like: int  # what its melody should be taken for; -1 for a made-up one


def repertoire_of(piece):
    known = labels(piece.tune)
    roots, kinds = np.divmod(known[known != NO_LABEL], len(KINDS))
    if piece.kind == "part-song":
        return PLAIN if np.mean(np.diff(roots) != 0) < SLOW_CHANGES else HYMN
    is_plain = [list(KINDS)[kind] in _PLAIN_CHORDS.get(root, ()) for root, kind in zip(roots, kinds)]
    return PLAIN if np.mean(is_plain) >= 0.85 else RICH


def examples_of(seed, piece):
    rng, tune = np.random.default_rng(seed), piece.tune

    def example(source, each, repertoire, sounds_like):
        return Example(source, *heard(each), labels(each), repertoire, sounds_like)

    if piece.kind == "dance":
        return [example("no chords", tune, DANCE, DANCE)]
    repertoire, as_given = repertoire_of(piece), dataclasses.replace(tune, key=piece.melody_key)
    source, sounds_like = ("part-song", HYMN) if piece.kind == "part-song" else ("lead sheet", repertoire)
    found = [example(source, as_given, repertoire, sounds_like)]
    if piece.split == TRAINING:
        if tune.key != as_given.key:
            found.append(example(source, tune, repertoire, sounds_like))
        if source == "lead sheet":
            found.append(example(source, variations.anticipated(as_given, rng), repertoire, -1))
        for _ in range((5 if source == "lead sheet" else 1) * (repertoire == PLAIN)):
            base = variations.modal(tune, rng) if tune.key.mode == "major" and rng.random() < 0.2 else as_given
            found.append(example("dance", variations.figured(base, rng), DANCE, -1))
    return found


def window(example, start, is_told):
    def cut(values, fill=0):
        kept = values[start : start + WINDOW_SLOTS]
        return np.concatenate([kept, np.full((WINDOW_SLOTS - len(kept), *kept.shape[1:]), fill, kept.dtype)])

    told = np.float32(np.arange(len(REPERTOIRES)) == example.repertoire) * is_told
    inputs = (cut(example.by_degree), cut(example.by_slot), told, cut(np.ones(len(example.labels), np.float32)))
    return *inputs, cut(example.labels, NO_LABEL), -1 if is_told else example.sounds_like


def batch_of(rows, is_measured=False):
    """A held-out batch is measured by its roots alone."""
    batch = dict(zip(("by_degree", "by_slot", "told", "is_used", "labels", "sounds_like"), map(np.stack, zip(*rows))))
    known = (batch["labels"] != NO_LABEL).sum(axis=1)
    weights = np.maximum(known, 1e-6) if is_measured else np.full(len(rows), WINDOW_SLOTS)
    return batch | {"weights": weights.astype(np.float32), "is_measured": np.array(is_measured)}


def draw_batch(by_source, deafness, rng):
    rows = []
    for source, count in BATCH.items():
        for index in rng.integers(len(by_source[source]), size=count):
            example = by_source[source][index]
            spare = max(len(example.labels) - WINDOW_SLOTS, 0)
            start = int(np.clip(rng.integers(-12, spare + 13), 0, spare))
            rows.append(window(example, start, source != "no chords" and rng.random() < 0.6))
    batch = batch_of(rows)
    batch["by_degree"][rng.random(batch["by_degree"].shape[:2]) < deafness, :, :-2] = 0
    return batch


def losses(weights, batch, dropout):
    """Of each window, in nats a slot."""
    chords, changes, repertoires = forward(weights, batch, WINDOW_SLOTS, dropout)
    label, sounds_like = tf.cast(batch["labels"], tf.int32), tf.cast(batch["sounds_like"], tf.int32)
    is_known, root = tf.cast(label != NO_LABEL, tf.float32), label // len(KINDS)
    log_chords = tf.nn.log_softmax(chords)
    log_roots = tf.reduce_logsumexp(tf.reshape(log_chords, [-1, WINDOW_SLOTS, 12, len(KINDS)]), axis=3)

    def picked(log_chances, answers, axes):
        """An answer below 0 picks nothing."""
        return -tf.reduce_sum(log_chances * tf.one_hot(answers, log_chances.shape[-1]), axis=axes)

    root_loss, chord_loss = picked(log_roots, root, (1, 2)), picked(log_chords, label, (1, 2))
    moves = tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(root[:, 1:] != root[:, :-1], tf.float32), changes[:, 1:])
    change_loss = tf.reduce_sum(moves * is_known[:, 1:] * is_known[:, :-1], axis=1)
    total = 0.5 * (root_loss + chord_loss + change_loss) + 4 * picked(tf.nn.log_softmax(repertoires), sounds_like, 1)
    return tf.where(batch["is_measured"], root_loss, total) / batch["weights"]


def root_moves(examples):
    counts = np.zeros((len(REPERTOIRES), 2, 12, 12))
    for example in examples:
        before, after = example.labels[:-1] // len(KINDS), example.labels[1:] // len(KINDS)
        moves = (before >= 0) & (after >= 0) & (before != after)
        np.add.at(counts[example.repertoire, int(example.by_slot[0, -1])], (before[moves], after[moves]), 1)
    counts += 0.05 * counts.sum(axis=0) + 0.5 * (1 - np.eye(12)) + 1e-9
    return np.log(counts / counts.sum(axis=-1, keepdims=True)).astype(np.float32)


def fit(training, development, seed, member, state_file):
    """The weights that were best on the development lead sheets."""
    rng = np.random.default_rng(seed)
    by_source = {source: [each for each in training if each.source == source] for source in BATCH}
    rows = [window(each, at, True) for each in development for at in range(0, len(each.labels), WINDOW_SLOTS)]
    weights = {
        name: np.float32(rng.normal(0, (0.3 if "scatter" in name else 1) / shape[0] ** 0.5, shape))
        for name, shape in shapes(member.width, member.from_each_root).items()
    }

    def epoch(number):
        draw = partial(draw_batch, by_source, member.deafness, np.random.default_rng([seed, number]))
        return member.updates // EPOCHS, (draw() for _ in range(member.updates // EPOCHS))

    student = Student(weights, [name for name in weights if "." in name], losses)
    schedule = Schedule(EPOCHS, LEARNING_RATE, member.dropout, WEIGHT_DECAY, seed, patience=EPOCHS)
    described = repr((member, schedule)).encode() + b"".join(each.labels.tobytes() for each in training)
    identity = hashlib.sha256(described).hexdigest()
    return train(student, epoch, [batch_of(rows, is_measured=True)], schedule, state_file, identity).weights


def build(corpora, work):
    sets = (harmonised(corpora, split=TRAINING), harmonised(corpora, ("traditional", "standard"), DEVELOPMENT))
    training, development = ([each for row in enumerate(one) for each in examples_of(*row)] for one in sets)
    tensors = {"root_moves": root_moves(training)}
    for seed, member in enumerate(MEMBERS):
        weights = fit(training, development, seed, member, work / f"chords-{seed}.resume")
        tensors |= {f"{seed}/{name}": each.astype(np.float16) for name, each in weights.items()}
    publish(FILE, tensor_bytes(FILE_KIND, FILE_FORMAT, {"training_tunes": len(sets[0])}, tensors))
