"""Sound from the built-in synthesizer."""

from rltuner.api.outputs import Format
from rltuner.display.synth import check_duration, wav_pieces

FORMAT = Format(".wav", wav_pieces, check=lambda blank, count: check_duration(blank))
