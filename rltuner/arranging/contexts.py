"""A tune as a further voice hears it: from a bar line, with the tonic on C, at a soprano's height."""

from functools import lru_cache

import numpy as np

from rltuner.music.accompanied import VOICES, Accompanied, heard_line, voice_shift
from rltuner.music.arrays import ByStep
from rltuner.music.chords import Chord, parse_chord
from rltuner.music.context import Context
from rltuner.music.events import Note, encode
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.tune import Tune, barred, lead_steps

_SOPRANO_MEANS = (64, 74)


def lift_of(tune: Tune) -> int:
    """The semitones that bring a melody to where sopranos sing. Its voices come out that much lower than usual."""
    mean = round(float(np.mean([note.pitch for note in tune.notes])))
    return int(np.clip(mean, *_SOPRANO_MEANS)) - mean


def voice_context(tune: Tune, voice: str, lift: int = 0) -> Context:
    """All its pitches are `lift` semitones above the tune's. It hears the tune's other voices."""
    steps, lead, tonic = barred(tune)[1].steps, lead_steps(tune), tune.key.tonic
    lines = (
        heard_line((Note(pitch + lift, start + lead, length) for pitch, start, length in notes), steps)
        for notes in (tune.notes, *([] if name == voice else tune.voices.get(name, []) for name in VOICES))
    )
    return Context(
        Frame(_on_c(tune.key), tune.meter, steps, voice=voice),
        harmony=tuple(
            (_lowered(span.chord, tonic), span.start_step + lead, span.length_steps) for span in tune.harmony
        ),
        accompanied=Accompanied(tune, lift, voice_shift(voice, tonic + lift), *lines),
    )


def sung(tune: Tune, voice: str, lift: int = 0) -> tuple[Context, ByStep]:
    """The context and events of a voice that the tune has."""
    context, lead = voice_context(tune, voice, lift), lead_steps(tune)
    notes = [Note(pitch + lift, start + lead, length) for pitch, start, length in tune.voices[voice]]
    return context, encode(notes, context.frame.steps, voice_shift(voice, tune.key.tonic + lift))[0]


def _on_c(key: Key) -> Key:
    return Key(Key.of(0, key.mode).fifths, key.mode, key.custom_scale)


@lru_cache(maxsize=4096)
def _lowered(chord: Chord, semitones: int) -> Chord:
    root, bass = (Key().note_name(pitch - semitones) for pitch in (chord.root, chord.bass))
    suffix = f"({chord.suffix})" if chord.suffix.startswith(("b", "#")) else chord.suffix
    return parse_chord(root + suffix + (f"/{bass}" if bass != root else ""))
