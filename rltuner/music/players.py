"""Who can be given a written accompaniment."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rltuner.errors import InputError, unknown


class Player(NamedTuple):
    title: str  # of its staff and its track
    program: int
    is_bass: bool = False


# In score order.
PLAYERS = {
    "guitar": Player("Guitar", 25),
    "picked": Player("Picked guitar", 24),
    "piano": Player("Piano", 0),
    "bass": Player("Electric bass", 33, is_bass=True),
    "walking": Player("Double bass", 32, is_bass=True),
}
FEELS = ("ballad", "block", "oom-pah", "waltz", "jig", "swing")
_OTHER_NAMES = {
    "picked": r"(finger[ -]?)?pick(ed|ing)([ -]guitar)?",
    "guitar": r"strum(med)?([ -]guitar)?",
    "walking": r"(walking|double)[ -]bass",
    "bass": r"(pop|electric)[ -]bass|bass[ -]guitar",
}


def parse_players(text: str | None) -> tuple[str, ...]:
    """From "piano, bass" or "guitar and walking bass"."""
    plain = (text or "").lower()
    for name, pattern in _OTHER_NAMES.items():
        plain = re.sub(rf"\b({pattern})\b", name, plain)
    names = [name for name in re.findall(r"[^\s,;+&]+", plain) if name not in ("and", "none")]
    for name in names:
        if name not in PLAYERS:
            raise unknown("accompaniment", name, PLAYERS)
    if len({name for name in names if PLAYERS[name].is_bass}) > 1:
        raise InputError("two basses would clash; ask for bass or for walking")
    return tuple(name for name in PLAYERS if name in names)


def checked_players(given: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError('players say who plays and how, such as {"piano": "waltz"}')
    for name, feel in given.items():
        if name not in PLAYERS:
            raise unknown("player", name, PLAYERS)
        if feel not in FEELS:
            raise unknown("feel", feel, FEELS)
    return dict(given)
