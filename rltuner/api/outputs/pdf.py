"""The scores of all the melodies, to print."""

from rltuner.api.outputs import Format
from rltuner.display.pdf import tunebook_pdf
from rltuner.display.tunebook import check_size

FORMAT = Format(
    ".pdf",
    lambda tune: tunebook_pdf([tune]),
    write_all=tunebook_pdf,
    is_notation=True,
    check=lambda blank, count: check_size([blank] * count),
)
