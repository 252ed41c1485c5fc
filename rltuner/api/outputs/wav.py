"""Sound, played on sampled instruments."""

from rltuner.api.outputs import Format
from rltuner.display.audio import wav_pieces
from rltuner.display.sound import check_duration

FORMAT = Format(".wav", wav_pieces, check=lambda blank, count: check_duration(blank))
