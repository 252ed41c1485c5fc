"""`compose`."""

from typing import Any

from rltuner.api.melody import Melodies, melody_of
from rltuner.api.model import Model, rnn_of
from rltuner.composing import compose as composing
from rltuner.files import PathLike
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune
from rltuner.reading.primer import open_primer
from rltuner.settings.composing import DEFAULT_MODEL, Request
from rltuner.settings.declare import checked


def compose(
    model: Model | PathLike = DEFAULT_MODEL, *, primer: PathLike | Tune | None = None, **request: Any
) -> Melodies:
    """Melodies from a model. The options are those of `rltuner compose`, with underscores; nothing is written."""
    asked, rnn = Request(**checked(Request, request)), rnn_of(model)
    if primer is not None:
        primer = open_primer(primer, asked.part, Meter.parse(asked.meter or rnn.frame.meter))
    pieces, seed = composing.compose(rnn, asked, primer)
    return Melodies((melody_of(piece.tune, events=piece.events) for piece in pieces), seed)
