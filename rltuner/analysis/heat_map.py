"""What a model and its prior expected at each step of a melody."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rltuner.analysis.curves import plain_label
from rltuner.display.piano_roll import plot_roll
from rltuner.model.decoding import outputs_along
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, REST
from rltuner.music.tune import Tune, encode_tune, lead_steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_heat_maps(model: NoteRNN, tune: Tune, axes: "Sequence[Axes]") -> None:
    encoded, lead = encode_tune(tune), lead_steps(tune)
    outputs = outputs_along(model, Contexts.alike(encoded.frame, 1), encoded.events[None])
    tonics = range(FIRST_PITCH + 12, EVENT_COUNT, 12)
    names = [f"{tune.key.tonic_name}{tune.key.spell(event + MIDI_OFFSET + encoded.shift)[2]}" for event in tonics]
    for ax, title, log_p in zip(
        axes[1:], (f"Prior: {model.prior.name}", f"Model: {model.name}"), (outputs.log_prior, outputs.log_policy)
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
    plot_roll(tune, axes[0]).set_xlabel("")
    axes[-1].set_xlabel("bar")
