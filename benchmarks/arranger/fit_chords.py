"""Step 2 of the arranger's recipe: the chord networks. Needs `pip install jax optax`.

python benchmarks/arranger/fit_chords.py pieces.json chords.safetensors

The networks that the file already holds are kept.
"""

import argparse
import dataclasses
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import variations
from pieces import DEVELOPMENT, NO_LABEL, TRAINING, labels, load

from rltuner.arranging.chord_network import FILE_FORMAT, FILE_KIND, KINDS, REPERTOIRES, forward, members_in, shapes
from rltuner.arranging.slots import heard
from rltuner.model.tensors import read_tensors, tensor_bytes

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


MEMBERS = [Member(True, 32, 0.1, 0.0, 1500), Member(False, 64, 0.3, 0.08, 1200), Member(False, 64, 0.45, 0.08, 1500)]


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


def draw_batch(by_source, rng):
    rows = []
    for source, count in BATCH.items():
        for index in rng.integers(len(by_source[source]), size=count):
            example = by_source[source][index]
            spare = max(len(example.labels) - WINDOW_SLOTS, 0)
            start = int(np.clip(rng.integers(-12, spare + 13), 0, spare))
            rows.append(window(example, start, source != "no chords" and rng.random() < 0.6))
    return tuple(map(np.stack, zip(*rows)))


def losses(weights, row, key=None, dropout=0.0):
    """Of one window: the training loss, the roots' loss, the roots that are right, and the labelled slots."""
    *inputs, label, sounds_like = row
    keys = iter(jax.random.split(key, 16)) if key is not None else None

    def dropped(values):
        if keys is None:
            return values
        return values * ((jax.random.uniform(next(keys), values[:, :1].shape) >= dropout) / (1 - dropout))

    logits = forward(weights, *inputs, jnp, dropped)
    is_known, root, slot = label != NO_LABEL, label // len(KINDS), jnp.arange(len(label))
    log_chords = jax.nn.log_softmax(logits.chords, axis=(1, 2))
    log_roots = jax.nn.logsumexp(log_chords, axis=2)
    root_loss = -(log_roots[slot, root] * is_known).sum()
    chord_loss = -(log_chords[slot, root, label % len(KINDS)] * is_known).sum()
    changes = optax.sigmoid_binary_cross_entropy(logits.changes[1:], root[1:] != root[:-1])
    repertoire_loss = -jax.nn.log_softmax(logits.repertoires)[sounds_like] * (sounds_like >= 0)
    total = 0.5 * (root_loss + chord_loss + (changes * is_known[1:] * is_known[:-1]).sum()) + 4 * repertoire_loss
    return jnp.stack([total, root_loss, ((log_roots.argmax(axis=1) == root) * is_known).sum(), is_known.sum()])


def root_moves(examples):
    counts = np.zeros((len(REPERTOIRES), 2, 12, 12))
    for example in examples:
        before, after = example.labels[:-1] // len(KINDS), example.labels[1:] // len(KINDS)
        moves = (before >= 0) & (after >= 0) & (before != after)
        np.add.at(counts[example.repertoire, int(example.by_slot[0, -1])], (before[moves], after[moves]), 1)
    counts += 0.05 * counts.sum(axis=0) + 0.5 * (1 - np.eye(12)) + 1e-9
    return np.log(counts / counts.sum(axis=-1, keepdims=True)).astype(np.float32)


def fit(training, development, seed, member):
    """The running mean of the weights, as it was when best on the development lead sheets."""
    rng, updates = np.random.default_rng(seed), member.updates
    by_source = {source: [each for each in training if each.source == source] for source in BATCH}
    rows = [window(each, at, True) for each in development for at in range(0, len(each.labels), WINDOW_SLOTS)]
    held_out = tuple(map(np.stack, zip(*rows)))
    weights = {
        name: np.float32(rng.normal(0, (0.3 if "scatter" in name else 1) / shape[0] ** 0.5, shape))
        for name, shape in shapes(member.width, member.from_each_root).items()
    }
    rate = optax.warmup_cosine_decay_schedule(0, 0.008, updates // 20, updates, 2e-4)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(rate, weight_decay=0.1))

    @jax.jit
    def learn(weights, mean, state, keys, batch):
        def loss(weights):
            return (
                jax.vmap(losses, (None, 0, 0, None))(weights, batch, keys, member.dropout)[:, 0].mean() / WINDOW_SLOTS
            )

        steps, state = optimizer.update(jax.grad(loss)(weights), state, weights)
        weights = optax.apply_updates(weights, steps)
        return weights, optax.incremental_update(weights, mean, 0.02), state

    measure = jax.jit(lambda weights, rows: jax.vmap(losses, (None, 0))(weights, rows).sum(axis=0))
    mean, state, best, lowest = weights, optimizer.init(weights), weights, np.inf
    for update in range(1, updates + 1):
        keys = rng.integers(2**32, size=(sum(BATCH.values()), 2), dtype=np.uint32)
        batch = draw_batch(by_source, rng)
        if member.deafness:
            batch[0][rng.random(batch[0].shape[:2]) < member.deafness, :, :-2] = 0
        weights, mean, state = learn(weights, mean, state, keys, batch)
        if update % 150 == 0 or update == updates:
            _, loss, right, count = np.array(measure(mean, held_out))
            best, lowest = (mean, loss) if loss < lowest else (best, lowest)
            print(f"seed {seed}, update {update}: loss {loss / count:.3f}, roots {right / count:.1%}", flush=True)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pieces")
    parser.add_argument("out", type=Path)
    asked = parser.parse_args()
    sets = (load(asked.pieces, split=TRAINING), load(asked.pieces, ("traditional", "standard"), DEVELOPMENT))
    training, development = ([each for row in enumerate(one) for each in examples_of(*row)] for one in sets)
    tensors = read_tensors(asked.out, FILE_KIND, FILE_FORMAT)[1] if asked.out.exists() else {}
    tensors["root_moves"] = root_moves(training)
    for seed in range(len(members_in(tensors)), len(MEMBERS)):
        weights = fit(training, development, seed, MEMBERS[seed])
        tensors |= {f"{seed}/{name}": np.array(each, np.float16) for name, each in weights.items()}
        asked.out.write_bytes(tensor_bytes(FILE_KIND, FILE_FORMAT, {"training_tunes": len(sets[0])}, tensors))


if __name__ == "__main__":
    main()
