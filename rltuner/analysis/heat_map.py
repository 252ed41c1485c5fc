"""What a model and its prior expected at each step of a melody."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rltuner.analysis.history import plain_label
from rltuner.api.melody import Melody
from rltuner.display.piano_roll import plot_roll
from rltuner.files import PathLike
from rltuner.loading import load
from rltuner.model.model import Model, replay
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, REST
from rltuner.music.tune import encode_tune, lead_steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_probabilities(
    model: Model | PathLike, melody: Melody, axes: "Sequence[Axes] | None" = None
) -> "Sequence[Axes]":
    """The piano roll over heat maps of the prior's and the model's next-event probabilities.

    Takes and returns three axes.
    """
    if axes is None:
        from matplotlib import pyplot

        axes = list(pyplot.figure(figsize=(10, 7), layout="constrained").subplots(3, sharex=True))
    loaded, encoded, lead = load(model), encode_tune(melody), lead_steps(melody)
    outputs = replay(loaded, encoded.frame, encoded.events[None])
    tonics = range(FIRST_PITCH + 12, EVENT_COUNT, 12)
    names = [f"{melody.key.tonic_name}{melody.key.spell(event + MIDI_OFFSET + encoded.shift)[2]}" for event in tonics]
    for ax, title, log_p in zip(
        axes[1:], (f"Prior: {loaded.prior.name}", f"Model: {loaded.name}"), (outputs.log_prior, outputs.log_policy)
    ):
        extent = (-lead, encoded.frame.steps - lead, -0.5, EVENT_COUNT - 0.5)
        image = ax.imshow(
            np.exp(log_p[0].T),
            "magma_r",
            aspect="auto",
            origin="lower",
            extent=extent,
            vmin=0,
            vmax=1,
            interpolation="nearest",
        )
        ax.set_yticks([(HOLD + REST) / 2, *tonics], ["hold, rest", *names])
        ax.set_title(plain_label(title), loc="left", fontsize=10)
        ax.figure.colorbar(image, ax=ax, label="probability", pad=0.01)
    plot_roll(melody, axes[0]).set_xlabel("")
    axes[-1].set_xlabel("bar")
    return axes
