"""The statistics of each style's real tunes. No melody can be recovered from them."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from rltuner.model.shipped import SHIPPED_DIRECTORY
from rltuner.music.context import Written
from rltuner.music.frame import Frame
from rltuner.music.styles import STYLES
from rltuner.rewards.qualities import mean_and_spread, running_qualities
from rltuner.rewards.trait_groups import measure_group, whole_figures

STATISTICS_FILE = SHIPPED_DIRECTORY / "styles.traits.json"
_FORMAT = 2
_DIGITS = 4


def statistics_text(tunes: Mapping[str, Sequence[Written]]) -> str:
    """From each style's whole tunes, in its metre and in major."""
    groups, qualities, deviations = {}, {}, []
    for name, own in tunes.items():
        groups[name] = measure_group(Frame(meter=STYLES[name].meter, style=name), own)
        figures = whole_figures(own, running_qualities).T
        mean, spread = mean_and_spread(figures)
        qualities[name] = {"mean": mean.tolist(), "spread": spread.tolist()}
        deviations.append(np.clip((figures - mean) / spread, -3, 3))
    covariance = np.mean([z.T @ z / len(z) for z in deviations], axis=0)
    stored = {"format_version": _FORMAT, "traits": groups, "qualities": qualities, "covariance": covariance.tolist()}
    rounded = json.loads(json.dumps(stored), parse_float=lambda number: float(f"{float(number):.{_DIGITS}g}"))
    return json.dumps(rounded, separators=(",", ":")) + "\n"


@cache
def real_statistics() -> dict[str, Any]:
    """By style, its `traits` as a group and its `qualities`; and the qualities' `covariance` within a style."""
    stored: dict[str, Any] = json.loads(STATISTICS_FILE.read_bytes())
    return stored
