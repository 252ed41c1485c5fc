"""Sound from the built-in synthesizer."""

from rltuner.api.outputs import Format
from rltuner.display.synth import wav_pieces

FORMAT = Format(".wav", wav_pieces)
