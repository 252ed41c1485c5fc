"""A piano roll as a drawing."""

from rltuner.api.outputs import Format
from rltuner.display.piano_roll import roll_svg

FORMAT = Format(".svg", lambda tune: roll_svg(tune).encode())
