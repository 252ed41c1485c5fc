"""A tone for each kind of instrument, as numbers that the synthesizer and the page's player both use."""

from typing import NamedTuple

from rltuner.music.instruments import family


class Timbre(NamedTuple):
    """Two sets of harmonics sound together: the body, and an edge that dies away faster."""

    body: tuple[float, ...]
    edge: tuple[float, ...]
    attack: float  # seconds
    release: float  # seconds
    decay: float  # the body's, per second
    edge_decay: float  # per second, beyond that
    level: float = 1.0  # makes the timbres about as loud as each other
    vibrato: float = 0.0  # as a share of the frequency


VIBRATO_HERTZ = 5.3
VIBRATO_ONSET_SECONDS = 0.35
ECHOES = ((0.047, 0.16), (0.089, 0.11), (0.151, 0.07))  # delay in seconds, and level: a small room

_TIMBRES = {
    "piano": Timbre((1, 0.3, 0.08, 0.03), (0, 0.14, 0.13, 0.07, 0.05, 0.02), 0.008, 0.09, 1.4, 3),
    "mallets": Timbre((1, 0, 0, 0.06), (0, 0, 0, 0.3, 0, 0, 0, 0, 0, 0.04), 0.004, 0.2, 2.4, 12, 1.15),
    "organ": Timbre((1, 0.6, 0.25, 0.3, 0, 0.08, 0, 0.08), (0, 0, 0.15), 0.025, 0.08, 0, 20, 0.58),
    "free reed": Timbre((1, 0.55, 0.55, 0.3, 0.3, 0.15, 0.14, 0.07, 0.05), (), 0.025, 0.06, 0, 0, 0.54),
    "guitar": Timbre((1, 0.4, 0.15, 0.05), (0, 0.3, 0.3, 0.22, 0.08, 0.1, 0.07, 0.04), 0.005, 0.1, 2.2, 7),
    "bass": Timbre((1, 0.55, 0.2, 0.06), (0, 0.2, 0.25, 0.15, 0.08), 0.008, 0.08, 1.6, 8),
    "strings": Timbre((1, 0.55, 0.36, 0.28, 0.2, 0.12, 0.09, 0.05, 0.03), (), 0.035, 0.08, 0.08, 0, 0.6, 0.004),
    "ensemble": Timbre((1, 0.45, 0.25, 0.12, 0.06, 0.03), (), 0.07, 0.16, 0.05, 0, 0.64, 0.003),
    "brass": Timbre((1, 0.8, 0.55, 0.34, 0.18, 0.08, 0.04), (0, 0, 0.1, 0.15, 0.15, 0.1), 0.03, 0.07, 0.15, 6, 0.52),
    "reed": Timbre((1, 0.85, 0.65, 0.28, 0.18, 0.1, 0.05), (), 0.025, 0.06, 0.08, 0, 0.5, 0.002),
    "clarinet": Timbre((1, 0.04, 0.5, 0.06, 0.22, 0.04, 0.08), (), 0.025, 0.06, 0.06, 0, 0.64),
    "pipe": Timbre((1, 0.22, 0.09, 0.02), (0, 0.18, 0.1), 0.03, 0.06, 0.06, 18, 0.72, 0.003),
}
_LIKE = {"lead": "reed", "pad": "ensemble", "effects": "ensemble", "ethnic": "guitar", "percussive": "mallets"}
# Programs that sound unlike their family: harpsichord, accordions, pizzicato, harp, timpani, clarinet, pipes, fiddle.
_OWN = {6: "guitar", 7: "guitar", 15: "guitar", 20: "free reed", 21: "free reed", 22: "free reed", 23: "free reed"}
_OWN |= {45: "guitar", 46: "guitar", 47: "mallets", 71: "clarinet", 108: "mallets", 109: "free reed", 110: "strings"}
_OWN |= {111: "reed"}


def timbre_of(program: int) -> Timbre:
    name = _OWN.get(program) or _LIKE.get(family(program), family(program))
    return _TIMBRES.get(name, _TIMBRES["piano"])


def loudness(velocity: int) -> float:
    """A velocity as an amplitude. Steep, so that four notes of a soft chord stay under the melody's one."""
    return float((velocity / 100) ** 2.3)
