"""The last stage: the main job, with its default learner and reward, on all of a model's styles."""

import dataclasses
import tempfile

import rltuner
from rltuner.api.model import rnn_of
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.styles import DANCE_MODEL, SONG_MODEL

# Whole pieces are long and half copied, and a round practises one style. So runs and rounds are larger than usual.
_COMMON = {"update_melodies": 16, "replay_steps": 32_768, "learning_rate": 0.008}
_SETTINGS = {
    DANCE_MODEL: {"steps": 6_000_000, "round_melodies": 64, "multiplier_rate": 0.03},
    SONG_MODEL: {"steps": 8_000_000, "round_melodies": 128, "round_updates": 8, "multiplier_rate": 0.06},
}


def tuned(fitted: NoteRNN) -> NoteRNN:
    settings = _COMMON | _SETTINGS[fitted.name]
    with tempfile.TemporaryDirectory() as folder:
        tuner = rltuner.RLTuner(folder, prior=fitted.name, decay_steps=settings["steps"], **settings)
        tuner.train()
        return as_shipped(fitted, rnn_of(tuner.model))


def as_shipped(fitted: NoteRNN, run: NoteRNN) -> NoteRNN:
    """Without the run's rules and statistics, which a user's run from it should not inherit."""
    origin = dataclasses.replace(run.provenance, tuning=None, pretraining=fitted.provenance.pretraining)
    return dataclasses.replace(run, name=fitted.name, provenance=origin)
