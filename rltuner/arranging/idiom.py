"""How a melody is to be harmonised and played: by its style, or else by what it sounds like."""

import itertools
import re
from dataclasses import dataclass, replace

import numpy as np

from rltuner.arranging.chord_network import REPERTOIRES, shipped_chord_model
from rltuner.music.instruments import family
from rltuner.music.meter import BEAT
from rltuner.music.styles import parse_style
from rltuner.music.timing import can_swing
from rltuner.music.tune import Tune, lead_steps

_DANCE_TITLE = re.compile(r"\b(reel|jig|hornpipe|polka|strathspey|waltz|valse|walzer|mazurka)\b", re.IGNORECASE)
_REPERTOIRES = dict.fromkeys(("hymn", "chorale", "baroque"), "hymn") | dict.fromkeys(("song", "air", "waltz"), "plain")
_REPERTOIRES["standard"] = "rich"
_PLAYED = {"oom-pah": "dance", "jig": "dance", "waltz": "plain", "swing": "rich"}
_LEAST_WALTZ_QPM = 132
_LEAST_CHROMATIC, _LEAST_PUSHED = 0.015, 0.1  # shares of the notes


@dataclass(frozen=True)
class Idiom:
    repertoire: str  # one of REPERTOIRES
    accompaniment: str
    is_modern: bool = False  # a syncopated song in plain chords, which rests less on I and V than an older one
    is_unsure: bool = False  # then the repertoire gives the vocabulary, but the network is not told it

    @property
    def has_players_bass(self) -> bool:
        """Whether its bass marks the beat on the chords, where a part-song's is a line of its own."""
        return self.accompaniment in _PLAYED


def feel_of(tune: Tune, idiom: Idiom) -> str:
    """How a written part is played."""
    if tune.swing and can_swing(tune):
        return "swing"
    if idiom.accompaniment in _PLAYED:
        return idiom.accompaniment
    is_sure = not idiom.is_unsure or len(tune.voices) > 1 or family(tune.instrument) == "organ"
    return "block" if idiom.repertoire == "hymn" and is_sure else "ballad"


def idiom_of(tune: Tune, style: str | None) -> Idiom:
    if style is not None:
        chosen = parse_style(style)
        repertoire = _REPERTOIRES.get(chosen.name, "dance")
        is_adapted = chosen.accompaniment in ("oom-pah", "jig", "waltz") and tune.meter != chosen.meter
        pattern = _dance_pattern(tune) if is_adapted else chosen.accompaniment
        return Idiom(repertoire, pattern, chosen.name == "song" and _is_syncopated(tune))
    if tune.accompaniment in _PLAYED:
        return Idiom(_PLAYED[tune.accompaniment], tune.accompaniment)
    guess = _guessed(tune)
    return guess if tune.accompaniment == "auto" else replace(guess, accompaniment=tune.accompaniment)


def _guessed(tune: Tune) -> Idiom:
    chances = dict(zip(REPERTOIRES, shipped_chord_model().implied(tune, None).repertoires))
    chromatic = np.mean([(note.pitch - tune.key.tonic) % 12 not in (*tune.key.scale, 11) for note in tune.notes])
    if chromatic < _LEAST_CHROMATIC and not tune.swing:
        chances["plain"] += chances.pop("rich")
    is_modern = bool(_is_syncopated(tune) and chromatic < 2 * _LEAST_CHROMATIC and not tune.swing)
    if is_modern or _stops_for_breath(tune):
        del chances["dance"]
    repertoire, pattern = max(chances, key=chances.__getitem__), _dance_pattern(tune)
    is_waltz = pattern == "waltz" and repertoire != "hymn" and tune.tempo_qpm >= _LEAST_WALTZ_QPM
    if _DANCE_TITLE.search(tune.title) or is_waltz or repertoire == "dance":
        return Idiom("plain" if pattern == "waltz" else "dance", pattern)
    if repertoire == "rich" and tune.swing:
        return Idiom(repertoire, "swing")
    accompaniment = "block" if repertoire == "hymn" else "auto"
    return Idiom("plain" if is_modern else repertoire, accompaniment, is_modern, is_unsure=True)


def _stops_for_breath(tune: Tune) -> bool:
    """Whether it rests for a quarter or more in one bar of eight, as songs do and dances do not."""
    rests = sum(after.start_step - note.end_step >= 4 for note, after in itertools.pairwise(tune.notes))
    return 8 * rests * tune.meter.bar_steps > tune.length_steps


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
