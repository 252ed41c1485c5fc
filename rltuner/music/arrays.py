"""Names for NumPy arrays that give their axes.

A *batch* is a number of melodies, a *step* a sixteenth, and *events* are the 38 choices at a step. Rules and rewards
put the batch first. The network puts steps first and the batch last, which keeps what it reads at a step contiguous.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

Array = NDArray[Any]  # of other axes, which a comment gives

ByMelody = Annotated[Array, "batch"]
ByStep = Annotated[Array, "steps"]
ByMelodyStep = Annotated[Array, "batch, steps"]
ByMelodyStepFeature = Annotated[Array, "batch, steps, features"]
ByStepEvent = Annotated[Array, "steps, events"]
ByEventMelody = Annotated[Array, "events, batch"]
ByStepEventMelody = Annotated[Array, "steps, events, batch"]
FlatWeights = Annotated[Array, "weights"]
NamedArrays = dict[str, Array]
