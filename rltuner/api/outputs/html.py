"""One page of all the melodies, to read, hear and print."""

from collections.abc import Sequence

from rltuner.api.outputs import Format
from rltuner.music.tune import Tune


def _write_all(tunes: Sequence[Tune]) -> bytes:
    from rltuner.display.tunebook import tunebook_page

    return tunebook_page(tunes)


def _check(blank: Tune, count: int) -> None:
    from rltuner.display.tunebook import check_size

    check_size([blank] * count)


FORMAT = Format(
    ".html", lambda tune: _write_all([tune]), aliases=("htm",), write_all=_write_all, is_notation=True, check=_check
)
