"""A score as text."""

from rltuner.api.outputs import Format
from rltuner.formats.abc.writer import abc_book, abc_losses, abc_text

FORMAT = Format(
    ".abc",
    lambda tune: abc_text(tune).encode(),
    write_set=lambda tunes: abc_book(tunes).encode(),
    name="ABC",
    losses=abc_losses,
    is_notation=True,
)
