"""Fit the network that finds bar lines, on the tuning half of the MIDI corpora and on made-up pop songs.

`benchmarks/played_midi.py` measures it.
"""

import argparse

import numpy as np
from pop_songs import pop_song
from safetensors.numpy import save_file
from scores import ARCHIVES, DRUMS, scores

from rltuner.music.meter import Meter
from rltuner.reading.timing.cues import Sounds, cues
from rltuner.reading.timing.network import DILATIONS, METERS, WEIGHTS_FILE, known_as

STEPS, WINDOW, UNITS, BATCH = 192, 64, 40, 24
SHARES = {"cre": 0.24, "bach": 0.05, "openpsalm": 0.06, "partsongs": 0.09, "polish": 0.14, "mutopia": 0.22, "pop": 0.2}
_SHORTENED = {Meter(4, 4): (Meter(7, 8), 16), Meter(3, 4): (Meter(5, 4), 24)}  # with the steps that they are cut from


def varied(score, rng):
    """The score as another file might hold it: a line alone, other note values, another touch."""
    if rng.random() < 0.75:
        score = score.unaccented()
    if rng.random() < 0.2:
        score = score._replace(parts={"Melody": score.melody}, pedals=np.zeros(0))
    longer = Meter.fitting(score.meter.numerator * 2, score.meter.denominator)
    if known_as(score.meter) is None or (score.meter.denominator <= 2 and rng.random() < 0.25):
        halved = Meter(score.meter.numerator, score.meter.denominator * 2)
        score = score.retimed(lambda steps: steps / 2)._replace(meter=halved)
    elif longer and score.meter in _SHORTENED and rng.random() < 0.025:
        meter, whole = _SHORTENED[score.meter]
        score = score.kept(lambda steps: steps % whole < meter.bar_steps - 0.1)._replace(meter=meter)
        score = score.retimed(
            lambda steps: steps // whole * meter.bar_steps + np.minimum(steps % whole, meter.bar_steps)
        )
    is_played, parts = rng.random() < 0.4, {}
    for name, notes in score.parts.items():
        notes = notes.copy()
        if is_played:
            notes[:, 1] -= (notes[:, 1] - notes[:, 0]) * rng.uniform(-0.05, rng.uniform(0.05, 0.5), len(notes))
            notes[:, 0] += rng.normal(0, rng.uniform(0, 0.22), len(notes))
            notes[:, 3] += rng.normal(0, rng.uniform(0, 10), len(notes))
        parts[name] = notes
    return score._replace(parts=parts)


def sounds_of(score):
    pitched = [notes - [0, 0, 0, notes[:, 3].mean()] for name, notes in score.parts.items() if name != DRUMS]
    return Sounds(np.concatenate(pitched), score.parts.get(DRUMS, np.zeros((0, 4)))[:, [0, 2]], score.pedals)


