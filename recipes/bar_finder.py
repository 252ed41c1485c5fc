"""Training the network that finds bar lines, on the tuning half of the MIDI corpora and on made-up pop songs.

`benchmarks/played_midi.py` measures it.
"""

import hashlib

import numpy as np
from safetensors.numpy import save

from recipes.midi_scores import ARCHIVES, DRUMS, scores
from recipes.pop_songs import pop_song
from rltuner.backend.quiet import tf
from rltuner.backend.supervised import Student
from rltuner.files import publish
from rltuner.music.meter import Meter
from rltuner.pretraining.training import Schedule, train
from rltuner.reading.timing.cues import Sounds, cues
from rltuner.reading.timing.network import DILATIONS, METERS, WEIGHTS_FILE, known_as

STEPS, WINDOW, UNITS, BATCH, PIECES = 192, 64, 40, 24, 16_000
SCHEDULE = Schedule(epochs=4, learning_rate=0.003, dropout=0.0, weight_decay=0.05)
SHARES = {"cre": 0.24, "bach": 0.05, "openpsalm": 0.06, "partsongs": 0.09, "polish": 0.14, "mutopia": 0.22, "pop": 0.2}
_SHORTENED = {Meter(4, 4): (Meter(7, 8), 16), Meter(3, 4): (Meter(5, 4), 24)}  # with the steps that they are cut from
_TRIADS = np.array([(root, root + third, root + 7) for third in (4, 3) for root in range(12)])


def vamped(score, rng):
    """The melody over a bass on each bar line and a chord on the other beats, as dance tunes are often exported."""
    melody, bar = score.melody, score.meter.bar_steps
    beats = list(score.meter.beat_starts)
    bass_steps, chord_steps = bar // rng.choice([1, len(beats)]), rng.uniform(0.4, 1) * bar / len(beats)
    notes, bars = [], melody[:, 0] // bar
    for number in np.unique(bars[melody[:, 0] >= np.ceil(score.first_step / bar) * bar]):
        own = melody[bars == number]
        lengths = np.bincount(own[:, 2].astype(int) % 12, own[:, 1] - own[:, 0], 12)
        triad, start = _TRIADS[lengths[_TRIADS % 12].sum(axis=1).argmax()], number * bar
        notes.append((start, start + bass_steps, 36 + triad[0], 80))
        notes += [
            (start + beat, start + beat + chord_steps, 48 + each % 12, 80) for beat in beats[1:] for each in triad
        ]
    return score._replace(parts={"Melody": melody} | ({"Vamp": np.array(notes, float)} if notes else {}))


def varied(score, rng):
    """The score as another file might hold it: a line alone or over a vamp, other note values, another touch."""
    if rng.random() < 0.75:
        score = score.unaccented()
    if rng.random() < 0.2:
        score = score._replace(parts={"Melody": score.melody}, pedals=np.zeros(0))
    if len(score.parts) == 1 and rng.random() < 0.12:
        score = vamped(score, rng)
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


def evidence(weights, heard):
    """[excerpts, windows, places]: for each metre and phase."""
    bars, clock = [meter.bar_steps for meter in METERS], np.arange(STEPS).reshape(-1, 1, WINDOW)
    # [windows, places, steps]: adds up the steps that lie whole bars apart.
    folds = np.concatenate([clock % bar == np.arange(bar)[:, None] for bar in bars], 1).astype(np.float32)
    units = tf.nn.relu(tf.reshape(heard, [-1, weights["input"].shape[0]]) @ weights["input"] + weights["input_bias"])
    for layer, dilation in enumerate(DILATIONS):
        rows = tf.reshape(units, [-1, STEPS, UNITS])
        padded = tf.pad(rows, [[0, 0], [dilation, dilation], [0, 0]])
        around = tf.reshape(tf.concat([padded[:, :STEPS], rows, padded[:, 2 * dilation :]], 2), [-1, 3 * UNITS])
        units += tf.nn.relu(around @ weights[f"layer{layer}"] + weights[f"layer{layer}_bias"])
    windows, by_meter = tf.reshape(units, [-1, STEPS // WINDOW, WINDOW, UNITS]), []
    sums = tf.split(tf.einsum("wpt,bwtu->bwpu", folds, windows), bars, 2)
    for bar, folded, output in zip(bars, sums, tf.split(weights["output"], bars, 1)):
        steps = np.arange(bar)
        turned = tf.gather(tf.transpose(output), (steps - steps[:, None]) % bar)  # [phase, step, units]
        by_meter.append(tf.einsum("bwsu,hsu->bwh", folded, turned))
    return tf.concat(by_meter, 2)


def losses(weights, batch, dropout):
    """Each window of an excerpt, and its windows together, must pick the metre and phase."""
    windows = evidence(weights, tf.cast(batch["cues"], tf.float32))
    logits = tf.concat([windows, 0.6 * tf.reduce_sum(windows, 1, keepdims=True)], 1)
    chances = tf.reduce_sum(tf.nn.log_softmax(logits) * tf.one_hot(batch["labels"], logits.shape[-1])[:, None], axis=2)
    return -tf.reduce_mean(chances[:, :-1], axis=1) - chances[:, -1]


def first_weights(cue_count, rng):
    def drawn(rows, columns, scale):
        return rng.normal(0, scale * rows**-0.5, (rows, columns)).astype(np.float32)

    weights = {"input": drawn(cue_count, UNITS, 1.0)}
    weights |= {f"layer{layer}": drawn(3 * UNITS, UNITS, 0.7) for layer in range(len(DILATIONS))}
    weights |= {f"{name}_bias": np.zeros(UNITS, np.float32) for name in weights}
    return weights | {"output": drawn(UNITS, sum(meter.bar_steps for meter in METERS), 0.02)}


def build(corpora, work):
    rng = np.random.default_rng(0)
    halves = {name: [score for is_reported, score in scores(corpora, name) if not is_reported] for name in ARCHIVES}
    heard, labels = examples(halves, PIECES, rng)

    def epoch(number):
        order = np.random.default_rng(number).permutation(len(labels))
        groups = np.array_split(order, len(order) // BATCH)
        return len(groups), (
            {"cues": heard[rows], "labels": labels[rows], "weights": np.ones(len(rows), np.float32)} for rows in groups
        )

    student = Student(first_weights(heard.shape[2], rng), [f"layer{layer}" for layer in range(len(DILATIONS))], losses)
    identity = hashlib.sha256(repr(SCHEDULE).encode() + labels.tobytes()).hexdigest()
    weights = train(student, epoch, [], SCHEDULE, work / "bars.resume", identity).weights
    publish(WEIGHTS_FILE, save({name: each.astype(np.float16) for name, each in weights.items()}))
