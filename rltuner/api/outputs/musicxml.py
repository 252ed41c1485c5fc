"""A score for notation programs."""

from rltuner.api.outputs import Format
from rltuner.music.score import Score
from rltuner.music.tune import Tune


def _write(tune: Tune) -> bytes:
    from rltuner.formats.musicxml.writer import musicxml_bytes

    return musicxml_bytes(tune)


def _losses(score: Score) -> list[str]:
    from rltuner.formats.musicxml.writer import musicxml_losses

    return musicxml_losses(score)


FORMAT = Format(".musicxml", _write, aliases=("xml",), name="MusicXML", losses=_losses, is_notation=True)
