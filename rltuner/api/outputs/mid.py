"""MIDI, a named track a voice."""

from rltuner.api.outputs import Format
from rltuner.formats.midi.writer import midi_bytes, midi_losses

FORMAT = Format(".mid", midi_bytes, aliases=("midi",), name="MIDI", losses=midi_losses)