def excerpts(score, rng):
    """Up to three of ([STEPS, cues], the index of its metre and phase). The piece's start and end come often."""
    score = varied(score, rng)
    if not (meter := known_as(score.meter)):
        return
    bar, first = meter.bar_steps, round(score.first_step)
    last = int(score.melody[:, 1].max())
    if last - first > 3 * STEPS:  # some bars are left out, to save time
        span = 2 * STEPS // bar * bar
        start = rng.choice([0, rng.integers((last - span) // bar) * bar, (last - span) // bar * bar])
        score = score.kept(lambda steps: (steps >= start - 0.5) & (steps < start + span + bar - 0.5))
        if not set(score.parts) - {DRUMS}:
            return
        first, last = round(score.first_step), min(last, start + span + bar)
    origin = first - rng.choice([0, rng.integers(bar)])
    steps = max(last - origin, STEPS)
    heard = cues(sounds_of(score.retimed(lambda steps: steps - origin)), steps).astype(np.float16)
    before = sum(each.bar_steps for each in METERS[: METERS.index(meter)])
    for start in {0, steps - STEPS, rng.integers(steps - STEPS + 1)} if steps > 1.3 * STEPS else {0}:
        yield heard[start : start + STEPS], before + -(origin + start) % bar


def examples(tuning_half, count, rng):
    found = []
    for source in rng.choice(list(SHARES), count, p=list(SHARES.values())):
        score = pop_song(rng, 3) if source == "pop" else tuning_half[source][rng.integers(len(tuning_half[source]))]
        found += excerpts(score, rng)
    return np.array([heard for heard, _ in found]), np.array([label for _, label in found])


def fit(inputs, labels, updates, rng):
    """Each window of an excerpt, and the mean of its windows, must pick the metre and phase."""
    import tensorflow as tf

    def variable(*shape, scale=1.0):
        return tf.Variable(rng.normal(0, scale * shape[0] ** -0.5, shape).astype(np.float32))

    bars = [meter.bar_steps for meter in METERS]
    places, clock = sum(bars), np.arange(STEPS).reshape(-1, 1, WINDOW)
    # [windows, places, steps]: adds up the steps that lie whole bars apart.
    folds = np.concatenate([clock % bar == np.arange(bar)[:, None] for bar in bars], 1).astype(np.float32)
    weights = {"input": variable(inputs.shape[2], UNITS), "output": variable(UNITS, places, scale=0.02)}
    weights |= {f"layer{layer}": variable(3 * UNITS, UNITS, scale=0.7) for layer in range(len(DILATIONS))}
    weights |= {f"{name}_bias": variable(UNITS, scale=0) for name in list(weights) if name != "output"}
    moments = {name: [tf.Variable(tf.zeros_like(each)) for _ in range(2)] for name, each in weights.items()}

    def evidence(heard):
        units = tf.nn.relu(tf.reshape(heard, [BATCH * STEPS, -1]) @ weights["input"] + weights["input_bias"])
        for layer, dilation in enumerate(DILATIONS):
            rows = tf.reshape(units, [BATCH, STEPS, UNITS])
            padded = tf.pad(rows, [[0, 0], [dilation, dilation], [0, 0]])
            around = tf.reshape(tf.concat([padded[:, :STEPS], rows, padded[:, 2 * dilation :]], 2), [-1, 3 * UNITS])
            units += tf.nn.relu(around @ weights[f"layer{layer}"] + weights[f"layer{layer}_bias"])
        windows, by_meter = tf.reshape(units, [BATCH, -1, WINDOW, UNITS]), []
        sums = tf.split(tf.einsum("wpt,bwtu->bwpu", folds, windows), bars, 2)
        for bar, folded, output in zip(bars, sums, tf.split(weights["output"], bars, 1)):
            steps = np.arange(bar)
            turns = np.eye(bar, dtype=np.float32)[(steps - steps[:, None]) % bar]  # [phase, step, place]
            by_meter.append(tf.einsum("bwsu,hsu->bwh", folded, tf.einsum("hsp,up->hsu", turns, output)))
        return tf.concat(by_meter, 2)

    @tf.function(jit_compile=True)
    def update(heard, truth, rate):
        with tf.GradientTape() as tape:
            windows = evidence(heard)
            logits = tf.concat([windows, 0.6 * tf.reduce_sum(windows, 1, keepdims=True)], 1)
            chances = tf.gather(tf.nn.log_softmax(logits), truth, axis=2, batch_dims=1)
            loss = -tf.reduce_mean(chances[:, :-1]) - tf.reduce_mean(chances[:, -1])
        gradients = tf.clip_by_global_norm(tape.gradient(loss, list(weights.values())), 5.0)[0]
        for (name, weight), gradient in zip(weights.items(), gradients):  # Adam, with weight decay
            mean, square = moments[name]
            mean.assign(0.9 * mean + 0.1 * gradient)
            square.assign(0.99 * square + 0.01 * gradient**2)
            weight.assign_sub(rate * (mean / (tf.sqrt(square) + 1e-6) + 0.05 * weight))
        return loss

    losses = []
    for number in range(updates):
        rows = rng.integers(len(inputs), size=BATCH)
        rate = 3e-3 * min((number + 1) / 100, 1 - number / updates)
        losses.append(float(update(inputs[rows].astype(np.float32), labels[rows], tf.constant(rate))))
        if (number + 1) % 500 == 0:
            print(f"update {number + 1}: loss {np.mean(losses[-500:]):.3f}", flush=True)
    save_file({name: weight.numpy().astype(np.float16) for name, weight in weights.items()}, WEIGHTS_FILE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pieces", type=int, default=4500)
    parser.add_argument("--updates", type=int, default=3500)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    tuning_half = {name: [score for is_reported, score in scores(name) if not is_reported] for name in ARCHIVES}
    fit(*examples(tuning_half, arguments.pieces, rng), arguments.updates, rng)


if __name__ == "__main__":
    main()
