"""The styles that can be asked for, and what each brings unless told otherwise."""

from dataclasses import dataclass

from rltuner.errors import unknown
from rltuner.music.key import Key
from rltuner.music.meter import Meter

# The two families of styles. The models `folk` and `song` are the prior with one of them as its default.
DANCES, SONGS = "dances", "songs"
PLAIN_PART_BARS = 8  # with no style
_SLURRED_SHARES = {"hymn": 0.06, "song": 0.07, "air": 0.11, "standard": 0.02}  # from benchmarks/songs.py


@dataclass(frozen=True)
class Style:
    name: str
    family: str
    key: Key
    meter: Meter
    tempo_qpm: float
    form: str  # the usual one, for where a length is given that no real tune has
    part_bars: int  # for each letter of a form
    span: tuple[int, int]  # the lowest and the highest MIDI pitch
    instrument: int  # General MIDI program
    accompaniment: str
    swing: bool = False

    @property
    def slurred_share(self) -> float:
        """Of a song's syllables. A style that has no words among the corpora is taken for a song."""
        return _SLURRED_SHARES.get(self.name, _SLURRED_SHARES["song"])

    @property
    def is_hymn(self) -> bool:
        return self.name in ("hymn", "chorale")

    @property
    def bars(self) -> int:
        return len(self.form) * self.part_bars


_PIANO, _HARPSICHORD, _ORGAN, _VIOLIN = 0, 6, 19, 40
_D, _F, _E_FLAT = Key(2), Key(-1), Key(-3)
_COMMON, _TWO, _THREE, _JIG = Meter(4, 4), Meter(2, 4), Meter(3, 4), Meter(6, 8)
_FIRST_POSITION, _CONGREGATION, _VOICE = (55, 83), (58, 77), (55, 79)
STYLES = {
    style.name: style
    for style in (
        Style("reel", DANCES, _D, _COMMON, 200, "AABB", 8, _FIRST_POSITION, _VIOLIN, "oom-pah"),
        Style("jig", DANCES, _D, _JIG, 168, "AABB", 8, _FIRST_POSITION, _VIOLIN, "jig"),
        Style("hornpipe", DANCES, _D, _COMMON, 150, "AABB", 8, _FIRST_POSITION, _VIOLIN, "oom-pah"),
        Style("waltz", SONGS, _D, _THREE, 150, "ABAC", 8, _FIRST_POSITION, _VIOLIN, "waltz"),
        Style("hymn", SONGS, _E_FLAT, _COMMON, 96, "ABAC", 4, _CONGREGATION, _ORGAN, "block"),
        Style("song", SONGS, _E_FLAT, _COMMON, 92, "AABA", 4, _VOICE, _PIANO, "block"),
        Style("standard", SONGS, _E_FLAT, _COMMON, 132, "AABA", 8, _VOICE, _PIANO, "swing", swing=True),
        Style("baroque", DANCES, _D, _COMMON, 132, "AABB", 8, _FIRST_POSITION, _HARPSICHORD, "block"),
        Style("air", SONGS, _F, _COMMON, 92, "ABBA", 4, _VOICE, _VIOLIN, "block"),
        Style("march", DANCES, _D, _COMMON, 132, "AABB", 8, _FIRST_POSITION, _VIOLIN, "oom-pah"),
        Style("polka", DANCES, _D, _TWO, 132, "AABB", 8, _FIRST_POSITION, _VIOLIN, "oom-pah"),
        Style("country-dance", DANCES, _D, _TWO, 108, "AABB", 8, _FIRST_POSITION, _VIOLIN, "oom-pah"),
        Style("chorale", SONGS, _E_FLAT, _COMMON, 72, "AABC", 4, _CONGREGATION, _ORGAN, "block"),
    )
}
# All that the prior can be told a tune is. A network knows each by its place here, so a new one goes last.
REPERTOIRES = (
    *(None, "reel", "jig", "hornpipe", "waltz", "hymn", "song", "standard", "baroque"),
    *("air", "march", "polka", "country-dance", "chorale", DANCES, SONGS, "lied", "mazurka", "polonaise", "keyboard"),
)


def usual_part_bars(style: str | None) -> int:
    return STYLES[style].part_bars if style in STYLES else PLAIN_PART_BARS


def parse_style(name: str) -> Style:
    plain = "-".join(str(name).lower().replace("_", " ").split())
    if plain not in STYLES:
        raise unknown("style", name, STYLES)
    return STYLES[plain]


def nearest_style(meter: Meter, has_chords: bool) -> Style:
    """For a piece that names none: a lead sheet where it has chords, and else a dance."""
    if meter.is_compound:
        return STYLES["song" if has_chords else "jig"]
    return STYLES["waltz" if len(meter.beat_lengths) == 3 else "standard" if has_chords else "reel"]
