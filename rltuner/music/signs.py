"""The signs that decide the order in which bars are played."""

from typing import NamedTuple

UNNUMBERED = frozenset({0})  # an ending's bracket with no number: it takes the next one
DA_CAPO = "<start>"
UNNAMED = "<unnamed>"  # a segno or coda that is only drawn


class Signs(NamedTuple):
    """What stands at one bar line."""

    # These close the bar before the line.
    times: int = 0  # how often the repeat that ends here is played
    always_repeats: bool = False  # after a jump too
    bracket_stops: bool = False
    double: bool = False  # in ABC it ends a strain, so that a later repeat with no opening sign starts here
    jump: str = ""  # DA_CAPO, or the name of a segno
    until: str = ""  # "fine" or "coda", where the jump says so
    repeats_after: bool = False  # the jump asks for its music's repeats
    fine: bool = False
    to_coda: str = ""
    # These open the bar after it.
    opens: bool = False
    ending: frozenset[int] = frozenset()  # the passes of the bracket that starts here
    ending_text: str = ""  # where the bracket shows something other than their numbers
    segno: str = ""
    coda: str = ""
    label: str = ""

    def merged(self, other: "Signs") -> "Signs":
        return Signs._make(mine or theirs for mine, theirs in zip(self, other))


NO_SIGNS = Signs()
