"""Tuning a prior by the main job, and writing the result into the package in half precision."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

import rltuner
from rltuner.api.model import rnn_of
from rltuner.files import publish
from rltuner.model.file import model_bytes
from rltuner.model.note_rnn import NoteRNN


def as_stored(network: Any) -> Any:
    """Rounded as its file will be, so that what is built on it is built on exactly those weights."""
    return network.with_flat(network.flat().astype(np.float16).astype(np.float32))


def tuned(prior: NoteRNN, work: Path, **settings: Any) -> NoteRNN:
    """A run that was stopped goes on."""
    file, run = work / f"{prior.name}.safetensors", work / f"{prior.name}-run"
    publish(file, model_bytes(dataclasses.replace(prior, network=as_stored(prior.network))))
    tuner = rltuner.RLTuner(run, prior=file, **settings)
    tuner.train(resume=run.exists())
    model = rnn_of(tuner.model)
    origin = model.provenance
    assert origin.tuning
    record = dataclasses.replace(origin.tuning, settings=origin.tuning.settings | {"prior": prior.name})
    origin = dataclasses.replace(origin, prior=prior.name, tuning=record, pretraining=prior.provenance.pretraining)
    return dataclasses.replace(model, provenance=origin)


def ship(model: NoteRNN, file: Path) -> None:
    publish(file, model_bytes(model, np.float16))
