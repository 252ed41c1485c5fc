"""Inputs that tests make for themselves."""

import hashlib
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from rltuner.api.model import Model, rnn_of
from rltuner.api.run import Run
from rltuner.model import inputs
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.prior import Prior, PriorLayout
from rltuner.model.step_lstm import LSTMLayout, StepLSTM
from rltuner.music.frame import Frame
from rltuner.tuning.plan import RunRequest
from rltuner.tuning.planning import new_plan

# A round is 8 melodies of 16 steps: 128 steps.
QUICK = {
    "bars": 1,
    "round_melodies": 8,
    "round_updates": 2,
    "update_melodies": 4,
    "warmup_steps": 128,
    "replay_steps": 400,
    "eval_melodies": 8,
    "eval_every": 512,
    "checkpoint_every": 256,
    "decay_steps": 2048,
}
QUICK_FLAGS = [text for name, value in QUICK.items() for text in (f"--{name.replace('_', '-')}", str(value))]
SCALE = [(pitch, 4 * index, 4) for index, pitch in enumerate([60, 62, 64, 65, 67, 69, 71, 72])]


def tiny_model(layers=(8,), features=inputs.STYLE_FEATURES, seed=0, width=8):
    pointers = tuple(name for name in features if name in inputs.POINTING)
    network = StepLSTM.random(LSTMLayout(features, pointers, width, layers), np.random.default_rng(seed))
    return Model(NoteRNN("tiny", network, Frame()))


def tiny_prior(seed=0, blocks=("lstm", "attention", "mlp", "lstm")):
    layout = PriorLayout(inputs.PRIOR_FEATURES, inputs.PRIOR_POINTERS, 8, blocks)
    network = Prior.random(layout, np.random.default_rng(seed))
    network.weights["logits"] *= 10
    return Model(NoteRNN("tiny", network, Frame()))


def planned(**settings):
    """The plan and the first model of a run with these settings."""
    run = Run.asked(None, None, settings)
    return new_plan(RunRequest(run.given, run.named_rules()), progress=False)


def weights(model):
    return rnn_of(model).network.flat()


def tree(directory):
    """Every file's contents, to show that nothing was touched."""
    return {
        str(file): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in Path(directory).rglob("*")
        if file.is_file()
    }


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )


def varint(value):
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.insert(0, value & 0x7F | 0x80)
    return bytes(groups)


def meta(kind, body):
    return bytes([0xFF, kind]) + varint(len(body)) + body


def track(notes=(), extra=(), step_ticks=120, channel=0, velocity=lambda start: 90, ending=b"\0\xff\x2f\0"):
    """A MIDI track from (pitch, start_step, length_steps) and (step, bytes), written without our own writer."""
    timed = [(round(step * step_ticks), -1, message) for step, message in extra]
    for pitch, start, length in notes:
        timed.append((round(start * step_ticks), 1, bytes([0x90 | channel, pitch, velocity(start)])))
        timed.append((round((start + length) * step_ticks), 0, bytes([0x80 | channel, pitch, 0])))
    body, now = b"", 0
    for tick, _, message in sorted(timed, key=lambda event: event[:2]):
        body, now = body + varint(tick - now) + message, tick
    return b"MTrk" + struct.pack(">I", len(body + ending)) + body + ending


def midi(*tracks, quarter_ticks=480):
    return b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), quarter_ticks) + b"".join(tracks)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def walking_tunes(count, seed=0, steps=4, bars=8):
    """A made-up style: quarter notes that walk the C major scale, from and to the tonic."""
    rng, ladder = np.random.default_rng(seed), [55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72]
    tunes = []
    for _ in range(count):
        places = [3]
        while len(places) < bars * 16 // steps - 1:
            places.append(abs(min(places[-1] + rng.choice([-1, 1]), 9)))
        tunes.append([(ladder[place], steps * index, steps) for index, place in enumerate([*places, 3])])
    return tunes


def write_tunes(folder, tunes):
    for number, notes in enumerate(tunes):
        write(f"{folder}/{number}.mid", midi(track(notes, [(0, meta(1, b"Key: C major"))])))
    return Path(folder)


@st.composite
def note_lists(draw, lowest=21, highest=108):
    notes, step = [], 0
    shapes = st.tuples(st.integers(lowest, highest), st.sampled_from([0, 0, 0, 1, 2, 5, 20]), st.integers(1, 22))
    for pitch, gap, length in draw(st.lists(shapes, min_size=1, max_size=20)):
        step += gap if notes else gap % 4
        notes.append((pitch, step, length))
        step += length
    return notes
