"""The scores of all the melodies, to print."""

from collections.abc import Sequence

from rltuner.api.outputs import Format, html
from rltuner.music.tune import Tune


def _write_all(tunes: Sequence[Tune]) -> bytes:
    from rltuner.display.pdf import tunebook_pdf

    return tunebook_pdf(tunes)


FORMAT = Format(
    ".pdf", lambda tune: _write_all([tune]), write_all=_write_all, is_notation=True, check=html.FORMAT.check
)
