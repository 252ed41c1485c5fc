"""One page of all the melodies, to read, hear and print."""

from rltuner.api.outputs import Format
from rltuner.display.tunebook import check_count, tunebook_page

FORMAT = Format(
    ".html", lambda tune: tunebook_page([tune]), aliases=("htm",), write_all=tunebook_page, check_count=check_count
)
