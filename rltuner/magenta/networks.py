"""Magenta's variables as a model of ours. Rows and columns carry over unchanged: its networks share our events."""

import re
from pathlib import Path

import numpy as np

from rltuner.errors import InputError
from rltuner.magenta.storage import read_variables, step_of
from rltuner.model.note_rnn import RAW_LOGITS, NoteRNN
from rltuner.model.provenance import Provenance
from rltuner.model.step_lstm import LSTMLayout, StepLSTM
from rltuner.music.arrays import Array
from rltuner.music.events import EVENT_COUNT
from rltuner.music.frame import Frame

_FRAME = Frame(steps=32)
_LOOKBACK_CLASSES = 40
_KERNEL, _BIAS = r"(W_\d+|weights|kernel|Matrix)", "(B|biases|bias|Bias)"
_MEND = "use a note-RNN or basic_rnn"


def read_magenta(prefix: Path) -> NoteRNN:
    variables = read_variables(prefix)

    def network(scope: str) -> StepLSTM:
        return _network(prefix, {name: value for name, value in variables.items() if name.startswith(scope)})

    if not any(name.startswith("q_network/") for name in variables):
        return NoteRNN(prefix.name, network(""), _FRAME, primed=True, provenance=Provenance(from_magenta=True))
    # Nothing records the algorithm but the name.
    names = (re.split(r"[-.]", prefix.name)[0], prefix.resolve().parent.name)
    algorithm = next((name for name in names if name in ("q", "psi", "g", "pure_rl")), "q")
    origin = Provenance("its note-RNN", algorithm, step_of(prefix), from_magenta=True)
    return NoteRNN(
        prefix.name, network("q_network/"), _FRAME, network("reward_rnn/"), algorithm == "g", RAW_LOGITS, True, origin
    )


def _network(source: Path, variables: dict[str, Array]) -> StepLSTM:
    def find(pattern: str) -> Array | None:
        # The oldest kernels may be in shards, W_0, W_1, ..., that stack by rows.
        found = [variables[name] for name in sorted(variables) if re.search(f"{pattern}$", name, re.IGNORECASE)]
        return np.concatenate(found).astype(np.float32) if found else None

    for mark, what in {"attention": "an attention network", "gru": "a GRU", "_diag": "an LSTM with peepholes"}.items():
        if any(mark in name.lower() for name in variables):
            raise InputError(f"{source} is {what}, which cannot be run here; {_MEND}")
    head, head_bias = find(f"fully_connected/{_KERNEL}"), find(f"fully_connected/{_BIAS}")
    if head is None or head_bias is None or head.ndim != 2:
        raise InputError(
            f"{source} is a checkpoint of something else (it holds {', '.join(sorted(variables)[:3])}); {_MEND}"
        )
    if head.shape[1] != EVENT_COUNT:
        kind = "a lookback network, with" if head.shape[1] == _LOOKBACK_CLASSES else "a network with"
        raise InputError(f"{source} is {kind} {head.shape[1]} classes instead of {EVENT_COUNT}; {_MEND}")

    weights = {"head.kernel": np.pad(head, ((0, 0), (0, 1))), "head.bias": np.pad(head_bias, (0, 1))}
    # Our first category of an event is "none yet", which gives no input.
    weights["embedding"] = np.eye(EVENT_COUNT + 1, EVENT_COUNT, k=-1, dtype=np.float32)
    numbered = sorted(
        {int(match[1]) for name in variables if (match := re.search(r"cell_?(\d+)/", name, re.IGNORECASE))}
    )
    layers = []
    for index, scope in enumerate([f"cell_?{number}/" for number in numbered] or [""]):
        kernel, bias = (find(f"{scope}.*lstm_?cell/(Linear/)?{part}") for part in (_KERNEL, _BIAS))
        if kernel is None or bias is None or kernel.ndim != 2:
            raise InputError(f"{source} has no LSTM weights for layer {index + 1}; {_MEND}")
        layers.append(units := len(bias) // 4)
        if index == 0 and len(kernel) - units != EVENT_COUNT:
            raise InputError(
                f"{source} takes {len(kernel) - units} inputs instead of {EVENT_COUNT}, "
                f"as lookback networks do; {_MEND}"
            )
        bias[2 * units : 3 * units] += 1  # TensorFlow 1 adds this to the forget gate as it runs
        weights |= {f"lstm.{index}.kernel": kernel, f"lstm.{index}.bias": bias}
    layout = LSTMLayout(("event",), (), EVENT_COUNT, tuple(layers))
    if any(
        weights[name].shape != shape or not np.isfinite(weights[name]).all() for name, shape in layout.shapes.items()
    ):
        raise InputError(f"{source} has layers that do not fit together, or weights that are not finite; {_MEND}")
    return StepLSTM(layout, weights)
