"""What rltuner's own ABC and MusicXML files say that neither format has a sign for."""

import contextlib

from rltuner.errors import InputError
from rltuner.formats.arrangement import Arrangement
from rltuner.music.key import Key
from rltuner.music.tune import ACCOMPANIMENTS

CREATOR = "rltuner"


def read_own_mark(arrangement: Arrangement, name: str, value: str) -> None:
    """A mark that a later version wrote, or that an editor spoilt, is passed over."""
    if name == "loop":
        arrangement.loop = True
    elif name == "accompaniment" and value in ACCOMPANIMENTS:
        arrangement.accompaniment = value
    elif name == "key":
        with contextlib.suppress(InputError):
            key = Key.parse(value)
            # A file that was transposed since keeps the mark of its old key.
            if arrangement.signature in (None, key.fifths):
                arrangement.key = key
