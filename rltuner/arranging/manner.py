"""How a melody is to be harmonised and played: by its style, or else by what it sounds like."""

import re
from dataclasses import dataclass

import numpy as np

from rltuner.arranging.chord_network import REPERTOIRES, shipped_chord_model
from rltuner.music.meter import BEAT
from rltuner.music.styles import STYLES, parse_style
from rltuner.music.tune import Tune, lead_steps

_DANCE_TITLE = re.compile(r"\b(reel|jig|hornpipe|polka|strathspey|waltz|valse|walzer|mazurka)\b", re.IGNORECASE)
_REPERTOIRES = {"hymn": "hymn", "baroque": "hymn", "song": "plain", "standard": "rich", "waltz": "plain"}
_PLAYED = {"oom-pah": "dance", "jig": "dance", "waltz": "plain", "swing": "rich"}
_LEAST_WALTZ_QPM = 132
_LEAST_CHROMATIC, _LEAST_PUSHED = 0.015, 0.1  # shares of the notes


@dataclass(frozen=True)
class Manner:
    repertoire: str  # one of REPERTOIRES
    accompaniment: str
    is_modern: bool = False  # a syncopated song in plain chords, which rests less on I and V than an older one

    @property
    def has_players_bass(self) -> bool:
        """Whether its bass marks the beat on the chords, where a part-song's is a line of its own."""
        return self.accompaniment in _PLAYED


def manner_of(tune: Tune, style: str | None) -> Manner:
    if style is not None:
        chosen = parse_style(style)
        repertoire = _REPERTOIRES.get(chosen.name, "dance")
        is_adapted = chosen.accompaniment in ("oom-pah", "jig", "waltz") and tune.meter != chosen.meter
        pattern = _dance_pattern(tune) if is_adapted else chosen.accompaniment
        return Manner(repertoire, pattern, chosen.name == "song" and _is_syncopated(tune))
    if tune.accompaniment in _PLAYED:
        return Manner(_PLAYED[tune.accompaniment], tune.accompaniment)
    chances = dict(zip(REPERTOIRES, shipped_chord_model().implied(tune, None, members=2).repertoires))
    chromatic = float(np.mean([(note.pitch - tune.key.tonic) % 12 not in (*tune.key.scale, 11) for note in tune.notes]))
    if chromatic < _LEAST_CHROMATIC and not tune.swing:
        chances["plain"] += chances.pop("rich")
    repertoire, pattern = max(chances, key=chances.__getitem__), _dance_pattern(tune)
    is_modern = _is_syncopated(tune) and chromatic < 2 * _LEAST_CHROMATIC and not tune.swing
    is_waltz = pattern == "waltz" and repertoire != "hymn" and tune.tempo_qpm >= _LEAST_WALTZ_QPM
    if _DANCE_TITLE.search(tune.title) or is_waltz or (repertoire == "dance" and not is_modern):
        manner = Manner("plain" if pattern == "waltz" else "dance", pattern)
    elif repertoire == "rich" and tune.swing:
        manner = Manner(repertoire, STYLES["standard"].accompaniment)
    else:
        manner = Manner("plain" if is_modern else repertoire, "block" if repertoire == "hymn" else "auto", is_modern)
    return manner if tune.accompaniment == "auto" else Manner(manner.repertoire, tune.accompaniment, manner.is_modern)


def _dance_pattern(tune: Tune) -> str:
    beats = tune.meter.beat_lengths
    return "waltz" if beats in ((4, 4, 4), (6,), (8, 8, 8), (12, 12)) else "jig" if 6 in beats else "oom-pah"


def _is_syncopated(tune: Tune) -> bool:
    """Whether many notes start off the beat and are held over the next."""
    lead = lead_steps(tune)
    beats = np.cumsum(tune.meter.strength(lead + tune.length_steps + 1) >= BEAT)
    _, starts, lengths = np.array(tune.notes).T
    starts = starts + lead
    is_off = (starts > 0) & (beats[starts] == beats[starts - 1])
    return bool(np.mean(is_off & (beats[starts + lengths - 1] > beats[starts])) >= _LEAST_PUSHED)
