"""The styles that can be asked for, and what each brings unless told otherwise."""

from dataclasses import dataclass

from rltuner.errors import unknown
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# The shipped models that hear style, form and chords.
DANCE_MODEL, SONG_MODEL = STYLE_MODELS = ("dance-styles", "song-styles")


@dataclass(frozen=True)
class Style:
    name: str
    model: str
    key: Key
    meter: Meter
    tempo_qpm: float
    form: str
    part_bars: int  # for each letter of a form
    pickup_steps: int  # where a pickup is asked for
    instrument: int  # General MIDI program
    accompaniment: str
    swing: bool = False
    temperature: float = 1.0  # a factor; where its model is unsure, figures hold together only in cooler samples
    first_part_opens: bool = False  # it ends on the dominant each time, as in a binary form

    @property
    def bars(self) -> int:
        return len(self.form) * self.part_bars


_PIANO, _HARPSICHORD, _ORGAN, _VIOLIN = 0, 6, 19, 40
_D, _E_FLAT = Key(2), Key(-3)
# Models know a style by its place here, so a new one goes last.
STYLES = {
    style.name: style
    for style in (
        Style("reel", DANCE_MODEL, _D, Meter(4, 4), 200, "AABB", 8, 4, _VIOLIN, "oom-pah"),
        Style("jig", DANCE_MODEL, _D, Meter(6, 8), 168, "AABB", 8, 2, _VIOLIN, "jig"),
        Style("hornpipe", DANCE_MODEL, _D, Meter(4, 4), 150, "AABB", 8, 4, _VIOLIN, "oom-pah"),
        Style("waltz", SONG_MODEL, _D, Meter(3, 4), 150, "AABB", 8, 4, _VIOLIN, "waltz"),
        Style("hymn", SONG_MODEL, _E_FLAT, Meter(4, 4), 96, "AABC", 4, 4, _ORGAN, "block"),
        Style("song", SONG_MODEL, _E_FLAT, Meter(4, 4), 92, "ABCA", 4, 4, _PIANO, "block"),
        Style("standard", SONG_MODEL, _E_FLAT, Meter(4, 4), 132, "AABA", 8, 4, _PIANO, "swing", swing=True),
        Style(
            "baroque",
            SONG_MODEL,
            _D,
            Meter(4, 4),
            88,
            "AABB",
            8,
            2,
            _HARPSICHORD,
            "block",
            temperature=0.85,
            first_part_opens=True,
        ),
    )
}
STYLE_NUMBERS: dict[str | None, int] = {None: 0} | {name: number for number, name in enumerate(STYLES, 1)}


def parse_style(name: str) -> Style:
    plain = str(name).strip().lower()
    if plain not in STYLES:
        raise unknown("style", name, STYLES)
    return STYLES[plain]


def nearest_style(meter: Meter, has_chords: bool) -> Style:
    """For a piece that names none: a lead sheet where it has chords, and else a dance."""
    if set(meter.beat_lengths) == {6}:
        return STYLES["song" if has_chords else "jig"]
    return STYLES["waltz" if len(meter.beat_lengths) == 3 else "standard" if has_chords else "reel"]
