"""MIDI format 0: one track, for keyboards that play no other."""

from rltuner.api.outputs import Format
from rltuner.formats.midi.writer import midi_bytes, midi_losses

FORMAT = Format(
    ".mid",
    lambda tune: midi_bytes(tune, one_track=True),
    aliases=("midi0", "smf0", "format0"),
    name="MIDI",
    losses=midi_losses,
)
