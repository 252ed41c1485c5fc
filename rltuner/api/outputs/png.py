"""A piano roll as a picture."""

from rltuner.api.outputs import Format
from rltuner.display.piano_roll import roll_png

FORMAT = Format(".png", roll_png)
