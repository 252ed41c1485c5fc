"""What may be asked of an arrangement."""

import re
from dataclasses import dataclass

from rltuner.errors import unknown
from rltuner.music.accompanied import VOICES
from rltuner.music.players import PLAYERS
from rltuner.music.styles import STYLES
from rltuner.settings.declare import setting

AUTO = "auto"  # for chords: find them
VOICE_PRESET = "counterpoint"
VOICES_HELP = "further voices to write: any of bass, alto and tenor, or satb for all three"
ACCOMPANIMENT_HELP = f"written parts for players, with commas between: {', '.join(PLAYERS)}"
CONCERT_PITCH_HELP = "print every part as it sounds; if not given, a clarinet or the like gets its written part"
_INITIALS = re.compile(r"\bs(?=[atb])a?t?b?\b")  # as choirs say it: SATB or SAB


@dataclass(frozen=True)
class ArrangingRequest:
    chords: str | None = setting(
        None,
        'a chart with the bars of the score, "C | Am F | G7 | C", or auto; if not given, the file\'s own or else auto',
        example="auto",
    )
    voices: str | None = setting(
        None, f"{VOICES_HELP}; each replaces the file's own, and none removes those", example="bass,alto"
    )
    accompaniment: str | None = setting(None, ACCOMPANIMENT_HELP)
    style: str | None = setting(None, "whose chords and bass to use; guessed if not given", choices=tuple(STYLES))
    seed: int | None = setting(None, "the same seed gives the same arrangement; a fresh one if not given", least=0)
    transpose: str | None = setting(
        None, 'move the whole score to a key, such as "Bb", or by semitones, such as -2; a chart is in the new key'
    )
    instrument: str | None = setting(None, "who plays the melody: a General MIDI name or program (0-127)")
    concert_pitch: bool = setting(False, CONCERT_PITCH_HELP)
    key: str | None = setting(None, "the melody's key, if not the one that is found; no note is moved")
    meter: str | None = setting(None, "the melody's metre, if not the one that is found")
    part: str | None = setting(None, "the melody's part, by number or name; found if not given")
    tune: int | None = setting(None, "the tune, in a file of several; every tune if not given", least=1)


def parse_voices(text: str | None) -> tuple[str, ...]:
    spelled = _INITIALS.sub(
        lambda found: ",".join(name for name in VOICES if name[0] in found[0]), (text or "").lower()
    )
    names = [name for name in re.findall(r"[^\s,;+&]+", spelled) if name not in ("and", "none", "soprano")]
    for name in names:
        if name not in VOICES:
            raise unknown("voice", name, VOICES)
    return tuple(voice for voice in VOICES if voice in names)


def says_none(voices: str | None) -> bool:
    return voices is not None and voices.strip().lower() == "none"


def is_auto(chords: str | None) -> bool:
    return chords is not None and chords.lower() == AUTO
