"""A score as text."""

from collections.abc import Sequence

from rltuner.api.outputs import Format
from rltuner.music.score import Score
from rltuner.music.tune import Tune


def _write(tune: Tune) -> bytes:
    from rltuner.formats.abc.writer import abc_text

    return abc_text(tune).encode()


def _write_set(tunes: Sequence[Tune]) -> bytes:
    from rltuner.formats.abc.writer import abc_book

    return abc_book(tunes).encode()


def _losses(score: Score) -> list[str]:
    from rltuner.formats.abc.writer import abc_losses

    return abc_losses(score)


FORMAT = Format(".abc", _write, write_set=_write_set, name="ABC", losses=_losses, is_notation=True)
