"""One page of all the melodies, to read, hear and print."""

from rltuner.api.outputs import Format
from rltuner.display.tunebook import check_size, tunebook_page

FORMAT = Format(
    ".html",
    lambda tune: tunebook_page([tune]),
    aliases=("htm",),
    write_all=tunebook_page,
    is_notation=True,
    check=lambda blank, count: check_size([blank] * count),
)
