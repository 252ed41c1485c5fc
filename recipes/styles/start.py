"""The network that learning starts from: a shipped one, given the inputs of whole pieces."""

import numpy as np

from rltuner.model.form_inputs import REPEATED
from rltuner.model.inputs import PIECE_FEATURES, PIECE_POINTERS, SIZES, offsets
from rltuner.model.network import Layout, Network
from rltuner.music.events import EVENT_COUNT

# A new input -> the old one whose weights it takes over, and the category that these start at.
_HEIRS = {
    "event_half_a_bar_ago": ("event_8_steps_ago", 0),
    "part_bars_left": ("bars_remaining", 0),
    "part_bar": ("bar_number", 1),
}
_REPEATED_BONUS = 10.0


def starting_network(old: Network) -> Network:
    layout = Layout(PIECE_FEATURES, PIECE_POINTERS, old.layout.width, old.layout.layers)
    new = Network.from_flat(layout, np.zeros(sum(layout.sizes), dtype=np.float32)).weights
    new |= {name: array.copy() for name, array in old.weights.items() if name.startswith("lstm")}
    old_rows = offsets(old.layout.features)
    for name, row in offsets(layout.features).items():
        source, first = _HEIRS.get(name, (name, 0))
        if source in old_rows:
            new["embedding"][row + first : row + SIZES[name]] = old.weights["embedding"][old_rows[source] :][
                : SIZES[name] - first
            ]
    for head in ("head.kernel", "head.bias"):
        new[head][..., :EVENT_COUNT] = old.weights[head][..., :EVENT_COUNT]
        for column, name in enumerate(layout.pointers, EVENT_COUNT):
            if (source := _HEIRS.get(name, (name,))[0]) in old.layout.pointers:
                new[head][..., column] = old.weights[head][..., EVENT_COUNT + old.layout.pointers.index(source)]
    new["head.bias"][EVENT_COUNT + layout.pointers.index(REPEATED)] = _REPEATED_BONUS
    return Network(layout, new)
