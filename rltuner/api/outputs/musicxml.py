"""A score for notation programs."""

from rltuner.api.outputs import Format
from rltuner.formats.musicxml.writer import musicxml_bytes

FORMAT = Format(".musicxml", musicxml_bytes, aliases=("xml",))
