"""What a voice is tuned and evaluated under: melodies that a shipped model wrote, with the chords found for them."""

import dataclasses
import threading
from functools import lru_cache

import numpy as np

from rltuner.arranging.chord_finder import find_chords
from rltuner.arranging.contexts import lift_of, voice_context
from rltuner.arranging.idiom import Idiom
from rltuner.loading import shipped_voice
from rltuner.model.plans import heard_span, plan_piece, shift_into
from rltuner.model.sampling import sample
from rltuner.model.shipped import shipped_model
from rltuner.music.accompanied import ALTO, SATB, VOICES
from rltuner.music.context import Context, Contexts
from rltuner.music.events import Note
from rltuner.music.frame import Frame
from rltuner.music.key import Key
from rltuner.music.styles import STYLES
from rltuner.music.tune import Tune

PRACTISING, EVALUATING = 0, 1  # the two have no melody in common
_MELODIES = {PRACTISING: 128, EVALUATING: 64}
_KINDS_A_BATCH = 24  # each costs time to set up
_STYLE = STYLES["hymn"]
_IDIOMS = (Idiom("hymn", "block"), Idiom("plain", "block"))
_MAKING = threading.Lock()  # evaluation asks from several threads at once
_DUETS = 4  # one melody in this many also gets an alto with no bass


def practice_contexts(frame: Frame, purpose: int, count: int, rng: np.random.Generator) -> Contexts:
    voices = VOICES if frame.voice == SATB else (frame.voice,)
    with _MAKING:
        pool = [each for voice in voices for each in _pool(dataclasses.replace(frame, voice=voice), purpose)]
    kinds = min(count, len(pool), _KINDS_A_BATCH if purpose == PRACTISING else len(pool))
    return Contexts(tuple(pool[index] for index in rng.permutation(len(pool))[:kinds]), np.arange(count) % kinds)


@lru_cache(maxsize=24)
def _pool(frame: Frame, purpose: int) -> list[Context]:
    """Each has the voices that are written before its own, as the untuned network samples them."""
    if not (place := VOICES.index(frame.voice)):
        return [voice_context(tune, frame.voice, lift_of(tune)) for tune in _charted(frame, purpose)]
    before = Contexts.of(_pool(dataclasses.replace(frame, voice=VOICES[place - 1]), purpose))
    drawn = sample(shipped_voice(SATB).prior, before, np.random.default_rng([purpose, place])).events
    tunes = [before[row].tune(events) for row, events in enumerate(drawn)]
    if frame.voice == ALTO:
        tunes += [dataclasses.replace(tune, voices={}) for tune in tunes[::_DUETS]]
    else:
        tunes = [tune for tune in tunes if len(tune.voices) == place]
    return [voice_context(tune, frame.voice, lift_of(tune)) for tune in tunes]


def _charted(frame: Frame, purpose: int) -> list[Tune]:
    rng = np.random.default_rng(purpose)
    count = max(8, min(_MELODIES[purpose], _MELODIES[purpose] * 128 // frame.steps))
    tunes = []
    for number, tune in enumerate(_melodies(dataclasses.replace(frame, voice=""), count, rng)):
        if not frame.chords:
            # A voice knows its key only as a register, so it practises in all.
            tune = _moved(tune, int(rng.integers(-3, 9)))
            tune = dataclasses.replace(tune, harmony=find_chords(tune, _IDIOMS[number % 2], rng, members=1))
        tunes.append(tune)
    return tunes


def _melodies(frame: Frame, count: int, rng: np.random.Generator) -> list[Tune]:
    base = Context(frame, style=_STYLE.name, span=heard_span(_STYLE.span, shift_into(_STYLE.span, frame.key.tonic)))
    drawn = sample(shipped_model("melody"), Contexts.of([plan_piece(base, own) for own in rng.spawn(count)]), rng)
    tunes = (drawn.contexts[row].tune(events) for row, events in enumerate(drawn.events))
    return [tune for tune in tunes if tune.notes]


def _moved(tune: Tune, semitones: int) -> Tune:
    key = Key(Key.of(tune.key.tonic + semitones, tune.key.mode).fifths, tune.key.mode, tune.key.custom_scale)
    return dataclasses.replace(tune, notes=[Note(pitch + semitones, *time) for pitch, *time in tune.notes], key=key)
