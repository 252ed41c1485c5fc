"""The styles that can be asked for, and what each brings unless told otherwise."""

from dataclasses import dataclass

from rltuner.errors import unknown
from rltuner.music.key import Key
from rltuner.music.meter import Meter

STYLE_MODEL = "styles"  # the shipped model that hears style, form and chords


@dataclass(frozen=True)
class Style:
    name: str
    key: Key
    meter: Meter
    tempo_qpm: float
    form: str
    part_bars: int  # for each letter of a form
    pickup_steps: int  # where a pickup is asked for
    instrument: int  # General MIDI program
    accompaniment: str
    swing: bool = False
    first_part_opens: bool = False  # it ends on the dominant each time, as in a binary form

    @property
    def bars(self) -> int:
        return len(self.form) * self.part_bars


_PIANO, _HARPSICHORD, _ORGAN, _VIOLIN, _FLUTE = 0, 6, 19, 40, 73
_D, _E_FLAT = Key(2), Key(-3)
# Models know a style by its place here, so a new one goes last.
STYLES = {
    style.name: style
    for style in (
        Style("reel", _D, Meter(4, 4), 200, "AABB", 8, 4, _VIOLIN, "oom-pah"),
        Style("jig", _D, Meter(6, 8), 168, "AABB", 8, 2, _VIOLIN, "jig"),
        Style("hornpipe", _D, Meter(4, 4), 150, "AABB", 8, 4, _VIOLIN, "oom-pah"),
        Style("waltz", _D, Meter(3, 4), 150, "AABB", 8, 4, _VIOLIN, "waltz"),
        Style("hymn", _E_FLAT, Meter(4, 4), 96, "AABC", 4, 4, _ORGAN, "block"),
        Style("song", _E_FLAT, Meter(4, 4), 92, "AABA", 4, 4, _FLUTE, "block"),
        Style("standard", _E_FLAT, Meter(4, 4), 132, "AABA", 8, 4, _PIANO, "swing", swing=True),
        Style("baroque", _D, Meter(4, 4), 88, "AABB", 8, 2, _HARPSICHORD, "block", first_part_opens=True),
    )
}
STYLE_NUMBERS: dict[str | None, int] = {None: 0} | {name: number for number, name in enumerate(STYLES, 1)}


def parse_style(name: str) -> Style:
    plain = str(name).strip().lower()
    if plain not in STYLES:
        raise unknown("style", name, STYLES)
    return STYLES[plain]
