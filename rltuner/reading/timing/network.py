"""A small convolutional network that weighs each step's cues as evidence for each place in a bar of each metre.

The evidence is in log odds and adds up over steps. `recipes/bar_finder.py` trains the weights.
"""

import itertools
from functools import cache
from pathlib import Path

import numpy as np

from rltuner.music.events import Array
from rltuner.music.meter import BEAT, DOWNBEAT, EIGHTH, SIXTEENTH, STRONG_BEAT, Meter

WEIGHTS_FILE = Path(__file__).with_name("bar_weights.safetensors")
METERS = tuple(map(Meter.parse, ("4/4", "2/4", "4/2", "3/4", "3/2", "3/8", "6/8", "12/8", "9/8", "6/4", "5/4", "7/8")))
DILATIONS = (1, 2, 4, 6, 8)
_FIRST_PLACES = dict(zip(METERS, itertools.accumulate((meter.bar_steps for meter in METERS), initial=0)))
_SAME_AS = {Meter(2, 2): Meter(4, 4), Meter(4, 8): Meter(2, 4), Meter(2, 1): Meter(4, 2)}
_COMMON_TIME_PLACES = {DOWNBEAT: 0, STRONG_BEAT: 8, BEAT: 4, EIGHTH: 6, SIXTEENTH: 5}


@cache
def _weights() -> dict[str, Array]:
    from safetensors.numpy import load_file

    return {name: values.astype(np.float32) for name, values in load_file(WEIGHTS_FILE).items()}


def known_as(meter: Meter) -> Meter | None:
    """The one of METERS that sounds like this metre."""
    return meter if meter in METERS else _SAME_AS.get(meter)


def hidden(cues: Array) -> Array:
    """[steps, units] from [steps, cues]."""
    weights = _weights()
    units = np.maximum(cues @ weights["input"] + weights["input_bias"], 0)
    for layer, dilation in enumerate(DILATIONS):
        padded = np.pad(units, ((dilation, dilation), (0, 0)))
        around = np.concatenate([padded[: len(units)], units, padded[2 * dilation :]], axis=1)
        units = units + np.maximum(around @ weights[f"layer{layer}"] + weights[f"layer{layer}_bias"], 0)
    return units


def bar_evidence(units: Array, meter: Meter) -> Array:
    """[bars, phases]: each bar-long stretch's evidence that the bar lines fall on the steps `phase` + whole bars.

    A metre that the network does not know borrows its places from 4/4, so its evidence only compares its phases.
    """
    bar = meter.bar_steps
    if known := known_as(meter):
        places = _FIRST_PLACES[known] + np.arange(bar)
    else:
        places = np.array([_COMMON_TIME_PLACES[strength] for strength in meter.strength(bar)])
    by_place = np.zeros((-(-len(units) // bar), bar, bar), np.float32)
    by_place.reshape(-1, bar)[: len(units)] = units @ _weights()["output"][:, places]
    steps = np.arange(bar)
    return by_place[:, steps, (steps - steps[:, None]) % bar].sum(axis=2)
