"""The model file. docs/runs.md describes the format."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rltuner.errors import DamagedError, InputError
from rltuner.model import inputs
from rltuner.model.forms import forms_from_json, forms_to_json
from rltuner.model.note_rnn import VALUE_KINDS, NoteRNN
from rltuner.model.prior import Prior, PriorLayout
from rltuner.model.provenance import Provenance
from rltuner.model.steering import AnyNetwork, BaseNetwork, Steered, SteeringLayout
from rltuner.model.step_lstm import LSTMLayout, StepLSTM
from rltuner.model.tensors import read_tensors, tensor_bytes
from rltuner.model.triplets import HEAD_WIDTH
from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT, HOLD, LOWEST_MIDI, REST, STEPS_PER_QUARTER
from rltuner.music.frame import Frame
from rltuner.music.styles import REPERTOIRES, parse_style
from rltuner.settings.composing import REQUESTED
from rltuner.settings.declare import checked

MODEL_FORMAT = 3
MODEL_SUFFIX = ".safetensors"
_VOCABULARY = {
    "events": EVENT_COUNT,
    "hold": HOLD,
    "rest": REST,
    "lowest_midi": LOWEST_MIDI,
    "steps_per_quarter": STEPS_PER_QUARTER,
}
_TRIPLET_HEAD = "triplets/head"
_POLICIES = ("softmax", "prior_times_exp")


def model_bytes(model: NoteRNN, precision: type = np.float32) -> bytes:
    named = {"policy": model.network, "prior": model.prior_network, "start": model.start_network}
    roles = {role: network for role, network in named.items() if network}
    steerings = {role: network for role, network in roles.items() if isinstance(network, Steered)}
    networks = {role: network.base for role, network in roles.items()}
    if steerings and networks.get("prior") is networks["policy"]:
        del networks["prior"]
    if "start" in steerings and networks["start"] is networks["policy"]:
        del networks["start"]
    header = {
        "vocabulary": _VOCABULARY,
        "policy": _POLICIES[model.adds_prior],
        "values": model.values,
        "primed": model.primed,
        "frame": model.frame.to_json(),
        "networks": {role: dataclasses.asdict(network.layout) for role, network in networks.items()},
        "forms": forms_to_json(model.forms),
        "styles": model.styles,
        "request": dict(model.request),
        "has_own_endings": model.has_own_endings,
        "info": model.provenance.to_json(),
    }
    tensors = {f"{role}/{name}": array for role, network in networks.items() for name, array in network.weights.items()}
    if steerings:
        header["steerings"] = {role: dataclasses.asdict(steered.layout) for role, steered in steerings.items()}
        header["shares_lstm"] = "prior" in roles and "prior" not in networks
    for role, steered in steerings.items():
        tensors |= {f"{role}/steering/{name}": array for name, array in steered.weights.items()}
    tensors = {name: array.astype(precision) for name, array in tensors.items()}
    if model.triplet_head is not None:
        tensors[_TRIPLET_HEAD] = model.triplet_head
    return tensor_bytes("model", MODEL_FORMAT, header, tensors)


def read_provenance(path: Path) -> Provenance:
    """Without reading the weights."""
    header, _ = read_tensors(path, "model", MODEL_FORMAT, header_only=True)
    with _damage_reported(path):
        return Provenance.from_json(header["info"])


def read_model(path: Path, name: str | None = None) -> NoteRNN:
    header, tensors = read_tensors(path, "model", MODEL_FORMAT)
    with _damage_reported(path):
        networks: dict[str, AnyNetwork] = {
            role: _network(path, role, layout, tensors) for role, layout in header["networks"].items()
        }
        if header.get("shares_lstm"):
            networks["prior"] = networks["policy"]
        for role, layout in header.get("steerings", {}).items():
            networks[role] = _steered(path, role, layout, tensors, networks.get(role, networks["policy"]).base)
        if header["vocabulary"] != _VOCABULARY or header["values"] not in VALUE_KINDS:
            raise ValueError("an unknown vocabulary or kind of values")
        adds_prior = bool(_POLICIES.index(header["policy"]))
        return NoteRNN(
            name or path.stem,
            networks["policy"],
            Frame.from_json(header["frame"]),
            networks["prior"] if adds_prior else networks.get("prior"),
            adds_prior,
            header["values"],
            bool(header["primed"]),
            Provenance.from_json(header["info"]),
            tensors[_TRIPLET_HEAD].reshape(-1, HEAD_WIDTH) if _TRIPLET_HEAD in tensors else None,
            forms_from_json(header.get("forms", [])),
            tuple(parse_style(style).name for style in header.get("styles", [])),
            checked(REQUESTED, header.get("request", {})),
            bool(header.get("has_own_endings")),
            networks.get("start"),
        )


@contextlib.contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except _UnknownFeature:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DamagedError(f"{path} is damaged: its header does not fit ({error}); restore it from a copy") from None


class _UnknownFeature(InputError):
    pass


def _network(path: Path, role: str, stored: dict[str, Any], tensors: dict[str, Array]) -> BaseNetwork:
    common = tuple(stored["features"]), tuple(stored["pointers"]), stored["width"]
    if "layers" in stored:
        by_step = LSTMLayout(*common, tuple(stored["layers"]))
        return StepLSTM(by_step, _weights(path, role, by_step, tensors))
    by_note = PriorLayout(
        *common, tuple(stored["blocks"]), REPERTOIRES[REPERTOIRES.index(stored["default_repertoire"])]
    )
    return Prior(by_note, _weights(path, role, by_note, tensors))


def _steered(path: Path, role: str, stored: dict[str, Any], tensors: dict[str, Array], base: BaseNetwork) -> Steered:
    sizes = {name: stored[name] for name in ("lstm_units", "width", "units", "tallies")}
    features, pointers = tuple(stored["features"]), tuple(stored["pointers"])
    layout = SteeringLayout(
        features,
        pointers,
        **sizes,
        counts=stored["counts"],
        span_steps=stored.get("span_steps", 0),
        marks=stored.get("marks", False),
    )
    if layout.lstm_units != base.layout.hidden_units:
        raise ValueError("its steering is for another network")
    return Steered(base, layout, _weights(path, f"{role}/steering", layout, tensors))


def _weights(
    path: Path, role: str, layout: LSTMLayout | PriorLayout | SteeringLayout, tensors: dict[str, Array]
) -> dict[str, Array]:
    for feature in layout.features:
        if feature not in inputs.SIZES:
            raise _UnknownFeature(
                f"{path} needs the input {feature!r}, from a newer format; upgrade rltuner to open it"
            )
    weights = {name: tensors[f"{role}/{name}"].astype(np.float32) for name in layout.shapes}
    for name, shape in layout.shapes.items():
        if weights[name].shape != shape or not np.isfinite(weights[name]).all():
            raise ValueError(f"{role}/{name} is not {shape} finite numbers")
    return weights
