"""Curves that grow in a notebook's cell while it trains."""

import math
from typing import Any

from rltuner.display.piano_roll import figure_bytes, new_figure
from rltuner.tuning.reporters import Reporter, Update

_REDRAW_SECONDS = 4.0
_CURVES = {
    "train/net_reward": "net reward",
    "train/theory_score": "theory",
    "train/kl": "KL divergence from the prior",
}


class LiveCurves(Reporter):
    def __init__(self) -> None:
        self._rows: list[list[float]] = []
        self._drawn = -math.inf
        self._cell: Any = None

    def round_done(self, update: Update) -> None:
        self._rows.append([update.step, *(update.figures[name] for name in _CURVES)])
        if len(self._rows) < 2 or (update.seconds - self._drawn < _REDRAW_SECONDS and update.step < update.total_steps):
            return
        from IPython.display import Image, display

        self._drawn, figure = update.seconds, new_figure(7, 2.4)
        ax, (steps, *curves) = figure.subplots(), zip(*self._rows)
        for label, values in zip(_CURVES.values(), curves):
            ax.plot(steps, values, label=label, linewidth=1)
        ax.set(xlim=(0, max(update.total_steps, update.step)), xlabel="step", ylabel="a melody")
        ax.legend(fontsize=8)
        image = Image(figure_bytes(figure))
        if self._cell is None:
            self._cell = display(image, display_id=True)
        else:
            self._cell.update(image)
