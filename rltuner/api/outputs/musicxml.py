"""A score for notation programs."""

from rltuner.api.outputs import Format
from rltuner.formats.musicxml.writer import musicxml_bytes, musicxml_losses

FORMAT = Format(
    ".musicxml", musicxml_bytes, aliases=("xml",), name="MusicXML", losses=musicxml_losses, is_notation=True
)
